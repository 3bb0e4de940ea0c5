"""Replacing a pool, and the what-ifs that add nodes beside it."""

import subprocess
import time

import pytest

from harness import find_program, objects, wait_for
from harness.objects import HOSTNAME, ZONE
from node_agents import losing_races, run_pod, run_until_settled
from pools import POOL, daemon_set, deployment, node, node_group, pool, replicas
from reports import Answer, manifest, pod
from serving import write_snapshot
from transcripts import lodestone


def budget(app, allowed=1, name=None):
    spec = {"selector": {"matchLabels": {"app": app}}, "maxUnavailable": allowed}
    made = objects.resource("PodDisruptionBudget", name or app, {"namespace": "default"}, spec=spec)
    return made | {"status": {"disruptionsAllowed": allowed}}


def stuck(answer):
    replacement = answer.json["replacement"]
    return tuple(replacement[key] for key in ("replacedCount", "stuckNode", "pod", "budget"))


def test_a_full_pool_is_replaced_zone_for_zone(simulate):
    in_b = replicas("b", ["n1"], 4, nodeSelector={ZONE: "b"})
    items = [*pool(3, zones="ab"), *replicas("web", ["n0", "n2"], 4), *in_b, budget("web")]
    for surge in ("1", "2", "9"):
        answer = simulate(items, "--replace", "pool=old", "--surge", surge)
        assert (answer.code, stuck(answer)) == (0, (3, "", "", ""))
        homes = {each["pod"]: each["newNodeName"] for each in answer.json["evictions"]}
        assert homes["default/b-0"] == "n1-new-1"
    assert "All 3 nodes are replaced, 3 at a time." in answer.text


@pytest.mark.parametrize(
    ("budgets", "words"),
    [
        ([budget("db", 0)], "default/db allows no disruption"),
        ([budget("db"), budget("db", name="db2")], "select the same pod"),
    ],
)
def test_it_names_the_budget_that_lets_no_pod_go(simulate, budgets, words):
    answer = simulate([*pool(3), *replicas("db", ["n1"]), *budgets], "--replace", "pool=old")
    assert (answer.code, stuck(answer)[:3]) == (1, (1, "n1", "default/db-0"))
    assert "sticks at n1, after 1 of 3 nodes" in answer.text
    assert words in answer.text


def test_a_pod_without_a_node_uses_up_its_budget_in_later_steps(simulate):
    pinned = replicas("db", ["n0"], nodeSelector={HOSTNAME: "n0"})
    items = [*pool(3), *pinned, *replicas("db", ["n0", "n2"])[1:]]
    answer = simulate([*items, budget("db")], "--replace", "pool=old")
    assert stuck(answer) == (2, "n2", "default/db-1", "default/db")
    assert "The replacement of default/db-0 gets no node" in answer.text
    answer = simulate(items, "--replace", "pool=old")
    assert (answer.code, stuck(answer)) == (1, (3, "n0", "default/db-0", ""))


def test_a_pending_pod_takes_the_first_new_node(simulate):
    waiting = pod("waiting", requests={"cpu": "4"})
    answer = simulate([*pool(1), *replicas("web", ["n0"], 4), waiting], "--replace", "n0")
    assert answer.json["pending"][0]["nodeName"] == "n0-new-1"
    assert stuck(answer)[1:3] == ("n0", "default/web-0")


def test_a_node_group_tries_another_size_within_its_maximum(simulate, tmp_path):
    items = [*pool(2), *replicas("web", ["n0", "n0", "n1", "n1"], 1.5), daemon_set("500m")]

    def run(*flags, **group):
        file = manifest(tmp_path, node_group("small", {"pool": "new"}, **group))
        answer = simulate(items, "--replace", "pool=old", "-f", file, *flags)
        return answer.json["outcome"], sum(each["count"] for each in answer.json["newNodes"])

    assert run("--no-scale-up", cpu=3.5) == ("fits", 0)
    assert run("--no-scale-up", cpu=3) == ("fits nowhere", 0)
    assert run(cpu=3, maxSize=4) == ("fits after scale-up", 2)
    assert run(cpu=3, maxSize=2)[0] == "fits nowhere"


def test_it_notes_a_pod_that_asks_not_to_be_disrupted(simulate):
    shy = replicas("web", ["n0"], annotations={"karpenter.sh/do-not-disrupt": "true"})
    answer = simulate([*pool(1), *shy], "--replace", "n0", "--strict")
    assert answer.code == 0
    assert "ReplicaSet default/web: kubectl drain ignores the annotation karpenter" in answer.text


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--surge 2 --drain n0", "--surge is for --replace"),
        ("--replace n0 --surge 0", "not a positive count"),
        ("--replace n0 --shrink n0", "either --replace or --shrink"),
        ("--replace pool=none", "no node has the name or labels"),
        ("--scale web=3", "as in deploy/web=20"),
        ("--scale deploy/web=3", 'no Deployment "web"'),
        ("--scale ds/web=3", "has no replicas to scale"),
    ],
)
def test_a_slip_is_named(tmp_path, flags, words):
    run = lodestone("simulate", *flags.split(), "--snapshot", write_snapshot(tmp_path, pool(1)))
    assert (run.returncode, words in run.stderr) == (2, True), run.stderr


def test_a_pending_pod_takes_a_new_node_before_the_drain(simulate):
    items = [*pool(12, 64), *replicas("web", [f"n{i % 12}" for i in range(60)], 8)]
    items.append(pod("large", requests={"cpu": "60"}))
    answer = simulate(items, "--grow", "pool=old", "--drain", "pool=old").json
    assert (answer["nodesNeeded"], answer["nodesNeededAtLeast"]) == (9, 9)


def test_copies_follow_the_zones_and_are_not_drained_with_their_pool(simulate):
    items = [*pool(6, zones="aab"), *replicas("web", [f"n{i}" for i in range(6)], 4)]
    answer = simulate(items, "--add-nodes", "6@pool=old", "--drain", "pool=old")
    assert answer.code == 0
    assert answer.json["changes"] == [
        "Added 4 nodes like n0.",
        "Added 2 nodes like n2.",
        "Drained 6 nodes.",
    ]
    lost = simulate(items, "--add-nodes", "6@pool=old", "--fail", f"{ZONE}=a")
    assert (lost.code, lost.json["changes"][-1]) == (1, "Failed 8 nodes.")


def test_an_empty_dir_keeps_its_node_unless_its_data_may_go(simulate):
    def removable(volumes, *flags, labels=None):
        items = [*pool(2, labels=labels), *replicas("web", ["n0", "n1"], volumes=volumes)]
        answer = simulate(items, "--shrink", ZONE, *flags)
        return len(answer.json["removableNodes"]), answer.text

    scratch, logs = {"name": "tmp", "emptyDir": {}}, {"name": "logs", "hostPath": {"path": "/l"}}
    count, text = removable([scratch])
    assert count == 0
    assert "default/web-0: the pod has local data in the volume tmp; see --delete-empty" in text
    assert removable([scratch], "--delete-emptydir-data")[0] == 1
    assert removable([scratch, logs], "--delete-emptydir-data")[0] == 0
    assert removable([scratch, logs], labels={POOL: "any"})[0] == 1


def drain(cluster, name, seconds):
    """Whether kubectl is done in that time. Meanwhile this stands in for the kubelets."""
    argv = [find_program("kubectl"), "--kubeconfig", cluster.plane.kubeconfig, "drain", name]
    argv += ["--ignore-daemonsets", f"--timeout={seconds}s"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as kubectl:
        while kubectl.poll() is None:
            for each in cluster.api.list("Pod"):
                with losing_races():
                    run_pod(cluster.api, each)
            time.sleep(0.2)
    return kubectl.returncode == 0


@pytest.mark.parametrize(("new_cpu", "sticks_at"), [(4, ""), (2, "n1")])
def test_it_agrees_with_kubectl_drain(cluster, tmp_path, new_cpu, sticks_at):
    """Each node is full. The spread counts the cordoned node, so its last pod has to wait."""
    api = cluster.api
    api.create_all(pool(3, zones="ab"))
    backoff = {"podMaxBackoffSeconds": 1}
    cluster.start("stock", scheduler_names=["default-scheduler"], overrides=backoff)
    cluster.start_controller_manager(["deployment", "replicaset", "disruption"])
    even = [objects.spread({"app": "web"}, HOSTNAME)]
    api.create(deployment("web", 6, 2, topologySpreadConstraints=even))
    api.create(budget("web"))
    run_until_settled(api, lambda: len([*filter(None, cluster.placements().values())]) == 6, 1)
    wait_for(lambda: api.get("PodDisruptionBudget", "web")["status"]["disruptionsAllowed"], "it")

    group = manifest(tmp_path, node_group("new", {"pool": "new"}, new_cpu))
    source = ["--kubeconfig", cluster.plane.kubeconfig, "--no-scale-up"]
    said = Answer("simulate", "--replace", "pool=old", "-f", group, *source).json["replacement"]

    seen = ""
    for old in pool(3, zones="ab"):
        name = objects.name_of(old)
        api.create(node(f"{name}-new", {"pool": "new"}, new_cpu, old["metadata"]["labels"][ZONE]))
        if not drain(cluster, name, 18):
            seen = name
            break
        api.delete("Node", name)
        run_until_settled(api, quiet=2)
    assert (said["stuckNode"], seen) == (sticks_at, sticks_at)
    assert list(cluster.placements().values()).count("") == (1 if sticks_at else 0)
