"""Runs one kube-scheduler, with or without an extender, and times its drains."""

import contextlib
import dataclasses
import json
import sys
import time
from collections.abc import Callable, Iterator
from urllib.parse import urlencode

from harness import Cluster, Lodestone, Process, Scheduler, SchedulerConfig, free_port, wait_for
from harness.cluster import MODES
from harness.web import Endpoint

from .gate import Gate
from .results import Drain, Run
from .stage import Stage, tool
from .usage import cpu_seconds, peak_mib, wait_for_quiet

# "-100" lowers the scheduler's sample to its minimum of 100 nodes.
CONTENDERS = ("stock", "offload", "ceiling", "stock-100", "offload-100", "ceiling-100")

_CYCLES = "scheduler_scheduling_algorithm_duration_seconds_bucket"


@contextlib.contextmanager
def _watch_bindings(stage: Stage, patience: float) -> Iterator[Iterator[float]]:
    """Gives the time of each Binding of the backlog, until none comes for `patience`.

    The watch is in protobuf and only its framing is read, so it costs next to nothing.
    """
    query = {
        "watch": "1",
        "resourceVersion": "0",
        "labelSelector": stage.backlog_selector(),
        "fieldSelector": "spec.nodeName!=",
    }
    headers = {**stage.api.headers, "Accept": "application/vnd.kubernetes.protobuf"}
    with contextlib.closing(stage.api.endpoint.connect()) as connection:
        connection.request("GET", f"/api/v1/pods?{urlencode(query)}", headers=headers)
        stream = connection.getresponse()
        if stream.status != 200:
            raise ConnectionError(f"watching the backlog: {stream.status} {stream.read()!r}")
        connection.sock.settimeout(patience)

        def times() -> Iterator[float]:
            with contextlib.suppress(TimeoutError):
                while length := stream.read(4):
                    if stream.read(int.from_bytes(length)).startswith(b"\n\x05ADDED"):
                        yield time.monotonic()
                raise ConnectionError("the API server ended the watch of the backlog")

        yield times()


class Contender:
    """Its processes belong to `cluster`. `patience` is how long a drain may stall."""

    scheduler: Scheduler

    def __init__(self, stage: Stage, cluster: Cluster, gate: Gate, name: str, patience: float):
        self.run = Run(stage.scenario, name)
        self._stage = stage
        self._cluster = cluster
        self._gate = gate
        self._patience = patience
        self._lodestone: Lodestone | None = None
        self._processes: dict[str, Process] = {"etcd": stage.etcd, "apiserver": stage.apiserver}

    def start(self) -> None:
        """Starts its processes one after the other, so that each one's time is its own."""
        kind, _, small_sample = self.run.contender.partition("-")
        config = SchedulerConfig()
        if kind != "stock":
            url = self._start_lodestone() if kind == "offload" else self._start_null_extender()
            config = dataclasses.replace(MODES["offload"].scheduler, extender_url=url)
        config = dataclasses.replace(
            config,
            scheduler_names=["default-scheduler"],
            percentage_of_nodes_to_score=1 if small_sample else 0,
        )
        rendered = config.render(self._stage.kubeconfig)
        rendered["extenders"].insert(0, self._gate.extender())
        self.scheduler = Scheduler(self._stage.folder, rendered, config.command_line())
        self._start("scheduler", self.scheduler, self.scheduler.ready)

    def drain(self) -> None:
        """Adds one pass over the backlog to `run`, and leaves the cluster as it was."""
        stage, backlog = self._stage, self._stage.scenario.backlog
        self._queue_backlog()
        cycles, steered = self._cycles(), self._steered()
        with _watch_bindings(stage, self._patience) as bindings:
            wait_for_quiet(self._processes.values())
            cpu = self._cpu()
            started = time.monotonic()
            self._gate.open()
            times = [when for _, when in zip(range(backlog), bindings, strict=False)]
            ended = times[-1] if len(times) == backlog else time.monotonic()
            cpu = {name: total - cpu[name] for name, total in self._cpu().items()}
        counts = {bound: count - cycles[bound] for bound, count in self._cycles().items()}
        # The gate's own cycle is taken to be the slowest.
        real_cycles = counts.pop(float("inf")) - 1
        placed = {pod: node for pod, node in stage.placements().items() if node}
        lines = "".join(f"{pod} {node}\n" for pod, node in placed.items())
        drain = Drain(
            bound=len(times),
            pending=backlog - len(times),
            steered=int(self._steered() - steered),
            seconds=ended - started,
            cpu_seconds=cpu,
            cycles=[(bound, min(count, real_cycles)) for bound, count in sorted(counts.items())],
            **json.loads(stage.handle_backlog("check", lines)),
        )
        if len(placed) < drain.bound:
            raise RuntimeError(f"{drain.bound} pods were seen bound, but {len(placed)} are listed")
        stage.remove_backlog()
        self.run.drains.append(drain)
        self._note_peaks()
        print(
            f"  {self.run.contender}: {drain.bound / drain.seconds:.1f} pods/s in "
            f"{drain.seconds:.1f} s, {drain.pending} Pending, {drain.violations} violations",
            file=sys.stderr,
        )

    def relist(self) -> None:
        """Makes Lodestone list every pod again, and notes its peak. Ends the scheduler.

        Pods are deleted while the API server is down. No watch can tell of that, so
        Lodestone drops them only when a new list is whole.
        """
        stage = self._stage
        self.scheduler.kill()
        stage.round += 1
        stage.handle_backlog("submit")
        self._wait_for_lodestone(stage.scenario.backlog)
        stage.apiserver.kill()
        stage.handle_backlog("remove")
        stage.start_apiserver()
        self._wait_for_lodestone(0)
        self._note_peaks()
        self.run.relisted = True

    def _start(self, role: str, process: Process, ready: Callable[[], bool]) -> None:
        wait_for_quiet(self._processes.values())
        started = time.monotonic()
        self._processes[role] = self._cluster.run(process)
        process.wait_until(ready, f"the {role} is ready", timeout=600)
        self.run.ready_seconds[role] = time.monotonic() - started

    def _start_lodestone(self) -> str:
        mode = MODES["offload"]
        flags = ["--kubeconfig", str(self._stage.kubeconfig), *mode.flags]
        self._lodestone = Lodestone(self._stage.folder, flags, mode.config)
        self._start("extender", self._lodestone, self._lodestone.ready)
        return self._lodestone.url

    def _start_null_extender(self) -> str:
        address = f"127.0.0.1:{free_port()}"
        endpoint = Endpoint(f"http://{address}")
        argv = [str(tool("bench_null_extender")), str(self._stage.kubeconfig), address]
        process = Process(argv, self._stage.folder / "null-extender.log")
        self._start("extender", process, lambda: endpoint.request("GET", "/readyz")[0] == 200)
        return endpoint.url

    def _queue_backlog(self) -> None:
        backlog = self._stage.scenario.backlog
        self._stage.round += 1
        self._gate.close()
        self._stage.handle_backlog("submit")
        wait_for(
            lambda: self.scheduler.metrics().total("scheduler_pending_pods") == backlog,
            "kube-scheduler to queue the backlog",
        )
        self._wait_for_lodestone(backlog)

    def _wait_for_lodestone(self, extra_pods: int) -> None:
        pods = self._stage.scenario.running + extra_pods
        if self._lodestone:
            metric = self._lodestone.metric
            self._lodestone.wait_until(
                lambda: metric("objects", kind="Pod") == pods, f"it has {pods} pods", 300
            )

    def _cycles(self) -> dict[float, float]:
        samples = self.scheduler.metrics().samples(_CYCLES)
        return {float(labels["le"]): count for labels, count in samples}

    def _steered(self) -> float:
        return self._lodestone.metric("steered_pods_total") if self._lodestone else 0

    def _cpu(self) -> dict[str, float]:
        others = {name: cpu_seconds(process) for name, process in self._processes.items()}
        return {**others, "bench": time.process_time()}

    def _note_peaks(self) -> None:
        for name, process in self._processes.items():
            if process.running:
                self.run.peak_mib[name] = peak_mib(process)
