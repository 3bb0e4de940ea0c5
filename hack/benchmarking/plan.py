"""Which contenders drain which backlogs, and how often."""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness import ApiError, Cluster

from .contender import Contender
from .gate import Gate
from .results import Results, Scenario
from .stage import Stage, tool


@dataclass(frozen=True)
class Match:
    scenario: Scenario
    # The number of drains, by contender, in running order.
    drains: Mapping[str, int]
    # Whether `offload` ends with a relist.
    relist: bool = False


def workload_names() -> list[str]:
    return subprocess.check_output([tool("bench_cluster"), "workloads"], text=True).split()


def full_matrix() -> list[Match]:
    """What docs/performance.md reports, the most important first."""

    def mixed(running: int, stock: int, relist: bool = False) -> Match:
        drains = {"stock": stock, "ceiling": 4, "offload-100": 4, "offload": 4}
        return Match(Scenario("mixed", 5_000, running, 600), drains, relist)

    # These drains are too short to tell offload from the ceiling.
    drains = {"stock": 2, "offload": 3}
    return [
        mixed(150_000, stock=1, relist=True),
        mixed(50_000, stock=3),
        mixed(5_000, stock=3),
        *(Match(Scenario(name, 5_000, 50_000, 250), drains) for name in workload_names()[1:]),
    ]


def _play(match: Match, names: Sequence[str], results: Results, patience: float) -> None:
    with Stage(match.scenario) as stage, Gate(stage.api) as gate:
        results.kubernetes = stage.api.request("GET", "/version")["gitVersion"]
        for name in names:
            with Cluster(stage) as cluster:
                contender = Contender(stage, cluster, gate, name, patience)
                contender.start()
                for _ in range(match.drains[name]):
                    contender.drain()
                results.runs.append(contender.run)
                results.save()
                if match.relist and name == "offload":
                    contender.relist()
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
