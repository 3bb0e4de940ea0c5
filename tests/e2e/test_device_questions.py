"""What explain and simulate say of devices."""

from devices import (
    DRIVER,
    LARGE,
    claim,
    claiming,
    device_slice,
    from_template,
    gpu,
    gpu_class,
    template,
    wish,
)
from pools import GROUP, group, status_map
from reports import explain, manifest, node, pod, workload

POOL = {"pool": "gpu"}


def gpu_node(name, *devices):
    return [node(name, POOL), device_slice(name, list(devices))]


def running(name, home, device):
    held = claim(name)
    result = {"request": "gpus", "driver": DRIVER, "pool": home, "device": device}
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [home]}]}
    allocation = {"devices": {"results": [result]}, "nodeSelector": {"nodeSelectorTerms": [term]}}
    held["status"] = {"allocation": allocation, "reservedFor": [{"resource": "pods", "name": name}]}
    user = pod(name, owner="ReplicaSet/old", nodeName=home, resourceClaims=from_template("one"))
    user["status"] = {
        "phase": "Running",
        "resourceClaimStatuses": [{"name": "own", "resourceClaimName": name}],
    }
    return [held, user]


def test_explain_names_the_selector_and_the_claim_that_holds_the_rest(tmp_path):
    items = [gpu_class(), *gpu_node("a", gpu(0), gpu(1, "40Gi")), *running("old", "a", "gpu-0")]
    items += [claim("mine", wish(1, LARGE)), pod("p", resourceClaims=claiming("mine"))]
    answer = explain(tmp_path, items, "p")
    assert answer.json["outcome"] == "fits nowhere"
    assert "1 is held by default/old" in answer.text
    assert "1 is excluded by the selector `device.capacity" in answer.text


def test_a_selector_that_is_not_understood_is_not_judged(tmp_path):
    spec = wish(1, "url('https://example.com').getHost() == ''")
    items = [gpu_class(), *gpu_node("a", gpu(0)), claim("mine", spec)]
    answer = explain(tmp_path, [*items, pod("p", resourceClaims=claiming("mine"))], "p")
    assert answer.json["outcome"] == "not judged"
    assert "Lodestone does not evaluate" in answer.text


def test_new_nodes_bring_their_devices(tmp_path, simulate):
    items = [
        gpu_class(),
        *gpu_node("a", *map(gpu, range(4))),
        template("pair", wish(2, one_root=True)),
    ]
    job = workload(
        "Deployment", "train", pod("t", resourceClaims=from_template("pair")), replicas=7
    )
    release = ["-f", manifest(tmp_path, job)]
    assert simulate(items, *release, "--add-nodes", "2@pool=gpu").code == 1
    assert simulate(items, *release, "--add-nodes", "3@pool=gpu").code == 0
    assert "Add 3 nodes." in simulate(items, *release, "--grow", "pool=gpu").text


def test_a_pool_adds_a_node_with_devices(tmp_path):
    items = [gpu_class(), node("a", {GROUP: "gpu"}), device_slice("a", [gpu(0)])]
    items += [*running("old", "a", "gpu-0"), status_map(group("gpu"))]

    def outcome(count):
        waiting = [claim("mine", wish(count)), pod("p", resourceClaims=claiming("mine"))]
        return explain(tmp_path, [*items, *waiting], "p").json["outcome"]

    assert (outcome(1), outcome(2)) == ("fits after scale-up", "fits nowhere")


def test_a_drained_pod_needs_a_free_device_elsewhere(simulate):
    items = [gpu_class(), template("one"), *gpu_node("a", gpu(0)), *running("old", "a", "gpu-0")]
    assert simulate([*items, *gpu_node("b")], "--drain", "a").code == 1
    assert simulate([*items, *gpu_node("b", gpu(0))], "--drain", "a").code == 0
