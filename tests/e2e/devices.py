"""Objects of Dynamic Resource Allocation, and checks of what was allocated."""

import collections

import pytest

from harness import objects
from harness.objects import name_of, node_of, resource
from harness.scheduler import scheduler_version

DRIVER = "gpu.example.com"
ROOT = "resource.kubernetes.io/pcieRoot"
LARGE = f"device.capacity['{DRIVER}'].memory.compareTo(quantity('80Gi')) >= 0"


def need_devices():
    if scheduler_version() < (1, 34):
        pytest.skip("resource.k8s.io/v1 is served from Kubernetes 1.34")


def selectors(*expressions):
    return [{"cel": {"expression": each}} for each in expressions]


def gpu_class(**spec):
    own = selectors(f"device.driver == '{DRIVER}'")
    return resource("DeviceClass", "gpu", spec={"selectors": own, **spec})


def gpu(index, memory="80Gi", **fields):
    """Two in a row share a root."""
    return {
        "name": f"gpu-{index}",
        "attributes": {ROOT: {"string": f"root-{index // 2}"}},
        "capacity": {"memory": {"value": memory}},
        **fields,
    }


def device_slice(node, devices, **fields):
    pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
    spec = {"driver": DRIVER, "pool": pool, "nodeName": node, "devices": devices, **fields}
    return resource("ResourceSlice", node, spec=spec)


def gpu_nodes(count, each, **fields):
    """With their slices, and the class."""
    nodes = objects.nodes(count, **fields)
    slices = [device_slice(name_of(node), [gpu(i) for i in range(each)]) for node in nodes]
    return [gpu_class(), *nodes, *slices]


def wish(count=1, *expressions, one_root=False, config=(), **fields):
    exactly = {"deviceClassName": "gpu", "count": count, "selectors": selectors(*expressions)}
    return {
        "devices": {
            "requests": [{"name": "gpus", "exactly": exactly | fields}],
            "constraints": [{"matchAttribute": ROOT}] if one_root else [],
            "config": list(config),
        }
    }


def claim(name, spec=None):
    return resource("ResourceClaim", name, {"namespace": "default"}, spec=spec or wish())


def template(name, spec=None):
    metadata = {"namespace": "default"}
    return resource("ResourceClaimTemplate", name, metadata, spec={"spec": spec or wish()})


def claiming(*names):
    return [{"name": f"c{i}", "resourceClaimName": name} for i, name in enumerate(names)]


def from_template(name):
    return [{"name": "own", "resourceClaimTemplateName": name}]


def results_of(claim):
    return claim["status"].get("allocation", {}).get("devices", {}).get("results", [])


def claims_of(pod):
    given = [each.get("resourceClaimName") for each in pod["spec"].get("resourceClaims", [])]
    made = [each["resourceClaimName"] for each in pod["status"].get("resourceClaimStatuses", [])]
    return [*filter(None, given), *made]


def device_faults(pods, claims):
    """Each bound pod must have its claims, on its own node, with devices of no other's claim."""
    by_name = {name_of(each): each for each in claims}
    users = collections.defaultdict(set)
    for pod in filter(node_of, pods):
        for name in claims_of(pod):
            held = by_name.get(name, {"status": {}})
            consumers = [each["uid"] for each in held["status"].get("reservedFor", [])]
            if not results_of(held) or pod["metadata"]["uid"] not in consumers:
                yield f"{name_of(pod)} is bound without {name}"
            for result in results_of(held):
                if result["pool"] != node_of(pod):
                    yield f"{name_of(pod)} is out of reach of {name}"
                users[result["pool"], result["device"]].add(name)
    for device, names in users.items():
        if len(names) > 1:
            yield f"{device} is used through {sorted(names)}"
