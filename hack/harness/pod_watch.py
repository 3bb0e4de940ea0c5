"""Follows every pod, and stands in for the kubelet's part in deleting one."""

import contextlib
import json
import socket
import threading

from .api import Api, ApiError, Json, resource_path


class PodWatch:
    """Records the API server's pod events from now until close().

    `events` holds (type, pod) in the API server's order. With `reap`,
    a pod seen terminating is deleted for good.
    """

    def __init__(self, api: Api, reap: bool = False) -> None:
        self.events: list[tuple[str, Json]] = []
        self._reaping = reap
        self._api = api
        self._version = api.request("GET", "/api/v1/pods?limit=1")["metadata"]["resourceVersion"]
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._closed = threading.Event()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def deleted(self) -> dict[str, Json]:
        """The last state of each pod that is terminating or gone, by name."""
        if self._failure:
            raise self._failure
        return {
            pod["metadata"]["name"]: pod
            for kind, pod in list(self.events)
            if kind == "DELETED" or "deletionTimestamp" in pod["metadata"]
        }

    def start_reaping(self) -> None:
        """Turns `reap` on, also for the pods that were seen terminating before."""
        self._reaping = True
        for pod in self.deleted().values():
            self._reap(pod)

    def close(self) -> None:
        """Stops, and raises whatever made the record incomplete."""
        with self._lock:
            self._closed.set()
            if self._socket:
                with contextlib.suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                self._follow()
            except ApiError as error:
                self._failure = error
                return
            except Exception:  # The stream broke: resume it.
                self._closed.wait(0.2)

    def _follow(self) -> None:
        path = f"/api/v1/pods?watch=true&resourceVersion={self._version}"
        with contextlib.closing(self._api.endpoint.connect()) as connection:
            connection.connect()
            with self._lock:
                if self._closed.is_set():
                    return
                self._socket = connection.sock
            connection.request("GET", path, headers=self._api.headers)
            for line in connection.getresponse():
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise ApiError(path, event["object"]["code"], line)
                self._handle(event["type"], event["object"])

    def _handle(self, kind: str, pod: Json) -> None:
        # Recorded first, so that whoever sees the pod gone finds it in the record.
        self.events.append((kind, pod))
        if self._reaping and kind != "DELETED":
            self._reap(pod)
        self._version = pod["metadata"]["resourceVersion"]

    def _reap(self, pod: Json) -> None:
        meta = pod["metadata"]
        if "deletionTimestamp" not in meta:
            return
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": meta["uid"]}}
        try:
            self._api.raw("DELETE", resource_path("Pod", meta["name"], meta["namespace"]), options)
        except ApiError as error:
            if error.status not in (404, 409):
                raise
