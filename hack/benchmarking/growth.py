"""How the questions about one large workload grow when it and its cluster grow together."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Json, objects

from .markdown import table
from .usage import run_command
from .volumes import local_volumes, stateful_set

SMALL, LARGE = 1000, 10_000
PODS_PER_NODE = (1, 2, 10)
MAX_GROWTH = 20
RUNS = 5


def _write(path: Path, items: list[Json]) -> Path:
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    return path


def _crowded(pods: int, nodes: int) -> Iterator[Json]:
    """A Deployment's pods, which are spread by hostname but run on half of the nodes."""
    labels = {"app": "web"}
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "controller": True}
    yield objects.resource("ReplicaSet", "web", spec={"selector": {"matchLabels": labels}})
    spread = [objects.spread(labels, objects.HOSTNAME)]
    for i in range(pods):
        home = objects.node_name(i % (nodes // 2))
        pod = objects.pod(
            f"web-{i}",
            labels,
            requests={"cpu": "100m"},
            nodeName=home,
            topologySpreadConstraints=spread,
        )
        pod["metadata"]["ownerReferences"] = [owner]
        yield pod


def _rebalance(folder: Path, pods: int, nodes: int) -> float:
    snapshot = _write(folder / "cluster.json", [*objects.nodes(nodes), *_crowded(pods, nodes)])
    runs = [run_command(["rebalance", "-o", "json", f"--snapshot={snapshot}"]) for _ in range(RUNS)]
    if (moves := len(json.loads(runs[0].output).get("moves", []))) != pods // 2:
        raise RuntimeError(f"rebalance moved {moves} of {pods} pods, and not half")
    return min(run.cpu_seconds for run in runs)


def _simulate(folder: Path, pods: int, nodes: int) -> float:
    items = [*objects.nodes(nodes), *local_volumes(pods, nodes)]
    snapshot = _write(folder / "cluster.json", items)
    manifest = _write(folder / "manifest.json", [stateful_set(pods)])
    argv = ["simulate", "-f", str(manifest), f"--snapshot={snapshot}"]
    runs = [run_command(argv) for _ in range(RUNS)]
    if runs[0].status != 0:
        raise RuntimeError(f"the StatefulSet does not fit: {runs[0].output}")
    return min(run.cpu_seconds for run in runs)


def run_growth() -> bool:
    """Prints the figures, and returns whether all are within their limits."""
    shapes = {
        "`rebalance`, spread by hostname": _rebalance,
        "`simulate -f`, local volumes": _simulate,
    }
    rows, met = [], True
    with tempfile.TemporaryDirectory() as folder:
        for name, cost in shapes.items():
            for density in PODS_PER_NODE:
                small, large = (cost(Path(folder), n, n // density) for n in (SMALL, LARGE))
                met &= large <= MAX_GROWTH * small
                figures = [f"{small:.3f}", f"{large:.2f}", f"{large / small:.1f}"]
                rows.append([name, str(density), *figures])
    sizes = [f"CPU s, {pods:,} pods" for pods in (SMALL, LARGE)]
    print(table("One large workload", ["command", "pods to a node", *sizes, "ratio"], rows))
    return met
