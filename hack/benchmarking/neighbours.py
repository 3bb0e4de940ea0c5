"""How long a plain pod waits for its Binding beside the costliest pods and gangs."""

import itertools
import time
from collections.abc import Callable, Iterator

from harness import Cluster, ControlPlane, Json, objects

from .markdown import table

NODES = 1000
PODS_PER_NODE = 5
PROBES = 30
PAUSE = 0.1
MAX_SECONDS = 1.0
FILLER = {"app": "filler"}


def _many_terms(name: str, priority_class: str, key: str, idle_key: str) -> Json:
    """Each of its thousand terms selects every filler, and no two are the same.

    All but the last are by `idle_key`, so that with a key that no node has, each must be counted.
    """

    def term(number: int) -> Json:
        match = {"key": "app", "operator": "In", "values": ["filler", f"{name}-{number}"]}
        by = key if number == 999 else idle_key
        return {"labelSelector": {"matchExpressions": [match]}, "topologyKey": by}

    terms = {"requiredDuringSchedulingIgnoredDuringExecution": [term(i) for i in range(1000)]}
    return objects.pod(name, affinity={"podAntiAffinity": terms}, priorityClassName=priority_class)


def _gang(name: str, size: int, cpu: str, priority_class: str, key: str = "") -> list[Json]:
    """Its members keep apart, so one that has more than its domain has nodes never fits."""
    rules = {"gang": {"name": name, "minPods": size, **({"topologyKey": key} if key else {})}}
    labels = {"gang": name}
    spec: Json = {"priorityClassName": priority_class}
    if key:
        spec["affinity"] = objects.anti_affinity(labels)
    return [
        objects.pod(f"{name}-{i}", labels, rules=rules, requests={"cpu": cpu}, **spec)
        for i in range(size)
    ]


# Each makes its pods of a PriorityClass that is above the fillers' and the plain pods'.
NEIGHBOURS: dict[str, Callable[[str], list[Json]]] = {
    "nothing": lambda _: [],
    "a pod with 1,000 terms that preempts": lambda of: [
        _many_terms("a", of, objects.HOSTNAME, objects.HOSTNAME)
    ],
    "five with 1,000 terms that never fit": lambda of: [
        _many_terms(f"b{i}", of, objects.ZONE, "absent") for i in range(5)
    ],
    "ten gangs that never fit": lambda of: [
        member for i in range(10) for member in _gang(f"c{i}", 21, "30", of, objects.RACK)
    ],
    "a gang of 500 that preempts": lambda of: _gang("d", 500, "28", of),
}


def _probe(cluster: Cluster, name: str) -> float:
    began = time.monotonic()
    cluster.api.create(objects.pod(name, requests={"cpu": "1m"}))
    while not objects.node_of(cluster.api.get("Pod", name)) and time.monotonic() - began < 30:
        time.sleep(0.005)
    return time.monotonic() - began


def _measure(cluster: Cluster, title: str, names: Iterator[str]) -> tuple[list[float], int]:
    """The waits in order, and how many of the neighbours were nominated meanwhile.

    The neighbours are then deleted, so that the next row meets what they have left.
    """
    pods = NEIGHBOURS[title](cluster.priority_class(1))
    cluster.api.create_all(pods)
    waits = []
    for name in itertools.islice(names, PROBES):
        # Each change to a node has the waiting pods planned again.
        cluster.api.patch("Node", objects.node_name(0), {"metadata": {"labels": {"probe": name}}})
        waits.append(_probe(cluster, name))
        time.sleep(PAUSE)
    pending = cluster.api.list("Pod", fieldSelector="spec.nodeName=")
    for pod in pods:
        cluster.api.delete("Pod", objects.name_of(pod))
    return sorted(waits), sum("nominatedNodeName" in pod["status"] for pod in pending)


def run_neighbours() -> bool:
    rows = []
    worst = 0.0
    names = (f"plain-{i}" for i in itertools.count())
    with ControlPlane() as plane:
        plane.api.create_all(objects.nodes(NODES))
        plane.api.create_all(
            objects.pod(
                f"filler-{i}", FILLER, requests={"cpu": "1"}, nodeName=objects.node_name(i % NODES)
            )
            for i in range(NODES * PODS_PER_NODE)
        )
        for mode in ("offload", "standalone"):
            with Cluster(plane) as cluster:
                cluster.start(mode)
                _probe(cluster, next(names))
                # An extender places no gangs.
                for title in NEIGHBOURS if mode == "standalone" else list(NEIGHBOURS)[:3]:
                    waits, nominated = _measure(cluster, title, names)
                    times = (f"{1000 * wait:,.0f}" for wait in (waits[PROBES // 2], waits[-1]))
                    rows.append([mode, title, str(nominated), *times])
                    worst = max(worst, waits[-1])
    print(
        table(
            "The wait of a plain pod",
            ["mode", "beside", "nominated", "median, ms", "longest, ms"],
            rows,
        )
    )
    print(f"The longest wait may be {MAX_SECONDS:.0f} s.")
    return worst <= MAX_SECONDS
