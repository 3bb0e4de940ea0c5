"""Peak load, and what an outage leaves without a node."""

import pytest

from harness import objects
from harness.objects import ZONE
from node_agents import run_until_settled
from pools import deployment, node, node_group, pool, replicas, running, stored
from random_workloads import on_nodes
from reports import Answer, manifest


def scaler(target, most, kind="Deployment", name=None):
    reference = {"apiVersion": "apps/v1", "kind": kind, "name": target}
    spec = {"scaleTargetRef": reference, "minReplicas": 1, "maxReplicas": most}
    made = objects.resource("HorizontalPodAutoscaler", name or target, spec=spec)
    made["metadata"]["namespace"] = "default"
    return made | {"apiVersion": "autoscaling/v2"}


def counts(answer):
    return [(each["placedCount"], len(each["placements"])) for each in answer.json["results"]]


# Three zones of 4 CPUs, and two pods of one CPU.
SHOP = [*pool(3, zones="abc"), *running(stored(deployment("web", 2, 1)))]


def test_peak_load_combines_with_outages_pools_and_growth(simulate):
    items = [*SHOP, scaler("web", 10)]
    answer = simulate(items, "--scale-to-max", "--strict")
    assert (answer.code, counts(answer)) == (0, [(10, 10)])
    assert counts(simulate(items, "--scale-to-max", "--fail", f"{ZONE}=b")) == [(8, 10)]
    each = ["--scale-to-max", "--fail-each", ZONE]
    assert "3 cannot be lost" in simulate(items, *each).text
    assert simulate(items, *each, "--grow", ZONE).json["nodesNeeded"] == 2
    group = node_group("more", {"pool": "more"}, zones=["a", "b"])
    assert simulate([*items, group], *each).json["outcome"] == "fits after scale-up"


def test_a_count_takes_precedence_over_the_maximum_and_the_manifest(simulate, tmp_path):
    items = [*SHOP, scaler("web", 10)]
    assert counts(simulate(items, "--scale-to-max", "--scale", "deploy/web=13")) == [(12, 13)]
    file = manifest(tmp_path, deployment("api", 1, 2), scaler("api", 3))
    assert counts(simulate(SHOP, "-f", file, "--scale-to-max")) == [(3, 3)]
    assert counts(simulate(SHOP, "-f", file, "--scale", "deploy/api=6")) == [(5, 6)]


def test_only_keda_scales_from_zero(simulate):
    idle = [*pool(1), stored(deployment("web", 0, 1))]
    assert counts(simulate([*idle, scaler("web", 9)], "--scale-to-max")) == [(0, 0)]
    keda = scaler("web", 9, name="keda-hpa-web")
    assert counts(simulate([*idle, keda], "--scale-to-max")) == [(4, 9)]


@pytest.mark.parametrize("unknown", [scaler("web", 0), scaler("web", 99, "Rollout")])
def test_a_peak_that_is_unknown_is_not_judged(simulate, unknown):
    answer = simulate([*SHOP, unknown], "--scale-to-max", "--strict")
    assert (answer.code, answer.json["notJudgedChecks"]) == (1, ["autoscaler-target"])


def test_a_lost_zones_pods_keep_their_successors_out_at_peak_too(simulate):
    apart = deployment("web", 1, 1, affinity=objects.anti_affinity({"app": "web"}, ZONE))
    items = [*pool(3, zones="aab"), *running(stored(apart))]
    assert counts(simulate(items, "--fail", "n1", "--scale", "deploy/web=2")) == [(1, 2)]


@pytest.mark.parametrize(("count", "left"), [(2, 1), (5, 4)])
def test_a_stranded_replica_of_a_scaled_workload_counts_once(simulate, count, left):
    items = [*pool(2, zones="ab"), *running(stored(deployment("web", 2, 3)))]
    answer = simulate(items, "--fail", f"{ZONE}=b", "--scale", f"deploy/web={count}")
    assert (answer.code, answer.json["podsWithoutNode"]) == (1, left)


def test_the_api_server_gives_the_maximum(cluster):
    cluster.api.create(node("n1", {}))
    cluster.start_controller_manager(["deployment", "replicaset"])
    cluster.start("stock", scheduler_names=["default-scheduler"])
    cluster.api.create(deployment("web", 2, 1))
    path = "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers"
    cluster.api.request("POST", path, scaler("web", 5))
    run_until_settled(cluster.api, lambda: all(cluster.placements().values()), 1)
    sources = [("--kubeconfig", cluster.plane.kubeconfig)]
    sources.append(("--server", cluster.start_lodestone().url))
    said = [counts(Answer("simulate", "--scale-to-max", *source)) for source in sources]
    cluster.api.request("DELETE", path)
    assert said == [[(4, 5)]] * 2


def database():
    reach = {"nodeAffinity": on_nodes(ZONE, "a"), "csi": {"driver": "d", "volumeHandle": "1"}}
    volume = objects.resource("PersistentVolume", "pv", spec=reach)
    bound = {"namespace": "default", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    claim = objects.resource("PersistentVolumeClaim", "data", bound, spec={"volumeName": "pv"})
    mount = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
    return [volume, claim, *replicas("db", ["n0"], volumes=[mount])]


@pytest.mark.parametrize("flags", [("--fail", f"{ZONE}=a"), ("--fail-each", ZONE)])
def test_an_outage_tells_tied_pods_from_those_that_a_change_saves(simulate, flags):
    even = [objects.spread({"app": "web"}, ZONE)]
    web = replicas("web", ["n0", "n0", "n1", "n1"], topologySpreadConstraints=even)
    apart = replicas("api", ["n0", "n1"], affinity=objects.anti_affinity({"app": "api"}, ZONE))
    answer = simulate([*pool(2, 16, "ab"), *database(), *web, *apart], *flags)
    losses = answer.json["losses"] or answer.json["outages"][0]["losses"]
    found = {
        each["subject"].partition("/")[2]: (
            each["tiedByClaim"],
            {(fix["changes"][0].split(" in ")[0], fix["placedCount"]) for fix in each["fixes"]},
        )
        for each in losses
    }
    assert found["db"] == ("data", set())
    assert ("set nodeTaintsPolicy: Honor", 2) in found["web"][1]
    assert ["preferred" in text for text, _ in found["api"][1]] == [True]
    assert "TIED TO THE LOST NODES BY THE VOLUME OF ReplicaSet default/db data" in answer.text
    assert "nodeTaintsPolicy: Honor" in answer.text


@pytest.mark.parametrize(("priority", "survivable"), [(0, False), (-1, True)])
def test_an_outage_counts_preempted_pods_apart(simulate, priority, survivable):
    low = replicas("low", ["n1", "n1"], 2, priority=priority)
    items = [*pool(2, zones="ab"), *replicas("web", ["n0"], 4, priority=9), *low]
    outage = simulate(items, "--fail-each", ZONE).json["outages"][0]
    assert (outage["evictedCount"], outage["preemptedCount"]) == (1, 2)
    assert outage["survivable"] == survivable
    assert [each["preempted"] for each in outage["losses"]] == [True] * (not survivable)
    text = simulate(items, "--fail", "n0").text
    assert "1 pod evicted and replaced" in text
    assert "2 pods preempted: 2 with nowhere to go" in text
