"""What questions cost on clusters of awkward shapes, and what they cost the scheduler."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from harness import Json, Lodestone, objects
from harness.web import Endpoint

from .markdown import table
from .usage import cpu_seconds, run_command
from .volumes import askers, with_volumes

SMALL, LARGE = 500, 5000
PODS_PER_NODE = 20
MAX_GROWTH = 20
MAX_FILTER_MS = 50
MAX_EXIT_SECONDS = 5
MAX_ANSWER_MS = 50


def _repelling(selectors: list[Json]) -> Json:
    terms = [{"topologyKey": objects.HOSTNAME, "labelSelector": each} for each in selectors]
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}


def _other_than(app: str) -> Json:
    return {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": [app]}]}


def _running(nodes: int, index: int, app: str, affinity: Json | None = None) -> Json:
    node = objects.node_name(index % nodes)
    return objects.pod(f"pod-{index}", {"app": app}, nodeName=node, affinity=affinity)


def _tenants(nodes: int) -> Iterator[Json]:
    """Each node belongs to one tenant, whose pods repel all others."""
    for i in range(PODS_PER_NODE * nodes):
        tenant = f"tenant-{i % nodes}"
        yield _running(nodes, i, tenant, _repelling([_other_than(tenant)]))


def _budgets(nodes: int) -> Iterator[Json]:
    """Every four pods have a Service and a disruption budget."""
    for i in range(PODS_PER_NODE * nodes):
        app = f"app-{i // 4}"
        yield _running(nodes, i, app)
        if i % 4 == 0:
            yield objects.resource("Service", app, spec={"selector": {"app": app}})
            selector = {"matchLabels": {"app": app}}
            yield objects.resource("PodDisruptionBudget", app, spec={"selector": selector})


def _pending(nodes: int) -> Iterator[Json]:
    """As many pending pods as nodes. No two are alike, and none fits."""
    for i in range(PODS_PER_NODE * nodes):
        yield _running(nodes, i, f"app-{i // 50}")
    for i in range(nodes):
        labels = {"app": f"large-{i}"}
        apart = objects.anti_affinity(labels)
        yield objects.pod(f"large-{i}", labels, requests={"cpu": "33"}, affinity=apart)


Shape = Callable[[int], Iterator[Json]]
COMMANDS: list[tuple[Shape, str]] = [
    (_tenants, "audit -A"),
    (_tenants, f"simulate --drain {objects.node_name(1)}"),
    (_budgets, f"simulate --drain {objects.ZONE}=zone-0"),
    (_pending, "explain -A"),
]


def _snapshot(folder: Path, shape: Shape, nodes: int) -> Path:
    path = folder / f"{shape.__name__}-{nodes}.json"
    if not path.exists():
        items = [*objects.nodes(nodes), *shape(nodes)]
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    return path


def _cpu_seconds(command: str, snapshot: Path) -> float:
    return run_command([*command.split(), f"--snapshot={snapshot}"]).cpu_seconds


def _growth(folder: Path) -> tuple[str, bool]:
    rows, met = [], True
    for shape, command in COMMANDS:
        small, large = (
            min(_cpu_seconds(command, _snapshot(folder, shape, nodes)) for _ in range(3))
            for nodes in (SMALL, LARGE)
        )
        met &= large <= MAX_GROWTH * small
        name = f"{shape.__name__.lstrip('_')}: `{' '.join(command.split()[:2])}`"
        rows.append([name, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}"])
    header = ["shape and command", f"CPU s, {SMALL} nodes", f"CPU s, {LARGE:,} nodes", "ratio"]
    return table("Questions on awkward clusters", header, rows), met


def _greedy(terms: int) -> Json:
    apart = _repelling([_other_than(f"none-{i}") for i in range(terms)])
    return {"pod": objects.pod("greedy", affinity=apart)}


def _requests() -> Iterator[tuple[str, str, Json]]:
    yield "the first `/explain`, which copies the index", "/explain", {"pod": objects.pod("a")}
    yield "`/explain` with 300 anti-affinity terms", "/explain", _greedy(300)
    yield "`/audit`", "/audit", {}
    yield "`/simulate` of a zone's drain", "/simulate", {"drains": [f"{objects.ZONE}=zone-0"]}
    names = [f"node-{i:07}" for i in range(1_400_000)]
    yield "`/filter` with 20 MB of names", "/filter", {"Pod": objects.pod("b"), "NodeNames": names}


def _send(url: str, path: str, body: Path) -> int:
    return Endpoint(url).request("POST", path, body.read_bytes())[0]


def _beside(server: Lodestone, folder: Path) -> tuple[str, bool]:
    rows, met = [], True
    probe, offer = objects.pod("probe"), [objects.node_name(i) for i in range(500)]
    body = folder / "body.json"
    # The asker has a process of its own, so that the probes do not wait for its Python.
    with ProcessPoolExecutor(1) as asker:
        for name, path, request in _requests():
            body.write_text(json.dumps(request))
            status = asker.submit(_send, server.url, path, body)
            waits: list[float] = []
            while not (status.done() and waits):
                start = time.monotonic()
                server.filter(probe, offer)
                waits.append(1000 * (time.monotonic() - start))
                time.sleep(0.002)
            if status.result() != 200:
                raise RuntimeError(f"{name} got the status {status.result()}")
            met &= max(waits) < MAX_FILTER_MS
            median = sorted(waits)[len(waits) // 2]
            rows.append([name, f"{len(waits):,}", f"{median:.1f}", f"{max(waits):.1f}"])
    header = ["beside", "filter calls", "median ms", "longest ms"]
    return table("Filter calls beside other requests", header, rows), met


def _exit(server: Lodestone, folder: Path) -> tuple[str, bool]:
    body = folder / "body.json"
    job: Json = {"metadata": {"name": "long"}, "spec": {"parallelism": 40_000}}
    job["spec"]["template"] = {"spec": _greedy(300)["pod"]["spec"]}
    body.write_text(json.dumps({"workloads": [{"job": job}]}))
    with ThreadPoolExecutor(1) as asker:
        status = asker.submit(_send, server.url, "/simulate", body)
        time.sleep(2)
        if status.done():
            raise RuntimeError("the question ended before SIGTERM was sent")
        start = time.monotonic()
        server.stop()
        seconds = time.monotonic() - start
    text = f"During a long question, SIGTERM ends the server in {seconds:.1f} s.\n"
    return text, seconds < MAX_EXIT_SECONDS


def _answers(server: Lodestone) -> tuple[str, bool]:
    rows, met, repeats = [], True, 10
    server.post("/explain", {"pod": objects.pod("a"), "omitNodes": True})
    for name, pod in askers():
        request = {"pod": pod, "omitNodes": True}
        start = cpu_seconds(server)
        fitting = server.post("/explain", request)["summary"]["feasibleCount"]
        before = cpu_seconds(server)
        first = 1000 * (before - start)
        for _ in range(repeats):
            server.post("/explain", request)
        milliseconds = 1000 * (cpu_seconds(server) - before) / repeats
        met &= max(first, milliseconds) < MAX_ANSWER_MS
        rows.append([name, f"{fitting:,}", f"{first:.1f}", f"{milliseconds:.1f}"])
    header = ["the pod", "nodes that fit", "CPU ms, first time", "CPU ms, after that"]
    return table("One pod's answer", header, rows), met


@contextmanager
def _serving(folder: Path, shape: Shape) -> Iterator[Lodestone]:
    server = Lodestone(folder, ["--snapshot", _snapshot(folder, shape, LARGE)])
    server.start()
    try:
        server.wait_ready()
        yield server
    finally:
        server.kill()


def run_questions() -> bool:
    """Prints the figures, and returns whether all are within their limits."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        parts = [_growth(folder)]
        with _serving(folder, _budgets) as server:
            parts += [_beside(server, folder), _exit(server, folder)]
        with _serving(folder, with_volumes) as server:
            parts.append(_answers(server))
    print("\n".join(text for text, _ in parts))
    return all(met for _, met in parts)
