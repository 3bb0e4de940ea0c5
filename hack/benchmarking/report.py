"""Turns results into Markdown."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .chart import chart
from .contender import CONTENDERS
from .markdown import table
from .micro import micro_tables
from .results import Drain, Results, Run, Scenario

_BEGIN = "<!-- Written by hack/bench --report; do not edit. -->\n"
_END = "<!-- End of what hack/bench writes. -->\n"
_NONE = "-"


def cycle_ms(run: Run, quantile: float) -> float:
    """Interpolates within the scheduler's histogram, as Prometheus does."""
    buckets: list[tuple[float, float]] = [
        (same[0][0], sum(count for _, count in same))
        for same in zip(*(drain.cycles for drain in run.drains), strict=True)
    ]
    rank = quantile * buckets[-1][1]
    floor, below = 0.0, 0.0
    for bound, count in buckets:
        if count >= rank and count > below:
            return 1000 * (floor + (bound - floor) * (rank - below) / (count - below))
        floor, below = bound, count
    return 1000 * floor


def _span(values: Iterable[float], digits: int) -> str:
    ordered = sorted(values)
    low, high = f"{ordered[0]:.{digits}f}", f"{ordered[-1]:.{digits}f}"
    return low if low == high else f"{low} to {high}"


def _total(run: Run, read: Callable[[Drain], float]) -> float:
    return sum(map(read, run.drains))


def _label(scenario: Scenario) -> str:
    return f"{scenario.workload}, {scenario.nodes:,} / {scenario.running:,} / {scenario.backlog:,}"


def _scenarios(results: Results) -> list[Scenario]:
    """The mixed workload first, by size."""
    scenarios = {run.scenario for run in results.runs}
    return sorted(scenarios, key=lambda s: (s.workload != "mixed", s.workload, s.nodes, s.running))


def _throughput(results: Results, sample: str) -> Iterator[list[str]]:
    for scenario in _scenarios(results):
        offload = results.find(scenario, "offload" + sample)
        if offload is None:
            continue
        stock = results.find(scenario, "stock")
        ceiling = results.find(scenario, "ceiling" + sample)
        steered = _total(offload, lambda d: d.steered) / len(offload.drains)
        yield [
            _label(scenario),
            f"{stock.rate:.1f}" if stock else _NONE,
            f"{offload.rate:.1f}",
            f"**{offload.rate / stock.rate:.1f}**" if stock else _NONE,
            f"{ceiling.rate:.1f}" if ceiling else _NONE,
            f"{offload.rate / ceiling.rate:.0%}" if ceiling else _NONE,
            f"{steered / scenario.backlog:.0%}",
            f"{_total(offload, lambda d: d.pending):.0f}",
            f"{_total(offload, lambda d: d.violations):.0f}",
        ]


def _each_run(results: Results, cells: Callable[[Run], list[str]]) -> Iterator[list[str]]:
    """A row for each run that `cells` has something to say about."""
    for scenario in _scenarios(results):
        label = _label(scenario)
        for name in CONTENDERS:
            if (run := results.find(scenario, name)) and (row := cells(run)):
                yield [label, name, *row]
                label = ""


def _quality(run: Run) -> list[str]:
    if run.contender.startswith("ceiling"):
        return []
    met = [100 * d.preferences_met / d.preferences for d in run.drains if d.preferences]
    return [
        _span(met, 1) if met else _NONE,
        _span((d.zone_skew for d in run.drains), 2),
        _span((d.node_stack for d in run.drains), 2),
        _span((d.cpu_deviation for d in run.drains), 3),
        _span((d.violations for d in run.drains), 0),
        _span((d.pending for d in run.drains), 0),
    ]


def _cost(run: Run) -> list[str]:
    def pair(values: dict[str, float], digits: int) -> str:
        roles = [role for role in ("scheduler", "extender") if role in values]
        return " + ".join(f"{values[role]:,.{digits}f}" for role in roles)

    bound = max(1, _total(run, lambda d: d.bound))
    cpu_ms = {
        role: 1000 * sum(drain.cpu_seconds[role] for drain in run.drains) / bound
        for role in run.drains[0].cpu_seconds
    }
    return [
        f"{_span((d.bound / d.seconds for d in run.drains), 0)} ({len(run.drains)})",
        f"{cycle_ms(run, 0.5):.1f}",
        f"{cycle_ms(run, 0.99):.1f}",
        pair(cpu_ms, 2),
        pair(run.peak_mib, 0) + (" (relisted)" if run.relisted else ""),
        pair(run.ready_seconds, 1),
    ]


def render(results: Results) -> str:
    label = "workload, nodes / running / backlog"
    rates = [label, "stock", "offload", "times stock", "ceiling", "of ceiling"]
    rates += ["steered", "Pending", "violations"]
    quality = ["preferred terms met, %", "zone skew", "most on a node", "CPU spread"]
    cost = ["pods/s (drains)", "cycle p50, ms", "cycle p99, ms", "CPU a pod, ms", "peak MiB"]
    kubernetes = f", with Kubernetes {results.kubernetes}" if results.kubernetes else ""
    parts = [
        f"Measured on {results.machine}{kubernetes}.\n",
        table("Pods a second", rates, _throughput(results, "")),
        table(
            "Pods a second, with 100 nodes offered to Lodestone",
            rates,
            _throughput(results, "-100"),
        ),
        table(
            "Placement quality, from the lowest drain to the highest",
            [label, "contender", *quality, "violations", "Pending"],
            _each_run(results, _quality),
        ),
        table(
            "Cost, as kube-scheduler + extender",
            [label, "contender", *cost, "ready in, s"],
            _each_run(results, _cost),
        ),
        *micro_tables(results),
    ]
    return "\n".join(filter(None, parts))


def write_page(results: Results, page: Path) -> None:
    """Replaces the marked part of `page`, and writes the chart beside it."""
    head, begin, rest = page.read_text().partition(_BEGIN)
    _, end, tail = rest.partition(_END)
    if not (begin and end):
        raise RuntimeError(f"{page} lacks the lines {_BEGIN!r} and {_END!r}")
    figure = ""
    if drawing := chart(results):
        image = page.with_suffix(".svg")
        image.write_text(drawing)
        figure = f"![Pods a second against running pods]({image.name})\n\n"
    page.write_text(f"{head}{begin}\n{figure}{render(results)}\n{end}{tail}")
