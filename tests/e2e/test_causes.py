"""The cause that an answer leads with, what nearly matches, and the advice that follows."""

import pytest

from harness import objects
from harness.objects import HOSTNAME, resource, taint
from reports import at, explain, manifest, node, pod, unready, workload

GPU = "nvidia.com/gpu"
WEB = {"app": "web"}


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("ToBeDeletedByClusterAutoscaler", "is being removed. Cluster Autoscaler set the taint"),
        ("karpenter.sh/disrupted", "is being removed. Karpenter set the taint"),
        ("node.cloudprovider.kubernetes.io/uninitialized", "by the cloud controller manager"),
        ("node.cilium.io/agent-not-ready", "when Cilium's agent runs on the node"),
        ("node.kubernetes.io/disk-pressure", "is not healthy"),
        ("eks.amazonaws.com/compute-type", "Fargate"),
        ("node-role.kubernetes.io/control-plane", "belongs to the control plane"),
    ],
)
def test_a_well_known_taint_is_explained_and_never_to_be_tolerated(tmp_path, key, words):
    closed = node("n1", taints=[taint(key)])
    closed["spec"]["unschedulable"] = key.startswith("ToBeDeleted")
    answer = explain(tmp_path, [closed, pod("p")], "p")
    assert (words in answer.text, answer.fixes) == (True, [])


def test_a_new_node_is_waited_for_unless_no_node_is_up(tmp_path):
    new = unready(node("new"), "cni plugin not initialized")
    new["metadata"]["creationTimestamp"] = at(58)
    small = node("small", allocatable={"cpu": "1"})
    large = pod("p", requests={"cpu": "8"})
    fixes = explain(tmp_path, [new, small, large], "p").fixes
    assert fixes == ["wait for new, which is 2m old, to come up"]
    answer = explain(tmp_path, [new, large], "p")
    assert ("cni plugin not initialized" in answer.text, answer.fixes) == (True, [])


def test_a_device_with_none_allocatable_points_at_its_plugin(tmp_path):
    broken = node("n1", allocatable={GPU: "0"})
    broken["status"]["capacity"] = {**broken["status"]["capacity"], GPU: "8"}
    answer = explain(tmp_path, [broken, pod("p", requests={GPU: "1"})], "p")
    assert f"n1 lists {GPU}, but none is allocatable. Its device plugin" in answer.text


def test_a_devices_taint_is_only_for_pods_that_ask_for_one(tmp_path):
    gpus = node("n1", allocatable={GPU: "8"}, taints=[taint("team", "ml")])
    assert explain(tmp_path, [gpus, pod("p")], "p").fixes == []
    answer = explain(tmp_path, [gpus, pod("p", requests={GPU: "1"})], "p")
    assert answer.fixes == ["tolerate team=ml:NoSchedule"]


@pytest.mark.parametrize(
    ("written", "label", "is_slip"),
    [
        (("type", "ondemand"), ("type", "on-demand"), True),
        (("type", "Spot"), ("type", "spot"), True),
        (("env", "prodution"), ("env", "production"), True),
        (("disktype", "ssd"), ("disk-type", "ssd"), True),
        (("zone", "east"), (objects.ZONE, "east"), True),
        (("zone", "us-east-1a"), ("zone", "us-east-1b"), False),
        (("zone", "central-a"), ("zone", "central-b"), False),
        (("size", "m5.large"), ("size", "m5a.large"), False),
        (("pool", "gpu"), ("pool", "cpu"), False),
    ],
)
def test_a_slip_in_a_label_is_corrected(tmp_path, written, label, is_slip):
    items = [node("n1", dict([label])), pod("p", nodeSelector=dict([written]))]
    answer = explain(tmp_path, items, "p")
    old, new = "=".join(written), "=".join(label)
    change = f"change {old} to {new} in the" if is_slip else f"drop {old} from the"
    assert answer.fixes == [f"{change} nodeSelector"]
    assert (f"Was {new} meant?" in answer.text) == is_slip


@pytest.mark.parametrize("pin", [{"nodeName": "gone"}, {"nodeSelector": {HOSTNAME: "gone"}}])
def test_a_pin_is_never_dropped(tmp_path, pin):
    answer = explain(tmp_path, [node("n1")], "-f", manifest(tmp_path, pod("p", **pin)))
    assert "It is pinned to the node gone, which does not exist." in answer.first_line
    assert answer.fixes == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"claimRef": {"namespace": "default", "name": "old", "uid": "1"}}, "is Released"),
        ({"capacity": {"storage": "5Gi"}}, "is too small: it has 5Gi, and the claim asks for 10Gi"),
        ({"storageClassName": "fast"}, "has the StorageClass fast"),
    ],
)
def test_a_volume_that_would_suit_is_named(tmp_path, change, words):
    size, modes = {"storage": "10Gi"}, {"accessModes": ["ReadWriteOnce"]}
    status = {"phase": "Released" if "claimRef" in change else "Available"}
    items = [
        node("n1"),
        resource(
            "PersistentVolume", "pv", spec={**modes, "capacity": size, **change}, status=status
        ),
        resource("PersistentVolumeClaim", "data", spec={**modes, "resources": {"requests": size}}),
        pod("p", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]),
    ]
    assert f"pv would suit the claim data, but {words}" in explain(tmp_path, items, "p").text


def test_a_misspelt_device_class_is_named(tmp_path):
    wish = {"devices": {"requests": [{"exactly": {"deviceClassName": "gpu.exmple.com"}}]}}
    items = [
        node("n1"),
        resource("DeviceClass", "gpu.example.com"),
        resource("ResourceClaim", "card", spec=wish),
        pod("p", resourceClaims=[{"name": "card", "resourceClaimName": "card"}]),
    ]
    assert "Was gpu.example.com meant?" in explain(tmp_path, items, "p").text


def test_a_request_is_never_cut_by_more_than_half(tmp_path):
    answer = explain(tmp_path, [node("n1"), pod("p", requests={"cpu": "65"})], "p")
    assert "No node that it may use is this large" in answer.first_line
    assert answer.fixes == []


def test_fixes_come_in_a_careful_order(tmp_path):
    half = {"cpu": "20"}
    items = [
        node("full"),
        pod("filler", nodeName="full", requests=half),
        node("theirs", taints=[taint("team", "b")]),
        node("forgotten", taints=[taint("repair")]),
        pod("stays", nodeName="forgotten"),
        node("crowded", allocatable={"pods": "1"}),
        pod("only", nodeName="crowded"),
        pod("p", requests=half),
    ]
    fixes = explain(tmp_path, items, "p").fixes
    assert sorted(fix.split()[0] for fix in fixes[:3]) == ["add", "raise", "remove"]
    assert fixes[3:] == [
        "lower the cpu request of the container main from 20 to 12",
        "tolerate team=b:NoSchedule",
    ]


def test_the_pod_of_a_stuck_rollout_gets_the_rollouts_setting(tmp_path):
    apart = {"affinity": objects.anti_affinity(WEB)}
    items = [node("n1"), workload("Deployment", "web", pod("x", WEB, **apart), replicas=1)]
    for revision, (name, home) in enumerate([("old", {"nodeName": "n1"}), ("new", {})]):
        labels = {**WEB, "pod-template-hash": name}
        made = workload("ReplicaSet", f"web-{name}", pod("x", labels, **apart), replicas=1)
        made["metadata"] |= {
            "annotations": {"deployment.kubernetes.io/revision": str(revision)},
            "ownerReferences": [{"kind": "Deployment", "name": "web", "controller": True}],
        }
        items += [made, pod(name, labels, f"ReplicaSet/web-{name}", **apart, **home)]
    answer = explain(tmp_path, items, "new")
    assert answer.fixes == ["set maxUnavailable to 1 in the Deployment web", "add a node like n1"]
    assert len(answer.json["summary"]["causes"]) == 1


def test_a_fix_for_a_workload_places_all_of_it_or_says_how_many(tmp_path):
    spare = node("spare")
    spare["spec"]["unschedulable"] = True
    template = pod("x", WEB, affinity=objects.anti_affinity(WEB))
    path = manifest(tmp_path, workload("Deployment", "web", template, replicas=5))
    answer = explain(tmp_path, [node("n1"), spare], "-f", path)
    counts = [fix["placedCount"] for fix in answer.json["summary"]["fixes"]]
    assert list(zip([fix.split(" like")[0][:22] for fix in answer.fixes], counts, strict=True)) == [
        ("add 4 nodes", 5),
        ("make the anti-affinity", 5),
        ("uncordon spare", 2),
    ]
    assert "2 of 5 pods uncordon spare" in answer.text


def test_a_fix_for_a_gang_makes_it_whole(tmp_path):
    gang = {"gang": {"name": "train", "minPods": 6}}
    members = [objects.pod(f"m{i}", requests={"cpu": "32"}, rules=gang) for i in range(6)]
    answer = explain(tmp_path, [node("n1"), *members], "m0")
    assert answer.fixes == ["add 5 nodes like n1"]
    assert "all 6 pods add 5 nodes" in answer.text
