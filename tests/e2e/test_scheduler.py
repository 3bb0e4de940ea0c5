"""`serve --schedule`: Lodestone's own loop, with no kube-scheduler."""

import contextlib
import json
import signal
import time
from collections import Counter

from fault_proxy import Action, FaultProxy
from harness import objects, stays, wait_for
from harness.objects import HOSTNAME, RACK, ZONE, condition, node, nodes, pod, resource
from node_agents import run_until_settled
from random_workloads import DRIVER, on_nodes
from serving import write_snapshot
from test_cli_live import kubeconfig_with
from transcripts import lodestone as run_lodestone
from webhook import webhook

APP = {"app": "a"}
WHOLE_NODE = {"cpu": "32"}
SCHEDULE = ["--schedule", "lodestone"]


def told(cluster, name, reason):
    def message():
        scheduled = condition(cluster.api.get("Pod", name), "PodScheduled")
        return scheduled.get("reason") == reason and scheduled["message"]

    return wait_for(message, f"{name} to be told {reason}")


def attempts(cluster):
    return cluster.lodestone.metrics().total("scheduler_schedule_attempts_total")


def leads(lodestone):
    return lodestone.metrics().total("leader_election_master_status") == 1


def test_a_burst_keeps_every_rule_and_leaves_other_schedulers_pods_alone(cluster):
    cluster.api.create_all(nodes(120, rack_size=10))
    cluster.start("standalone")
    two_a_rack = {"maxPerDomain": [objects.term({"app": "own"}, RACK, maxPods=2)]}
    spread = [objects.spread({"app": "even"}, ZONE)]
    groups = {
        "apart": (120, {"affinity": objects.anti_affinity({"app": "apart"})}),
        "even": (90, {"topologySpreadConstraints": spread}),
        "own": (24, {"rules": two_a_rack}),
    }
    cluster.api.create(pod("foreign", schedulerName="other"))
    placed = cluster.place(
        [
            pod(f"{app}-{i}", {"app": app}, **spec)
            for app, (n, spec) in groups.items()
            for i in range(n)
        ]
    )

    def counts(app, size, domains=120):
        homes = [int(home[5:]) for name, home in placed.items() if name.startswith(app)]
        return set(Counter(home // size % domains for home in homes).values())

    assert (counts("apart", 1), counts("even", 10, 3), counts("own", 10)) == ({1}, {30}, {2})
    assert "conditions" not in cluster.api.get("Pod", "foreign")["status"]
    [event] = wait_for(lambda: cluster.events("own-0", "Scheduled"), "the event")
    assert event == f"Successfully assigned default/own-0 to {placed['own-0']}"


def test_a_pod_is_told_once_and_tried_again_only_after_a_change_that_helps(cluster):
    cluster.api.create_all([node("full"), pod("filler", requests=WHOLE_NODE, nodeName="full")])
    cluster.start("standalone")
    cluster.api.create_all(pod(f"web-{i}", requests=WHOLE_NODE) for i in range(3))
    message = told(cluster, "web-0", "Unschedulable")
    assert message.startswith("0/1 nodes are available: 1 Insufficient cpu. preemption: 0/1 nodes")
    assert wait_for(lambda: cluster.events("web-0", "FailedScheduling"), "the event") == [message]
    before = cluster.api.get("Pod", "web-0")
    wait_for(lambda: attempts(cluster) == 3, "an attempt for each")

    cluster.api.create(pod("tiny", nodeName="full"))
    cluster.api.delete("Pod", "tiny")
    stays(lambda: attempts(cluster) == 3, "no pod is woken", 1.5)
    assert cluster.api.get("Pod", "web-0") == before

    cluster.api.create(node("tainted", taints=[objects.taint("closed")]))
    wait_for(lambda: told(cluster, "web-0", "Unschedulable").startswith("0/2"), "a new message")
    after = condition(cluster.api.get("Pod", "web-0"), "PodScheduled")
    assert after["lastTransitionTime"] == condition(before, "PodScheduled")["lastTransitionTime"]

    wait_for(lambda: attempts(cluster) == 6, "another attempt for each")
    cluster.api.delete("Pod", "filler")
    wait_for(lambda: "full" in cluster.placements().values(), "one pod to take the room")
    stays(lambda: attempts(cluster) <= 7, "the others stay asleep", 1)


def test_the_most_important_pod_goes_first_and_a_gated_one_waits(cluster):
    classes = {value: cluster.priority_class(value, "Never") for value in (10, 20, 30)}
    cluster.api.create(node("only"))
    cluster.api.create_all(
        pod(f"p{value}", requests=WHOLE_NODE, priorityClassName=name, schedulingGates=gates)
        for (value, name), gates in zip(classes.items(), [[], [], [{"name": "wait"}]], strict=True)
    )
    cluster.start("standalone")
    assert cluster.wait_bound(["p20"]) == {"p20": "only"}
    assert told(cluster, "p10", "Unschedulable").endswith("preemptionPolicy=Never.")
    cluster.api.patch("Pod", "p30", {"spec": {"schedulingGates": None}})
    told(cluster, "p30", "Unschedulable")
    cluster.api.delete("Pod", "p20")
    assert cluster.wait_bound(["p30"]) == {"p30": "only"}


def test_each_scheduler_name_scores_by_its_profile_on_one_ledger(cluster):
    cluster.api.create_all(nodes(4))
    packing = {"schedulerName": "packer", "scoringStrategy": {"type": "MostAllocated"}}
    cluster.start_lodestone([*SCHEDULE, "--schedule", "packer"], {"profiles": [packing]})
    requests = {"cpu": "4", "memory": "16Gi"}
    packed = cluster.place(
        [pod(f"job-{i}", requests=requests, schedulerName="packer") for i in range(8)]
    )
    spread = cluster.place([pod(f"web-{i}", requests=requests) for i in range(3)])
    assert len(set(packed.values())) == 1
    assert len(set(spread.values()) - set(packed.values())) == 3


def test_a_snapshot_is_scheduled_in_memory(serve, tmp_path):
    pods = [pod(f"web-{i}", APP, affinity=objects.anti_affinity(APP)) for i in range(3)]
    lodestone = serve("--snapshot", write_snapshot(tmp_path, nodes(2) + pods), *SCHEDULE)
    wait_for(lambda: lodestone.metrics().total("scheduler_unschedulable_pods") == 1, "the rest")
    assert lodestone.metric("binds_total") == 2


def test_a_snapshot_is_preempted_in_memory(serve, tmp_path):
    victim = pod("victim", requests=WHOLE_NODE, nodeName="node-0000")
    urgent = pod("urgent", requests=WHOLE_NODE, priority=10)
    snapshot = write_snapshot(tmp_path, [*nodes(1), victim, urgent])
    lodestone = serve("--snapshot", snapshot, *SCHEDULE)
    wait_for(lambda: lodestone.metric("binds_total") == 1, "the Binding")
    assert lodestone.post("/explain", {"podName": "urgent"})["nodeName"] == "node-0000"


def test_cordoning_nodes_rewrites_no_pending_pod(cluster):
    full = [pod(f"full-{i}", requests=WHOLE_NODE, nodeName=f"node-{i:04}") for i in range(6)]
    cluster.api.create_all([*nodes(6), *full])
    cluster.start("standalone")
    waiting = [f"waiting-{i}" for i in range(20)]
    cluster.api.create_all(pod(name, APP, requests={"cpu": "1"}) for name in waiting)
    for name in waiting:
        told(cluster, name, "Unschedulable")

    def versions():
        return [each["metadata"]["resourceVersion"] for each in cluster.api.list("Pod")]

    before = versions()
    for i in range(5):
        cluster.api.patch("Node", f"node-{i:04}", {"spec": {"unschedulable": True}})
        stays(lambda: versions() == before, "no pod is written", 0.3)


def test_a_new_node_keeps_room_for_a_daemon_that_another_scheduler_places(cluster):
    cluster.start("standalone")
    cluster.start_controller_manager(["daemonset"])
    agent = pod("agent", requests={"cpu": "1"}, schedulerName="default-scheduler")
    template = {"metadata": {"labels": APP}, "spec": agent["spec"]}
    spec = {"selector": {"matchLabels": APP}, "template": template}
    cluster.api.create_all([resource("DaemonSet", "agent", spec=spec), *nodes(1)])
    [daemon] = wait_for(cluster.placements, "the daemon")
    cluster.place([pod("first", requests={"cpu": "16"})])
    cluster.api.create(pod("second", requests={"cpu": "16"}))
    assert "held for a pod that can run on no other node" in told(
        cluster, "second", "Unschedulable"
    )
    cluster.start("stock", scheduler_names=["default-scheduler"])
    cluster.wait_bound([daemon])


def test_explain_follows_a_preemption_that_is_under_way(cluster):
    """By now it would be milder to evict from the other node."""
    important = {"priorityClassName": cluster.priority_class(10)}
    victim = pod("victim", requests=WHOLE_NODE, nodeName="node-0000")
    cluster.api.create_all([*nodes(1), victim])
    cluster.start("standalone")
    cluster.api.create(pod("urgent", requests=WHOLE_NODE, **important))
    wait_for(lambda: "deletionTimestamp" in cluster.api.get("Pod", "victim")["metadata"], "it")
    wait_for(lambda: cluster.api.get("Pod", "urgent")["status"].get("nominatedNodeName"), "it")
    least = {"priorityClassName": cluster.priority_class(-10)}
    cluster.api.create(pod("least", requests=WHOLE_NODE, nodeName="node-0001", **least))
    cluster.api.create(nodes(2)[1])
    live = ["--kubeconfig", cluster.plane.kubeconfig]
    run = run_lodestone("explain", "urgent", "-o", "json", *live)
    for answer in json.loads(run.stdout), cluster.lodestone.post("/explain", {"podName": "urgent"}):
        plan = answer["summary"]["eventually"]
        assert (plan["nodeName"], plan["victims"]) == ("node-0000", ["default/victim"])
        assert any("under way" in note for note in answer["notes"])
        assert not answer["summary"].get("fixes")


def test_replicas_that_spread_evict_one_pod_each_whichever_victims_go_first(cluster):
    half = {"cpu": "16"}
    cluster.api.create_all(nodes(6, zones=2, rack_size=1))
    cluster.api.create_all(
        pod(f"old-{i}", requests=half, nodeName=objects.node_name(i % 6)) for i in range(12)
    )
    watch = cluster.watch_pods()
    cluster.start("standalone")
    spec = {
        "priorityClassName": cluster.priority_class(10),
        "topologySpreadConstraints": [objects.spread(APP, ZONE)],
    }
    names = [f"new-{i}" for i in range(4)]
    cluster.api.create_all(pod(name, APP, requests=half, **spec) for name in names)
    wait_for(lambda: len(watch.deleted()) == 4, "four victims")
    for name, victim in watch.deleted().items():
        if int(objects.node_of(victim)[-1]) % 2 == 0:
            cluster.api.delete("Pod", name)
    stays(lambda: len(watch.deleted()) == 4, "no more victims", 2)
    assert sum(bool(cluster.placements()[name]) for name in names) == 1
    watch.start_reaping()
    cluster.wait_bound(names)
    assert len(watch.deleted()) == 4


# Volumes.


def stateful_set(name, replicas, storage_class):
    claim = {
        "storageClassName": storage_class,
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    spec = {
        "replicas": replicas,
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}}, "spec": pod(name)["spec"]},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
    }
    return resource("StatefulSet", name, spec=spec)


def late_class(name, provisioner):
    mode = "WaitForFirstConsumer"
    return resource("StorageClass", name, provisioner=provisioner, volumeBindingMode=mode)


def local_volume(name, home):
    spec = {
        "storageClassName": "local",
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "local": {"path": f"/disks/{name}"},
        "nodeAffinity": on_nodes(HOSTNAME, home),
    }
    return resource("PersistentVolume", name, spec=spec)


def test_stateful_sets_get_local_and_new_volumes_and_no_two_pods_share_one(cluster):
    api = cluster.api
    homes = {f"disk-{i}": objects.node_name(i % 6) for i in range(20)}
    classes = [late_class("local", "kubernetes.io/no-provisioner"), late_class("new", DRIVER)]
    api.create_all([*nodes(9, rack_size=1), *classes, *map(local_volume, homes, homes.values())])
    cluster.start_controller_manager()
    cluster.start("standalone")
    api.create_all(stateful_set(*each) for each in [("a", 12, "local"), ("b", 12, "local")])
    api.create(stateful_set("c", 6, "new"))
    run_until_settled(api, lambda: sum(map(bool, cluster.placements().values())) == 26, quiet=2)

    placed = cluster.placements()
    claims = {c["metadata"]["name"][5:]: c["spec"] for c in api.list("PersistentVolumeClaim")}
    local = {
        claims[name]["volumeName"]: home for name, home in placed.items() if home and name < "c"
    }
    assert local == homes
    for name in (f"c-{i}" for i in range(6)):
        volume = api.get("PersistentVolume", claims[name]["volumeName"])
        zone = api.get("Node", placed[name])["metadata"]["labels"][ZONE]
        assert volume["spec"]["nodeAffinity"] == on_nodes(ZONE, zone)
    left = [name for name, home in placed.items() if not home]
    assert len(left) == 4
    assert "didn't find available persistent volumes" in told(cluster, left[0], "Unschedulable")
    assert cluster.lodestone.metric("open_reservations") == 0


def test_a_pod_that_waits_for_its_volume_holds_up_no_other_and_heeds_the_provisioner(cluster):
    api = cluster.api
    api.create_all([*nodes(2, rack_size=1), late_class("new", DRIVER)])
    cluster.start_controller_manager()
    cluster.start("standalone")
    api.create(stateful_set("db", 1, "new"))
    key = "volume.kubernetes.io/selected-node"

    def selected():
        claim = api.find("PersistentVolumeClaim", "data-db-0")
        return claim and claim["metadata"].get("annotations", {}).get(key)

    first = wait_for(selected, "a node to be selected")
    cluster.place([pod("web")])
    assert cluster.placements()["db-0"] == ""

    def nominated():
        return api.get("Pod", "db-0")["status"].get("nominatedNodeName")

    wait_for(lambda: nominated() == first, "autoscalers to be told that the node is in use")
    # A provisioner with no room takes the annotation away.
    api.patch("Node", first, {"spec": {"unschedulable": True}})
    wait_for(
        lambda: not all(n["feasible"] for n in cluster.lodestone.explain(pod("x"))["nodes"]), "it"
    )
    api.patch("PersistentVolumeClaim", "data-db-0", {"metadata": {"annotations": {key: None}}})
    second = wait_for(selected, "another node to be selected")
    assert second != first
    wait_for(lambda: nominated() == second, "the nomination to follow")

    run_until_settled(api, lambda: cluster.placements()["db-0"], quiet=1)
    assert cluster.placements()["db-0"] == second


def test_a_pod_whose_volumes_cannot_be_judged_is_not_bound(cluster):
    rules = [
        {"apiGroups": ["", "apps", "policy"], "resources": ["*"], "verbs": ["*"]},
        {"apiGroups": ["coordination.k8s.io", "events.k8s.io"], "resources": ["*"], "verbs": ["*"]},
        {"apiGroups": ["storage.k8s.io"], "resources": ["storageclasses"], "verbs": ["*"]},
    ]
    claim = stateful_set("db", 1, "new")["spec"]["volumeClaimTemplates"][0]["spec"]
    cluster.api.create_all([node("a"), late_class("new", DRIVER)])
    cluster.api.create(resource("PersistentVolumeClaim", "data", spec=claim))
    cluster.start("standalone", kubeconfig=kubeconfig_with(cluster, rules))
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    cluster.api.create(pod("db", volumes=volumes))
    assert "csinodes could not be read" in told(cluster, "db", "SchedulerError")
    assert cluster.place([pod("web")]) == {"web": "a"}


# The API server's faults, and the Lease.


@contextlib.contextmanager
def proxied(cluster):
    with FaultProxy.before_api_server(cluster.plane) as proxy:
        user = {"token": cluster.plane.tokens["admin"]}
        yield proxy, cluster.plane.write_kubeconfig("proxied", user, {"server": proxy.url})


def test_throttling_narrows_the_window_and_loses_no_pod(cluster):
    cluster.api.create_all(nodes(5))
    with proxied(cluster) as (proxy, kubeconfig):
        cluster.start("standalone", kubeconfig=kubeconfig)
        limit = cluster.lodestone.metric("write_limit")
        with proxy.fault(Action.REFUSE, "/binding", 5, status=429, retry_after=1):
            started = time.monotonic()
            cluster.place([pod(f"web-{i}") for i in range(5)])
        assert time.monotonic() - started >= 1
        wait_for(lambda: cluster.lodestone.metric("write_limit") < limit, "a narrower window")


def test_a_binding_that_admission_holds_too_long_does_not_land_later(cluster):
    cluster.api.create(node("only"))
    seen = []

    def admit(binding):
        seen.append(binding["metadata"]["name"])
        if seen.count("slow") == 1 and seen[-1] == "slow":
            time.sleep(6)

    with webhook(cluster.plane, "pods/binding", admit):
        cluster.start("standalone")
        wait_for(lambda: cluster.place([pod(f"probe-{time.time_ns()}")]) and seen, "the webhook")
        cluster.api.create(pod("slow", requests=WHOLE_NODE))
        wait_for(lambda: "slow" in seen, "the Binding to be held")
        cluster.api.create(pod("quick", requests=WHOLE_NODE))
        wait_for(lambda: any(map(cluster.placements().get, ["slow", "quick"])), "one to be bound")
        stays(lambda: not all(map(cluster.placements().get, ["slow", "quick"])), "only one is", 4)


def test_a_standby_is_ready_and_takes_over_at_once_from_a_leader_that_stops(cluster):
    cluster.api.create_all(nodes(2))
    cluster.start("standalone")
    leader, standby = cluster.lodestone, cluster.start_lodestone(SCHEDULE)
    cluster.place([pod("first")])
    assert (leads(leader), leads(standby), standby.metric("binds_total")) == (True, False, 0)
    assert leader.stop() == 0
    cluster.api.create(pod("second"))
    cluster.wait_bound(["second"], timeout=14)
    assert cluster.api.get("Lease", "lodestone")["spec"]["leaseTransitions"] == 1


def test_a_frozen_leaders_binding_fails_once_another_has_taken_over(cluster):
    """The pod's condition is the same before and after, so only the fence changes its version."""
    cluster.api.create_all([node("only"), pod("filler", requests=WHOLE_NODE, nodeName="only")])
    urgent = cluster.priority_class(100, "Never")
    with proxied(cluster) as (proxy, kubeconfig):
        cluster.start("standalone", kubeconfig=kubeconfig)
        leader, standby = cluster.lodestone, cluster.start_lodestone(SCHEDULE)
        cluster.api.create(pod("stale", requests=WHOLE_NODE))
        told(cluster, "stale", "Unschedulable")
        with proxy.fault(Action.HOLD, "/binding") as held:
            cluster.api.delete("Pod", "filler")
            wait_for(lambda: held.hits, "the Binding to be on its way")
            leader.send(signal.SIGSTOP)
            assert cluster.place([pod("fresh", requests=WHOLE_NODE, priorityClassName=urgent)])
        stays(lambda: cluster.placements()["stale"] == "", "the old Binding is refused", 2)
        leader.send(signal.SIGCONT)
        wait_for(lambda: not leader.running, "the old leader to exit")
        assert (leader.stop(), leads(standby)) == (2, True)


def test_a_leader_whose_lease_is_taken_exits(cluster):
    cluster.start("standalone")
    cluster.api.patch("Lease", "lodestone", {"spec": {"holderIdentity": "another"}})
    wait_for(lambda: not cluster.lodestone.running, "the leader to exit")
    assert "lost the Lease" in cluster.lodestone.log()
