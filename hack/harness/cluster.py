"""One test's use of a control plane: the processes it starts, and what it waits for."""

import dataclasses
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypeVar

from . import objects
from .api import ApiError, Json
from .control_plane import ControlPlane
from .lodestone import Lodestone
from .pod_watch import PodWatch
from .process import Process, find_program
from .scheduler import OFFLOADED_PLUGINS, Scheduler, SchedulerConfig
from .wait import DEFAULT_TIMEOUT, wait_for

P = TypeVar("P", bound=Process)


@dataclasses.dataclass(frozen=True)
class Mode:
    """How Lodestone and the scheduler are set up together."""

    flags: Sequence[str]
    config: Json | None
    scheduler: SchedulerConfig


MODES = {
    "offload": Mode(
        ["--placement", "choose", "--steer", "--preempt"],
        {"filters": ["PodTopologySpread", "InterPodAffinity"]},
        SchedulerConfig(disabled_plugins=OFFLOADED_PLUGINS),
    ),
    "assist": Mode(
        ["--placement", "rank", "--steer", "--preempt"], {"filters": []}, SchedulerConfig()
    ),
    # Each placement with every filter, standing in for the two offloaded plugins.
    "choose": Mode(
        ["--placement", "choose", "--steer", "--preempt"],
        None,
        SchedulerConfig(disabled_plugins=OFFLOADED_PLUGINS),
    ),
    "rank": Mode(
        ["--placement", "rank", "--steer", "--preempt"],
        None,
        SchedulerConfig(
            disabled_plugins=OFFLOADED_PLUGINS, verbs=("filter", "prioritize", "bind", "preempt")
        ),
    ),
}

# Those that need no kubelet. The node lifecycle controller would taint every node.
CONTROLLERS = ("deployment", "replicaset", "statefulset", "daemonset", "persistentvolume-binder")


class Cluster:
    """Leaving its `with` block ends all that it started. The objects stay."""

    # The latest of each to be started.
    lodestone: Lodestone
    scheduler: Scheduler

    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane
        self.api = plane.api
        self.processes: list[Process] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """Ends every process and watch, latest first. Others may be started afterwards."""
        self._cleanup.close()

    def run(self, process: P) -> P:
        """Starts any process, to be killed by stop()."""
        process.start()
        self.processes.append(process)
        self._cleanup.callback(process.kill)
        return process

    def start(
        self,
        mode: str,
        config: Json | None = None,
        steer: bool = True,
        kubeconfig: Path | None = None,
        **scheduler: Any,
    ) -> None:
        """Starts Lodestone and kube-scheduler in one of MODES, or one of them alone.

        That is the mode "stock" for kube-scheduler, and "standalone" for Lodestone.

        `config` adds to Lodestone's configuration file, and `kubeconfig` is its way
        to the API server. Other keywords replace fields of the mode's SchedulerConfig.
        """
        if mode == "stock":
            self.start_scheduler(SchedulerConfig(**scheduler))
            return
        if mode == "standalone":
            self.forget_lease()
            self.start_lodestone(["--schedule", objects.SCHEDULER_NAME], config, kubeconfig)
            return
        setup = MODES[mode]
        flags = [flag for flag in setup.flags if steer or flag != "--steer"]
        self.start_lodestone(flags, {**(setup.config or {}), **(config or {})} or None, kubeconfig)
        fields = {"extender_url": self.lodestone.url, **scheduler}
        self.start_scheduler(dataclasses.replace(setup.scheduler, **fields))

    def forget_lease(self) -> None:
        """Spares Lodestone's own loop the wait for the Lease of a process that was killed."""
        if self.api.find("Lease", objects.SCHEDULER_NAME):
            self.api.delete("Lease", objects.SCHEDULER_NAME)

    def start_lodestone(
        self,
        flags: Sequence[str | Path] = (),
        config: Json | None = None,
        kubeconfig: Path | None = None,
        wait: bool = True,
    ) -> Lodestone:
        flags = ["--kubeconfig", kubeconfig or self.plane.kubeconfig, *flags]
        self.lodestone = self.run(Lodestone(self.plane.folder, flags, config))
        if wait:
            self.lodestone.wait_ready()
        return self.lodestone

    def start_scheduler(
        self, config: SchedulerConfig, kubeconfig: Path | None = None, wait: bool = True
    ) -> Scheduler:
        rendered = config.render(kubeconfig or self.plane.kubeconfig)
        self.scheduler = self.run(Scheduler(self.plane.folder, rendered, config.command_line()))
        if wait:
            self.scheduler.wait_ready()
        return self.scheduler

    def start_controller_manager(
        self, controllers: Sequence[str] = CONTROLLERS, flags: Sequence[str] = ()
    ) -> Process:
        argv = [
            str(find_program("kube-controller-manager")),
            f"--kubeconfig={self.plane.kubeconfig}",
            f"--controllers={','.join(controllers)}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
            *flags,
        ]
        return self.run(Process(argv, self.plane.folder / "kube-controller-manager.log"))

    def watch_pods(self, reap: bool = False) -> PodWatch:
        watch = PodWatch(self.api, reap)
        self._cleanup.callback(watch.close)
        return watch

    def priority_class(self, value: int, policy: str = "PreemptLowerPriority") -> str:
        """Returns the name of such a class, once pods can use it."""
        name = f"priority-{value}-{policy.lower()}"
        if not self.api.find("PriorityClass", name):
            self.api.create(
                objects.resource("PriorityClass", name, value=value, preemptionPolicy=policy)
            )

        def admitted() -> Json | None:
            try:
                return self.api.create(objects.pod(name, priorityClassName=name), dryRun="All")
            except ApiError as error:
                if error.status == 403:
                    return None
                raise

        wait_for(admitted, f"admission to know {name}")
        return name

    def placements(self, namespace: str | None = None, **query: str) -> dict[str, str]:
        """Each pod's node by its name: empty for a pending pod."""
        pods = self.api.items("Pod", namespace, **query)
        return {objects.name_of(pod): objects.node_of(pod) for pod in pods}

    def place(self, pods: Sequence[Json]) -> dict[str, str]:
        """Creates pods in one burst, and returns their nodes once all are bound."""
        self.api.create_all(pods)
        return self.wait_bound(map(objects.name_of, pods))

    def wait_bound(
        self, names: Iterable[str], namespace: str | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> dict[str, str]:
        """Waits until these pods, which must exist, are bound. Returns their nodes."""
        wanted = set(names)

        def pending() -> list[Json]:
            pods = self.api.items("Pod", namespace, fieldSelector="spec.nodeName=")
            return [pod for pod in pods if objects.name_of(pod) in wanted]

        try:
            wait_for(lambda: not pending(), f"{len(wanted)} pods to be bound", timeout)
        except TimeoutError as error:
            stuck = pending()
            why = "".join(f"\n  {objects.name_of(pod)}: {pod['status']}" for pod in stuck[:5])
            raise TimeoutError(f"{error}; {len(stuck)} are pending:{why}") from None
        nodes = self.placements(namespace)
        return {name: nodes[name] for name in sorted(wanted)}

    def wait_unschedulable(self, name: str, namespace: str = "default") -> str:
        """Waits until the scheduler marks a pod Unschedulable, and returns its message."""

        def message() -> str | None:
            pod = self.api.get("Pod", name, namespace)
            if objects.node_of(pod):
                raise AssertionError(f"{name} was bound to {objects.node_of(pod)}")
            scheduled = objects.condition(pod, "PodScheduled")
            return scheduled["message"] if scheduled.get("reason") == "Unschedulable" else None

        return wait_for(message, f"{name} to be unschedulable")

    def events(self, name: str, reason: str, namespace: str = "default") -> list[str]:
        """The messages of an object's events that have this reason."""
        selector = f"involvedObject.name={name},reason={reason}"
        return [e["message"] for e in self.api.items("Event", namespace, fieldSelector=selector)]
