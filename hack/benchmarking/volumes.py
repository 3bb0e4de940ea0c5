"""Clusters with volumes, and pods to ask about."""

from collections.abc import Iterator

from harness import Json, objects

_DRIVER = "disk.example.com"
_NO_PROVISIONER = "kubernetes.io/no-provisioner"
_PODS_PER_NODE, _VOLUMES_PER_NODE = 30, 10
_SHAPE = {"accessModes": ["ReadWriteOnce"]}
_SIZE = {"storage": "10Gi"}


def _only_on(key: str, value: str) -> Json:
    term = {"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}
    return {"required": {"nodeSelectorTerms": [term]}}


def _claim(name: str, storage_class: str, **spec: str) -> Json:
    spec_of_all = {**_SHAPE, "storageClassName": storage_class, "resources": {"requests": _SIZE}}
    return objects.resource("PersistentVolumeClaim", name, spec={**spec_of_all, **spec})


def _bound(name: str, zone: str) -> Iterator[Json]:
    claim = _claim(name, "zonal", volumeName=name)
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    yield claim
    spec = {
        **_SHAPE,
        "capacity": _SIZE,
        "storageClassName": "zonal",
        "claimRef": {"namespace": "default", "name": name},
        "csi": {"driver": _DRIVER, "volumeHandle": name},
        "nodeAffinity": _only_on(objects.ZONE, zone),
    }
    yield objects.resource("PersistentVolume", name, spec=spec, status={"phase": "Bound"})


def _free(name: str, node: str) -> Json:
    spec: Json = {**_SHAPE, "capacity": _SIZE, "storageClassName": "local"}
    spec["nodeAffinity"] = _only_on(objects.HOSTNAME, node)
    return objects.resource("PersistentVolume", name, spec=spec)


def _late_class(name: str, provisioner: str) -> Json:
    return objects.resource(
        "StorageClass", name, provisioner=provisioner, volumeBindingMode="WaitForFirstConsumer"
    )


def _mounting(claim: str) -> list[Json]:
    return [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]


def _of_node(index: int, node: Json) -> Iterator[Json]:
    name = objects.name_of(node)
    # Each node is at its limit, or one or two volumes short of it, so all must be counted.
    driver = {"name": _DRIVER, "allocatable": {"count": _VOLUMES_PER_NODE + index % 3}}
    yield objects.resource("CSINode", name, spec={"drivers": [driver]})
    yield _free(name, name)
    for i in range(_PODS_PER_NODE):
        own = f"{name}-{i}"
        pod = objects.pod(
            own, {"app": f"app-{i}-{index // 50}"}, requests={"cpu": "1"}, nodeName=name
        )
        if i < _VOLUMES_PER_NODE:
            pod["spec"]["volumes"] = _mounting(own)
            yield from _bound(own, node["metadata"]["labels"][objects.ZONE])
            spec = {"attacher": _DRIVER, "nodeName": name, "source": {"persistentVolumeName": own}}
            yield objects.resource("VolumeAttachment", own, spec=spec)
        yield pod


def with_volumes(nodes: int) -> Iterator[Json]:
    """A third of the pods have a volume, and each node has a free local one."""
    yield objects.resource("ServiceAccount", "default")
    for name, provisioner in [("zonal", _DRIVER), ("local", _NO_PROVISIONER)]:
        yield _late_class(name, provisioner)
        yield _claim(name, name)
    yield from _bound("bound", "zone-0")
    for index, node in enumerate(objects.nodes(nodes)):
        yield from _of_node(index, node)


def local_volumes(count: int, nodes: int) -> Iterator[Json]:
    """Free ones, dealt out to the nodes."""
    yield objects.resource("ServiceAccount", "default")
    yield _late_class("local", _NO_PROVISIONER)
    for i in range(count):
        yield _free(f"disk-{i}", objects.node_name(i % nodes))


def stateful_set(replicas: int) -> Json:
    """Each of its pods needs one of those."""
    labels = {"app": "db"}
    pod = objects.pod("db", requests={"cpu": "100m"}, schedulerName="default-scheduler")
    spec = {
        "replicas": replicas,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod["spec"]},
        "volumeClaimTemplates": [_claim("data", "local")],
    }
    return objects.resource("StatefulSet", "db", spec=spec)


def askers() -> Iterator[tuple[str, Json]]:
    yield "has no volume", objects.pod("a")
    yield "has a bound volume", objects.pod("a", volumes=_mounting("bound"))
    yield "needs a new volume", objects.pod("a", volumes=_mounting("zonal"))
    yield "needs a free local volume", objects.pod("a", volumes=_mounting("local"))
    large = objects.pod("a", requests={"cpu": "3"}, volumes=_mounting("bound"))
    yield "has a bound volume, and fits nowhere", large
