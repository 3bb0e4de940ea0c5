"""Runs shadow mode beside kube-scheduler on each workload, and beside a far quicker scheduler."""

import sys
import time
from collections.abc import Sequence

from harness import Cluster, Lodestone, wait_for

from .drain import Contender
from .gate import Gate
from .kube_scheduler import KubeScheduler
from .markdown import table
from .own_loop import OwnLoop
from .results import Scenario
from .stage import Stage
from .usage import cpu_seconds, peak_mib

MIN_JUDGED = 0.95
MIN_RATE = 500
AT_SPEED = Scenario("mixed", 5_000, 50_000, 20_000)
_HEADER = ["workload, nodes / running", "beside", "pods", "pods/s", "decisions", "judged"]
_HEADER += [
    "disagreed",
    "violations",
    "skipped",
    "last judged after, s",
    "CPU a pod, ms",
    "peak MiB",
]


class _Follower:
    """A process in shadow mode, which has listed the cluster."""

    def __init__(self, stage: Stage, cluster: Cluster) -> None:
        self._stage = stage
        flags = ["--shadow", "--kubeconfig", str(stage.kubeconfig)]
        self.process = cluster.run(Lodestone(stage.folder, flags))
        self.process.wait_ready()
        self.behind = 0.0

    def wait_for_bindings(self) -> None:
        """Call it as a drain ends."""
        ended = time.monotonic()
        bound = sum(map(bool, self._stage.placements().values()))
        seen = "shadow_wait_duration_seconds_count"
        wait_for(lambda: self.process.metric(seen) >= bound, "the last Binding to be judged")
        self.behind = time.monotonic() - ended


class _WatchedLoop(OwnLoop):
    """A watch that breaks amid the pods of one revision never gets the rest of them."""

    submission, removal = "submit", "remove"


def _keeping_all_rules(scenario: Scenario) -> str:
    """A contender that keeps the workload's rules. Stock ignores Lodestone's own, and gangs."""
    if scenario.gang_size > 1:
        return "loop"
    return "offload" if scenario.workload == "own-rules" else "stock"


def _follow(scenario: Scenario, name: str, patience: float) -> tuple[list[str], bool]:
    """Returns the row of one drain, and whether it is within the limits."""
    with Stage(scenario) as stage, Gate(stage.api) as gate, Cluster(stage) as cluster:
        follower = _Follower(stage, cluster)
        contender: Contender = (
            _WatchedLoop(stage, cluster, name, patience)
            if name == "loop"
            else KubeScheduler(stage, cluster, name, patience, gate)
        )
        contender.on_drained = follower.wait_for_bindings
        contender.start()
        shadow = follower.process
        cpu = cpu_seconds(shadow)
        drain = contender.drain(scenario.backlog)
        cpu = cpu_seconds(shadow) - cpu

        total = shadow.metric("shadow_pods_total")
        judged = 1 - shadow.metric("shadow_pods_total", result="not_judged") / total
        disagreed = shadow.metric("shadow_pods_total", result="disagreed")
        skipped = shadow.metric("shadow_not_judged_total", reason="skipped")
        row = [f"{scenario.workload}, {scenario.nodes:,} / {scenario.running:,}", name]
        row += [f"{drain.bound:,}", f"{drain.rate:,.0f}", f"{total:,.0f}", f"{judged:.1%}"]
        row += [
            f"{disagreed:.0f}",
            str(drain.violations),
            f"{skipped:.0f}",
            f"{follower.behind:.1f}",
        ]
        row += [f"{1000 * cpu / drain.bound:.2f}", f"{peak_mib(shadow):.0f}"]
    print(" ", *row, sep="  ", file=sys.stderr)
    keeps_up = not skipped and (scenario != AT_SPEED or drain.rate >= MIN_RATE)
    is_ignored = name == "stock" and _keeping_all_rules(scenario) != "stock"
    # The reference counts a gang only once.
    misplaced = drain.violations * scenario.gang_size if is_ignored else 0
    return row, keeps_up and judged >= MIN_JUDGED and disagreed <= misplaced


def run_shadow(workloads: Sequence[str], patience: float) -> bool:
    """Prints the figures, and returns whether all are within their limits."""
    sizes = {workload: 1_000 if workload == "gangs-1000" else 512 for workload in workloads}
    runs = [(Scenario(name, 1_000, 10_000, size), "stock") for name, size in sizes.items()]
    runs += [(each, name) for each, _ in runs if (name := _keeping_all_rules(each)) != "stock"]
    outcomes = [_follow(scenario, name, patience) for scenario, name in [*runs, (AT_SPEED, "loop")]]
    print(table("Shadow mode", _HEADER, (row for row, _ in outcomes)))
    return all(met for _, met in outcomes)
