"""Lodestone's verdicts and scores against the real kube-scheduler's, on random clusters.

The scheduler runs its stock plugins, without preemption, and a recording extender that
never binds, so the cluster stays as it is. LODESTONE_DIFFERENTIAL_SEEDS=100-130 tries
other clusters.
"""

import collections
import copy
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import SchedulerConfig, objects, wait_for
from harness.scheduler import scheduler_version
from random_cluster import REQUIRED, RandomCluster

FIRST_SEED, LAST_SEED = map(int, os.environ.get("LODESTONE_DIFFERENTIAL_SEEDS", "1-3").split("-"))
PROBES = 30
SCORED = re.compile(
    r'"Plugin scored node for pod".* pod="\w+/(\S+)" plugin="(\w+)" node="(\w+)" score=(\d+)'
)


class Recorder(BaseHTTPRequestHandler):
    """Notes the nodes that passed the scheduler's filters.

    It lets a pod called "*-scored" through to scoring. It rejects any other as
    "fits", which makes the scheduler tally its reasons for the remaining nodes.
    """

    def do_POST(self):
        args = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = {"Error": "the recorder never binds"}
        if self.path == "/filter":
            name, nodes = objects.name_of(args["Pod"]), args["NodeNames"]
            self.server.feasible[name] = set(nodes)
            rejection = {"NodeNames": [], "FailedNodes": dict.fromkeys(nodes, "fits")}
            reply = {"NodeNames": nodes} if name.endswith("-scored") else rejection
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(reply).encode())


@pytest.fixture
def recorder():
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.feasible = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def create_pod(cluster, pod):
    """Gets the API server to hold what it would drop from a new pod, a nomination aside."""
    pod = copy.deepcopy(pod)
    name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
    terminating = pod["metadata"].pop("deletionTimestamp", None)
    if priority := pod["spec"].pop("priority"):
        pod["spec"]["priorityClassName"] = cluster.priority_class(priority)
    stored = cluster.api.create(pod)
    if "containerStatuses" in pod.get("status", {}):
        stored = cluster.api.patch("Pod", name, {"status": pod["status"]}, namespace, "status")
        assert "resources" in stored["status"]["containerStatuses"][0]
    if terminating:
        cluster.api.delete("Pod", name, namespace, grace=3600)
    return stored


def set_up(cluster, random, recorder):
    everything = random.objects()
    for each in everything:
        if each["kind"] == "Pod":
            create_pod(cluster, each)
        else:
            cluster.api.create(each)
    cluster.start_scheduler(
        SchedulerConfig(
            extender_url=f"http://127.0.0.1:{recorder.server_port}",
            verbs=("filter", "bind"),
            disabled_plugins=["DefaultPreemption"],
            flags=["--vmodule=schedule_one=10"],
            # Each probe gets one attempt.
            overrides={"podInitialBackoffSeconds": 3600, "podMaxBackoffSeconds": 3600},
        )
    )
    # The scheduler learns of a gated pod's nomination only from an update.
    for pod in everything:
        if "nominatedNodeName" in pod.get("status", {}):
            name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
            cluster.api.patch("Pod", name, {"status": pod["status"]}, namespace, "status")
    cluster.start_lodestone(["--schedule", "own"])


def attempt(cluster, pod):
    """Returns the pod as it was stored, and why the scheduler's attempt failed."""
    name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
    stored = create_pod(cluster, pod)
    failure = wait_for(
        lambda: objects.condition(cluster.api.get("Pod", name, namespace), "PodScheduled"),
        f"an attempt at {name}",
    )
    cluster.api.delete("Pod", name, namespace)
    return stored, failure["message"]


def own_attempt(cluster, probe):
    """Returns the node that Lodestone's own loop binds the pod to, or else what it tells it."""
    pod = copy.deepcopy(probe)
    name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
    never = cluster.priority_class(pod["spec"]["priority"], "Never")
    pod["spec"] |= {"schedulerName": "own", "priority": 0, "priorityClassName": never}
    running = cluster.lodestone.metric("index_placed_pods")
    create_pod(cluster, pod)

    def attempted():
        stored = cluster.api.get("Pod", name, namespace)
        return objects.condition(stored, "PodScheduled") and stored

    stored = wait_for(attempted, f"the own loop's attempt at {name}")
    cluster.api.delete("Pod", name, namespace)
    wait_for(lambda: cluster.lodestone.metric("index_placed_pods") == running, "the pod to go")
    return objects.node_of(stored), objects.condition(stored, "PodScheduled").get("message", "")


def compare_reasons(nodes, pod, message):
    """The scheduler counts each node's first failure, or all of those for resources."""
    summary = message.partition(" are available: ")[2].partition(". ")[0].removesuffix(".")
    counted = re.findall(r"(\d+) (.+?)(?:, (?=\d)|$)", summary) if summary[0].isdigit() else []
    if not counted:
        # The pod failed before any node was looked at.
        for node in nodes:
            assert summary in [reason["message"] for reason in node["reasons"]]
        return
    firsts = collections.Counter()
    for node in nodes:
        reasons = node["reasons"] or [{"rule": "", "message": "fits"}]
        resources = [reason for reason in reasons if reason["rule"] == "NodeResourcesFit"]
        firsts.update(r["message"] for r in (resources if reasons[0] in resources else reasons[:1]))
    wanted = collections.Counter({reason: int(count) for count, reason in counted})
    if REQUIRED in pod["spec"]["affinity"]["podAffinity"]:
        # Where only a nominee meets the affinity, the scheduler names an anti-affinity that
        # also fails. Lodestone names both, the affinity first.
        for tally in firsts, wanted:
            for reason in [each for each in tally if each.endswith("affinity rules")]:
                tally["InterPodAffinity"] += tally.pop(reason)
    assert dict(firsts) == dict(wanted)


def compare_scores(nodes, pod, logged):
    got = {
        (node["name"], plugin): score for node in nodes for plugin, score in node["scores"].items()
    }

    def comparable(scores):
        # kube-scheduler overlooks a pod-level request in this score, and Lodestone does not.
        differs = "NodeResourcesFit" if "resources" in pod["spec"] else None
        return {key: score for key, score in scores.items() if score and key[1] != differs}

    assert comparable(got) == comparable(logged)


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_verdicts_and_scores_equal_the_schedulers(cluster, recorder, seed):
    if scheduler_version() != (1, 34):
        pytest.skip("Lodestone follows the messages and scores of kube-scheduler 1.34")
    random = RandomCluster(seed)
    set_up(cluster, random, recorder)

    scored, probes = {}, []
    for name in (f"probe-{i}" for i in range(PROBES)):
        probe = random.probe(name)
        pod, message = attempt(cluster, probe)
        print(f"{name}: {message}\n{json.dumps(pod['spec'])}")
        nodes = cluster.lodestone.explain(pod)["nodes"]
        feasible = {node["name"] for node in nodes if node["feasible"]}
        assert feasible == recorder.feasible.get(name, set()), json.dumps(nodes)
        compare_reasons(nodes, pod, message)
        # A lone node is not scored.
        if len(feasible) > 1:
            probe["metadata"]["name"] += "-scored"
            attempt(cluster, probe)
            scored[probe["metadata"]["name"]] = nodes, pod
        if "nodeName" not in pod["spec"]:
            probes.append((probe, feasible, message))

    # The scheduler is done, since it may be slow to see these pods go.
    chosen = {}
    for probe, feasible, message in probes:
        node, said = own_attempt(cluster, probe)
        assert node in (feasible or {""}), said
        chosen[probe["metadata"]["name"]] = node
        # See compare_reasons().
        if not feasible and REQUIRED not in probe["spec"]["affinity"]["podAffinity"]:
            assert said.partition(". ")[0] == message.partition(". ")[0].removesuffix(".")

    logged = collections.defaultdict(dict)
    for name, plugin, node, score in SCORED.findall(cluster.scheduler.log()):
        logged[name][node, plugin] = int(score)
    assert scored and logged.keys() == scored.keys()
    for name, (nodes, pod) in scored.items():
        print(f"scores of {name}")
        compare_scores(nodes, pod, logged[name])
        totals = collections.Counter()
        for (node, _), score in logged[name].items():
            totals[node] += score
        if name in chosen and "resources" not in pod["spec"]:
            assert totals[chosen[name]] == max(totals.values())
