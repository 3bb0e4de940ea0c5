"""The scheduler offers only a sample of a big cluster. That must strand and evict nobody."""

import random
import time
from collections import Counter

import pytest

from harness import wait_for
from harness.objects import (
    HOSTNAME,
    RACK,
    affinity,
    anti_affinity,
    condition,
    node,
    node_name,
    nodes,
    pod,
    prefer_node,
    spread,
    taint,
)
from harness.scheduler import scheduler_version

pytestmark = pytest.mark.parametrize("placement", ["choose", "rank"])

# The scheduler then offers 100 nodes, starting from the first.
SMALLEST_SAMPLE = {"percentage_of_nodes_to_score": 1}
APP = {"app": "a"}


def running(indexes, labels=APP, **spec):
    return [pod(f"running-{i}", labels, nodeName=node_name(i), **spec) for i in indexes]


def pending(count, **spec):
    return [pod(f"new-{i}", APP, **spec) for i in range(count)]


def assert_steering_did_it(cluster):
    """The sample moves on with each attempt, so retries alone may reach a node in the end."""
    assert cluster.lodestone.metric("steered_pods_total") > 0
    for gauge in ("open_nominations", "open_reservations"):
        wait_for(lambda gauge=gauge: cluster.lodestone.metric(gauge) == 0, f"no {gauge}")


def test_a_pod_finds_its_companion_on_one_of_5000_nodes(cluster, placement):
    cluster.api.create_all(nodes(5000) + running([4321]))
    cluster.start(placement)
    assert cluster.place([pod("follower", affinity=affinity(APP))]) == {"follower": "node-4321"}
    steered = condition(cluster.api.get("Pod", "follower"), "lodestone.scheduling/Steered")
    assert steered["message"] == "node-4321"
    assert_steering_did_it(cluster)


def test_anti_affine_pods_find_the_last_free_nodes(cluster, placement):
    cluster.api.create_all(nodes(600) + running(range(595)))
    cluster.start(placement, **SMALLEST_SAMPLE)
    placed = cluster.place(pending(5, affinity=anti_affinity(APP)))
    assert sorted(placed.values()) == [node_name(i) for i in range(595, 600)]
    assert_steering_did_it(cluster)
    cluster.api.create(pod("excess", APP, affinity=anti_affinity(APP)))
    assert "didn't match pod anti-affinity rules" in cluster.wait_unschedulable("excess")


def test_hostname_spread_fills_the_last_empty_nodes_first(cluster, placement):
    cluster.api.create_all(nodes(600) + running(range(590)))
    cluster.start(placement, **SMALLEST_SAMPLE)
    cluster.place(pending(30, topologySpreadConstraints=[spread(APP, HOSTNAME)]))
    pods_on_node = Counter(cluster.placements().values())
    assert Counter(pods_on_node.values()) == {1: 580, 2: 20}
    assert_steering_did_it(cluster)


def test_rack_spread_reaches_racks_outside_the_sample(cluster, placement):
    cluster.api.create_all(nodes(600, rack_size=20) + running(range(0, 540, 20)))
    cluster.start(placement, **SMALLEST_SAMPLE)
    cluster.place(pending(63, topologySpreadConstraints=[spread(APP, RACK)]))
    pods_in_rack = Counter(int(name[-4:]) // 20 for name in cluster.placements().values())
    assert pods_in_rack == dict.fromkeys(range(30), 3)
    assert_steering_did_it(cluster)


def test_200_pods_are_steered_at_once(cluster, placement):
    homes = range(800, 1000)
    anchors = [pod(f"anchor-{i}", {"anchor": str(i)}, nodeName=node_name(i)) for i in homes]
    cluster.api.create_all(nodes(1000) + anchors)
    cluster.start(placement, **SMALLEST_SAMPLE)
    followers = [pod(f"new-{i}", affinity=affinity({"anchor": str(i)})) for i in homes]
    assert cluster.place(followers) == {f"new-{i}": node_name(i) for i in homes}
    assert cluster.lodestone.metric("steered_pods_total") > 100
    assert_steering_did_it(cluster)


def start_with_closed_node(cluster, placement, closed):
    """Only the scheduler knows that nodes labelled "closed" are out of bounds."""
    cluster.api.patch("Node", closed, {"metadata": {"labels": {"closed": "yes"}}})
    terms = [{"matchExpressions": [{"key": "closed", "operator": "DoesNotExist"}]}]
    added = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    plugin = {"name": "NodeAffinity", "args": {"addedAffinity": added}}
    cluster.start(placement, plugin_config=[plugin], **SMALLEST_SAMPLE)


def test_a_node_that_the_scheduler_passes_over_gives_way_to_the_next(cluster, placement):
    cluster.api.create_all(nodes(1000) + running([998, 999]))
    start_with_closed_node(cluster, placement, "node-0998")
    follower = pod("follower", affinity=affinity(APP) | prefer_node("node-0998"))
    assert cluster.place([follower]) == {"follower": "node-0999"}
    assert cluster.lodestone.metric("steers_passed_over_total") == 1
    assert_steering_did_it(cluster)


def test_a_pod_whose_only_node_is_passed_over_waits_until_it_opens(cluster, placement):
    cluster.api.create_all(nodes(1000) + running([999]))
    start_with_closed_node(cluster, placement, "node-0999")
    cluster.api.create(pod("follower", affinity=affinity(APP)))
    cluster.wait_unschedulable("follower")
    cluster.api.patch("Node", "node-0999", {"metadata": {"labels": {"closed": None}}})
    assert cluster.wait_bound(["follower"]) == {"follower": "node-0999"}
    assert_steering_did_it(cluster)


@pytest.mark.parametrize("steer", [True, False], ids=["steer", "no steer"])
def test_a_sample_miss_evicts_nobody(cluster, placement, steer):
    # Evicting a pod would make room on any node. The scheduler can see that on the full ones.
    full = running(range(0, 499, 5), {}, requests={"cpu": "32"})
    conflicting = running(i for i in range(499) if i % 5)
    cluster.api.create_all(nodes(500) + full + conflicting)
    watch = cluster.watch_pods(reap=True)
    # With no steering, only the moving sample reaches the free node.
    hurry = {"podMaxBackoffSeconds": 1}
    cluster.start(placement, steer=steer, overrides=hurry, **SMALLEST_SAMPLE)
    urgent = pod(
        "urgent",
        requests={"cpu": "1"},
        affinity=anti_affinity(APP),
        priorityClassName=cluster.priority_class(100),
    )
    assert cluster.place([urgent]) == {"urgent": "node-0499"}
    assert cluster.lodestone.metric("sample_misses_total") > 0
    assert not watch.deleted()
    assert len(cluster.placements()) == 500


def test_a_nomination_counts_against_pods_of_no_higher_priority(cluster, placement):
    cluster.api.create_all([node("promised"), node("other")])
    # No scheduler serves this pod, so it stays nominated.
    middle = cluster.priority_class(100)
    cluster.api.create(pod("nominee", APP, schedulerName="none", priorityClassName=middle))
    promise = {"status": {"nominatedNodeName": "promised"}}
    cluster.api.patch("Pod", "nominee", promise, subresource="status")
    cluster.start(placement)

    # A nominee may never arrive, so it satisfies no affinity.
    cluster.api.create(pod("follower", affinity=affinity(APP)))
    assert "didn't match pod affinity rules" in cluster.wait_unschedulable("follower")
    rules = anti_affinity(APP) | prefer_node("promised")
    for priority, expected in [(10, "other"), (100, "other"), (1000, "promised")]:
        name = f"priority-{priority}"
        rival = pod(name, affinity=rules, priorityClassName=cluster.priority_class(priority))
        assert cluster.place([rival]) == {name: expected}


def api_writes(cluster):
    metrics = cluster.plane.metrics()
    return sum(
        metrics.total("apiserver_request_total", resource=resource, verb=verb)
        for resource in ("pods", "events")
        for verb in ("POST", "PUT", "PATCH", "APPLY", "DELETE")
    )


@pytest.mark.parametrize("gate", [False, True], ids=["gate off", "gate on"])
def test_unplaceable_pods_cause_under_one_write_each_a_second(cluster, placement, gate):
    """The gate is SchedulerPopFromBackoffQ, which versions before 1.33 behave as if off."""
    # Scattered taints make each sample's tally, and so each status message, differ.
    fleet = nodes(1000)
    for tainted in random.Random(1).sample(fleet, 300):
        tainted["spec"]["taints"] = [taint("busy")]
    cluster.api.create_all(fleet)
    cluster.start(placement, pop_from_backoff_queue=gate)
    cluster.api.create_all(pending(100, affinity=affinity({"app": "absent"})))
    wait_for(
        lambda: all(condition(p, "PodScheduled") for p in cluster.api.items("Pod")),
        "an attempt at every pod",
    )
    before, start = api_writes(cluster), time.monotonic()
    time.sleep(10)
    rate = (api_writes(cluster) - before) / (time.monotonic() - start) / 100
    print(f"{rate:.2f} writes for each pod a second on {scheduler_version()}")
    assert rate < 1
    assert set(cluster.placements().values()) == {""}
    # The message settles, on the reason that autoscalers look for.
    whole = "300 node(s) had untolerated taint(s), 700 node(s) didn't match pod affinity rules"
    wait_for(lambda: whole in cluster.wait_unschedulable("new-0"), "a tally of every node")
