"""HTTP over kept-alive connections."""

import http.client
import select
import ssl
from collections.abc import Mapping
from urllib.parse import urlsplit


class Endpoint:
    """One server, reached directly whatever the proxy variables say. Thread-safe."""

    def __init__(self, url: str, tls: ssl.SSLContext | None = None, timeout: float = 120) -> None:
        self.url = url
        self._tls = tls
        self._timeout = timeout
        self._idle: list[http.client.HTTPConnection] = []

    def connect(self) -> http.client.HTTPConnection:
        """Returns a connection of the caller's own, for a stream."""
        url = urlsplit(self.url)
        if url.scheme == "https":
            return http.client.HTTPSConnection(url.netloc, timeout=self._timeout, context=self._tls)
        return http.client.HTTPConnection(url.netloc, timeout=self._timeout)

    def request(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> tuple[int, bytes]:
        """Returns the status and the body. Raises OSError if there is no whole answer."""
        connection = self._take()
        try:
            connection.request(method, path, body, dict(headers or {}))
            response = connection.getresponse()
            answer = response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise ConnectionError(f"{method} {self.url}{path}: {error!r}") from error
        self._idle.append(connection)
        return answer

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _take(self) -> http.client.HTTPConnection:
        try:
            connection = self._idle.pop()
        except IndexError:
            return self.connect()
        if connection.sock is not None:
            poller = select.poll()
            poller.register(connection.sock, select.POLLIN)
            if poller.poll(0):
                # The server hung up. A closed connection redials by itself.
                connection.close()
        return connection
