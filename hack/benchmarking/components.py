"""What other components' objects cost a question: autoscalers' pools, and Events."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import Json, Lodestone, objects

from .markdown import table
from .usage import cpu_seconds, run_command

NODES, POOLS, SPARE_NODES = 5000, 50, 15
PODS_PER_NODE, EVENTS_PER_POD = 10, 2
NEW_NODES = 500
MAX_ANSWER_MS = 50
MAX_RELEASE_SECONDS = 5
RUNS = 5
_KEYS = ("karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup")


def write(path: Path, items: Iterable[Json]) -> Path:
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": list(items)}))
    return path


def _pod(name: str, cpu: str, **fields: object) -> Json:
    made = objects.pod(name, {"app": name}, requests={"cpu": cpu})
    made["spec"].update(fields, schedulerName="default-scheduler")
    return made


def _workload(kind: str, pod: Json, **spec: int) -> Json:
    labels = pod["metadata"]["labels"]
    template = {"metadata": {"labels": labels}, "spec": pod["spec"]}
    own = {"selector": {"matchLabels": labels}, "template": template}
    return objects.resource(kind, objects.name_of(pod), spec={**own, **spec})


def full_cluster() -> Iterator[Json]:
    """Each node has 2 of its 32 CPUs free, so the pod `waits` fits none."""
    yield objects.resource("ServiceAccount", "default")
    yield _pod("waits", "4")
    for i, node in enumerate(objects.nodes(NODES)):
        yield node
        for n in range(PODS_PER_NODE):
            pod = _pod(f"app-{n}-{i // 50}", "3", nodeName=objects.name_of(node))
            pod["metadata"]["name"] = f"pod-{i}-{n}"
            yield pod


def events(cluster: list[Json]) -> Iterator[Json]:
    """One in ten is a warning, and the rest are routine."""
    pods = [objects.name_of(item) for item in cluster if item["kind"] == "Pod"]
    for i in range(NODES * PODS_PER_NODE * EVENTS_PER_POD):
        reason, kind = ("Pulled", "Normal") if i % 10 else ("Unhealthy", "Warning")
        yield objects.resource(
            "Event",
            f"event-{i}",
            {"namespace": "default"},
            involvedObject={"kind": "Pod", "namespace": "default", "name": pods[i % len(pods)]},
            reason=reason,
            type=kind,
            message=f"The container of the pod number {i} has something to report",
            source={"component": "kubelet"},
            lastTimestamp="2026-03-01T10:00:00Z",
        )


def _with_pools() -> Iterator[Json]:
    """Half of the pools are each autoscaler's. Each has nodes of two sizes in three zones."""
    nodes = 0
    for item in full_cluster():
        if item["kind"] == "Node":
            item["metadata"]["labels"][_KEYS[nodes % 2]] = f"pool{nodes % POOLS}"
            item["status"]["allocatable"]["memory"] = ("128Gi", "256Gi")[nodes // POOLS % 2]
            nodes += 1
        yield item
    size, most = NODES // POOLS, NODES // POOLS + SPARE_NODES
    for i in range(0, POOLS, 2):
        metadata, spec = {"name": f"pool{i}"}, {"limits": {"cpu": 32 * most}}
        yield {
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodePool",
            "metadata": metadata,
            "spec": spec,
        }
    health = {"status": "Healthy", "cloudProviderTarget": size, "maxSize": most}
    groups = [{"name": f"eks-pool{i}-1a2b", "health": health} for i in range(1, POOLS, 2)]
    status = {"status": json.dumps({"autoscalerStatus": "Running", "nodeGroups": groups})}
    home = {"namespace": "kube-system"}
    yield objects.resource("ConfigMap", "cluster-autoscaler-status", home, data=status)
    for i in range(5):
        yield _workload("DaemonSet", _pod(f"agent-{i}", "100m"))


def _answers(folder: Path, snapshot: Path) -> bool:
    askers = {
        "needs a new node": _pod("a", "4"),
        "is spread over zones": _pod(
            "a", "4", topologySpreadConstraints=[objects.spread({"app": "a"}, objects.ZONE)]
        ),
        "is larger than every node": _pod("a", "40"),
        "asks for a label that no pool sets": _pod("a", "4", nodeSelector={"team": "a"}),
    }
    rows, met = [], True
    server = Lodestone(folder, ["--snapshot", snapshot])
    server.start()
    try:
        server.wait_ready()
        # The first question copies the index.
        server.post("/explain", {"pod": objects.pod("a"), "omitNodes": True})
        for name, pod in askers.items():
            costs = []
            for _ in range(RUNS):
                start = cpu_seconds(server)
                answer = server.post("/explain", {"pod": pod, "omitNodes": True})
                costs.append(1000 * (cpu_seconds(server) - start))
            if len(answer["summary"]["pools"]) != POOLS:
                raise RuntimeError(f"not every pool was judged: {answer}")
            met &= max(costs) < MAX_ANSWER_MS
            rows.append([name, answer["outcome"], f"{max(costs):.0f}"])
    finally:
        server.kill()
    print(table("One pod among pools", ["the pod", "outcome", "CPU ms, the worst"], rows))
    return met


def _releases(folder: Path, snapshot: Path) -> bool:
    own = {"app": "web"}
    even = [objects.spread(own, objects.ZONE)]
    releases = {
        "one to a node": (1, _pod("web", "4", affinity=objects.anti_affinity(own))),
        "seven to a node, spread over zones": (7, _pod("web", "4", topologySpreadConstraints=even)),
    }
    rows, met = [], True
    for name, (to_a_node, pod) in releases.items():
        workload = _workload("Deployment", pod, replicas=to_a_node * NEW_NODES)
        file = write(folder / "manifest.json", [workload])
        run = run_command(["simulate", "-f", str(file), "-o", "json", f"--snapshot={snapshot}"])
        answer = json.loads(run.output)
        if answer["outcome"] != "fits after scale-up":
            raise RuntimeError(f"the release with {name} {answer['outcome']}")
        met &= run.cpu_seconds < MAX_RELEASE_SECONDS
        added = sum(each["count"] for each in answer["newNodes"])
        rows.append([name, str(added), f"{run.cpu_seconds:.1f}"])
    print(table("A release that needs new nodes", ["its pods go", "new nodes", "CPU s"], rows))
    return met


def _events(folder: Path) -> None:
    cluster = list(full_cluster())
    rows = []
    all_events = list(events(cluster))
    for more in (all_events[:0], all_events):
        snapshot = write(folder / "events.json", [*cluster, *more])
        runs = [run_command(["explain", "waits", f"--snapshot={snapshot}"]) for _ in range(RUNS)]
        rows.append([f"{len(more):,}", f"{min(run.cpu_seconds for run in runs):.2f}"])
    print(table("One pod among Events", ["Events in the snapshot", "CPU s"], rows))


def run_components() -> bool:
    """Prints the figures, and returns whether all are within their limits."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        snapshot = write(folder / "pools.json", _with_pools())
        met = [_answers(folder, snapshot), _releases(folder, snapshot)]
        _events(folder)
    return all(met)
