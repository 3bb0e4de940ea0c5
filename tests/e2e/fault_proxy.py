"""Loopback proxies for the faults that a real server cannot be made to produce.

Each stands in front of one server, and reaches no other.
"""

import contextlib
import dataclasses
import enum
import http.client
import http.server
import select
import socket
import socketserver
import ssl
import threading
import time


class _Server(socketserver.ThreadingTCPServer):
    """Serves inside a `with` block, whose end hangs up on every client."""

    request_queue_size = 256

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.port = self.server_address[1]
        self.sockets = set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.hang_up()
        self.socket.close()

    def hang_up(self):
        for client in list(self.sockets):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(client, socket.SHUT_RDWR)

    def process_request(self, request, client_address):
        threading.Thread(target=self._serve, args=(request, client_address), daemon=True).start()

    def _serve(self, client, address):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with client, contextlib.suppress(OSError, http.client.HTTPException):
            self.sockets.add(client)
            self.finish_request(client, address)
        self.sockets.discard(client)


def _swallow(client):
    """Says nothing until the client gives up."""
    while client.recv(65536):
        pass


class Relay(_Server):
    """Passes bytes on unread, so TLS and HTTP/2 stay the real server's.

    With `tunnel`, it is an HTTP proxy: `tunnels` then holds each CONNECT's target.
    """

    def __init__(self, upstream_port, tunnel=False):
        super().__init__(None)
        self.url = f"{'http' if tunnel else 'https'}://127.0.0.1:{self.port}"
        self.connections = 0
        self.tunnels = []
        self._upstream = ("127.0.0.1", upstream_port)
        self._tunnel = tunnel
        self._dead = set()

    def forget_connections(self):
        """Drops all that is sent on those now open, as a restarted firewall would."""
        self._dead = set(self.sockets)

    def finish_request(self, client, _):
        self.connections += 1
        if self._tunnel:
            with client.makefile("rb") as head:
                self.tunnels.append(head.readline().split()[1].decode())
                http.client.parse_headers(head)
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(self._upstream) as upstream:
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([client, upstream], [], [])[0][0]
                data = source.recv(65536)
                if client in self._dead:
                    _swallow(client)
                    return
                if not data:
                    return
                (upstream if source is client else client).sendall(data)


class Action(enum.Enum):
    REFUSE = "answers with `status`, `retry_after` and `body`, and passes nothing on"
    HOLD = "keeps the request back until the fault ends"
    LOSE_REQUEST = "hangs up, and passes nothing on"
    LOSE_REPLY = "passes the request on, then hangs up"
    CUT = "hangs up halfway through the next piece of a reply"
    STALL = "never says another word on the connection, and keeps it open"


@dataclasses.dataclass(frozen=True)
class Request:
    method: str
    path: str
    body: bytes
    time: float


@dataclasses.dataclass
class Fault:
    action: Action
    path: str
    times: float
    status: int = 503
    retry_after: int | None = None
    body: bytes = b""
    hits: list[Request] = dataclasses.field(default_factory=list)
    ended: threading.Event = dataclasses.field(default_factory=threading.Event)


class FaultProxy(_Server):
    """Forwards HTTP/1.1 to a harness Endpoint. `replies` holds each request and its status."""

    def __init__(self, upstream, tls=None):
        super().__init__(_Handler)
        self.upstream = upstream
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.replies = []
        self._tls = tls
        self._faults = []
        self._lock = threading.Lock()

    @classmethod
    def before_api_server(cls, plane):
        """Shows the API server's own certificate, so that clients verify it as usual."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.ca_file, plane.ca_file.with_suffix(".key"))
        return cls(plane.api.endpoint, tls)

    @contextlib.contextmanager
    def fault(self, action, path="", times=float("inf"), **reply):
        """During the block, `action` befalls up to `times` requests whose path holds `path`."""
        fault = Fault(action, path, times, **reply)
        with self._lock:
            self._faults.append(fault)
        try:
            yield fault
        finally:
            with self._lock:
                self._faults.remove(fault)
            fault.ended.set()

    def strike(self, request, *actions):
        """The fault, of one of these kinds, that befalls `request` now."""
        with self._lock:
            for fault in self._faults:
                due = fault.action in actions and len(fault.hits) < fault.times
                if due and fault.path in request.path:
                    fault.hits.append(request)
                    return fault
        return None

    def get_request(self):
        client, address = super().get_request()
        if self._tls:
            client = self._tls.wrap_socket(client, server_side=True, do_handshake_on_connect=False)
        return client, address


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with contextlib.closing(self.server.upstream.connect()) as self.upstream:
            super().handle()

    def log_message(self, *_):
        pass

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, body, time.monotonic())
        self.close_connection = not self._answer(request)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    def _answer(self, request):
        """False if the connection is to be closed."""
        fault = self.server.strike(request, *set(Action) - {Action.CUT})
        action = fault.action if fault else None
        if action is Action.REFUSE:
            self._begin(request, fault.status, {"Retry-After": fault.retry_after})
            if fault.body:
                self._send(fault.body)
            self._send(b"")
            return True
        if action is Action.STALL:
            _swallow(self.connection)
        if action in (Action.STALL, Action.LOSE_REQUEST):
            return False
        if action is Action.HOLD:
            fault.ended.wait()

        self.upstream.request(request.method, request.path, request.body, dict(self.headers))
        reply = self.upstream.getresponse()
        if action is Action.LOSE_REPLY:
            return False
        headers = {name: reply.getheader(name) for name in ("Content-Type", "Retry-After")}
        self._begin(request, reply.status, headers)
        return self._stream(request, reply)

    def _stream(self, request, reply):
        while True:
            piece = reply.read1(65536)
            possible = (Action.STALL, Action.CUT) if piece else (Action.STALL,)
            if fault := self.server.strike(request, *possible):
                if fault.action is Action.CUT:
                    self._send(piece[: len(piece) // 2 + 1])
                else:
                    _swallow(self.connection)
                return False
            self._send(piece)
            if not piece:
                reply.close()
                return True

    def _begin(self, request, status, headers):
        self.server.replies.append((request, status))
        self.send_response(status)
        for name, value in {**headers, "Transfer-Encoding": "chunked"}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()

    def _send(self, piece):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
