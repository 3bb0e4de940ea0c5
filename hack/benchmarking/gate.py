"""Holds a running kube-scheduler still while a backlog is queued.

The scheduler takes one pod at a time. The gate is an extender that is asked only
about its own pod, and that does not answer until it is opened. So creating the
backlog is never timed, and every contender starts warm, with a full queue.
"""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import Api, Json, objects

_RESOURCE = "bench.example.com/gate"
_POD = "gate"


class Gate:
    """Serves inside a `with` block."""

    def __init__(self, api: Api) -> None:
        self._api = api
        asked = self._asked = threading.Event()
        opened = self._opened = threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                self.rfile.read(int(self.headers["Content-Length"]))
                asked.set()
                opened.wait()
                self.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"Error": "the gate is open"}')

        self._server = HTTPServer(("127.0.0.1", 0), Handler)

    def __enter__(self) -> "Gate":
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.open()
        self._server.shutdown()
        self._server.server_close()

    def extender(self) -> Json:
        """Its entry in the scheduler's configuration, where it must come first."""
        return {
            "urlPrefix": f"http://127.0.0.1:{self._server.server_port}",
            "filterVerb": "filter",
            "nodeCacheCapable": True,
            "httpTimeout": "10m",
            "managedResources": [{"name": _RESOURCE, "ignoredByScheduler": True}],
        }

    def close(self) -> None:
        """Returns once the scheduler is held."""
        self._asked.clear()
        self._opened.clear()
        pod = objects.pod(_POD, schedulerName="default-scheduler")
        pod["spec"]["containers"][0]["resources"] = {"limits": {_RESOURCE: "1"}}
        self._api.create(pod)
        if not self._asked.wait(300):
            raise TimeoutError("kube-scheduler did not reach the gate")
        self._api.delete("Pod", _POD)

    def open(self) -> None:
        self._opened.set()
