"""What is measured, and the file that keeps it."""

import json
import os
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from harness import Json

# "-100" lowers the scheduler's sample to its minimum of 100 nodes. "loop-short" is the own loop
# on the backlog that stock had, so that their placements can be compared.
CONTENDERS = (
    *("stock", "offload", "ceiling", "stock-100", "offload-100", "ceiling-100"),
    *("limit", "loop", "loop-events", "loop-short"),
)


@dataclass(frozen=True)
class Scenario:
    """One cluster, and the most pods that a contender may be given to drain."""

    workload: str
    nodes: int
    running: int
    backlog: int

    @property
    def gang_size(self) -> int:
        """One for a workload of single pods."""
        return int(self.workload.removeprefix("gangs-")) if "gangs" in self.workload else 1

    @property
    def first_written(self) -> str:
        """The kind that is written before each Binding, if there is one."""
        return {"preemption": "Pod", "devices": "ResourceClaim"}.get(self.workload, "")

    def __str__(self) -> str:
        return f"{self.workload}, {self.nodes:,} nodes, {self.running:,} running pods"


@dataclass
class Drain:
    """One pass over the backlog."""

    bound: int
    pending: int
    # From the first write to the last Binding.
    seconds: float
    # By process.
    cpu_seconds: dict[str, float]
    # The rest is the reference's verdict: see tests/support/workload/check.h.
    violations: int = 0
    first_violation: str = ""
    preferences: int = 0
    preferences_met: int = 0
    zone_skew: float = 0
    node_stack: float = 0
    cpu_deviation: float = 0

    @property
    def rate(self) -> float:
        return self.bound / self.seconds

    @property
    def faulty(self) -> bool:
        return bool(self.violations or self.pending)


@dataclass
class Run:
    """One contender, from its start through all its drains."""

    scenario: Scenario
    contender: str
    # Both by process.
    ready_seconds: dict[str, float] = field(default_factory=dict)
    peak_mib: dict[str, float] = field(default_factory=dict)
    # Whether Lodestone's peak includes a relist.
    relisted: bool = False
    drains: list[Drain] = field(default_factory=list)
    # The median and the 99th percentile at a steady rate, if that was measured.
    latency_ms: list[float] = field(default_factory=list)

    @property
    def rate(self) -> float:
        """Pods a second. Drains are pooled, since a median would hide garbage collection."""
        return sum(d.bound for d in self.drains) / sum(d.seconds for d in self.drains)

    @property
    def faulty(self) -> bool:
        """Whether Lodestone broke a rule or left a pod Pending."""
        ours = self.contender.startswith(("offload", "loop"))
        return ours and any(drain.faulty for drain in self.drains)


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    name = model[1] if model else os.uname().machine
    return f"{len(os.sched_getaffinity(0))} cores ({name}), {memory:.0f} GiB"


class Results:
    """Starts from what `path` holds, if anything. With no path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        saved = json.loads(path.read_text()) if path and path.exists() else {}
        self.machine: str = saved.get("machine") or describe_machine()
        self.kubernetes: str = saved.get("kubernetes", "")
        # Google Benchmark's rows, by name.
        self.micro: dict[str, Json] = saved.get("micro", {})
        self.runs = [
            Run(
                **run
                | {
                    "scenario": Scenario(**run["scenario"]),
                    "drains": [Drain(**drain) for drain in run["drains"]],
                }
            )
            for run in saved.get("runs", [])
        ]

    def find(self, scenario: Scenario, contender: str) -> Run | None:
        return next(
            (run for run in self.runs if (run.scenario, run.contender) == (scenario, contender)),
            None,
        )

    def save(self) -> None:
        """Replaces the file at once, so that an interrupted run loses nothing finished."""
        if self.path is None:
            return
        content = {
            "machine": self.machine,
            "kubernetes": self.kubernetes,
            "micro": self.micro,
            "runs": [asdict(run) for run in self.runs],
        }
        draft = self.path.with_name(self.path.name + ".new")
        draft.write_text(json.dumps(content) + "\n")
        draft.replace(self.path)
