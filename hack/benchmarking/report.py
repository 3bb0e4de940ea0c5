"""Turns results into Markdown."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import yaml

from .chart import chart
from .markdown import MADE, table
from .micro import micro_tables
from .results import CONTENDERS, Drain, Results, Run, Scenario

_BEGIN = "<!-- Written by hack/bench --report; do not edit. -->\n"
_END = "<!-- End of what hack/bench writes. -->\n"
_NONE = "-"


def _span(values: Iterable[float], digits: int) -> str:
    ordered = sorted(values)
    low, high = f"{ordered[0]:.{digits}f}", f"{ordered[-1]:.{digits}f}"
    return low if low == high else f"{low} to {high}"


def _total(run: Run, read: Callable[[Drain], float]) -> float:
    return sum(map(read, run.drains))


def _label(scenario: Scenario) -> str:
    return f"{scenario.workload}, {scenario.nodes:,} / {scenario.running:,}"


def _scenarios(results: Results) -> list[Scenario]:
    """The mixed workload first, by size."""
    scenarios = {run.scenario for run in results.runs}
    return sorted(scenarios, key=lambda s: (s.workload != "mixed", s.workload, s.nodes, s.running))


def _rate(run: Run | None) -> str:
    return f"{run.rate:,.0f} ({_span((d.rate for d in run.drains), 0)})" if run else _NONE


def _throughput(results: Results) -> Iterator[list[str]]:
    def ratio(run: Run | None, base: Run | None, form: str) -> str:
        return format(run.rate / base.rate, form) if run and base else _NONE

    for scenario in _scenarios(results):
        names = "stock", "offload", "loop", "limit"
        stock, offload, loop, limit = (results.find(scenario, name) for name in names)
        yield [
            _label(scenario),
            _rate(stock),
            _rate(offload),
            ratio(offload, stock, ".1f"),
            _rate(loop),
            ratio(loop, stock, ".1f"),
            _rate(results.find(scenario, "loop-events")),
            _rate(limit),
            ratio(loop, limit, ".0%"),
        ]


def _latency(run: Run) -> list[str]:
    return [f"{milliseconds:,.1f}" for milliseconds in run.latency_ms]


def _each_run(results: Results, cells: Callable[[Run], list[str]]) -> Iterator[list[str]]:
    """A row for each run that `cells` has something to say about."""
    for scenario in _scenarios(results):
        for name in CONTENDERS:
            if (run := results.find(scenario, name)) and (row := cells(run)):
                yield [_label(scenario), name, *row]


def _quality(run: Run) -> list[str]:
    if run.contender.startswith(("ceiling", "limit", "loop-events")):
        return []
    met = [100 * d.preferences_met / d.preferences for d in run.drains if d.preferences]
    return [
        _span((d.bound for d in run.drains), 0),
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

    if run.contender == "loop-short":
        return []
    bound = max(1, _total(run, lambda d: d.bound))
    cpu_ms = {
        role: 1000 * sum(drain.cpu_seconds[role] for drain in run.drains) / bound
        for role in run.drains[0].cpu_seconds
    }
    return [
        _rate(run),
        f"{_span((d.seconds for d in run.drains), 1)} ({len(run.drains)})",
        pair(cpu_ms, 2),
        f"{cpu_ms['apiserver'] + cpu_ms['etcd']:.2f}",
        pair(run.peak_mib, 0) + (" (relisted)" if run.relisted else ""),
    ]


def _machine(results: Results) -> str:
    kubernetes = f", with Kubernetes {results.kubernetes}" if results.kubernetes else ""
    return f"Measured on {results.machine}{kubernetes}.\n"


def render(results: Results) -> str:
    label = "workload, nodes / running"
    rates = [label, "stock", "offload", "times stock", "own loop", "times stock"]
    rates += ["with every Event", "Binding limit", "of limit"]
    quality = ["pods", "preferred terms met, %", "zone skew", "most on a node", "CPU spread"]
    cost = ["pods/s", "seconds (drains)", "CPU a pod, ms", "the same of API server and etcd"]
    parts = [
        _machine(results),
        table("Pods a second, with the slowest and fastest drain", rates, _throughput(results)),
        table(
            "From creation to Binding, at 100 pods a second",
            [label, "contender", "median ms", "p99 ms"],
            _each_run(results, _latency),
        ),
        table(
            "Placement quality, from the lowest drain to the highest",
            [label, "contender", *quality, "violations", "Pending"],
            _each_run(results, _quality),
        ),
        table(
            "Cost, as scheduler + extender",
            [label, "contender", *cost, "peak MiB"],
            _each_run(results, _cost),
        ),
        *micro_tables(results),
    ]
    return "\n".join(filter(None, parts))


def _summary(results: Results) -> Iterator[list[str]]:
    """A ratio's range runs from the worst pairing of two drains to the best."""

    def times(run: Run | None, stock: Run) -> str:
        if not run:
            return _NONE
        ratios = [ours.rate / theirs.rate for ours in run.drains for theirs in stock.drains]
        return _span(ratios, 1 if min(ratios) < 10 else 0)

    for scenario in _scenarios(results):
        if stock := results.find(scenario, "stock"):
            runs = (results.find(scenario, name) for name in ("offload", "loop", "loop-events"))
            rates = _span((drain.rate for drain in stock.drains), 0)
            yield [_label(scenario), rates, *(times(run, stock) for run in runs)]


def _replace_marked(page: Path, text: str) -> None:
    head, begin, rest = page.read_text().partition(_BEGIN)
    _, end, tail = rest.partition(_END)
    if not (begin and end):
        raise RuntimeError(f"{page} lacks the lines {_BEGIN!r} and {_END!r}")
    page.write_text(f"{head}{begin}\n{text}\n{end}{tail}")


def record_tables(docs: Path) -> None:
    """Puts the tables made so far into benchmarks.yaml. Other tables, and each method, stay."""
    path = docs / "benchmarks.yaml"
    tables = yaml.safe_load(path.read_text())
    for title, (columns, *rows) in MADE.items():
        tables.setdefault(title, {}).update(columns=columns, rows=rows)
    path.write_text(
        yaml.safe_dump(
            tables, sort_keys=False, default_flow_style=None, allow_unicode=True, width=160
        )
    )


def write_pages(results: Results, docs: Path) -> None:
    """Writes the chart, a summary into performance.md, and every figure into benchmarks.yaml."""
    render(results)
    record_tables(docs)
    figure = ""
    if drawing := chart(results):
        (docs / "performance.svg").write_text(drawing)
        figure = "![Pods a second against running pods](performance.svg)\n\n"
    header = ["workload, nodes / running pods", "kube-scheduler, pods a second", "offload"]
    header += ["own loop", "own loop, every Event"]
    summary = table("Times as fast as kube-scheduler", header, _summary(results))
    _replace_marked(docs / "performance.md", f"{figure}{_machine(results)}\n{summary}")
