"""The rules that Kubernetes lacks, in both modes."""

import time
from collections import Counter

import pytest

from harness import wait_for
from harness.objects import (
    RACK,
    ZONE,
    name_of,
    node,
    node_name,
    nodes,
    pod,
    prefer_node,
    resource,
    term,
)

pytestmark = pytest.mark.parametrize("mode", ["offload", "assist"])

APP = {"app": "a"}


def deploy_service(cluster, rule, replicas):
    """Creates a Deployment with a Cattle rule about its own pods, and returns their names."""
    itself = "io.rancher.stack_service.name=${stack_name}/${service_name}"
    template = pod("", APP, annotations={f"io.rancher.scheduler.affinity/{rule}": itself})
    spec = {
        "replicas": replicas,
        "selector": {"matchLabels": APP},
        "template": {"metadata": template["metadata"], "spec": template["spec"]},
    }
    cluster.api.create(resource("Deployment", "web", spec=spec))
    wait_for(lambda: len(cluster.placements()) == replicas, "the Deployment's pods")
    return list(cluster.placements())


def wait_until_only_excess_is_pending(cluster, excess):
    """Returns the bound pods' nodes, and why each other pod is unschedulable."""

    def pending():
        return [name for name, home in cluster.placements().items() if not home]

    wait_for(lambda: len(pending()) <= excess, f"all but {excess} pods to be bound")
    messages = [cluster.wait_unschedulable(name) for name in pending()]
    assert len(messages) == excess
    return [home for home in cluster.placements().values() if home], messages


def start(cluster, mode, fleet):
    cluster.api.create_all(fleet)
    cluster.start(mode, percentage_of_nodes_to_score=1)


def test_container_label_ne_against_itself_leaves_the_excess_pending(cluster, mode):
    cluster.start_controller_manager()
    start(cluster, mode, nodes(5))
    deploy_service(cluster, "container_label_ne", 7)
    homes, messages = wait_until_only_excess_is_pending(cluster, 2)
    assert sorted(homes) == [node_name(i) for i in range(5)]
    assert all("5 node(s) didn't match Cattle container rules" in message for message in messages)


def test_container_label_soft_ne_uses_every_node_then_places_the_excess(cluster, mode):
    cluster.start_controller_manager()
    # Every score favours one node, so only the rule can part the replicas.
    shunned = [{"key": "old", "effect": "PreferNoSchedule"}]
    start(cluster, mode, [node("best")] + [node(f"old-{i}", taints=shunned) for i in range(4)])
    placed = cluster.wait_bound(deploy_service(cluster, "container_label_soft_ne", 7))
    assert len(set(placed.values())) == 5


@pytest.mark.parametrize("size", [10, 400], ids=["all nodes offered", "sampled"])
def test_container_label_soft_on_itself_packs_all_replicas_together(cluster, mode, size):
    cluster.start_controller_manager()
    start(cluster, mode, nodes(size))
    placed = cluster.wait_bound(deploy_service(cluster, "container_label_soft", 12))
    assert len(set(placed.values())) == 1


def test_a_burst_under_two_to_a_rack_never_exceeds_two(cluster, mode):
    rules = {"maxPerDomain": [term(APP, RACK, maxPods=2)]}
    cluster.api.create_all(pod(f"web-{i}", APP, rules=rules) for i in range(100))
    start(cluster, mode, nodes(48 * 5, rack_size=5))
    homes, _ = wait_until_only_excess_is_pending(cluster, 4)
    # No pod is ever deleted, so no count was higher before.
    assert Counter(int(home[-4:]) // 5 for home in homes) == dict.fromkeys(range(48), 2)


def test_a_strict_preference_beats_scores_and_the_sample(cluster, mode):
    # Three quarters full, the preferred node would lose on resources.
    ballast = pod("ballast", nodeName="node-0599", requests={"cpu": "24"})
    start(cluster, mode, [*nodes(600), ballast])
    wish = prefer_node("node-0599")
    wish["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"][0]["weight"] = 1
    strict = {"affinity": wish, "rules": {"strictPreferences": True}}
    assert cluster.place([pod("fits", requests={"cpu": "8"}, **strict)]) == {"fits": "node-0599"}
    # A preference that cannot be met keeps no pod out.
    assert cluster.place([pod("next", requests={"cpu": "8"}, **strict)]) != {"next": "node-0599"}


def test_a_pod_asks_for_a_kubelet_version_and_for_two_neighbours(cluster, mode):
    fleet = nodes(12, zones=3, rack_size=4)
    for i, member in enumerate(fleet):
        version = "v1.33.4-eks-db838b0" if i % 4 == 3 else "v1.9.11"
        member["status"]["nodeInfo"] = {"kubeletVersion": version}
    neighbours = [("cache", 0), ("cache", 4), ("db", 5), ("db", 8)]
    fleet += [pod(f"{app}-{i}", {"app": app}, nodeName=node_name(i)) for app, i in neighbours]
    start(cluster, mode, fleet)
    rules = {
        "nodeVersions": [{"field": "kubeletVersion", "operator": "SemverGt", "value": "1.32"}],
        "podAffinity": [term({"app": "cache"}, ZONE), term({"app": "db"}, ZONE)],
    }
    placed = cluster.place([pod(f"web-{i}", rules=rules) for i in range(5)])
    assert set(placed.values()) == {"node-0007"}


def test_a_relaxing_rule_holds_until_its_time_is_up(cluster, mode):
    start(cluster, mode, [node("only"), pod("first", APP, nodeName="only")])
    second = pod("second", APP, rules={"maxPerDomain": [term(APP, maxPods=1, relaxAfter="4s")]})
    created = time.monotonic()
    assert cluster.place([second]) == {"second": "only"}
    # A creationTimestamp is rounded down to the second.
    assert time.monotonic() - created >= 3


def test_a_malformed_rule_stops_only_its_pod_and_names_the_field(cluster, mode):
    start(cluster, mode, [node("only")])
    typo = cluster.api.create(pod("typo", rules={"maxPerDomain": [term(APP, maxPod=1)]}))
    assert "maxPod" in cluster.wait_unschedulable(name_of(typo))
    assert cluster.place([pod("sound")]) == {"sound": "only"}
