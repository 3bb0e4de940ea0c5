"""`serve --rebalance`, and outages and drains held against a real control plane."""

import collections
import contextlib
import dataclasses
import json
import threading
import time

import pytest

from harness import objects, stays, wait_for
from harness.cluster import MODES
from harness.objects import ZONE, node, resource
from node_agents import losing_races, run_pod
from transcripts import lodestone

WEB = {"app": "web"}
UNREACHABLE = "node.kubernetes.io/unreachable"
FAST = ["--rebalance", "--moves-per-minute=60", "--rebalance-after=0s"]


def zones(size=2, **fields):
    """Nodes called a-0, a-1, b-0 and so on, after their zones."""
    return [node(f"{zone}-{i}", {ZONE: zone}, **fields) for zone in "abc" for i in range(size)]


def deployment(replicas, name="web", rules=None, **spec):
    pod = objects.pod(name, {"app": name}, rules={"rebalance": True, **(rules or {})}, **spec)
    del pod["metadata"]["name"], pod["metadata"]["namespace"]
    template = {"metadata": pod["metadata"], "spec": pod["spec"]}
    selector = {"matchLabels": {"app": name}}
    return resource(
        "Deployment", name, spec={"replicas": replicas, "selector": selector, "template": template}
    )


def spread_out(replicas, **spec):
    spread = objects.spread(WEB, ZONE, nodeTaintsPolicy="Honor")
    return deployment(replicas, topologySpreadConstraints=[spread], **spec)


def budget(name="web", **spec):
    return resource("PodDisruptionBudget", name, spec={"selector": {"matchLabels": WEB}, **spec})


def is_up(pod):
    return pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]


class Kubelets:
    """Starts and ends the pods of every node that is not `dead`, unless `paused`."""

    def __init__(self, api):
        self.api, self.dead, self.paused = api, set(), False
        self.seen, self.fewest_up = set(), None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def _run(self):
        while not self._stop.wait(0.1):
            pods = self.api.list("Pod")
            self.seen |= {pod["metadata"]["uid"] for pod in pods}
            if self.fewest_up is not None:
                self.fewest_up = min(self.fewest_up, sum(map(is_up, pods)))
            for pod in pods:
                if objects.node_of(pod) not in self.dead and not self.paused:
                    with losing_races():
                        run_pod(self.api, pod)

    def close(self):
        self._stop.set()
        self._thread.join()


def start_controllers(cluster):
    """With no heartbeats, a node is down only when its condition says so, and then at once."""
    controllers = ["deployment", "replicaset", "disruption", "nodelifecycle", "resourcequota"]
    flags = ["--node-monitor-grace-period=1h", "--node-monitor-period=300ms"]
    flags += ["--node-eviction-rate=100", "--unhealthy-zone-threshold=2"]
    cluster.start_controller_manager([*controllers, "taint-eviction-controller"], flags)


@pytest.fixture
def kubelets(cluster):
    start_controllers(cluster)
    with contextlib.closing(Kubelets(cluster.api)) as running:
        yield running


def start(cluster, mode, flags=FAST):
    if mode == "standalone":
        cluster.forget_lease()
        return cluster.start_lodestone(["--schedule", objects.SCHEDULER_NAME, *flags])
    setup = MODES[mode]
    extender = cluster.start_lodestone([*setup.flags, *flags], setup.config)
    cluster.start_scheduler(dataclasses.replace(setup.scheduler, extender_url=extender.url))
    return extender


def by_zone(cluster):
    pods = [pod for pod in cluster.api.list("Pod", labelSelector="app=web") if is_up(pod)]
    counts = collections.Counter(objects.node_of(pod)[0] for pod in pods)
    return [counts[zone] for zone in "abc"]


def wait_zones(cluster, *counts):
    wait_for(lambda: by_zone(cluster) == list(counts), f"the zones to have {counts}")


def set_unreachable(cluster, names, down=True):
    ready = {"type": "Ready", "status": "Unknown" if down else "True"}
    for name in names:
        cluster.api.patch("Node", name, {"status": {"conditions": [ready]}}, subresource="status")


def impatient():
    """Long enough for every node of an outage to be tainted before any pod leaves."""
    return [
        {"key": UNREACHABLE, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 1}
    ]


def evictions(cluster):
    labels = {"subresource": "eviction", "code": "201"}
    return cluster.plane.metrics().total("apiserver_request_total", **labels)


def ask(cluster, *words):
    done = lodestone(*words, "--kubeconfig", cluster.plane.kubeconfig, "-o", "json")
    assert done.returncode in (0, 1), done.stderr
    return done.returncode, json.loads(done.stdout)


def lose_zone_c(cluster, replicas):
    cluster.api.create_all([*zones(), budget(maxUnavailable=1)])
    cluster.api.create(spread_out(replicas, tolerations=impatient()))
    wait_zones(cluster, *[replicas // 3] * 3)
    set_unreachable(cluster, ["c-0", "c-1"])
    wait_zones(cluster, replicas // 2, replicas // 2, 0)


@pytest.mark.parametrize("mode", ["offload", "standalone"])
def test_a_zone_that_comes_back_is_refilled_in_ten_evictions_despite_a_kill(
    cluster, kubelets, mode
):
    server = start(cluster, mode)
    before = evictions(cluster)
    lose_zone_c(cluster, 30)
    stays(lambda: evictions(cluster) == before, "nothing to move while the zone is down", 2)
    pods, kubelets.fewest_up = len(kubelets.seen), 30
    set_unreachable(cluster, ["c-0", "c-1"], down=False)

    wait_for(lambda: by_zone(cluster)[2] >= 4, "four moves")
    kubelets.paused = True
    wait_for(lambda: sum(by_zone(cluster)) == 29, "a move to be under way")
    server.kill()
    for lease in cluster.api.list("Lease", "default"):
        cluster.api.delete("Lease", objects.name_of(lease))
    server.start()
    server.wait_ready()
    stays(lambda: sum(by_zone(cluster)) == 29, "the successor to wait for the replacement", 3)
    kubelets.paused = False

    wait_zones(cluster, 10, 10, 10)
    stays(lambda: evictions(cluster) == before + 10, "ten evictions to be all", 3)
    assert (len(kubelets.seen) - pods, kubelets.fewest_up) == (10, 29)
    assert ask(cluster, "rebalance")[0] == 0
    # The kill may have cut one Event short.
    events = cluster.api.list("Event", fieldSelector="reason=Rebalanced")
    assert len(events) in (9, 10)
    assert server.metric("rebalance_moves_total", result="elsewhere") == 0


@pytest.mark.parametrize("mode", ["assist", "standalone"])
def test_the_replacement_gets_the_held_node_and_a_stranger_does_not(cluster, kubelets, mode):
    # Beyond 100 nodes kube-scheduler samples, and the held node must be steered to.
    small = {"allocatable": {"cpu": "1"}}
    cluster.api.create_all([node(f"a-{i}", {"disk": "ssd"}, **small) for i in range(2)])
    cluster.api.create_all([node(f"b-{i}") for i in range(150)])
    start(cluster, mode)
    cluster.api.create(deployment(2, nodeSelector={"disk": "ssd"}, requests={"cpu": "1"}))
    wait_zones(cluster, 2, 0, 0)
    cluster.api.patch("Node", "a-0", {"metadata": {"labels": {"disk": "hdd"}}})
    stays(lambda: by_zone(cluster) == [2, 0, 0], "the pod to stay while nothing fits", 2)

    # With no controller, the replacement comes only after the stranger has been turned down.
    manager = next(each for each in cluster.processes if "controller" in each.log_path.name)
    manager.kill()
    cluster.api.create(node("c-0", {"disk": "ssd"}, **small))
    wait_zones(cluster, 1, 0, 0)
    wanting = {"nodeSelector": {objects.HOSTNAME: "c-0"}, "requests": {"cpu": "1"}}
    cluster.api.create(objects.pod("stranger", **wanting))
    cluster.wait_unschedulable("stranger")
    manager.start()
    wait_zones(cluster, 1, 0, 1)


def test_the_extender_steers_a_replacement_to_a_node_outside_the_sample(cluster, kubelets):
    cluster.api.create_all([node(f"a-{i}", {"disk": "ssd"}) for i in range(2)])
    cluster.api.create_all([node(f"b-{i}") for i in range(600)])
    server = start(cluster, "offload")
    cluster.api.create(deployment(6, nodeSelector={"disk": "ssd"}))
    wait_zones(cluster, 6, 0, 0)
    for i in range(600):
        cluster.api.patch("Node", f"b-{i}", {"metadata": {"labels": {"disk": "ssd"}}})
    for i in range(2):
        cluster.api.patch("Node", f"a-{i}", {"metadata": {"labels": {"disk": "hdd"}}})
    wait_zones(cluster, 0, 6, 0)
    assert server.metric("rebalance_moves_total", result="placed") == 6
    assert server.metric("steers_total") > 0


def test_what_descheduler_would_evict_in_vain_or_in_harm_stays(cluster, kubelets):
    cluster.api.create_all([node(name, {"disk": "ssd", ZONE: name[0]}) for name in ("a-0", "b-0")])
    server = start(cluster, "standalone", [*FAST, "--audit-interval=1s"])
    on_a = {"nodeSelector": {"disk": "ssd", ZONE: "a"}}
    anywhere = {"nodeSelector": {"disk": "ssd"}, "affinity": objects.prefer_node("a-0")}
    cluster.api.create_all(
        [
            spread_out(4, requests={"cpu": "1"}),
            deployment(2, "nowhere", **on_a),
            deployment(1, "single", **anywhere),
            deployment(2, "unasked", {"rebalance": False}, **anywhere),
            deployment(2, "local", volumes=[{"name": "data", "emptyDir": {}}], **anywhere),
        ]
    )
    wait_for(lambda: sum(map(is_up, cluster.api.list("Pod"))) == 11, "every pod to run")
    before = evictions(cluster)
    cluster.api.create(node("c-0", {ZONE: "c"}, allocatable={"cpu": "500m"}))
    cluster.api.patch("Node", "a-0", {"metadata": {"labels": {"disk": "hdd"}}})
    stays(lambda: evictions(cluster) == before, "every pod to stay", 4)

    code, plan = ask(cluster, "rebalance")
    assert code == 1
    assert {(move["pod"].split("-")[0], move["optedIn"]) for move in plan["moves"]} == {
        ("default/unasked", False)
    }
    why = {each["subject"].split("/")[1].split("-")[0]: each["why"] for each in plan["unmended"]}
    assert "Insufficient cpu" in why["web"]
    assert "node affinity" in why["nowhere"]
    assert "only ready replica" in why["single"]
    assert "local data" in why["local"]
    assert server.metric("audit_violations", rule="PodTopologySpread") == 4


def set_disk(cluster, name, disk):
    cluster.api.patch("Node", name, {"metadata": {"labels": {"disk": disk}}})


def test_a_label_that_is_missing_for_a_moment_costs_no_eviction(cluster, kubelets):
    cluster.api.create(node("a-0", {"disk": "ssd"}))
    start(cluster, "standalone", ["--rebalance", "--rebalance-after=5s"])
    cluster.api.create(deployment(2, nodeSelector={"disk": "ssd"}))
    wait_zones(cluster, 2, 0, 0)
    cluster.api.create(node("b-0", {"disk": "ssd"}))
    before = evictions(cluster)
    for disk in [None, "ssd"] * 3:
        set_disk(cluster, "a-0", disk)
        stays(lambda: evictions(cluster) == before, "every pod to stay", 2)
    set_disk(cluster, "a-0", None)
    wait_zones(cluster, 0, 2, 0)
    assert evictions(cluster) == before + 2


@pytest.mark.parametrize("cause", ["Insufficient cpu", "ResourceQuota", "LimitRange"])
def test_no_pod_is_evicted_whose_replacement_would_not_come(cluster, kubelets, cause):
    cluster.api.create(node("a-0", {"disk": "ssd"}, allocatable={"cpu": "8"}))
    start(cluster, "standalone")
    cluster.api.create(deployment(2, nodeSelector={"disk": "ssd"}, requests={"cpu": "4"}))
    wait_zones(cluster, 2, 0, 0)
    room = "3" if cause == "Insufficient cpu" else "8"
    cluster.api.create(node("b-0", {"disk": "ssd"}, allocatable={"cpu": room}))
    if cause == "ResourceQuota":
        cluster.api.create(resource(cause, "low", spec={"hard": {"cpu": "6"}}))
        wait_for(lambda: cluster.api.list(cause)[0]["status"].get("used"), "the quota's count")
    elif cause == "LimitRange":
        limits = [{"type": "Container", "max": {"cpu": "2"}}]
        cluster.api.create(resource(cause, "low", spec={"limits": limits}))
    else:
        for pod in cluster.api.list("Pod"):
            containers = pod["spec"]["containers"]
            containers[0]["resources"]["requests"]["cpu"] = "1"
            patch = {"spec": {"containers": containers}}
            cluster.api.patch("Pod", objects.name_of(pod), patch, "default", "resize")
    before = evictions(cluster)
    set_disk(cluster, "a-0", "hdd")
    stays(lambda: evictions(cluster) == before, "every pod to stay", 3)

    plan = ask(cluster, "rebalance")[1]
    assert not plan["moves"]
    assert cause in plan["unmended"][0]["why"]
    assert not ask(cluster, "simulate", "--shrink=a-0")[1]["removableNodes"]
    code, drain = ask(cluster, "simulate", "--drain=a-0")
    assert code == 1

    # The real controller, admission and loop replace as many as the drain said.
    replaced = sum(bool(each["newNodeName"]) for each in drain["evictions"])
    assert replaced == (cause == "ResourceQuota")
    for pod in cluster.api.list("Pod"):
        cluster.api.delete("Pod", objects.name_of(pod))
    wait_zones(cluster, 0, replaced, 0)
    stays(lambda: by_zone(cluster) == [0, replaced, 0], "that to be all", 2)


def test_only_one_replica_of_the_extender_moves_pods(cluster, kubelets):
    setup = MODES["offload"]
    follows = [*FAST, "--scheduler-lease=nobody"]
    holder = {"holderIdentity": "elsewhere_1", "leaseDurationSeconds": 15}
    cluster.api.create(resource("Lease", "nobody", spec=holder))
    active = start(cluster, "offload")
    lose_zone_c(cluster, 6)
    others = [cluster.start_lodestone([*setup.flags, *f], setup.config) for f in (FAST, follows)]
    time.sleep(1)
    set_unreachable(cluster, ["c-0", "c-1"], down=False)
    wait_zones(cluster, 2, 2, 2)
    moved = [each.metric("rebalance_moves_total") for each in (active, *others)]
    assert moved == [2, 0, 0]


def test_an_outage_goes_as_simulated(cluster, kubelets):
    cluster.api.create_all(zones())
    cluster.start("stock")
    rules = {
        "free": {},
        "apart": {"affinity": objects.anti_affinity({"app": "apart"}, ZONE)},
        "even": {"topologySpreadConstraints": [objects.spread({"app": "even"}, ZONE)]},
        "hosts": {"affinity": objects.anti_affinity({"app": "hosts"})},
    }
    for name, spec in rules.items():
        cluster.api.create(deployment(3, name, tolerations=impatient(), **spec))
    wait_for(lambda: sum(map(is_up, cluster.api.list("Pod"))) == 12, "every pod to run")
    # A host and a whole zone go, so that both a dead domain and a dead neighbour count.
    [host] = [n for n in cluster.placements(labelSelector="app=apart").values() if n[0] == "a"]
    code, answer = ask(cluster, "simulate", "--fail", host, "--fail", f"{ZONE}=c")
    stranded = sorted(
        each["pod"].split("/")[1].split("-")[0]
        for each in answer["evictions"]
        if not each["newNodeName"]
    )
    assert code == 1
    assert stranded.count("apart") == 2

    kubelets.dead = {host, "c-0", "c-1"}
    set_unreachable(cluster, kubelets.dead)

    def outcome():
        pods = cluster.api.list("Pod")
        waiting = [pod for pod in pods if objects.condition(pod, "PodScheduled").get("reason")]
        up = sum(is_up(pod) and objects.node_of(pod) not in kubelets.dead for pod in pods)
        return up, sorted(pod["metadata"]["labels"]["app"] for pod in waiting)

    wait_for(lambda: outcome() == (12 - len(stranded), stranded), "the simulated outcome")
    stays(lambda: outcome() == (12 - len(stranded), stranded), "it to last", 2)


@pytest.mark.parametrize(
    ("budgets", "ready", "finishes"),
    [
        ([{"minAvailable": 1}], True, True),
        ([{"minAvailable": 2}], True, False),
        ([{"minAvailable": 1}, {"minAvailable": 1}], True, False),
        ([{"minAvailable": 1}], False, True),
        ([{"minAvailable": 2}], False, False),
        ([{"minAvailable": 2, "unhealthyPodEvictionPolicy": "AlwaysAllow"}], False, True),
    ],
)
def test_a_strict_drain_fails_where_the_eviction_api_refuses(cluster, budgets, ready, finishes):
    cluster.api.create_all(zones(1))
    cluster.start_controller_manager(["disruption"])
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "web", "uid": "1", "controller": True}
    for name, is_ready in [("a-0", ready), ("b-0", True)]:
        pod = objects.pod(name, WEB, nodeName=name)
        pod["metadata"]["ownerReferences"] = [owner]
        cluster.api.create(pod)
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": str(is_ready)}]}
        cluster.api.patch("Pod", name, {"status": status}, "default", "status")
    for i, spec in enumerate(budgets):
        cluster.api.create(budget(f"web-{i}", **spec))
    wait_for(
        lambda: all(
            (each["status"]["expectedPods"], each["status"]["currentHealthy"]) == (2, 1 + ready)
            for each in cluster.api.list("PodDisruptionBudget")
        ),
        "the budgets to be counted",
    )

    assert ask(cluster, "simulate", "--drain=a-0")[0] == 0
    assert ask(cluster, "simulate", "--drain=a-0", "--strict")[0] == (0 if finishes else 1)
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "a-0"}}
    path, body = "/api/v1/namespaces/default/pods/a-0/eviction", json.dumps(eviction).encode()
    headers = {**cluster.api.headers, "Content-Type": "application/json"}
    status, _ = cluster.api.endpoint.request("POST", path, body, headers)
    assert status in ([201] if finishes else [429, 500])
