"""What simulate, --grow and --shrink make of autoscalers' pools."""

import pytest

from harness import objects
from harness.objects import ZONE
from pools import (
    GROUP,
    POOL,
    ago,
    daemon_set,
    deployment,
    full,
    group,
    node,
    node_group,
    node_pool,
    requirement,
    status_map,
)
from reports import ACCOUNT, Answer, explain, manifest, pod
from serving import write_snapshot
from transcripts import lodestone

IN_POOL = full(node("k1", {POOL: "main"}))
IN_GROUP = full(node("g1", {GROUP: "web"}))
WAITS = pod("p", requests={"cpu": "2"})


@pytest.fixture
def simulate(tmp_path):
    def run(items, applied, *flags):
        files = ["-f", manifest(tmp_path, *applied)] if applied else []
        snapshot = write_snapshot(tmp_path, [ACCOUNT, *items])
        return Answer("simulate", *files, *flags, "--snapshot", snapshot)

    return run


def added(holder):
    return {(each["pool"], each["zone"]): each["count"] for each in holder["newNodes"]}


def running(name, home, cpu=3):
    return pod(name, {"app": "web"}, "ReplicaSet/web", nodeName=home, requests={"cpu": str(cpu)})


def test_a_release_fits_after_scale_up_and_not_without(simulate):
    items = [*IN_POOL, node_pool("main", [requirement(ZONE, "a", "b")]), daemon_set("1")]
    release = [deployment("web", 4, 2)]
    answer = simulate(items, release, "--strict")
    assert (answer.code, answer.json["outcome"]) == (0, "fits after scale-up")
    assert added(answer.json) == {("NodePool main", "a"): 2, ("NodePool main", "b"): 2}
    assert simulate(items, release, "--no-scale-up").code == 1


def test_pools_are_used_by_weight_and_up_to_their_limits(simulate):
    items = [*IN_POOL, node_pool("main", limits={"cpu": 12}, weight=50)]
    items += [*full(node("s1", {POOL: "spare"})), node_pool("spare", limits={"nodes": 2})]
    answer = simulate(items, [deployment("web", 3, 4)])
    assert added(answer.json) == {("NodePool main", "a"): 2, ("NodePool spare", "a"): 1}
    answer = simulate(items, [deployment("web", 5, 4)])
    assert (answer.code, "at its limit" in answer.text) == (1, True)
    assert "raise the cpu limit of the NodePool main from 12 to 20" in answer.text
    assert "nodes like" not in answer.text


def test_preemption_comes_before_a_new_node(simulate):
    urgent = objects.resource("PriorityClass", "urgent", value=10)
    release = [deployment("web", 1, 2, priorityClassName="urgent")]
    answer = simulate([*IN_POOL, node_pool("main"), urgent], release)
    assert (answer.json["outcome"], added(answer.json)) == ("fits by preemption", {})


def test_a_pod_larger_than_every_known_size_is_not_judged(simulate):
    items, release = [*IN_POOL, node_pool("main")], [deployment("web", 1, 9)]
    answer = simulate(items, release)
    assert (answer.code, answer.json["outcome"], added(answer.json)) == (0, "not judged", {})
    assert simulate(items, release, "--strict").code == 1
    assert answer.first_line == "Deployment default/web: its pod may get a node."


def test_a_pools_taint_is_named(tmp_path):
    pool = node_pool("main", taints=[objects.taint("team", "a")])
    answer = explain(tmp_path, [*IN_POOL, pool, WAITS], "p")
    assert (answer.code, "does not tolerate team=a:NoSchedule" in answer.text) == (1, True)


def test_a_node_group_stands_for_a_group_that_is_scaled_to_zero(simulate):
    items = [*IN_GROUP, status_map(group("web", most=1), group("large", size=0))]
    release = [deployment("web", 2, 9)]
    assert simulate(items, release).json["outcome"] == "not judged"
    described = node_group("large", {GROUP: "large"}, cpu=16, zones=["b"], maxSize=2)
    for answer in (simulate(items, [*release, described]), simulate([*items, described], release)):
        assert (answer.code, added(answer.json)) == (0, {("NodeGroup large", "b"): 2})
    assert simulate([*items, described], [deployment("web", 3, 9)]).code == 1


@pytest.mark.parametrize(
    ("spec", "field"), [({"maxSize": -1}, "maxSize"), ({"minSize": 11}, "minSize")]
)
def test_a_node_group_with_impossible_sizes_is_refused(tmp_path, spec, field):
    file = manifest(tmp_path, deployment("web", 1, 1), node_group("large", {}, **spec))
    done = lodestone("simulate", "-f", file, "--snapshot", write_snapshot(tmp_path, IN_GROUP))
    assert (done.returncode, field in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("name", "labels", "notes"),
    [
        ("eks-web-1a2b3c4d-ffff", {GROUP: "web"}, {}),
        ("eksctl-c-nodegroup-web-NodeGroup-X1", {"alpha.eksctl.io/nodegroup-name": "web"}, {}),
        ("aks-web-12345678-vmss", {"kubernetes.azure.com/agentpool": "web"}, {}),
        (
            "https://example.com/zones/a/instanceGroups/gke-prod-web-1a2b3c4d-grp",
            {"cloud.google.com/gke-nodepool": "web"},
            {},
        ),
        (
            "MachineDeployment/default/web",
            {},
            {"cluster.x-k8s.io/owner-kind": "MachineSet", "cluster.x-k8s.io/owner-name": "web-x7k"},
        ),
    ],
    ids=["eks", "eksctl", "aks", "gke", "cluster-api"],
)
def test_groups_are_joined_to_their_nodes(tmp_path, name, labels, notes):
    own = node("own", labels)
    own["metadata"]["annotations"] = notes
    longer = node("longer", dict.fromkeys(labels, "web-large"), cpu=8)
    answer = explain(tmp_path, [*full(own), *full(longer), status_map(group(name)), WAITS], "p")
    assert (answer.code, "it can add a node like own" in answer.text) == (0, True), answer.text


def test_a_stale_status_is_not_relied_on(tmp_path):
    made = node("g1", {GROUP: "web"})
    made["status"]["conditions"][0]["lastHeartbeatTime"] = ago(0).strftime("%FT%TZ")
    answer = explain(tmp_path, [*full(made), status_map(group("web"), minutes_ago=90), WAITS], "p")
    assert (answer.json["outcome"], "status is stale" in answer.text) == ("not judged", True)


def test_a_file_without_the_status_has_no_cluster_autoscaler(tmp_path):
    answer = Answer("explain", "p", "--snapshot", write_snapshot(tmp_path, [*IN_GROUP, WAITS]))
    assert (answer.code, answer.json["summary"]["scaleUp"]) == (1, "")


TWO_ZONES = [
    node("a1", {POOL: "main"}),
    node("b1", {POOL: "main"}, zone="b"),
    running("web-a", "a1"),
    running("web-b", "b1"),
]


def test_a_drain_gets_a_new_node(simulate):
    answer = simulate([*TWO_ZONES, node_pool("main")], [], "--drain", "a1")
    assert (answer.code, sum(added(answer.json).values())) == (0, 1)
    assert simulate([*TWO_ZONES, node_pool("main")], [], "--drain", "a1", "--no-scale-up").code == 1


def test_a_failed_zone_supplies_no_node(simulate):
    answer = simulate([*TWO_ZONES, node_pool("main")], [], "--fail", f"{ZONE}=a")
    assert (answer.code, added(answer.json)) == (0, {("NodePool main", "b"): 1})
    only_a = node_pool("main", [requirement(ZONE, "a")])
    assert simulate([*TWO_ZONES, only_a], [], "--fail", f"{ZONE}=a").code == 1
    outages = simulate([*TWO_ZONES, only_a], [], "--fail-each", ZONE).json["outages"]
    assert {each["domain"]: (each["survivable"], added(each)) for each in outages} == {
        "a": (False, {}),
        "b": (True, {("NodePool main", "a"): 1}),
    }


def test_shrink_keeps_a_groups_minimum_and_grow_names_its_maximum(simulate):
    items = [node(f"g{i}", {GROUP: "web"}) for i in range(4)]
    items.append(status_map(group("web", size=4, least=3, most=5)))
    answer = simulate(items, [], "--shrink", f"{GROUP}=web")
    assert (len(answer.json["removableNodes"]), "minimum" in answer.text) == (1, True)
    for replicas, passes in ((5, False), (6, True)):
        answer = simulate(items, [deployment("web", replicas, 4)], "--grow", f"{GROUP}=web")
        assert (answer.json["nodesNeeded"], "maximum" in answer.text) == (replicas - 4, passes)


def test_an_anonymous_snapshot_keeps_what_the_pools_do(tmp_path):
    items = [*full(node("secret1", {POOL: "secret2"})), *full(node("secret3", {GROUP: "secret4"}))]
    items += [node_pool("secret2", labels={"secret5": "secret6"}, limits={"cpu": 4})]
    items += [status_map(group("secret4")), node_group("secret7", {"secret8": "a"}, cpu=1), WAITS]
    plain = write_snapshot(tmp_path, [ACCOUNT, *items])
    hidden = tmp_path / "hidden.json"
    hidden.write_text(lodestone("snapshot", "--anonymize", "--snapshot", plain).stdout)
    assert "secret" not in hidden.read_text()
    for snapshot in (plain, hidden):
        (item,) = Answer("explain", "-A", "--snapshot", snapshot).json["items"]
        outcomes = [each["outcome"] for each in item["summary"]["pools"]]
        assert outcomes == ["helps", "is held back", "does not suit"]
