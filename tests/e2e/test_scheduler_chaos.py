"""Churn, preemption, claims and every fault at once, under two replicas of the own loop.

It takes the variables of test_chaos.py.
"""

import contextlib
import functools
import signal
import threading
import time

import chaos_checks as checks
from chaos_workload import APPS, CLAIM_APPS, GPU_APPS, Workload
from devices import device_faults
from fault_proxy import Action, FaultProxy
from harness import ApiError, Cluster, ControlPlane, Lodestone, objects, wait_for
from harness.scheduler import scheduler_version
from rotating_token import RotatingToken
from test_chaos import API_SERVER_FLAGS, SECONDS, SEED, Faults, check_comes_to_rest, check_settles
from webhook import webhook


class Replicas:
    """Two processes with one log, each restarted when it ends, as a kubelet would."""

    def __init__(self, cluster, folder, flags):
        self.all = [Lodestone(folder, flags, {"maxStaleness": "6s"}) for _ in range(2)]
        self.log_path = folder / "replicas.log"
        # The size of the log at the end of each leader.
        self.ends = []
        self.frozen = None
        for replica in self.all:
            replica.log_path = self.log_path
            cluster.run(replica)

    def mark_end(self):
        self.ends.append(self.log_path.stat().st_size)

    def leader(self):
        def leads(replica):
            with contextlib.suppress(OSError):
                return replica.metrics().total("leader_election_master_status") == 1

        awake = [replica for replica in self.all if replica is not self.frozen]
        return wait_for(lambda: next(filter(leads, awake), None), "a leader")

    @contextlib.contextmanager
    def supervised(self):
        stop = threading.Event()

        def supervise():
            while not stop.wait(0.1):
                for replica in self.all:
                    if not replica.running:
                        if replica is not self.frozen:
                            self.mark_end()
                        replica.start()

        thread = threading.Thread(target=supervise)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


class LoopFaults(Faults):
    def __init__(self, cluster, workload, history, token, behind, replicas):
        super().__init__(cluster, workload, history, token, behind, front=None)
        self.api = cluster.api
        self.replicas = replicas
        self.admission_is_slow = threading.Event()
        self.slowed = 0

    def all(self):
        return [self._checked(fault) for fault in self._faults()]

    def _checked(self, fault):
        """After the fault, the gangs that are partly bound with room for the rest must settle."""

        def partly_bound():
            with contextlib.suppress(ConnectionError, ApiError):
                pods, nodes = self.api.list("Pod"), self.api.list("Node")
                labels = {objects.name_of(node): node["metadata"]["labels"] for node in nodes}
                return checks.unfinished_gangs(pods, labels, started_only=True)
            return "no answer"

        @functools.wraps(fault)
        def run():
            fault()
            with self.workload.paused():
                check_settles(partly_bound, f"gangs to be whole after {fault.__name__}")

        return run

    def _faults(self):
        return [
            self.api_server_restart,
            self.throttling,
            self.server_errors,
            self.stalled_watch,
            self.cut_frame,
            self.rotated_token,
            self.lost_binding_reply,
            self.lost_binding,
            self.slow_admission,
            self.node_replaced,
            self.leader_killed,
            self.leader_stopped,
            self.leader_frozen,
        ]

    def admit(self, _):
        if self.admission_is_slow.is_set():
            self.slowed += 1
            time.sleep(self.random.uniform(0.5, 5))

    def slow_admission(self):
        before = self.slowed
        self.admission_is_slow.set()
        wait_for(lambda: self.slowed >= before + 10, "Bindings to be held in admission")
        self.admission_is_slow.clear()

    def stalled_watch(self):
        with self.behind.fault(Action.STALL, self.random.choice(["/pods?", "/nodes?"])):
            time.sleep(8)

    def node_replaced(self):
        names = filter(self.workload.can_replace, list(self.workload.labels))
        self.workload.replace_node(self.random.choice(list(names)))

    def leader_killed(self):
        self._end_leader(signal.SIGKILL)

    def leader_stopped(self):
        self._end_leader(signal.SIGTERM)

    def leader_frozen(self):
        """Its last Bindings arrive only when its successor has been at work for a while."""
        leader = self.replicas.leader()
        with self.behind.fault(Action.HOLD, "/binding", 2) as held:
            wait_for(lambda: len(held.hits) == 2, "Bindings to be on their way")
            leader.send(signal.SIGSTOP)
            self.replicas.frozen = leader
            self.replicas.mark_end()
            successor = self.replicas.leader()
            wait_for(lambda: successor.metric("binds_total") >= 5, "the successor to bind")
        pid = leader.pid
        leader.send(signal.SIGCONT)
        wait_for(lambda: leader.pid != pid, "the old leader to exit")
        self.replicas.frozen = None

    def _end_leader(self, how):
        leader = self.replicas.leader()
        pid, before = leader.pid, len(self.history.events)
        wait_for(lambda: len(self.history.events) > before + 5, "pods to be on their way")
        leader.send(how)
        wait_for(lambda: leader.pid != pid, "the leader to be replaced")
        self.replicas.leader()


def check_claims(api):
    pods, claims = api.list("Pod"), api.list("ResourceClaim")
    return [*device_faults(pods, claims), *checks.leaked_devices(pods, claims)]


def test_chaos_breaks_no_rule_strands_no_pod_and_evicts_none_needlessly(tmp_path):
    print(f"seed {SEED}; the log is in {tmp_path}")
    apps = APPS | GPU_APPS | (CLAIM_APPS if scheduler_version() >= (1, 34) else {})
    with (
        ControlPlane(API_SERVER_FLAGS) as plane,
        FaultProxy.before_api_server(plane) as behind,
        Cluster(plane) as cluster,
    ):
        token = RotatingToken(plane, plane.folder / "token")
        user, server = {"tokenFile": str(token.path)}, {"server": behind.url}
        flags = ["--schedule", objects.SCHEDULER_NAME, "-v", "1"]
        flags += ["--kubeconfig", plane.write_kubeconfig("chaos", user, server)]
        cluster.priority_class(100)
        replicas = Replicas(cluster, tmp_path, flags)
        cluster.lodestone = replicas.all[0]
        history = cluster.watch_pods(reap=True)
        cluster.start_controller_manager(["resourceclaim-controller"])
        workload = Workload(plane, SEED, lambda: replicas.log_path.stat().st_size, apps, gangs=True)
        faults = LoopFaults(cluster, workload, history, token, behind, replicas)
        with replicas.supervised(), webhook(plane, "pods/binding", faults.admit):
            with workload.churning():
                faults.run(SECONDS)
            cluster.lodestone = replicas.leader()
            check_settles(lambda: checks.could_preempt(plane.api.list("Pod")), "urgent pods")
            labels = {objects.name_of(n): n["metadata"]["labels"] for n in plane.api.list("Node")}
            check_settles(lambda: checks.unfinished_gangs(plane.api.list("Pod"), labels), "gangs")
            workload.end_gangs()
            check_comes_to_rest(cluster, workload)
            if CLAIM_APPS.keys() & apps:
                check_settles(lambda: check_claims(plane.api), "claims and bound pods to match")
        last = cluster.api.create(objects.pod("last", {"app": "last"}, schedulerName="none"))
        wait_for(lambda: history.events[-1][1] == last, "the history to be whole")

    decided = checks.decisions(replicas.log_path.read_bytes(), replicas.ends)
    bound, victims = checks.bindings(history.events).values(), checks.victims(history.events)
    print(f"{len(bound)} pods bound, {len(victims)} evicted, {dict(faults.struck)}")
    assert list(checks.history_violations(history.events, workload)) == []
    assert list(checks.spread_violations(decided, history.events, workload)) == []
    assert list(checks.needless_evictions(history.events)) == []
    assert victims
    assert any(pod["metadata"]["labels"]["app"].startswith("gang") for pod in bound)
    assert {pod["metadata"]["labels"]["app"] for pod in bound} > set(apps)
