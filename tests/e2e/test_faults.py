"""Bad days: the API server, the network or Lodestone itself fails.

Most tests call the webhooks themselves, so that a fault falls exactly between
two steps. test_chaos.py mixes the same faults under a real scheduler.
"""

import json
from dataclasses import replace

import pytest

from fault_proxy import Action, FaultProxy, Relay
from harness import Cluster, ControlPlane, objects, stays, wait_for
from harness.cluster import MODES

APP = {"app": "redis"}
NODES = [objects.node_name(i) for i in range(2)]
POD_WATCH = "Failed&watch=true"


@pytest.fixture
def proxy(control_plane):
    with FaultProxy.before_api_server(control_plane) as proxy:
        yield proxy


def start(cluster, through=None, staleness="3m", wait=True):
    """Starts Lodestone, choosing among NODES."""
    plane = cluster.plane
    cluster.api.create_all(objects.nodes(len(NODES)))
    server = {"server": through.url} if through else None
    kubeconfig = plane.write_kubeconfig("faults", {"token": plane.tokens["admin"]}, server)
    flags = ["--placement", "choose"]
    return cluster.start_lodestone(flags, {"maxStaleness": staleness}, kubeconfig, wait)


def redis(name, **spec):
    return objects.pod(name, APP, affinity=objects.anti_affinity(APP), **spec)


def reserve(cluster, name):
    """Creates a Redis pod and filters it. Returns the pod and its node."""
    pod = cluster.api.create(redis(name))
    [node] = cluster.lodestone.filter(pod, NODES)["NodeNames"]
    return pod, node


def wait_free(lodestone, *nodes):
    """Waits until Lodestone is ready, with room for another Redis pod on just these nodes."""

    def matches():
        try:
            verdicts = lodestone.explain(redis("probe"))["nodes"]
        except RuntimeError:
            return False
        return {node["name"] for node in verdicts if node["feasible"]} == set(nodes)

    wait_for(matches, f"room on {nodes} alone")


def wait_no_reservation(lodestone):
    wait_for(lambda: lodestone.metric("open_reservations") == 0, "reservations to end")


def pod_lists(lodestone):
    return lodestone.metric("watch_lists_total", kind="Pod")


def check_places_a_pod(cluster, name="after"):
    pod, node = reserve(cluster, name)
    assert not cluster.lodestone.bind(pod, node).get("Error")
    assert cluster.placements()[name] == node


def test_changes_made_while_the_api_server_restarts_are_caught_up_with(cluster):
    cluster.api.create(redis("old", nodeName=NODES[0]))
    lodestone = start(cluster, staleness="12s")
    pod, node = reserve(cluster, "during")
    cluster.plane.apiserver.kill()
    assert lodestone.bind(pod, node)["Error"].startswith("lodestone: ")
    cluster.plane.start_apiserver()
    cluster.api.delete("Pod", "old")
    wait_free(lodestone, *NODES)
    check_places_a_pod(cluster)


def test_a_compacted_version_brings_a_list_that_finds_what_was_missed():
    # With no cache, a watch reaches only as far back as etcd's history.
    with (
        ControlPlane(["--watch-cache=false"]) as plane,
        Cluster(plane) as cluster,
        FaultProxy.before_api_server(plane) as proxy,
    ):
        cluster.api.create(redis("old", nodeName=NODES[0]))
        lodestone = start(cluster, proxy, "12s")
        wait_free(lodestone, NODES[1])
        with proxy.fault(Action.LOSE_REQUEST, "/pods?") as outage:
            proxy.hang_up()
            wait_for(lambda: outage.hits, "the watch to break")
            cluster.api.delete("Pod", "old")
            new = cluster.api.create(redis("new", nodeName=NODES[1]))
            plane.etcd_call("kv/compaction", {"revision": new["metadata"]["resourceVersion"]})
        wait_free(lodestone, NODES[0])
        assert pod_lists(lodestone) == 2
        assert "HTTP 410" in lodestone.log()


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_refused_watch_is_resumed_after_the_delay_asked_for(cluster, proxy, status):
    lodestone = start(cluster, proxy, "12s")
    with proxy.fault(Action.REFUSE, POD_WATCH, times=2, status=status, retry_after=1) as refusal:
        wait_for(lambda: len(refusal.hits) == 2, "two refusals")
    assert refusal.hits[1].time - refusal.hits[0].time >= 1
    cluster.api.create(redis("new", nodeName=NODES[0]))
    wait_free(lodestone, NODES[1])
    assert pod_lists(lodestone) == 1


def test_start_up_outlasts_an_api_server_that_fails_every_list(cluster, proxy):
    with proxy.fault(Action.REFUSE, "/pods?", status=500) as refusal:
        lodestone = start(cluster, proxy, "12s", wait=False)
        wait_for(lambda: len(refusal.hits) > 4, "the list to be started over")
        assert not lodestone.ready()
        assert lodestone.filter(redis("early"), NODES)["Error"].startswith("lodestone: ")
    wait_free(lodestone, *NODES)


def test_a_throttled_binding_is_repeated(cluster, proxy):
    start(cluster, proxy)
    with proxy.fault(Action.REFUSE, "/binding", times=1, status=429, retry_after=1) as refusal:
        check_places_a_pod(cluster)
    assert len(refusal.hits) == 1


def test_a_silent_stall_makes_lodestone_unready_until_it_ends(cluster, proxy):
    lodestone = start(cluster, proxy, "6s")
    with proxy.fault(Action.STALL, POD_WATCH):
        cluster.api.create(redis("unseen", nodeName=NODES[0]))
        wait_for(lambda: not lodestone.ready(), "Lodestone to be unready")
        reply = lodestone.filter(redis("next"), NODES)
        assert reply["Error"].startswith("lodestone: ")
        assert not reply.get("NodeNames")
    wait_free(lodestone, NODES[1])


def test_connections_that_die_silently_are_all_replaced(cluster):
    with Relay(cluster.plane.port) as relay:
        lodestone = start(cluster, relay, "20s")
        check_places_a_pod(cluster, "before")
        pod, node = reserve(cluster, "during")
        relay.forget_connections()
        cluster.api.delete("Pod", "before")
        assert "unknown" in lodestone.bind(pod, node)["Error"]
        wait_free(lodestone, *NODES)
        check_places_a_pod(cluster)


def test_an_event_cut_in_half_is_read_again(cluster, proxy):
    lodestone = start(cluster, proxy)
    with proxy.fault(Action.CUT, POD_WATCH, times=1) as cut:
        cluster.api.create(redis("new", nodeName=NODES[0]))
        wait_free(lodestone, NODES[1])
    assert len(cut.hits) == 1
    assert pod_lists(lodestone) == 1
    assert lodestone.metric("watch_skipped_total") == 0


def test_a_list_cut_in_half_is_not_taken_for_the_whole(cluster, proxy):
    cluster.api.create_all(objects.pod(f"pod-{i}", nodeName=NODES[0]) for i in range(10))
    with proxy.fault(Action.CUT, "/pods?", times=1) as cut:
        lodestone = start(cluster, proxy)
    assert "limit=" in cut.hits[0].path
    assert lodestone.metric("objects", kind="Pod") == 10


def test_a_binding_whose_reply_is_lost_keeps_its_node(cluster, proxy):
    lodestone = start(cluster, proxy)
    # This leaves a connection open, on which libcurl will repeat the lost request.
    warm = cluster.api.create(objects.pod("warm"))
    assert lodestone.filter(warm, NODES[:1])["NodeNames"] == NODES[:1]
    assert not lodestone.bind(warm, NODES[0]).get("Error")
    pod, node = reserve(cluster, "first")
    # Neither the watch nor a read can tell Lodestone that the pod was bound.
    with (
        proxy.fault(Action.CUT, POD_WATCH),
        proxy.fault(Action.REFUSE, "/pods/first?"),
        proxy.fault(Action.LOSE_REPLY, "/binding", times=1),
    ):
        lodestone.bind(pod, node)
        assert cluster.placements()["first"] == node
        second = cluster.api.create(redis("second"))
        stays(lambda: not lodestone.filter(second, [node]).get("NodeNames"), "the node is held", 2)
    wait_no_reservation(lodestone)
    wait_free(lodestone, *set(NODES) - {node})


@pytest.mark.parametrize("action", [Action.LOSE_REQUEST, Action.REFUSE])
def test_a_binding_that_never_arrived_frees_its_node(cluster, proxy, action):
    lodestone = start(cluster, proxy)
    pod, node = reserve(cluster, "first")
    with proxy.fault(action, "/binding"):
        assert lodestone.bind(pod, node)["Error"].startswith("lodestone: ")
    wait_no_reservation(lodestone)
    wait_free(lodestone, *NODES)
    assert cluster.placements() == {"first": ""}


def test_a_pod_is_not_bound_to_a_node_deleted_since_filter(cluster):
    lodestone = start(cluster)
    pod, node = reserve(cluster, "first")
    cluster.api.delete("Node", node)
    wait_for(lambda: lodestone.metric("objects", kind="Node") == 1, "the node to go")
    assert node in lodestone.bind(pod, node)["Error"]
    assert cluster.placements() == {"first": ""}
    wait_no_reservation(lodestone)


def test_a_pod_recreated_under_its_name_does_not_inherit_a_binding(cluster, proxy):
    lodestone = start(cluster, proxy)
    old, node = reserve(cluster, "web")
    with proxy.fault(Action.CUT, POD_WATCH):
        cluster.api.delete("Pod", "web")
        new = cluster.api.create(redis("web"))
        assert lodestone.bind(old, node)["Error"].startswith("lodestone: ")
        assert cluster.placements() == {"web": ""}
    wait_no_reservation(lodestone)
    assert lodestone.filter(new, [node])["NodeNames"] == [node]
    assert not lodestone.bind(new, node).get("Error")
    assert cluster.placements() == {"web": node}


def test_reservations_lost_to_kill_9_break_no_rule_and_strand_no_pod(cluster):
    lodestone = start(cluster)
    with FaultProxy(lodestone.endpoint) as front:
        cluster.start_scheduler(replace(MODES["offload"].scheduler, extender_url=front.url))
        with front.fault(Action.HOLD, "/bind", times=2) as held:
            cluster.api.create_all([redis("a"), redis("b")])
            wait_for(lambda: len(held.hits) == 2, "both binds to be on their way")
            assert {json.loads(bind.body)["Node"] for bind in held.hits} == set(NODES)
            assert lodestone.metric("open_reservations") == 2
            lodestone.kill()
            lodestone.start()
            lodestone.wait_ready()
            # It takes a node that the dead process had promised to another pod.
            cluster.api.create(redis("c"))
            cluster.wait_bound(["c"])
        wait_for(lambda: sum(map(bool, cluster.placements().values())) >= 2, "a or b to be bound")
        [loser] = [name for name, node in cluster.placements().items() if not node]
        cluster.wait_unschedulable(loser)
        assert sorted(cluster.placements().values()) == ["", *NODES]
        cluster.api.delete("Pod", "c")
        assert sorted(cluster.wait_bound(["a", "b"]).values()) == NODES
        wait_no_reservation(lodestone)
