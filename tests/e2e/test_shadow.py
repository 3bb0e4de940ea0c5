"""`serve --shadow` beside the real kube-scheduler."""

import json
import re
import shlex
import time

import pytest

from chaos_workload import APPS, CLAIM_APPS, GPU_APPS, STABLE, Workload
from chart import request
from fault_proxy import Action, FaultProxy
from harness import Cluster, ControlPlane, SchedulerConfig, objects, wait_for
from harness.objects import ZONE
from harness.scheduler import scheduler_version
from release import Release, add_nodes
from rotating_token import RotatingToken
from test_chaos import API_SERVER_FLAGS, SECONDS, SEED, Faults
from transcripts import lodestone

WEB = {"app": "web"}


def results(shadow):
    samples = shadow.metrics().samples("lodestone_shadow_pods_total")
    return {labels["result"]: count for labels, count in samples}


def wait_compared(shadow, count):
    wait_for(lambda: sum(results(shadow).values()) >= count, f"{count} comparisons")
    return results(shadow)


def summary(shadow):
    return shadow.endpoint.request("GET", "/shadow")[1].decode()


def disagreements(shadow):
    """The rule of each pod that the log says was misplaced."""
    return dict(
        re.findall(r"disagreed: default/(\S+) was bound to \S+ against (\w+)", shadow.log())
    )


def with_port(pod):
    pod["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
    return pod


def test_each_pod_that_a_scheduler_without_a_filter_misplaces_is_reported(cluster):
    """Each filter has a node of its own, which its pods prefer and only one of them may have."""

    def pod(name, node, labels=None, affinity=None, **spec):
        wish = objects.prefer_node(node) | (affinity or {})
        return objects.pod(name, labels, affinity=wish, **spec)

    apart = {"app": "apart"}
    nodes = [objects.node(name, {ZONE: name}) for name in ("ports", "fit", "apart", "spread")]
    nodes.append(objects.node("taint", taints=[objects.taint("reserved")]))
    cluster.api.create_all(nodes)
    shadow = cluster.start_lodestone(["--shadow"])
    off = ["NodePorts", "NodeResourcesFit", "InterPodAffinity", "PodTopologySpread"]
    off += ["TaintToleration", "NodeResourcesBalancedAllocation"]
    cluster.start_scheduler(SchedulerConfig(disabled_plugins=off))
    even = {"topologySpreadConstraints": [objects.spread(WEB, ZONE)]}
    pods = [pod("taint-0", "taint"), pod("harmless", "fit")]
    for i in range(3):
        pods.append(with_port(pod(f"ports-{i}", "ports")))
        pods.append(pod(f"fit-{i}", "fit", requests={"cpu": "20"}))
        pods.append(pod(f"apart-{i}", "apart", apart, objects.anti_affinity(apart)))
        pods.append(pod(f"spread-{i}", "spread", WEB, **even))
    cluster.place(pods)

    assert wait_compared(shadow, len(pods)) == {"agreed": 5, "disagreed": 9, "not_judged": 0}
    found = sorted((name.split("-")[0], rule) for name, rule in disagreements(shadow).items())
    assert found == sorted(
        [("taint", "TaintToleration")]
        + 2 * [("ports", "NodePorts"), ("fit", "NodeResourcesFit")]
        + 2 * [("apart", "InterPodAffinity"), ("spread", "PodTopologySpread")]
    )

    for name in cluster.placements():
        cluster.api.delete("Pod", name)
    wait_for(lambda: shadow.metric("objects", kind="Pod") == 0, "the pods to be gone")
    replays = re.findall(r"\. \S+ .* against (\w+): .*\n +lodestone (.*)", summary(shadow))
    assert len(replays) == 9
    for rule, command in replays:
        answer = json.loads(lodestone(*shlex.split(command), "-o", "json").stdout)
        assert answer["outcome"] == "fits nowhere"
        assert {reason["rule"] for reason in answer["nodes"][0]["reasons"]} == {rule}
    missing = lodestone("explain", "a", "--server", f"{shadow.url}/shadow/10")
    assert "no such disagreement is kept" in missing.stderr
    assert shadow.stop() == 0
    assert "Compared 14 decisions of other schedulers." in shadow.log()


def test_a_replay_in_a_large_cluster_keeps_what_bears_on_the_node(cluster):
    cluster.api.create_all([objects.node("a", {ZONE: "east"}), objects.node("b", {ZONE: "east"})])
    cluster.api.create_all(objects.pod(f"other-{i}", nodeName="elsewhere") for i in range(2001))
    cluster.api.create(objects.pod("rival", WEB, nodeName="b"))
    shadow = cluster.start_lodestone(["--shadow"])
    cluster.api.create(objects.pod("shy", affinity=objects.anti_affinity(WEB, ZONE)))
    binding = {"metadata": {"name": "shy"}, "target": {"name": "a"}}
    cluster.api.request("POST", "/api/v1/namespaces/default/pods/shy/binding", binding)
    assert wait_compared(shadow, 1)["disagreed"] == 1
    replay = "explain", "shy", "--server", f"{shadow.url}/shadow/1"
    assert "default/rival" in lodestone(*replay, "--node", "a").stdout
    assert "add --node a" in lodestone(*replay).stderr


def test_a_stalled_watch_of_its_own_makes_no_disagreement(cluster):
    cluster.api.create(objects.node("a"))
    with FaultProxy.before_api_server(cluster.plane) as proxy:
        user = {"token": cluster.plane.tokens["admin"]}
        kubeconfig = cluster.plane.write_kubeconfig("stalled", user, {"server": proxy.url})
        shadow = cluster.start_lodestone(["--shadow"], kubeconfig=kubeconfig)
        cluster.start("stock")
        with proxy.fault(Action.STALL, "/nodes?", times=1) as stall:
            cluster.api.patch("Node", "a", {"metadata": {"labels": {"disk": "ssd"}}})
            wait_for(lambda: stall.hits, "the watch of nodes to stall")
            cluster.place([objects.pod("picky", nodeSelector={"disk": "ssd"})])
            assert wait_compared(shadow, 1)["disagreed"] == 0


def test_the_chart_s_shadow_compares_preemptions_and_writes_nothing(tmp_path):
    audit, policy = tmp_path / "audit.log", tmp_path / "policy.json"
    header = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy"}
    policy.write_text(json.dumps(header | {"rules": [{"level": "Metadata"}]}))
    flags = [f"--audit-policy-file={policy}", f"--audit-log-path={audit}"]
    with ControlPlane(flags) as plane, Cluster(plane) as cluster:
        (node, other) = add_nodes(cluster, 2)
        cluster.watch_pods(reap=True)
        release = Release(cluster)
        assert "/shadow" in release.apply(mode="shadow")
        replica = release.start_replica()
        cluster.start("stock")
        whole = {"requests": {"cpu": "32"}}
        cluster.place([objects.pod("low", **whole)])
        cluster.place([objects.pod("mid", priorityClassName=cluster.priority_class(5), **whole)])
        cluster.place([objects.pod("top", priorityClassName=cluster.priority_class(9), **whole)])
        stuck = cluster.api.create(objects.pod("stuck", **whole))
        cluster.wait_unschedulable("stuck")
        wait_for(lambda: replica.metric("shadow_pods_total") == 5, "five comparisons")
        # These are promised like the names of surface.txt, which is taken with no cluster.
        metrics = request(replica.ports[8081], "GET", "/metrics")[1].decode()
        assert set(re.findall(r"# TYPE lodestone_shadow_(\w+)", metrics)) == {
            "pods_total",
            "not_judged_total",
            "preemptions_total",
            "rank",
            "wait_duration_seconds",
            "decision_duration_seconds",
        }

        port = replica.ports[8888]
        text = request(port, "GET", "/shadow")[1].decode()
        assert re.search(r"agreed +5 100.0%", text)
        assert "victims are the same in 1 preemption," in text
        names = {"PodName": "stuck", "PodNamespace": "default", "PodUID": stuck["metadata"]["uid"]}
        for path, body in [
            ("/bind", names | {"Node": node}),
            ("/filter", {"Pod": stuck, "NodeNames": [node, other]}),
        ]:
            assert "--shadow only watches" in request(port, "POST", path, body)[1].decode()
        assert request(replica.ports[8081], "GET", "/shadow")[0] == 404
        assert replica.stop() == [0]
        assert "is forbidden" not in replica.extender.log()

    calls = [json.loads(line) for line in audit.read_text().splitlines()]
    own = [call for call in calls if call["user"].get("username") == release.account]
    assert {call["verb"] for call in own if "objectRef" in call} == {"list", "watch"}
    assert {(c["verb"], c["requestURI"]) for c in own if "objectRef" not in c} == {
        ("get", "/version")
    }


@pytest.mark.parametrize("flag", ["--schedule=a", "--rebalance", "--preempt", "--snapshot=a"])
def test_flags_that_would_write_are_refused(flag):
    done = lodestone("serve", "--shadow", flag)
    assert done.returncode == 2
    assert "--shadow only watches a live cluster" in done.stderr


class ShadowFaults(Faults):
    """`behind` stands before Lodestone's watches, and `front` before the scheduler's."""

    def all(self):
        return [
            self.api_server_restart,
            self.compaction,
            self.cut_frame,
            self.rotated_token,
            self.own_nodes_stalled,
            self.schedulers_nodes_stalled,
            self.bindings_lost,
            self.bindings_held,
        ]

    def own_nodes_stalled(self):
        self._change_nodes_unseen(self.behind)

    def schedulers_nodes_stalled(self):
        self._change_nodes_unseen(self.front)

    def bindings_lost(self):
        for action in (Action.LOSE_REQUEST, Action.LOSE_REPLY):
            with self.front.fault(action, "/binding", 3) as fault:
                wait_for(lambda fault=fault: len(fault.hits) == 3, "Bindings to be lost")

    def bindings_held(self):
        with self.front.fault(Action.HOLD, "/binding", 4) as held:
            wait_for(lambda: len(held.hits) == 4, "Bindings to be on their way")
            time.sleep(self.random.uniform(0.5, 5))

    def _change_nodes_unseen(self, proxy):
        names = list(self.workload.labels)
        stable = self.random.choice(
            [n for n in names if STABLE.items() <= self.workload.labels[n].items()]
        )
        with proxy.fault(Action.STALL, "/nodes?"):
            self.workload.replace_node(
                self.random.choice([*filter(self.workload.can_replace, names)])
            )
            for cordoned in (True, False):
                self.plane.api.patch("Node", stable, {"spec": {"unschedulable": cordoned}})
                time.sleep(2)
        proxy.hang_up()


def test_chaos_brings_no_disagreement_and_few_pods_go_unjudged():
    apps = APPS | GPU_APPS | (CLAIM_APPS if scheduler_version() >= (1, 34) else {})
    with (
        ControlPlane(API_SERVER_FLAGS) as plane,
        FaultProxy.before_api_server(plane) as behind,
        FaultProxy.before_api_server(plane) as front,
        Cluster(plane) as cluster,
    ):
        token = RotatingToken(plane, plane.folder / "token")
        cluster.priority_class(100)
        history = cluster.watch_pods(reap=True)
        cluster.start_controller_manager(["resourceclaim-controller"])
        workload = Workload(plane, SEED, int, apps)
        ours = plane.write_kubeconfig(
            "ours", {"tokenFile": str(token.path)}, {"server": behind.url}
        )
        shadow = cluster.start_lodestone(["--shadow"], kubeconfig=ours)
        admin = {"token": plane.tokens["admin"]}
        theirs = plane.write_kubeconfig("theirs", admin, {"server": front.url})
        cluster.start_scheduler(SchedulerConfig(), theirs)
        with workload.churning():
            ShadowFaults(cluster, workload, history, token, behind, front).run(SECONDS)
        cluster.api.create(objects.pod("last", {"app": "last"}, schedulerName="none"))
        wait_for(
            lambda: lodestone("explain", "last", "--server", shadow.url).stdout, "the last pod"
        )
        print(f"seed {SEED}", summary(shadow))
        counts = results(shadow)
    assert counts["disagreed"] == 0
    assert counts["agreed"] >= 200
    assert counts["agreed"] >= 0.95 * sum(counts.values())
