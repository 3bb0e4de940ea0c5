"""A cluster whose pods really run. It works only under confinement.py."""

import contextlib
import re
import signal
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import objects
from .api import ApiError, Json, resource_path
from .cluster import CONTROLLERS, Cluster
from .confinement import HOST_ADDRESS, require_confinement
from .containerd import Containerd
from .control_plane import SYSTEM_NAMESPACES, ControlPlane
from .images import standard_images
from .kubelet import Kubelet
from .process import find_program
from .scheduler import SchedulerConfig
from .service_dns import ServiceDns
from .wait import wait_for

# The node lifecycle controller stays off, so that a starved kubelet loses no pods.
_CONTROLLERS = (
    *CONTROLLERS,
    "garbagecollector",
    "job",
    "namespace",
    "root-ca-cert-publisher",
    "serviceaccount",
)
_WORKLOADS = ("DaemonSet", "Deployment", "Job", "ReplicaSet", "StatefulSet")


class KubeletCluster(Cluster):
    """Made by kubelet_cluster(). `kubelets` holds each node's kubelet by the node's name."""

    def __init__(self, plane: ControlPlane) -> None:
        super().__init__(plane)
        self.kubelets: dict[str, Kubelet] = {}

    def start_nodes(self, count: int) -> None:
        """Starts node-0000 onwards, each in its own zone and rack, and waits until they are up."""
        self._cleanup.callback(ServiceDns(self.api, HOST_ADDRESS).close)
        version = re.findall(r"v[\d.]*\d", self.api.request("GET", "/version")["gitVersion"])[0]
        archives = []
        for number, image in enumerate(standard_images(version)):
            archives.append(self.plane.folder / f"image-{number}.tar")
            image.save(archives[-1])
        for index in range(count):
            self._start_node(index, archives)
        for name in self.kubelets:
            self._wait_node_ready(name)

    def wait_running(self, names: Iterable[str], namespace: str = "default") -> dict[str, str]:
        """Waits until these pods, which must exist, run and are ready. Returns their nodes."""
        placed = self.wait_bound(names, namespace)

        def running() -> bool:
            pods = self.api.items("Pod", namespace)
            return placed.keys() <= {objects.name_of(p) for p in pods if objects.is_ready(p)}

        wait_for(running, f"{', '.join(placed)} to run")
        return placed

    def logs(self, name: str, namespace: str = "default") -> str:
        """What a pod's only container has printed, as `kubectl logs` reads it."""
        return self.api.raw("GET", f"{resource_path('Pod', name, namespace)}/log").decode()

    def signal_container(self, pod: Json, container: str, how: signal.Signals) -> None:
        """Signals a container through its runtime, so the kubelet sees it end unasked."""
        container_id = objects.container_status(pod, container)["containerID"]
        runtime = self.kubelets[objects.node_of(pod)].runtime
        runtime.signal_container(container_id.removeprefix("containerd://"), how)

    def cordon(self, names: Iterable[str], cordoned: bool = True) -> None:
        for name in names:
            self.api.patch("Node", name, {"spec": {"unschedulable": cordoned}})

    def reset(self) -> None:
        """Deletes all workloads, pods and added namespaces, and uncordons the nodes.

        On return the kubelets have stopped every pod. A namespace may linger, so
        its name is not free again. Other objects of the system's namespaces stay.
        """

        def emptied() -> bool:
            left = [obj for kind in (*_WORKLOADS, "Pod") for obj in self.api.items(kind)]
            for obj in left:
                self._delete(obj)
            return not left

        wait_for(emptied, "every pod to end")
        for namespace in self.api.list("Namespace"):
            if objects.name_of(namespace) not in SYSTEM_NAMESPACES:
                self._delete(namespace)
        self.cordon(self.kubelets, False)

    def describe(self) -> dict[str, str]:
        """The pods, the latest events and the end of each container's log, by title."""
        kubectl = [str(find_program("kubectl")), f"--kubeconfig={self.plane.kubeconfig}"]
        texts = {}
        for words in ("get pods -A -o wide", "events -A"):
            texts[words] = subprocess.run(
                [*kubectl, *words.split(), "--request-timeout=30s"],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                check=False,
            ).stdout
        for kubelet in self.kubelets.values():
            for log in kubelet.pod_logs.glob("*/*/*.log"):
                # The kubelet removes the logs of a pod that has gone.
                with contextlib.suppress(FileNotFoundError):
                    texts[str(log.relative_to(kubelet.pod_logs))] = log.read_text(errors="replace")
        return {title: "\n".join(text.splitlines()[-40:]) for title, text in texts.items()}

    def _start_node(self, index: int, archives: Iterable[Path]) -> None:
        name = objects.node_name(index)
        folder = self.plane.folder / name
        folder.mkdir()
        runtime = self.run(Containerd(folder, f"pods{index}", f"10.244.{index}.0/24"))
        for archive in archives:
            runtime.load(archive)
        labels = {objects.ZONE: f"zone-{index}", objects.RACK: f"rack-{index}"}
        kubelet = Kubelet(name, labels, folder, runtime, self.plane.kubeconfig)
        self.kubelets[name] = self.run(kubelet)

    def _wait_node_ready(self, name: str) -> None:
        def ready() -> bool:
            node = self.api.find("Node", name) or {}
            return objects.condition(node, "Ready").get("status") == "True"

        self.kubelets[name].wait_until(ready, f"{name} is ready")

    def _delete(self, obj: Json) -> None:
        meta = obj["metadata"]
        if meta.get("deletionGracePeriodSeconds", 2) <= 1:
            return
        # With no grace at all, a pod would vanish before its kubelet had stopped it.
        options = {"gracePeriodSeconds": 1, "propagationPolicy": "Background"}
        path = resource_path(obj["kind"], meta["name"], meta.get("namespace"))
        try:
            self.api.raw("DELETE", path, options)
        except ApiError as error:
            if error.status not in (404, 409):
                raise


@contextlib.contextmanager
def kubelet_cluster(nodes: int = 3) -> Iterator[KubeletCluster]:
    """Runs a control plane, its controllers, the default scheduler and the nodes.

    The API server's address is fixed, so a confinement holds one such cluster.
    Its containers end with the confinement, and not with this block.
    """
    require_confinement()
    # The API server could not resolve the nodes' names.
    flags = ["--kubelet-preferred-address-types=InternalIP"]
    plane = ControlPlane(flags, service_accounts=True, address=(HOST_ADDRESS, 443))
    with plane, KubeletCluster(plane) as cluster:
        cluster.start_controller_manager(_CONTROLLERS, [f"--root-ca-file={plane.ca_file}"])
        cluster.start_scheduler(SchedulerConfig(scheduler_names=["default-scheduler"]), wait=False)
        cluster.start_nodes(nodes)
        wait_for(lambda: plane.api.find("ServiceAccount", "default"), "the default ServiceAccount")
        try:
            yield cluster
        finally:
            cluster.stop()
            _unmount_below(plane.folder)


def _unmount_below(folder: Path) -> None:
    """Detaches the volumes and root file systems of pods, so that the folder can be removed."""
    places = [line.split()[1] for line in Path("/proc/self/mounts").read_text().splitlines()]
    if below := [place for place in reversed(places) if Path(place).is_relative_to(folder)]:
        subprocess.run(["umount", "--lazy", *below], check=False)
