"""Which contenders drain which backlogs, and how often."""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness import ApiError, Cluster

from .drain import Contender
from .gate import Gate
from .kube_scheduler import KubeScheduler
from .own_loop import BindingLimit, OwnLoop
from .results import Results, Scenario
from .stage import Stage, tool


@dataclass(frozen=True)
class Match:
    scenario: Scenario
    # The number of drains, by contender, in running order.
    drains: Mapping[str, int]
    # Whether `offload` ends with a relist.
    relist: bool = False
    # Whether `stock` and `loop` also take pods at a steady rate.
    latency: bool = False
    # How long a drain must last to count.
    seconds: float = 5


def workload_names() -> list[str]:
    return subprocess.check_output([tool("bench_cluster"), "workloads"], text=True).split()


def full_matrix() -> list[Match]:
    """What docs/performance.md reports, the most important first."""

    def match(workload: str, running: int, latency: bool = False, **more: int) -> Match:
        drains = {"stock": 3, "offload": 3, "offload-100": 1, "loop-short": 1, "loop": 3}
        drains |= {name.replace("_", "-"): count for name, count in more.items()}
        scenario = Scenario(workload, 5_000, running, 20_000)
        return Match(scenario, {"loop": 3} if scenario.gang_size > 1 else drains, latency=latency)

    own_size = {
        "preemption": Scenario("preemption", 2_000, 20_000, 600),
        "devices": Scenario("devices", 1_000, 10_000, 1_500),
    }
    others = [name for name in workload_names()[1:] if name not in own_size]
    others.sort(key=lambda name: not name.startswith("gangs"))
    return [
        match("mixed", 50_000, latency=True, limit=3, loop_events=3),
        match("mixed", 5_000, latency=True, limit=3, loop_events=3),
        match("mixed", 150_000, limit=3, loop_events=3),
        *(Match(each, {"stock": 3, "loop": 3, "limit": 3}) for each in own_size.values()),
        *(match(name, 50_000) for name in others),
    ]


def _measure(contender: Contender, match: Match, results: Results) -> None:
    name = contender.run.contender
    contender.start()
    if name == "loop-short":
        stock = results.find(match.scenario, "stock")
        if stock is None:
            raise RuntimeError("loop-short needs stock to have run")
        contender.run.drains.append(contender.drain(stock.drains[-1].bound))
    else:
        contender.measure(match.drains[name], match.seconds)
    if match.latency and name in ("stock", "loop"):
        contender.measure_latency()
    if match.relist and name == "offload" and isinstance(contender, KubeScheduler):
        contender.relist()


def _play(match: Match, names: Sequence[str], results: Results, patience: float) -> None:
    with Stage(match.scenario) as stage, Gate(stage.api) as gate:
        results.kubernetes = stage.api.request("GET", "/version")["gitVersion"]
        for name in names:
            with Cluster(stage) as cluster:
                contender: Contender
                if name.startswith("loop"):
                    contender = OwnLoop(stage, cluster, name, patience)
                elif name == "limit":
                    contender = BindingLimit(stage, cluster, name, patience)
                else:
                    contender = KubeScheduler(stage, cluster, name, patience, gate)
                _measure(contender, match, results)
                results.runs.append(contender.run)
                results.save()


def play(matches: Sequence[Match], results: Results, patience: float, minutes: float) -> bool:
    """Runs what `results` lacks, and says whether all of it ran.

    A match that fails does not stop the next, and none starts after `minutes`.
    """
    started = time.monotonic()
    complete = True
    for match in matches:
        names = [name for name in match.drains if not results.find(match.scenario, name)]
        if not names:
            continue
        elapsed = (time.monotonic() - started) / 60
        print(f"[{elapsed:4.1f} min] {match.scenario}", file=sys.stderr)
        if elapsed > minutes:
            print("  left out: the time is up", file=sys.stderr)
            complete = False
            continue
        try:
            _play(match, names, results, patience)
        except (OSError, RuntimeError, ApiError, subprocess.CalledProcessError) as error:
            print(f"  failed: {error}", file=sys.stderr)
            complete = False
    return complete
