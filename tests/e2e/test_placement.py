"""Kubernetes' own rules, decided by Lodestone alone under a real kube-scheduler."""

import pytest

from harness import wait_for
from harness.objects import (
    RACK,
    ZONE,
    affinity,
    anti_affinity,
    node,
    nodes,
    pod,
    prefer_node,
    taint,
)
from harness.scheduler import OFFLOADED_PLUGINS

pytestmark = pytest.mark.parametrize("placement", ["choose", "rank"])


def replicas(app, count, key="kubernetes.io/hostname"):
    labels = {"app": app}
    return [pod(f"{app}-{i}", labels, affinity=anti_affinity(labels, key)) for i in range(count)]


def label(cluster, node_name, key):
    return cluster.api.get("Node", node_name)["metadata"]["labels"][key]


def test_a_fourth_replica_waits_for_a_fourth_node(cluster, placement):
    cluster.api.create_all(nodes(3))
    cluster.start(placement)
    *three, fourth = replicas("redis", 4)
    assert len(set(cluster.place(three).values())) == 3

    cluster.api.create(fourth)
    reason = "0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules."
    assert cluster.wait_unschedulable("redis-3").startswith(reason)
    events = wait_for(lambda: cluster.events("redis-3", "FailedScheduling"), "an event")
    assert events[0].startswith(reason)

    cluster.api.create(node("added"))
    assert cluster.wait_bound(["redis-3"]) == {"redis-3": "added"}


def test_database_replicas_take_different_racks(cluster, placement):
    cluster.api.create_all(nodes(30, rack_size=5))
    cluster.start(placement)
    placed = cluster.place(replicas("db", 6, RACK))
    assert len({label(cluster, name, RACK) for name in placed.values()}) == 6


def test_a_pod_follows_another_into_its_zone(cluster, placement):
    cluster.api.create_all(nodes(24, zones=12, rack_size=2))
    cluster.start(placement)
    cluster.api.create(pod("web", affinity=affinity({"app": "cache"}, ZONE)))
    assert "didn't match pod affinity rules" in cluster.wait_unschedulable("web")

    cluster.api.create(pod("cache", {"app": "cache"}))
    placed = cluster.wait_bound(["cache", "web"])
    assert label(cluster, placed["web"], ZONE) == label(cluster, placed["cache"], ZONE)


def test_tolerating_two_of_three_taints_is_not_enough(cluster, placement):
    taints = [taint("key1", "a"), taint("key1", "a", "NoExecute"), taint("key2", "b")]
    cluster.api.create_all([node("tainted", {"pool": "x"}, taints=taints), node("plain")])
    disabled = [*OFFLOADED_PLUGINS, "TaintToleration", "NodeAffinity"]
    cluster.start(placement, disabled_plugins=disabled)

    cluster.api.create(pod("insists", tolerations=taints[:2], nodeSelector={"pool": "x"}))
    message = cluster.wait_unschedulable("insists")
    assert "1 node(s) had untolerated taint(s)" in message
    assert "1 node(s) didn't match Pod's node affinity/selector" in message
    assert cluster.place(
        [
            pod("two", tolerations=taints[:2], affinity=prefer_node("tainted")),
            pod("three", tolerations=taints, nodeSelector={"pool": "x"}),
        ]
    ) == {"two": "plain", "three": "tainted"}


@pytest.mark.parametrize("steer", [True, False], ids=["steer", "no steer"])
def test_a_burst_of_anti_affine_pods_never_shares_a_node(cluster, placement, steer):
    cluster.api.create_all(nodes(60))
    # Pods that wait for the scheduler reach it as fast as it can take them.
    burst = replicas("burst", 50)
    cluster.api.create_all(burst)
    cluster.start(placement, steer=steer)
    placed = cluster.wait_bound(f"burst-{i}" for i in range(50))
    assert len(set(placed.values())) == 50
    wait_for(lambda: cluster.lodestone.metric("open_reservations") == 0, "reservations to end")


def test_whole_nodes_may_be_offered_in_place_of_names(cluster, placement):
    cluster.api.create_all(nodes(5))
    cluster.start(placement, extender={"nodeCacheCapable": False})
    assert len(set(cluster.place(replicas("web", 5)).values())) == 5


def test_another_schedulers_pods_pass_untouched_and_are_bound(cluster, placement):
    cluster.api.create(node("only"))
    names = ["lodestone", "other"]
    cluster.start(placement, {"schedulerNames": ["lodestone"]}, scheduler_names=names)
    cluster.api.create(pod("served", affinity=affinity({"app": "absent"})))
    other = pod("other", affinity=affinity({"app": "absent"}), schedulerName="other")
    assert cluster.place([other]) == {"other": "only"}
    assert "didn't match pod affinity rules" in cluster.wait_unschedulable("served")
