"""A rejected pod is retried once there is room, also when the scheduler sees no cause to.

Left alone it would wait five minutes, which is longer than any deadline here.
"""

import pytest

from fault_proxy import Relay
from harness import wait_for
from harness.objects import affinity, anti_affinity, condition, node, pod, resource, term

pytestmark = pytest.mark.parametrize("placement", ["choose", "rank"])

APP = {"app": "a"}


def wait_at_rest(cluster, name):
    """Waits until the pod is rejected, and the scheduler has no retry of it due."""
    cluster.wait_unschedulable(name)
    resting = []

    def settled():
        parked = cluster.scheduler.metrics().total("scheduler_pending_pods", queue="unschedulable")
        resting.append(parked == 1)
        return resting[-8:] == [True] * 8

    wait_for(settled, f"{name} to be left alone")


def assert_woken(cluster, name):
    assert cluster.wait_bound([name]) == {name: "only"}
    assert condition(cluster.api.get("Pod", name), "lodestone.scheduling/Retry")


@pytest.mark.parametrize(
    "rule, before, after",
    [(affinity, "other", "shop"), (anti_affinity, "shop", "other")],
    ids=["affinity", "anti-affinity"],
)
def test_relabelling_a_namespace_wakes_a_pod(cluster, placement, rule, before, after):
    cluster.api.create(resource("Namespace", "theirs", {"labels": {"team": before}}))
    cluster.api.create_all(
        [node("only"), pod("resident", APP, namespace="theirs", nodeName="only")]
    )
    cluster.start(placement)
    shop = {"matchLabels": {"team": "shop"}}
    cluster.api.create(pod("waiter", affinity=rule(APP, namespaceSelector=shop)))
    wait_at_rest(cluster, "waiter")
    cluster.api.patch("Namespace", "theirs", {"metadata": {"labels": {"team": after}}})
    assert_woken(cluster, "waiter")


def test_a_released_reservation_wakes_a_pod(cluster, placement):
    cluster.api.create(node("only"))
    # The test plays this pod's scheduler, and never binds it.
    rules = {"maxPerDomain": [term(APP, maxPods=1)]}
    holder = cluster.api.create(pod("holder", APP, rules=rules, schedulerName="none"))
    cluster.start(placement)
    assert cluster.lodestone.filter(holder, ["only"])["NodeNames"] == ["only"]
    cluster.api.create(pod("waiter", affinity=anti_affinity(APP)))
    wait_at_rest(cluster, "waiter")
    cluster.api.delete("Pod", "holder")
    assert_woken(cluster, "waiter")


@pytest.fixture
def relay(cluster):
    with Relay(cluster.plane.port) as relay:
        yield relay


def test_a_pod_is_woken_when_the_scheduler_saw_the_room_first(cluster, placement, relay):
    cluster.api.create_all([node("only"), pod("resident", APP, nodeName="only")])
    admin = {"token": cluster.plane.tokens["admin"]}
    kubeconfig = cluster.plane.write_kubeconfig("relayed", admin, {"server": relay.url})
    cluster.start(placement, kubeconfig=kubeconfig)
    cluster.api.create(pod("waiter", affinity=anti_affinity(APP)))
    wait_at_rest(cluster, "waiter")

    rejections = cluster.lodestone.metric("unschedulable_total")
    relay.forget_connections()
    cluster.api.delete("Pod", "resident")
    wait_for(
        lambda: cluster.lodestone.metric("unschedulable_total") > rejections,
        "a rejection from the stale snapshot",
    )
    wait_at_rest(cluster, "waiter")
    # Lodestone resumes its watches, and learns of the deletion late.
    relay.hang_up()
    assert_woken(cluster, "waiter")
