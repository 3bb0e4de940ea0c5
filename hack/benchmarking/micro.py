"""Runs the Google Benchmarks of tests/bench, and sets their figures side by side."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from harness import Json

from .markdown import table
from .results import Results
from .stage import tool


def run_micro(results: Results, pattern: str) -> None:
    with tempfile.NamedTemporaryFile("r") as output:
        flags = [f"--benchmark_out={output.name}", f"--benchmark_filter={pattern}"]
        subprocess.run([str(tool("bench_micro")), *flags], stdout=sys.stderr, check=True)
        if not (text := output.read()):
            raise RuntimeError(f"no benchmark matches {pattern!r}")
    for row in json.loads(text)["benchmarks"]:
        results.micro[row["name"].partition("/iterations")[0]] = row
    results.save()


def _by_workload(micro: dict[str, Json]) -> Iterator[list[str]]:
    for name, row in micro.items():
        if name.startswith("Choose/"):
            yield [
                name.removeprefix("Choose/"),
                f"{row['small_mean_us']:.0f}",
                f"{row['mean_us']:.0f}",
                f"{row['mean_us'] / row['small_mean_us']:.2f}",
                f"{row['p99_us']:.0f}",
                f"{row['missed']:.0%}",
            ]


def _own_loop(micro: dict[str, Json]) -> Iterator[list[str]]:
    for name, row in micro.items():
        kind, _, which = name.partition("/")
        if kind.startswith("Schedule"):
            nodes, workload = (int(which), "mixed") if kind == "ScheduleOn" else (5000, which)
            label = f"{workload}, {nodes:,} / {30 * nodes:,}"
            yield [label, f"{row['per_s']:,.0f}", f"{row['heap_mib']:,.0f}"]


def _gangs(micro: dict[str, Json]) -> Iterator[list[str]]:
    for name, row in micro.items():
        if name.startswith("PlanGang/"):
            members = int(name.removeprefix("PlanGang/"))
            yield [f"{members:,}", f"{row['real_time'] / 1000:.1f}", f"{row['longest_ms']:.1f}"]


def _packing(micro: dict[str, Json]) -> Iterator[list[str]]:
    for name, row in micro.items():
        if name.startswith("Pack/"):
            yield [name.removeprefix("Pack/"), f"{row['mean_us']:.0f}"]


def _under_stress(micro: dict[str, Json]) -> Iterator[list[str]]:
    def row(what: str, before: float, after: float) -> list[str]:
        return [what, f"{before:,.1f}", f"{after:,.1f}", f"{after / before:.2f}"]

    if busy := micro.get("ChooseUnderEvents"):
        events = f"{busy['events_per_s']:,.0f} pod events a second"
        yield row(f"under {events}: mean µs, then p99 µs", busy["mean_us"], busy["p99_us"])
    if huge := micro.get("ChooseTenfold"):
        tenfold = "then with 50,000 nodes and 1,500,000 pods"
        yield row(f"mean µs, {tenfold}", huge["small_mean_us"], huge["mean_us"])
        yield row(f"heap MiB, {tenfold}", huge["small_heap_mib"], huge["heap_mib"])
    if churn := micro.get("Churn"):
        what = "heap MiB after 100,000 short-lived pods, then after 1,000,000"
        yield row(what, churn["early_heap_mib"], churn["heap_mib"])


def micro_tables(results: Results) -> list[str]:
    sizes = ["mean µs, 15,000 pods", "mean µs, 150,000 pods", "ratio"]
    return [
        table(
            "The own loop alone, on one core",
            ["workload, nodes / running", "pods a second", "heap MiB"],
            _own_loop(results.micro),
        ),
        table(
            "Planning a gang, on 5,000 nodes with 150,000 pods",
            ["members", "mean ms", "longest ms"],
            _gangs(results.micro),
        ),
        table("Packing GPUs, on 5,000 nodes", ["strategy", "µs a pod"], _packing(results.micro)),
        table(
            "One filter call, in process",
            ["workload", *sizes, "p99 µs, 150,000 pods", "sample missed"],
            _by_workload(results.micro),
        ),
        table(
            "Under stress, in process",
            ["mixed workload", "first", "then", "ratio"],
            _under_stress(results.micro),
        ),
    ]
