"""Preemption evicts what the stock scheduler would, and nobody else."""

import copy
import os
import time

import pytest

from harness import stays, wait_for
from harness.objects import (
    HOSTNAME,
    RACK,
    ZONE,
    affinity,
    anti_affinity,
    condition,
    name_of,
    node,
    node_name,
    nodes,
    pod,
    resource,
    taint,
    term,
)
from harness.scheduler import scheduler_version
from preemption_trials import KINDS, PRIORITIES, Trial

TRIALS = int(os.environ.get("LODESTONE_PREEMPTION_TRIALS", "3"))
APP = {"app": "a"}
# With asynchronous preemption, a busy stock scheduler now and then takes a second
# victim for one pod. That is no standard to hold Lodestone to.
STEADY_STOCK = "--feature-gates=SchedulerAsyncPreemption=false"


def run_pods(cluster, trials, names):
    """Creates those of the trials' pods that have one of these names."""
    cluster.api.create_all(p for trial in trials for p in trial.pods if name_of(p) in names)
    for trial in trials:
        for name in trial.start_times.keys() & names:
            status = {"status": {"startTime": trial.start_times[name]}}
            cluster.api.patch("Pod", name, status, subresource="status")


def victims_under(mode, cluster, trials):
    """Places every trial's preemptor, puts the cluster back, and returns who was evicted."""
    watch = cluster.watch_pods()
    flags = [STEADY_STOCK] if mode == "stock" else []
    cluster.start(mode, percentage_of_nodes_to_score=1, flags=flags)
    preemptors = [name_of(trial.preemptor) for trial in trials]
    cluster.api.create_all(trial.preemptor for trial in trials)
    wait_for(
        lambda: len({name.split("-")[0] for name in watch.deleted()}) == len(trials),
        f"a victim in every trial under {mode}",
    )
    # While victims linger, a second round would show itself.
    time.sleep(1)
    watch.start_reaping()
    if mode in ("stock", "assist") and trials[0].kind == "symmetric anti-affinity":
        # The built-in InterPodAffinity does not requeue a pod when the pod whose
        # rule kept it out is deleted. A restart saves waiting five minutes.
        wait_for(lambda: not watch.deleted().keys() & cluster.placements(), "the victims to go")
        cluster.scheduler.kill()
        cluster.scheduler.start()
    cluster.wait_bound(preemptors)
    cluster.stop()

    left = {
        name_of(p) for p in cluster.api.items("Pod") if "deletionTimestamp" not in p["metadata"]
    }
    victims = {trial.name: trial.priorities.keys() - left for trial in trials}
    evicted = set().union(*victims.values())
    for name in [*preemptors, *evicted]:
        if cluster.api.find("Pod", name):
            cluster.api.delete("Pod", name)
    run_pods(cluster, trials, evicted)
    return victims


@pytest.mark.parametrize("big", [False, True], ids=["all nodes offered", "sampled"])
@pytest.mark.parametrize("kind", KINDS)
def test_victims_are_those_of_the_stock_scheduler(cluster, kind, big):
    classes = {priority: cluster.priority_class(priority) for priority in PRIORITIES}
    trials = [Trial(kind, big, number, classes) for number in range(TRIALS)]
    cluster.api.create_all(member for trial in trials for member in trial.nodes)
    run_pods(cluster, trials, {name for trial in trials for name in trial.priorities})

    def outcome(mode):
        victims = victims_under(mode, cluster, trials)
        return {
            trial.name: sorted(
                (trial.priorities[name], name if trial.unique else "any")
                for name in victims[trial.name]
            )
            for trial in trials
        }

    stock = outcome("stock")
    print(stock)
    assert outcome("offload") == stock
    assert outcome("assist") == stock
    assert outcome("standalone") == stock


def avoiding(mode, key=HOSTNAME):
    """A rule against APP's pods that, in this mode, only Lodestone evaluates."""
    if mode == "assist":
        return {"labels": APP, "rules": {"maxPerDomain": [term(APP, key, maxPods=1)]}}
    return {"affinity": anti_affinity(APP, key)}


def resident(cluster, name, home, priority, labels=APP, **spec):
    class_name = cluster.priority_class(priority)
    return pod(name, labels, nodeName=home, priorityClassName=class_name, **spec)


def urgent(cluster, name="urgent", policy="PreemptLowerPriority", **spec):
    return pod(name, priorityClassName=cluster.priority_class(100, policy), **spec)


def check_own_loop_says_the_same(cluster, pods):
    cluster.start_lodestone(["--schedule", "own"])
    for original in pods:
        twin = copy.deepcopy(original)
        twin["metadata"]["name"] += "-twin"
        twin["spec"]["schedulerName"] = "own"
        cluster.api.create(twin)
        stock = cluster.wait_unschedulable(name_of(original))
        said = cluster.wait_unschedulable(name_of(twin))
        assert said == stock.replace(" no new claims to deallocate,", "")


@pytest.mark.parametrize("mode", ["stock", "offload", "assist", "standalone"])
def test_nobody_is_evicted_where_it_cannot_help(cluster, mode):
    objects, hopeless = [], []
    whole_node = {"requests": {"cpu": "32"}}

    def case(name, residents, taints=(), **spec):
        """One node for each list of (priority, labels, spec), all in one rack."""
        for i, pods in enumerate(residents):
            home = f"{name}-{i}"
            objects.append(node(home, {RACK: name}, taints=taints))
            for j, (priority, labels, more) in enumerate(pods):
                objects.append(resident(cluster, f"{home}-{j}", home, priority, labels, **more))
        spec = {"requests": {"cpu": "1"}, **spec}
        hopeless.append(urgent(cluster, name, nodeSelector={RACK: name}, **spec))

    rival, filler = (10, APP, {}), (10, {}, whole_node)
    case("equal-priority", [[(100, APP, {})]], **avoiding(mode))
    case("rival-stays", [[(1000, APP, {}), filler]], **avoiding(mode))
    case("rival-next-door", [[rival], [rival, filler]], **avoiding(mode, RACK))
    case("node-stays-full", [[rival, (1000, {}, whole_node)]], **avoiding(mode))
    case("too-big", [[rival]], requests={"cpu": "33"}, **avoiding(mode))
    case("tainted", [[rival]], [taint("closed")], **avoiding(mode))
    case("never", [[rival], [rival, filler]], policy="Never", **avoiding(mode))
    case("no-companion", [[filler]], affinity=affinity({"app": "absent"}))
    case("companion-is-victim", [[(10, APP, whole_node)]], affinity=affinity(APP))
    # This one shows that eviction is at work.
    case("control", [[rival]], **avoiding(mode))
    control = hopeless.pop()

    cluster.api.create_all(objects)
    watch = cluster.watch_pods(reap=True)
    cluster.start(mode)
    cluster.api.create_all(hopeless)
    for waiting in hopeless:
        cluster.wait_unschedulable(name_of(waiting))
    if mode == "stock" and scheduler_version() == (1, 34):
        check_own_loop_says_the_same(cluster, hopeless)
    assert cluster.place([control]) == {"control": "control-0"}
    stays(lambda: watch.deleted().keys() <= {"control-0-0"}, "only the control's victim went", 2)
    for waiting in hopeless:
        assert "nominatedNodeName" not in cluster.api.get("Pod", name_of(waiting))["status"]


@pytest.mark.parametrize("mode", ["stock", "offload", "assist", "standalone"])
def test_a_disruption_budget_is_broken_only_as_a_last_resort(cluster, mode):
    guarded = resident(cluster, "guarded", "node-0000", 10, APP | {"guarded": "yes"})
    cluster.api.create_all([*nodes(2), guarded, resident(cluster, "dearer", "node-0001", 30)])
    spec = {"minAvailable": 1, "selector": {"matchLabels": {"guarded": "yes"}}}
    # With no controller at work, its status allows no disruption.
    cluster.api.create(resource("PodDisruptionBudget", "budget", spec=spec))
    watch = cluster.watch_pods(reap=True)
    cluster.start(mode)
    rule = {"labels": APP, **avoiding(mode)}
    assert cluster.place([urgent(cluster, "first", **rule)]) == {"first": "node-0001"}
    assert watch.deleted().keys() == {"dearer"}
    assert cluster.place([urgent(cluster, "second", **rule)]) == {"second": "node-0000"}
    assert watch.deleted().keys() == {"dearer", "guarded"}


@pytest.mark.parametrize("mode", ["stock", "offload", "assist", "standalone"])
def test_a_victim_is_told_why_and_is_the_only_one_while_it_terminates(cluster, mode):
    rivals = [resident(cluster, f"rival-{i}", node_name(i), 20 if i else 10) for i in range(4)]
    cluster.api.create_all(nodes(4) + rivals)
    watch = cluster.watch_pods()
    cluster.start(mode, overrides={"podMaxBackoffSeconds": 1})
    uid = cluster.api.create(urgent(cluster, **avoiding(mode)))["metadata"]["uid"]

    victim = wait_for(lambda: watch.deleted().get("rival-0"), "the eviction of rival-0")
    target = condition(victim, "DisruptionTarget")
    assert (target["status"], target["reason"]) == ("True", "PreemptionByScheduler")
    [event] = wait_for(lambda: cluster.events("rival-0", "Preempted"), "the victim's event")
    assert uid in event and "node-0000" in event

    def nomination():
        return cluster.api.get("Pod", "urgent")["status"].get("nominatedNodeName")

    assert wait_for(nomination, "a nomination") == "node-0000"
    # Each change to the pod earns it another attempt.
    for attempt in range(6):
        cluster.api.patch("Pod", "urgent", {"metadata": {"labels": {"attempt": str(attempt)}}})
        stays(lambda: len(watch.deleted()) == 1, "there is one victim", 1)
    assert nomination() == "node-0000"
    assert cluster.placements()["urgent"] == ""

    watch.start_reaping()
    assert cluster.wait_bound(["urgent"]) == {"urgent": "node-0000"}
    assert watch.deleted().keys() == {"rival-0"}


@pytest.mark.parametrize("mode", ["offload", "assist", "standalone"])
def test_a_burst_of_preemptors_takes_one_victim_each(cluster, mode):
    classes = [cluster.priority_class(priority) for priority in (10, 20)]
    rivals = [
        pod(f"rival-{i}", APP, nodeName=node_name(i), priorityClassName=classes[i >= 20])
        for i in range(150)
    ]
    cluster.api.create_all(nodes(150) + rivals)
    watch = cluster.watch_pods(reap=True)
    cluster.start(mode, percentage_of_nodes_to_score=1)
    rule = {"labels": APP, **avoiding(mode)}
    placed = cluster.place([urgent(cluster, f"urgent-{i}", **rule) for i in range(20)])
    assert sorted(placed.values()) == [node_name(i) for i in range(20)]
    assert watch.deleted().keys() == {f"rival-{i}" for i in range(20)}


@pytest.mark.parametrize("mode", ["offload", "assist", "standalone"])
def test_a_victims_replacement_does_not_take_the_room_back(cluster, mode):
    """The stock scheduler lets it in."""
    fleet = [node("only", {RACK: "r1"}), node("neighbour", {RACK: "r1"})]
    cluster.api.create_all([*fleet, resident(cluster, "rival", "only", 10)])
    watch = cluster.watch_pods()
    cluster.start(mode)
    cluster.api.create(urgent(cluster, **avoiding(mode, RACK)))
    wait_for(
        lambda: cluster.api.get("Pod", "urgent")["status"].get("nominatedNodeName"), "a nomination"
    )
    # As the victim's controller would. Lodestone's own rules do not repel it.
    cluster.api.create(resident(cluster, "replacement", "", 10, nodeSelector={HOSTNAME: "only"}))
    cluster.wait_unschedulable("replacement")
    watch.start_reaping()
    assert cluster.wait_bound(["urgent"]) == {"urgent": "only"}
    assert watch.deleted().keys() == {"rival"}


def zonal_volume(zone):
    in_zone = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}
    spec = {
        "storageClassName": "zonal",
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "csi": {"driver": "disk.example.com", "volumeHandle": zone},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [in_zone]}},
    }
    return resource("PersistentVolume", zone, spec=spec)


def stateful_set(cluster, replicas):
    template = urgent(cluster, labels=APP, affinity=anti_affinity(APP))
    claim = {
        "storageClassName": "zonal",
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    spec = {
        "replicas": replicas,
        "serviceName": "db",
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": APP},
        "template": {"metadata": {"labels": APP}, "spec": template["spec"]},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
    }
    return resource("StatefulSet", "db", spec=spec)


@pytest.mark.parametrize("mode", ["offload", "assist", "standalone"])
def test_a_stateful_set_is_placed_by_its_zonal_volumes_and_preempts_only_there(cluster, mode):
    cluster.start_controller_manager()
    fleet = nodes(300, zones=3, rack_size=100)
    zones = {name_of(member): member["metadata"]["labels"][ZONE] for member in fleet}
    late_binding = {"provisioner": "kubernetes.io/no-provisioner"}
    late_binding["volumeBindingMode"] = "WaitForFirstConsumer"
    storage = [resource("StorageClass", "zonal", **late_binding)]
    cluster.api.create_all(fleet + storage + [zonal_volume(z) for z in set(zones.values())])
    watch = cluster.watch_pods(reap=True)
    cluster.start(mode, percentage_of_nodes_to_score=1)
    cluster.api.create(stateful_set(cluster, 3))
    wait_for(lambda: len(cluster.placements()) == 3, "the StatefulSet's pods")
    placed = cluster.wait_bound(["db-0", "db-1", "db-2"])
    for name, home in placed.items():
        claim = cluster.api.get("PersistentVolumeClaim", f"data-{name}")
        assert claim["spec"]["volumeName"] == zones[home]

    # Rivals take all of db-0's zone. The other zones have free nodes, which it cannot use.
    homes = [name for name, zone in zones.items() if zone == zones[placed["db-0"]]]
    priorities = {priority: cluster.priority_class(priority) for priority in (10, 20)}
    cluster.api.create_all(
        pod(f"rival-{i}", APP, nodeName=home, priorityClassName=priorities[20 if i else 10])
        for i, home in enumerate(homes)
    )
    wait_for(lambda: cluster.lodestone.metric("index_placed_pods") == 103, "the rivals to be seen")
    cluster.api.delete("Pod", "db-0")
    wait_for(lambda: "db-0" in cluster.placements(), "db-0 to be made again")
    assert cluster.wait_bound(["db-0"]) == {"db-0": homes[0]}
    assert watch.deleted().keys() == {"db-0", "rival-0"}
