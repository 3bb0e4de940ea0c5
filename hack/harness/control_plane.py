"""A real etcd and kube-apiserver."""

import base64
import json
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from .api import Api, ApiError, Json
from .metrics import Metrics
from .process import Process, find_program, free_port
from .wait import wait_for
from .web import Endpoint

_Plane = TypeVar("_Plane", bound="ControlPlane")

SYSTEM_NAMESPACES = {"default", "kube-node-lease", "kube-public", "kube-system"}

# What reset() removes: each kind's folder in etcd.
_RESET = {
    "Deployment": "deployments",
    "DaemonSet": "daemonsets",
    "StatefulSet": "statefulsets",
    "ReplicaSet": "replicasets",
    "ReplicationController": "controllers",
    "Job": "jobs",
    "CronJob": "cronjobs",
    "Pod": "pods",
    "Node": "minions",
    "PodDisruptionBudget": "poddisruptionbudgets",
    "PersistentVolumeClaim": "persistentvolumeclaims",
    "PersistentVolume": "persistentvolumes",
    "StorageClass": "storageclasses",
    "CSINode": "csinodes",
    "CSIStorageCapacity": "csistoragecapacities",
    "LimitRange": "limitranges",
    "ResourceQuota": "resourcequotas",
    "RuntimeClass": "runtimeclasses",
    "ServiceAccount": "serviceaccounts",
    "Event": "events",
}
# These too. Not every version serves them, and the API server keeps a Lease of its own.
_RESET_UNCHECKED = ("deviceclasses", "leases/default", "resourceclaims", "resourceslices")


def _scratch_folder() -> Path:
    """A new folder, in memory where there is room: etcd syncs every write."""
    memory = "/dev/shm"
    roomy = os.access(memory, os.W_OK) and shutil.disk_usage(memory).free > 4 << 30
    return Path(tempfile.mkdtemp(prefix="lodestone-", dir=memory if roomy else None))


class ControlPlane:
    """Runs inside a `with` block. The API server keeps its port and CA across restarts.

    `users` maps a user name to its groups, and `tokens` then holds a token for
    each. The user "admin" may do anything; `api` and `kubeconfig` are its own.
    Later flags override earlier ones. With `service_accounts`, a pod is refused
    unless its ServiceAccount exists. `address` is the API server's host and port,
    in place of a free port on loopback.
    """

    api: Api
    kubeconfig: Path

    def __init__(
        self,
        apiserver_flags: Sequence[str] = (),
        etcd_flags: Sequence[str] = (),
        users: Mapping[str, Sequence[str]] | None = None,
        service_accounts: bool = False,
        address: tuple[str, int] | None = None,
    ) -> None:
        etcd, apiserver = find_program("etcd"), find_program("kube-apiserver")
        self.folder = _scratch_folder()
        host, self.port = address or ("127.0.0.1", free_port())
        self.url = f"https://{host}:{self.port}"
        self.etcd_url = f"http://127.0.0.1:{free_port()}"
        self.ca_file = self.folder / "certs" / "apiserver.crt"
        self.token_file = self.folder / "tokens.csv"
        self._users: dict[str, Sequence[str]] = {"admin": ["system:masters"], **(users or {})}
        self.tokens = {user: secrets.token_hex(16) for user in self._users}
        self._signing_key = self.folder / "service-accounts.key"
        peer_url = f"http://127.0.0.1:{free_port()}"
        self.etcd = Process(
            [
                etcd,
                f"--data-dir={self.folder / 'etcd'}",
                f"--listen-client-urls={self.etcd_url}",
                f"--advertise-client-urls={self.etcd_url}",
                f"--listen-peer-urls={peer_url}",
                f"--initial-advertise-peer-urls={peer_url}",
                f"--initial-cluster=default={peer_url}",
                "--quota-backend-bytes=8000000000",
                *etcd_flags,
            ],
            self.folder / "etcd.log",
        )
        self.apiserver = Process(
            [
                apiserver,
                f"--etcd-servers={self.etcd_url}",
                f"--cert-dir={self.ca_file.parent}",
                f"--secure-port={self.port}",
                f"--bind-address={host}",
                f"--advertise-address={host}",
                "--endpoint-reconciler-type=none",
                f"--token-auth-file={self.token_file}",
                "--authorization-mode=RBAC",
                f"--service-account-key-file={self._signing_key}",
                f"--service-account-signing-key-file={self._signing_key}",
                f"--service-account-issuer={self.url}",
                "--service-cluster-ip-range=10.96.0.0/16",
                "--disable-admission-plugins=TaintNodesByCondition",
                *([] if service_accounts else ["--disable-admission-plugins=ServiceAccount"]),
                *apiserver_flags,
            ],
            self.folder / "kube-apiserver.log",
        )

    def __enter__(self: _Plane) -> _Plane:
        try:
            self._write_credentials()
            self.etcd.start()
            self.etcd.wait_until(lambda: self.etcd_call("maintenance/status", {}), "etcd is up")
            self.start_apiserver()
            self.api = self.client(self.tokens["admin"])
            self.kubeconfig = self.write_kubeconfig("admin", {"token": self.tokens["admin"]})
            wait_for(lambda: self.api.find("Namespace", "default"), "the default namespace")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.apiserver.kill()
        self.etcd.kill()
        shutil.rmtree(self.folder)

    def start_apiserver(self) -> None:
        """Starts the API server, also after `apiserver.kill()`, and waits until it is ready."""

        def ready() -> bool:
            try:
                return self.client(self.tokens["admin"]).raw("GET", "/readyz") == b"ok"
            except ApiError:
                return False

        self.apiserver.start()
        self.apiserver.wait_until(ready, "the API server is ready", timeout=300)

    def restart_apiserver(self) -> None:
        self.apiserver.kill()
        self.start_apiserver()

    def client(self, token: str) -> Api:
        return Api(self.url, self.ca_file, token)

    def service_account_token(self, name: str, namespace: str = "default") -> str:
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"
        return str(self.api.request("POST", path, {"spec": {}})["status"]["token"])

    def write_kubeconfig(self, name: str, user: Json, cluster: Json | None = None) -> Path:
        """Writes a kubeconfig with these credentials. `cluster` overrides the server or its CA."""
        path = self.folder / f"{name}.kubeconfig"
        server = {"server": self.url, "certificate-authority": str(self.ca_file), **(cluster or {})}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": server}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "current-context": name,
        }
        path.write_text(json.dumps(config))
        return path

    def metrics(self) -> Metrics:
        return Metrics(self.api.raw("GET", "/metrics").decode())

    def etcd_call(self, method: str, body: Json) -> Json:
        """Calls etcd's JSON gateway, as in etcd_call("kv/compaction", {"revision": 9})."""
        etcd = Endpoint(self.etcd_url)
        status, reply = etcd.request("POST", f"/v3/{method}", json.dumps(body).encode())
        etcd.close()
        if status != 200:
            raise ConnectionError(f"etcd {method}: {status} {reply!r}")
        answer: Json = json.loads(reply)
        return answer

    def reset(self) -> None:
        """Removes nodes, workloads, volumes, policies, events, Services and added namespaces.

        Deleting in etcd takes milliseconds for thousands of objects, and passes
        over finalizers that no controller is there to lift. RBAC objects,
        priority classes, ConfigMaps and Secrets stay.
        """
        for service in self.api.list("Service"):
            meta = service["metadata"]
            if (meta["namespace"], meta["name"]) != ("default", "kubernetes"):
                self.api.delete("Service", meta["name"], meta["namespace"])
        for folder in [*_RESET.values(), *_RESET_UNCHECKED]:
            # "0" is the character after "/".
            self._delete_keys(f"/registry/{folder}/", f"/registry/{folder}0")
        for name in self._cached_names("Namespace") - SYSTEM_NAMESPACES:
            self._delete_keys(f"/registry/namespaces/{name}")
        wait_for(
            lambda: (
                not any(map(self._cached_names, _RESET))
                and self._cached_names("Namespace") <= SYSTEM_NAMESPACES
            ),
            "the API server's caches to empty",
        )

    def _cached_names(self, kind: str) -> set[str]:
        return {item["metadata"]["name"] for item in self.api.items(kind, resourceVersion="0")}

    def _delete_keys(self, key: str, range_end: str = "") -> None:
        keys = {"key": key, "range_end": range_end}
        encoded = {name: base64.b64encode(text.encode()).decode() for name, text in keys.items()}
        self.etcd_call("kv/deleterange", encoded)

    def _write_credentials(self) -> None:
        self.token_file.write_text(
            "".join(
                f'{self.tokens[user]},{user},{user},"{",".join(groups)}"\n'
                for user, groups in self._users.items()
            )
        )
        subprocess.run(
            ["openssl", "genrsa", "-out", self._signing_key, "2048"],
            check=True,
            capture_output=True,
        )
