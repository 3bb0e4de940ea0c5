"""What the capacity questions and a plan of moves cost, and how that grows."""

import json
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import Json, objects

from .markdown import table
from .usage import run_command

SMALL, LARGE = 500, 5000
PODS_PER_NODE = 30
REPLICAS = 50
MAX_SECONDS = 30
MAX_MIB = 1024
MAX_GROWTH = 20
# Each value of this label has a fifth of the nodes.
FIFTH = "fifth"
COMMANDS = [
    f"simulate --fail-each {objects.ZONE}",
    f"simulate --fail-each {objects.RACK}",
    f"simulate --grow {objects.ZONE}",
    f"simulate --shrink {objects.ZONE}",
    f"simulate --replace {FIFTH}=0",
    "rebalance",
]


def _rules(service: int, labels: dict[str, str]) -> Json:
    """As in the mixed workload, a quarter each."""
    preferred = [{"weight": 100, "podAffinityTerm": objects.term(labels)}]
    apart = {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}}
    spread = objects.spread(labels, objects.ZONE, nodeTaintsPolicy="Honor")
    rules: list[Json] = [
        {"affinity": objects.anti_affinity(labels)},
        {"affinity": apart},
        {"topologySpreadConstraints": [spread]},
        {},
    ]
    return rules[service % len(rules)]


def _service(number: int, cpu: str, homes: list[str]) -> Iterator[Json]:
    name, labels = f"app-{number}", {"app": f"app-{number}"}
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "controller": True}
    yield objects.resource("ReplicaSet", name, spec={"selector": {"matchLabels": labels}})
    for i, home in enumerate(homes):
        spec = _rules(number, labels)
        pod = objects.pod(f"{name}-{i}", labels, requests={"cpu": cpu}, nodeName=home, **spec)
        pod["metadata"]["ownerReferences"] = [owner]
        yield pod


def _cluster(count: int) -> Iterator[Json]:
    """Half of the CPU is requested. One spread service in five has lost a zone, and there is a
    pending pod for each ten nodes that needs nearly a whole one."""
    nodes = objects.nodes(count)
    for i, node in enumerate(nodes):
        node["metadata"]["labels"][FIFTH] = str(i % 5)
    yield from nodes
    zones: dict[str, list[str]] = {}
    for node in nodes:
        zones.setdefault(node["metadata"]["labels"][objects.ZONE], []).append(objects.name_of(node))
    names, taken = list(zones.values()), [0] * len(zones)
    services = count * PODS_PER_NODE // REPLICAS
    for service in range(services):
        homes = []
        for i in range(REPLICAS):
            zone = (service + i % (2 if service % 20 == 2 else 3)) % 3
            homes.append(names[zone][taken[zone] % len(names[zone])])
            taken[zone] += 1
        yield from _service(service, f"{100 * (1 + service % 10)}m", homes)
    for service in range(services, services + count // 10 // REPLICAS):
        yield from _service(service, "30", [""] * REPLICAS)


def _write(path: Path, count: int) -> None:
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": [*_cluster(count)]}))


def _cost(command: str, snapshot: Path) -> tuple[float, float]:
    """CPU seconds, and the peak in MiB."""
    run = run_command([*command.split(), f"--snapshot={snapshot}"])
    return run.cpu_seconds, run.peak_mib


def run_capacity() -> bool:
    """Prints the figures, and returns whether all are within their limits."""
    rows, met = [], True
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{count}.json") for count in (SMALL, LARGE)]
        # A child's peak starts from its parent's size, so another process makes the files.
        with ProcessPoolExecutor(1) as writer:
            list(writer.map(_write, paths, (SMALL, LARGE)))
        for command in COMMANDS:
            (small, _), (large, peak) = (_cost(command, path) for path in paths)
            met &= large < MAX_SECONDS and peak < MAX_MIB and large <= MAX_GROWTH * small
            figures = [f"{small:.2f}", f"{large:.1f}", f"{large / small:.1f}", f"{peak:.0f}"]
            rows.append([f"`{command}`", *figures])
    header = ["command", f"CPU s, {SMALL} nodes", f"CPU s, {LARGE:,} nodes", "ratio", "peak MiB"]
    print(table("Capacity questions", header, rows))
    return met
