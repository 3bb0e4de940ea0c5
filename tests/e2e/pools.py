"""What node autoscalers keep in a cluster. No real autoscaler is run."""

import contextlib
import copy
import datetime

import yaml

from custom_resources import custom_resource
from harness import objects
from harness.objects import ZONE
from reports import pod, workload

POOL = "karpenter.sh/nodepool"
GROUP = "eks.amazonaws.com/nodegroup"
KINDS = {
    "NodePool": "karpenter.sh/v1",
    "NodeClaim": "karpenter.sh/v1",
    "EC2NodeClass": "karpenter.k8s.aws/v1",
}


def ago(minutes):
    return datetime.datetime.now(datetime.UTC) - datetime.timedelta(minutes=minutes)


def condition(kind, status="True", reason="", message=""):
    return {"type": kind, "status": status, "reason": reason, "message": message}


def requirement(key, *values, operator="In"):
    return {"key": key, "operator": operator, "values": list(values)}


def custom(kind, name, metadata=None, **fields):
    metadata = {"name": name, **(metadata or {})}
    return {"apiVersion": KINDS[kind], "kind": kind, "metadata": metadata, **fields}


def node_pool(name, requirements=(), labels=None, taints=(), conditions=None, **spec):
    nodes = {"requirements": list(requirements), "taints": list(taints)}
    nodes["nodeClassRef"] = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "linux"}
    spec["template"] = {"metadata": {"labels": labels or {}}, "spec": nodes}
    status = {"conditions": conditions or [condition("Ready")]}
    return custom("NodePool", name, spec=spec, status=status)


def node_claim(name, pool, cpu=4, launched="True", message=""):
    """One whose node has not joined yet."""
    size = {"cpu": str(cpu), "memory": "128Gi", "pods": "110"}
    states = [
        condition("Launched", launched, "Asked", message),
        condition("Initialized", "Unknown"),
    ]
    status = {"capacity": size, "allocatable": size, "conditions": states}
    return custom("NodeClaim", name, {"labels": {POOL: pool, ZONE: "a"}}, status=status)


def node(name, labels, cpu=4, zone="a", taints=()):
    return objects.node(name, {ZONE: zone, **labels}, allocatable={"cpu": str(cpu)}, taints=taints)


def full(made):
    """The node, and a pod that takes all of its CPUs."""
    name, cpu = objects.name_of(made), made["status"]["allocatable"]["cpu"]
    everything = [{"operator": "Exists"}]
    return [made, pod(f"on-{name}", nodeName=name, requests={"cpu": cpu}, tolerations=everything)]


def group(name, size=1, most=10, least=0, scale_up="NoActivity", **details):
    """An entry of Cluster Autoscaler's status, named as EKS names its groups."""
    health = {"status": "Healthy", "cloudProviderTarget": size, "minSize": least, "maxSize": most}
    named = name if "/" in name or "-" in name else f"eks-{name}-1a2b3c4d"
    return {"name": named, "health": health, "scaleUp": {"status": scale_up, **details}}


def status_map(*groups, minutes_ago=0, as_text=False):
    time = ago(minutes_ago).strftime("%Y-%m-%d %H:%M:%S.%f +0000 UTC")
    text = yaml.safe_dump({"time": time, "autoscalerStatus": "Running", "nodeGroups": list(groups)})
    if as_text:
        text = (
            f"Cluster-autoscaler status at {time}:\nCluster-wide:\n  Health: Healthy\nNodeGroups:"
        )
        for each in groups:
            text += (
                "\n  Name:        {name}"
                "\n  Health:      {health[status]} (ready=1 cloudProviderTarget="
                "{health[cloudProviderTarget]} (minSize={health[minSize]},"
                " maxSize={health[maxSize]}))"
                "\n  ScaleUp:     {scaleUp[status]} (ready=1)\n"
            ).format_map(each)
    metadata = {"namespace": "kube-system"}
    return objects.resource(
        "ConfigMap", "cluster-autoscaler-status", metadata, data={"status": text}
    )


def node_group(name, labels, cpu=4, taints=(), **spec):
    template = {"metadata": {"labels": labels}, "spec": {"taints": list(taints)}}
    template["status"] = {"allocatable": {"cpu": str(cpu), "memory": "128Gi"}}
    return {
        "apiVersion": "lodestone.scheduling/v1",
        "kind": "NodeGroup",
        "metadata": {"name": name},
        "spec": {"template": template, "maxSize": 10, **spec},
    }


def daemon_set(cpu, name="agent"):
    everything = [{"operator": "Exists"}]
    return workload("DaemonSet", name, pod("x", requests={"cpu": cpu}, tolerations=everything))


def deployment(name, replicas, cpu, **fields):
    template = pod("x", {"app": name}, requests={"cpu": str(cpu)}, **fields)
    return workload("Deployment", name, template, replicas=replicas)


def pool(count, cpu=4, zones="a", labels=None):
    return [
        node(f"n{i}", labels or {"pool": "old"}, cpu, zones[i % len(zones)]) for i in range(count)
    ]


def replicas(app, homes, cpu=1, **fields):
    fields |= {"requests": {"cpu": str(cpu)}}
    return [
        pod(f"{app}-{i}", {"app": app}, f"ReplicaSet/{app}", nodeName=home, **fields)
        for i, home in enumerate(homes)
    ]


def stored(made):
    """As the API server gives it."""
    made = copy.deepcopy(made)
    made["spec"]["template"]["spec"]["dnsPolicy"] = "ClusterFirst"
    return made


def running(made):
    """A Deployment of the cluster, with its ReplicaSet and its pods."""
    name, spec = objects.name_of(made), made["spec"]
    labels = {**spec["selector"]["matchLabels"], "pod-template-hash": "h"}
    like = {"metadata": {"labels": labels, "annotations": {}}, "spec": spec["template"]["spec"]}
    replica_set = workload("ReplicaSet", f"{name}-h", like, replicas=spec["replicas"])
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "controller": True}
    replica_set["metadata"]["ownerReferences"] = [owner]
    pods = [pod(f"{name}-{i}", labels, f"ReplicaSet/{name}-h") for i in range(spec["replicas"])]
    return [
        made,
        replica_set,
        *(each | {"spec": like["spec"] | {"nodeName": "n1"}} for each in pods),
    ]


@contextlib.contextmanager
def karpenter_kinds(api):
    with contextlib.ExitStack() as stack:
        for kind, version in KINDS.items():
            stack.enter_context(custom_resource(api, version, kind, namespaced=False))
        yield


def _path_of(kind):
    return f"/apis/{KINDS[kind]}/{kind.lower()}{'es' if kind.endswith('s') else 's'}"


def create(api, items):
    for item in items:
        if item["kind"] in KINDS:
            api.request("POST", _path_of(item["kind"]), item)
        else:
            api.create(item)


def clear(api):
    for kind in KINDS:
        api.request("DELETE", _path_of(kind))
    if api.find("ConfigMap", "cluster-autoscaler-status", "kube-system"):
        api.delete("ConfigMap", "cluster-autoscaler-status", "kube-system")
