"""A small client of the Kubernetes API, in JSON."""

import builtins
import itertools
import json
import ssl
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .web import Endpoint

Json = dict[str, Any]

_KINDS = {
    "v1": "ConfigMap Event LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod "
    "ReplicationController ResourceQuota Secret Service ServiceAccount",
    "admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration ValidatingAdmissionPolicy "
    "ValidatingAdmissionPolicyBinding",
    "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "batch/v1": "CronJob Job",
    "coordination.k8s.io/v1": "Lease",
    "networking.k8s.io/v1": "NetworkPolicy",
    "node.k8s.io/v1": "RuntimeClass",
    "policy/v1": "PodDisruptionBudget",
    "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
    "resource.k8s.io/v1": "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice",
    "scheduling.k8s.io/v1": "PriorityClass",
    "storage.k8s.io/v1": "CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment",
}
API_VERSIONS = {kind: version for version, kinds in _KINDS.items() for kind in kinds.split()}
_CLUSTER_SCOPED = {
    "CSIDriver",
    "CSINode",
    "ClusterRole",
    "ClusterRoleBinding",
    "DeviceClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityClass",
    "ResourceSlice",
    "RuntimeClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "VolumeAttachment",
}


def resource_path(kind: str, name: str = "", namespace: str | None = "default") -> str:
    """The URL path of an object, or with no name of its collection. No namespace means all."""
    version = API_VERSIONS[kind]
    path = "/api/v1" if version == "v1" else f"/apis/{version}"
    if namespace and kind not in _CLUSTER_SCOPED:
        path += f"/namespaces/{namespace}"
    noun = kind.lower()
    plural = {"y": noun[:-1] + "ies", "s": noun + "es"}.get(noun[-1], noun + "s")
    return f"{path}/{plural}/{name}".rstrip("/")


class ApiError(Exception):
    """The API server answered with the failure `status`."""

    def __init__(self, request: str, status: int, body: bytes) -> None:
        super().__init__(f"{request}: {status} {body.decode(errors='replace')}")
        self.status = status


class Api:
    """Thread-safe. Keyword arguments named `query` go into the URL, as in labelSelector="a=b"."""

    def __init__(self, url: str, ca_file: Path, token: str) -> None:
        self.endpoint = Endpoint(url, ssl.create_default_context(cafile=ca_file))
        self.headers = {"Authorization": f"Bearer {token}"}

    def raw(
        self, method: str, path: str, body: object = None, content_type: str = "application/json"
    ) -> bytes:
        """Returns the reply's body, or raises ApiError. Waits out throttling."""
        data = None if body is None else json.dumps(body).encode()
        headers = {**self.headers, "Content-Type": content_type}
        for _ in range(100):
            status, reply = self.endpoint.request(method, path, data, headers)
            if status != 429:
                break
            time.sleep(0.2)
        if status >= 300:
            raise ApiError(f"{method} {path}", status, reply)
        return reply

    def request(
        self, method: str, path: str, body: object = None, content_type: str = "application/json"
    ) -> Json:
        reply: Json = json.loads(self.raw(method, path, body, content_type))
        return reply

    def create(self, obj: Json, **query: str) -> Json:
        return self.request("POST", f"{self._collection(obj)}?{urlencode(query)}", obj)

    def create_all(
        self,
        objs: Iterable[Json],
        workers: int = 8,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        """Creates objects side by side, in no fixed order. `progress` gets the count so far."""
        remaining = iter(objs)
        done = 0
        with ThreadPoolExecutor(workers) as pool:
            while batch := builtins.list(itertools.islice(remaining, 500)):
                replies = pool.map(lambda obj: self.raw("POST", self._collection(obj), obj), batch)
                done += sum(1 for _ in replies)
                if progress:
                    progress(done)

    def get(self, kind: str, name: str, namespace: str = "default") -> Json:
        return self.request("GET", resource_path(kind, name, namespace))

    def find(self, kind: str, name: str, namespace: str = "default") -> Json | None:
        """Like get, but None if there is no such object."""
        try:
            return self.get(kind, name, namespace)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def items(self, kind: str, namespace: str | None = None, **query: str) -> Iterator[Json]:
        """Yields every object of a kind, a page at a time."""
        path = resource_path(kind, namespace=namespace)
        query = {"limit": "2000", **query}
        while True:
            page = self.request("GET", f"{path}?{urlencode(query)}")
            for item in page["items"]:
                yield {"apiVersion": API_VERSIONS[kind], "kind": kind, **item}
            query["continue"] = page["metadata"].get("continue", "")
            if not query["continue"]:
                return

    def list(self, kind: str, namespace: str | None = None, **query: str) -> builtins.list[Json]:
        return [*self.items(kind, namespace, **query)]

    def patch(
        self, kind: str, name: str, patch: Json, namespace: str = "default", subresource: str = ""
    ) -> Json:
        """Applies a JSON merge patch: null removes a key, and lists are replaced whole."""
        path = f"{resource_path(kind, name, namespace)}/{subresource}".rstrip("/")
        return self.request("PATCH", path, patch, "application/merge-patch+json")

    def delete(self, kind: str, name: str, namespace: str = "default", grace: int = 0) -> None:
        """Deletes at once. With `grace`, a bound pod stays terminating: there is no kubelet."""
        self.raw("DELETE", resource_path(kind, name, namespace), {"gracePeriodSeconds": grace})

    def close(self) -> None:
        self.endpoint.close()

    @staticmethod
    def _collection(obj: Json) -> str:
        return resource_path(obj["kind"], namespace=obj["metadata"].get("namespace", "default"))
