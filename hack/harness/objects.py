"""Builders and readers of Kubernetes objects."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from .api import API_VERSIONS, Json

SCHEDULER_NAME = "lodestone"
HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
RACK = "rack"
RULES_ANNOTATION = "lodestone.scheduling/rules"

Labels = Mapping[str, str]


def resource(kind: str, name: str, metadata: Json | None = None, **fields: Any) -> Json:
    """Any object, as in resource("Namespace", "shop", {"labels": {"team": "a"}})."""
    return {
        "apiVersion": API_VERSIONS[kind],
        "kind": kind,
        "metadata": {"name": name, **(metadata or {})},
        **fields,
    }


def node(
    name: str,
    labels: Labels | None = None,
    *,
    allocatable: Labels | None = None,
    taints: Sequence[Json] = (),
) -> Json:
    """A ready node with its hostname label, 32 CPUs, 128 GiB and room for 110 pods."""
    room = {"cpu": "32", "memory": "128Gi", "pods": "110", **(allocatable or {})}
    return resource(
        "Node",
        name,
        {"labels": {HOSTNAME: name, **(labels or {})}},
        spec={"taints": list(taints)},
        status={
            "allocatable": room,
            "capacity": room,
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    )


def taint(key: str, value: str = "", effect: str = "NoSchedule") -> Json:
    """A taint, which also serves as the toleration of itself."""
    return {"key": key, "value": value, "effect": effect}


def node_name(index: int) -> str:
    return f"node-{index:04}"


def nodes(count: int, *, zones: int = 3, rack_size: int = 20) -> list[Json]:
    """node-0000 onwards. Neighbours share a rack, and racks take turns among the zones."""
    return [
        node(node_name(i), {RACK: f"rack-{i // rack_size}", ZONE: f"zone-{i // rack_size % zones}"})
        for i in range(count)
    ]


def pod(
    name: str,
    labels: Labels | None = None,
    *,
    namespace: str = "default",
    annotations: Labels | None = None,
    rules: Json | None = None,
    requests: Labels | None = None,
    **spec: Any,
) -> Json:
    """A pod for SCHEDULER_NAME. Other keywords are fields of its spec, such as nodeName."""
    notes = dict(annotations or {})
    if rules is not None:
        notes[RULES_ANNOTATION] = json.dumps(rules)
    container = {"name": "main", "image": "app:1", "resources": {"requests": dict(requests or {})}}
    return resource(
        "Pod",
        name,
        {"namespace": namespace, "labels": dict(labels or {}), "annotations": notes},
        spec={"schedulerName": SCHEDULER_NAME, "containers": [container], **spec},
    )


def term(labels: Labels, key: str = HOSTNAME, **fields: Any) -> Json:
    """A PodAffinityTerm, or the part that Lodestone's own rules share with one."""
    return {"labelSelector": {"matchLabels": dict(labels)}, "topologyKey": key, **fields}


def affinity(labels: Labels, key: str = HOSTNAME, **fields: Any) -> Json:
    """A spec.affinity that requires a pod with `labels` in the same domain."""
    terms = [term(labels, key, **fields)]
    return {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}


def anti_affinity(labels: Labels, key: str = HOSTNAME, **fields: Any) -> Json:
    """A spec.affinity that forbids a pod with `labels` in the same domain."""
    return {"podAntiAffinity": affinity(labels, key, **fields)["podAffinity"]}


def prefer_node(name: str) -> Json:
    """A spec.affinity that prefers one node as strongly as it can."""
    wish = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [name]}]}
    terms = [{"weight": 100, "preference": wish}]
    return {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": terms}}


def spread(labels: Labels, key: str, max_skew: int = 1, **fields: Any) -> Json:
    """One of spec.topologySpreadConstraints; DoNotSchedule unless `fields` say otherwise."""
    return {
        "maxSkew": max_skew,
        "whenUnsatisfiable": "DoNotSchedule",
        **term(labels, key, **fields),
    }


def name_of(obj: Json) -> str:
    return str(obj["metadata"]["name"])


def node_of(obj: Json) -> str:
    """The node that a pod is bound to, or the empty string."""
    return str(obj["spec"].get("nodeName", ""))


def condition(obj: Json, kind: str) -> Json:
    """The status condition of this type, or an empty one."""
    conditions: list[Json] = obj.get("status", {}).get("conditions", [])
    return next((entry for entry in conditions if entry["type"] == kind), {})


def is_ready(pod: Json) -> bool:
    """Whether a kubelet reports the pod ready, and it is not being deleted."""
    leaving = "deletionTimestamp" in pod["metadata"]
    return not leaving and condition(pod, "Ready").get("status") == "True"


def container_status(pod: Json, name: str) -> Json:
    """The kubelet's report on a container or a sidecar, or an empty one."""
    status = pod.get("status", {})
    reports = [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
    return next((report for report in reports if report["name"] == name), {})
