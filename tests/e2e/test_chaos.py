"""Churn and every fault at once, under a real scheduler.

LODESTONE_CHAOS_SECONDS and LODESTONE_CHAOS_SEED set the length and the seed. A
run always goes through every fault at least once. The seed fixes the order of
faults and the random choices, but not how the processes interleave.
"""

import collections
import json
import os
import random
import time
from dataclasses import replace
from types import SimpleNamespace

import chaos_checks as checks
from chaos_workload import APPS, Workload, app_pod, make_node
from fault_proxy import Action, FaultProxy
from harness import Cluster, ControlPlane, Lodestone, objects, wait_for
from harness.cluster import MODES
from rotating_token import RotatingToken

SECONDS = float(os.environ.get("LODESTONE_CHAOS_SECONDS", "45"))
SEED = int(os.environ.get("LODESTONE_CHAOS_SEED", "1"))
OFFLOAD = MODES["offload"]
CONFIG = {**OFFLOAD.config, "maxStaleness": "6s"}
# Pods are watched straight from etcd, which only this test compacts. So their
# history stays whole through restarts, and a compaction brings a real 410.
API_SERVER_FLAGS = ["--watch-cache-sizes=pods#0", "--etcd-compaction-interval=0"]


class Faults:
    """Each fault returns once it is known to have struck.

    `behind` stands between Lodestone and the API server, `front` between the
    scheduler and Lodestone.
    """

    def __init__(self, cluster, workload, history, token, behind, front):
        self.random = random.Random(f"faults {SEED}")
        self.struck = collections.Counter()
        # The size of Lodestone's log at each kill.
        self.kills = []
        self.plane, self.lodestone = cluster.plane, cluster.lodestone
        self.workload, self.history, self.token = workload, history, token
        self.behind, self.front = behind, front

    def all(self):
        return [
            self.api_server_restart,
            self.compaction,
            self.throttling,
            self.server_errors,
            self.silent_stall,
            self.cut_frame,
            self.rotated_token,
            self.lost_binding_reply,
            self.lost_binding,
            self.node_deleted_before_bind,
            self.pod_recreated_before_bind,
            self.kill_with_reservations_open,
        ]

    def run(self, seconds):
        faults = self.all()
        end = time.monotonic() + seconds
        while True:
            for fault in self.random.sample(faults, len(faults)):
                if time.monotonic() > end and len(self.struck) == len(faults):
                    return
                fault()
                self.struck[fault.__name__] += 1
                time.sleep(self.random.uniform(0.5, 3))

    def api_server_restart(self):
        self.plane.restart_apiserver()

    def compaction(self):
        self.lodestone.wait_ready()
        lists = self.lodestone.metric("watch_lists_total", kind="Pod")
        with self.behind.fault(Action.LOSE_REQUEST, "/pods?") as outage:
            self.behind.hang_up()
            wait_for(lambda: outage.hits, "the watch to break")
            missed = self.workload.add_pod(self.workload.spread_group)
            revision = int(missed["metadata"]["resourceVersion"]) + 1
            wait_for(lambda: self._recorded_up_to() > revision, "the history to move on")
            self.plane.etcd_call("kv/compaction", {"revision": revision + 1})
        wait_for(lambda: self.lodestone.metric("watch_lists_total", kind="Pod") > lists, "a list")

    def throttling(self):
        self._strike(Action.REFUSE, "", 30, status=429, retry_after=1)

    def server_errors(self):
        self._strike(Action.REFUSE, "", 30, status=self.random.choice([500, 502, 503, 504]))

    def silent_stall(self):
        self.lodestone.wait_ready()
        with self.behind.fault(Action.STALL, self.random.choice(["/pods?", "/nodes?", ""])):
            wait_for(lambda: not self.lodestone.ready(), "Lodestone to be unready")

    def cut_frame(self):
        self._strike(Action.CUT, "watch=true", 3)

    def rotated_token(self):
        self.token.rotate()

    def lost_binding_reply(self):
        self._strike(Action.LOSE_REPLY, "/binding", 4)

    def lost_binding(self):
        self._strike(Action.LOSE_REQUEST, "/binding", 4)

    def node_deleted_before_bind(self):
        with self.front.fault(Action.HOLD, "/bind") as held:
            bind = self._await_bind(held, lambda bind: self.workload.can_replace(bind["Node"]))
            self.workload.replace_node(bind["Node"])

    def pod_recreated_before_bind(self):
        with self.front.fault(Action.HOLD, "/bind") as held:
            self.workload.recreate_pod(self._await_bind(held)["PodName"])

    def kill_with_reservations_open(self):
        with self.front.fault(Action.HOLD, "/bind") as held:
            wait_for(lambda: len(held.hits) >= 3, "binds to be on their way")
            self.lodestone.kill()
            self.kills.append(self.lodestone.log_path.stat().st_size)
            self.lodestone.start()
            self.lodestone.wait_ready()
            # Later pods get the chance to take what was promised.
            before = len(held.hits)
            wait_for(lambda: len(held.hits) >= before + 3, "the new process to decide")

    def _strike(self, action, path, times, **reply):
        with self.behind.fault(action, path, times, **reply) as fault:
            wait_for(lambda: len(fault.hits) == times, f"{action} to strike")

    def _await_bind(self, held, wanted=bool):
        def first():
            return next(filter(wanted, (json.loads(hit.body) for hit in list(held.hits))), None)

        return wait_for(first, "a bind to be on its way")

    def _recorded_up_to(self):
        return int(self.history.events[-1][1]["metadata"]["resourceVersion"])


def view(lodestone, workload):
    """All that can be seen of the index from outside, or None while it is stale."""
    metrics = lodestone.metrics()
    seen = {labels["kind"]: count for labels, count in metrics.samples("lodestone_objects")}
    seen["placed pods"] = metrics.total("lodestone_index_placed_pods")
    for app in [*APPS, workload.spread_group]:
        try:
            nodes = lodestone.explain(app_pod(app, "probe"))["nodes"]
        except RuntimeError:
            return None
        for node in nodes:
            messages = [reason["message"] for reason in node["reasons"]]
            seen[app, node["name"]] = (messages, node["scores"])
    return seen


def check_settles(probe, what):
    """Waits for `probe` to find nothing. Two minutes is well under the scheduler's own sweep."""
    try:
        wait_for(lambda: not probe(), what)
    except TimeoutError as error:
        raise AssertionError(f"{error}: {probe()}") from None


def check_comes_to_rest(cluster, workload):
    api, lodestone = cluster.api, cluster.lodestone
    labels = {objects.name_of(node): node["metadata"]["labels"] for node in api.list("Node")}
    check_settles(lambda: checks.placeable(api.list("Pod"), labels), "placeable pods to be bound")
    for gauge in ("open_reservations", "open_nominations"):
        check_settles(lambda gauge=gauge: lodestone.metric(gauge), f"{gauge} to be 0")

    fresh = cluster.start_lodestone(OFFLOAD.flags, OFFLOAD.config)

    def differences():
        ours, theirs = view(lodestone, workload), view(fresh, workload)
        if ours is None or theirs is None:
            return "not ready"
        keys = [key for key in ours | theirs if ours.get(key) != theirs.get(key)]
        return {key: (ours.get(key), theirs.get(key)) for key in keys[:5]}

    check_settles(differences, "the index to equal a fresh list")


def test_chaos_breaks_no_rule_and_leaves_nothing_behind(tmp_path):
    print(f"seed {SEED}; Lodestone's log is in {tmp_path}")
    with (
        ControlPlane(API_SERVER_FLAGS) as plane,
        FaultProxy.before_api_server(plane) as behind,
        Cluster(plane) as cluster,
    ):
        token = RotatingToken(plane, plane.folder / "token")
        user, server = {"tokenFile": str(token.path)}, {"server": behind.url}
        flags = [
            *OFFLOAD.flags,
            "-v",
            "1",
            "--kubeconfig",
            plane.write_kubeconfig("chaos", user, server),
        ]
        lodestone = cluster.lodestone = cluster.run(Lodestone(tmp_path, flags, CONFIG))
        history = cluster.watch_pods()
        workload = Workload(plane, SEED, lambda: lodestone.log_path.stat().st_size)
        with FaultProxy(lodestone.endpoint) as front:
            cluster.start_scheduler(replace(OFFLOAD.scheduler, extender_url=front.url))
            faults = Faults(cluster, workload, history, token, behind, front)
            with workload.churning():
                faults.run(SECONDS)
            check_comes_to_rest(cluster, workload)
        last = cluster.api.create(objects.pod("last", {"app": "last"}, schedulerName="none"))
        wait_for(lambda: history.events[-1][1] == last, "the history to be whole")

    decided = checks.decisions(lodestone.log_path.read_bytes(), faults.kills)
    bound = checks.bindings(history.events).values()
    print(f"{len(bound)} pods bound, {len(decided)} decisions logged, {dict(faults.struck)}")
    assert list(checks.history_violations(history.events, workload)) == []
    assert list(checks.spread_violations(decided, history.events, workload)) == []
    assert {pod["metadata"]["labels"]["app"] for pod in bound} > set(APPS)
    assert not any(secret in lodestone.log() for secret in token.issued)


# The judges themselves, on runs made up to be wrong.

NOTES = SimpleNamespace(
    labels={f"n{slot}": make_node(slot, f"n{slot}")["metadata"]["labels"] for slot in range(21)},
    node_gone_after={},
    pod_gone_after={},
)


def event(app, name, node="", kind="MODIFIED"):
    pod = app_pod(app, name)
    pod["metadata"] |= {"uid": name, "resourceVersion": "1"}
    pod["spec"]["nodeName"] = node
    return kind, pod


def test_the_judge_of_history_sees_a_conflict_that_did_not_last():
    shy, plain = event("shy", "a", "n1"), event("plain", "b", "n2")
    gone = event("shy", "a", "n1", "DELETED")
    assert len(list(checks.history_violations([shy, plain, gone], NOTES))) == 1
    assert list(checks.history_violations([shy, gone, plain], NOTES)) == []


def test_the_judge_of_spread_counts_reservations_until_they_are_released():
    events = [event("spread-0", "a"), event("spread-0", "b", "n0")]
    a, b = b"] reserved d/a a on n0\n", b"] reserved d/b b on n0\n"

    def violations(log):
        return len(list(checks.spread_violations(checks.decisions(log, []), events, NOTES)))

    assert violations(a + b) == 1
    assert violations(a + b"] released d/a a\n" + b) == 0
    assert violations(a) == 1


def test_the_judge_of_pending_pods_finds_the_last_free_rack():
    events = [event("one-a-rack", "a", "n0"), event("one-a-rack", "b", "n10")]
    pods = [pod for _, pod in [*events, event("one-a-rack", "c")]]
    assert checks.placeable(pods, NOTES.labels) == {"c": "n20"}
    assert checks.placeable([*pods, event("one-a-rack", "d", "n20")[1]], NOTES.labels) == {}


def test_the_judges_see_a_full_node_and_a_second_victim():
    running = [event("batch", f"b{slot}", f"n{slot}") for slot in range(13)]
    shared = [event("batch", "a", "n0"), event("urgent", "b", "n0")]
    assert len(list(checks.history_violations(shared, NOTES))) == 1

    def evicted(name, node):
        kind, pod = event("batch", name, node)
        pod["metadata"]["deletionTimestamp"] = "now"
        return kind, pod | {"status": {"conditions": [{"type": "DisruptionTarget"}]}}

    events = [*running, event("urgent", "u"), evicted("b0", "n0")]
    assert list(checks.needless_evictions(events)) == []
    assert len(list(checks.needless_evictions([*events, evicted("b1", "n1")]))) == 1
