"""The pods' name server.

There is no kube-proxy, so a Service's own address leads nowhere. Its name
resolves to the ready pods behind it, as if the Service were headless.
"""

import re
import socket
import socketserver
import struct
import threading

from .api import Api
from .objects import is_ready

CLUSTER_DOMAIN = "cluster.local"

_HEADER = struct.Struct("!HHHHHH")
_RECORD = struct.Struct("!HHHIH4s")
_AUTHORITATIVE_REPLY = 0x8480
_NO_SUCH_NAME = 3
_TYPE_A = _CLASS_IN = 1
# A compressed name that points to the question's.
_ASKED_NAME = 0xC000 | _HEADER.size


class ServiceDns:
    """Answers on UDP port 53 of `address` from now until close()."""

    def __init__(self, api: Api, address: str) -> None:
        self._api = api
        reply = self._reply

        class Handler(socketserver.DatagramRequestHandler):
            def handle(self) -> None:
                self.wfile.write(reply(self.rfile.read()))

        self._server = socketserver.UDPServer((address, 53), Handler)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _reply(self, query: bytes) -> bytes:
        labels, rest = [], query[_HEADER.size :]
        while length := rest[0]:
            labels.append(rest[1 : length + 1].decode())
            rest = rest[length + 1 :]
        # The name's closing zero is followed by the type and the class.
        (asked_type,) = struct.unpack_from("!H", rest, 1)
        question = query[_HEADER.size : len(query) - len(rest) + 5]

        addresses = self._addresses(".".join(labels).lower())
        records = [
            _RECORD.pack(_ASKED_NAME, _TYPE_A, _CLASS_IN, 0, 4, socket.inet_aton(address))
            for address in addresses
            if asked_type == _TYPE_A
        ]
        flags = _AUTHORITATIVE_REPLY | (0 if addresses else _NO_SUCH_NAME)
        header = _HEADER.pack(_HEADER.unpack_from(query)[0], flags, 1, len(records), 0, 0)
        return b"".join([header, question, *records])

    def _addresses(self, name: str) -> list[str]:
        """Reads the pods themselves, because EndpointSlices lag behind them."""
        match = re.fullmatch(rf"([\w-]+)\.([\w-]+)\.svc\.{re.escape(CLUSTER_DOMAIN)}", name)
        service = match and self._api.find("Service", match[1], match[2])
        if not service or not (labels := service["spec"].get("selector")):
            return []
        selector = ",".join(f"{key}={value}" for key, value in labels.items())
        pods = self._api.items("Pod", service["metadata"]["namespace"], labelSelector=selector)
        return [pod["status"]["podIP"] for pod in pods if is_ready(pod)]
