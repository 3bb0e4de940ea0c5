"""What all contenders share: sizing a backlog, timing its drain, and judging the result."""

import contextlib
import json
import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from http.client import HTTPResponse
from urllib.parse import urlencode

from harness import Cluster, Process, objects
from harness.api import resource_path

from .devices import allocation_faults
from .results import Drain, Run
from .stage import Stage
from .usage import cpu_seconds, peak_mib, wait_for_quiet

STEADY_RATE, STEADY_PODS = 100, 1000
_PROTOBUF = "application/vnd.kubernetes.protobuf"


class Contender:
    """Its processes belong to `cluster`. `patience` is how long a drain may stall."""

    # A guess at its pods a second, for the size of its first backlog.
    expected_rate = 0.0
    # The command of bench_cluster that takes its backlog away.
    removal = "remove"

    def __init__(self, stage: Stage, cluster: Cluster, name: str, patience: float) -> None:
        self.run = Run(stage.scenario, name)
        # Is called right after the last Binding of each drain.
        self.on_drained: Callable[[], None] = lambda: None
        self._stage = stage
        self._cluster = cluster
        self._patience = patience
        self._processes: dict[str, Process] = {"etcd": stage.etcd, "apiserver": stage.apiserver}

    def start(self) -> None:
        """Starts whatever outlasts a drain."""

    def drain(self, backlog: int) -> Drain:
        """Makes one pass over a new backlog, and leaves the cluster as it was."""
        raise NotImplementedError

    def measure(self, drains: int, seconds: float) -> None:
        """Adds drains to `run` that last at least `seconds`, or have the largest backlog."""
        most, rate = self._stage.scenario.backlog, self.expected_rate
        gang = self._stage.scenario.gang_size
        while len(self.run.drains) < drains:
            backlog = min(most, gang * math.ceil(1.25 * seconds * rate / gang))
            drain = self.drain(backlog)
            counts = drain.seconds >= seconds or backlog == most or drain.faulty
            if counts:
                self.run.drains.append(drain)
            rate = max(drain.rate, *(each.rate for each in self.run.drains), 1)
            print(
                f"  {self.run.contender}: {drain.rate:.1f} pods/s in {drain.seconds:.1f} s, "
                f"{drain.pending} Pending, {drain.violations} violations"
                + ("" if counts else "; too short to count"),
                file=sys.stderr,
            )

    def measure_latency(self) -> None:
        """Notes how long pods wait for their Bindings when they arrive at a steady rate."""
        stage = self._stage
        stage.begin_round(min(STEADY_PODS, stage.scenario.backlog))
        bound: dict[str, float] = {}
        with self._watch_backlog("application/json") as stream:
            wait_for_quiet(self._processes.values())
            command = stage.command("trickle")
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as creator:
                while len(bound) < stage.backlog:
                    pod = json.loads(stream.readline())["object"]
                    bound[objects.name_of(pod)] = time.monotonic()
                created = dict(line.split() for line in creator.communicate()[0].splitlines())
        waits = sorted(1000 * (bound[name] - float(when)) for name, when in created.items())
        self.run.latency_ms = [waits[len(waits) // 2], waits[len(waits) * 99 // 100]]
        print(f"  {self.run.contender}: waits of {self.run.latency_ms} ms", file=sys.stderr)
        stage.remove_backlog()

    def _time(self, release: Callable[[], object], judge: bool = True) -> Drain:
        """Times the submitted backlog from its first write to its last Binding, and removes it."""
        stage = self._stage
        # Only the framing of protobuf is read, so this watch costs next to nothing.
        with self._watch_backlog(_PROTOBUF) as stream:
            wait_for_quiet(self._processes.values())
            began = self._release(release)
            times: list[float] = []
            cpu = self._cpu()
            with contextlib.suppress(TimeoutError):
                while len(times) < stage.backlog:
                    if not (length := stream.read(4)):
                        raise ConnectionError("the API server ended the watch of the backlog")
                    if stream.read(int.from_bytes(length)).startswith(b"\n\x05ADDED"):
                        if not began:
                            began, cpu = time.monotonic(), self._cpu()
                        times.append(time.monotonic())
            if not times:
                raise RuntimeError(f"{self.run.contender} bound no pod")
            ended = times[-1] if len(times) == stage.backlog else time.monotonic()
            cpu = {name: total - cpu[name] for name, total in self._cpu().items()}
        self.on_drained()
        for name, process in self._processes.items():
            self.run.peak_mib[name] = max(peak_mib(process), self.run.peak_mib.get(name, 0))
        self._finish()
        verdict = {}
        if judge:
            placed = {pod: node for pod, node in stage.placements().items() if node}
            if len(placed) < len(times):
                raise RuntimeError(f"{len(times)} pods were seen bound, but {len(placed)} listed")
            nodes = placed | dict.fromkeys(stage.evicted(), "-")
            lines = "".join(f"{pod} {node}\n" for pod, node in nodes.items())
            verdict = json.loads(stage.handle_backlog("check", lines))
            if stage.scenario.workload == "devices":
                for fault in allocation_faults(stage.api, placed):
                    verdict |= {"violations": verdict["violations"] + 1, "first_violation": fault}
        stage.remove_backlog(self.removal)
        return Drain(len(times), stage.backlog - len(times), ended - began, cpu, **verdict)

    def _release(self, release: Callable[[], object]) -> float:
        """Returns the time of the first write, or zero at once if that is a Binding."""
        if not (kind := self._stage.scenario.first_written):
            release()
            return 0
        path = resource_path(kind, namespace=None)
        latest = self._stage.api.request("GET", f"{path}?limit=1")["metadata"]["resourceVersion"]
        with self._watch(path, {"resourceVersion": latest}, _PROTOBUF) as stream:
            release()
            stream.read(4)
            return time.monotonic()

    def _finish(self) -> None:
        """Is called once a drain has been timed."""

    def _launch(self, role: str, process: Process, ready: Callable[[], bool]) -> None:
        wait_for_quiet(self._processes.values())
        started = time.monotonic()
        self._processes[role] = self._cluster.run(process)
        process.wait_until(ready, f"the {role} is ready", timeout=600)
        self.run.ready_seconds[role] = time.monotonic() - started

    def _watch_backlog(self, accept: str) -> AbstractContextManager[HTTPResponse]:
        """Of its bound pods."""
        query = {
            "resourceVersion": "0",
            "labelSelector": self._stage.backlog_selector(),
            "fieldSelector": "spec.nodeName!=",
        }
        return self._watch("/api/v1/pods", query, accept)

    @contextlib.contextmanager
    def _watch(self, path: str, query: dict[str, str], accept: str) -> Iterator[HTTPResponse]:
        api = self._stage.api
        with contextlib.closing(api.endpoint.connect()) as connection:
            headers = {**api.headers, "Accept": accept}
            connection.request("GET", f"{path}?watch=1&{urlencode(query)}", headers=headers)
            stream = connection.getresponse()
            if stream.status != 200:
                raise ConnectionError(f"watching {path}: {stream.status} {stream.read()!r}")
            connection.sock.settimeout(self._patience)
            yield stream

    def _cpu(self) -> dict[str, float]:
        others = {name: cpu_seconds(process) for name, process in self._processes.items()}
        return {**others, "bench": time.process_time()}
