"""Why no node comes, with the autoscalers' objects read from a real API server."""

import pytest
import yaml

import pools
from harness import objects, wait_for
from harness.objects import ZONE, resource
from pools import (
    GROUP,
    POOL,
    condition,
    full,
    group,
    node,
    node_claim,
    node_pool,
    requirement,
    status_map,
)
from reports import Answer, event, pod
from test_cli_live import blocks, kubeconfig_with
from transcripts import lodestone


@pytest.fixture(scope="module")
def kinds(control_plane):
    with pools.karpenter_kinds(control_plane.api):
        yield


def documented_rules():
    (role,) = blocks("cli.md", "yaml")
    return yaml.safe_load(role)["rules"]


@pytest.fixture
def ask(cluster, kinds, tmp_path):
    """Creates objects and explains the pod p, with the rights that the manual asks for.

    A snapshot of the cluster must give the same outcome, for the same pools.
    """
    reader = ["--kubeconfig", kubeconfig_with(cluster, documented_rules())]

    def explain(*items):
        pools.create(cluster.api, items)
        live = Answer("explain", "p", *reader)
        (tmp_path / "saved.json").write_text(lodestone("snapshot", *reader).stdout)
        saved = Answer("explain", "p", "--snapshot", tmp_path / "saved.json")
        assert (saved.json["outcome"], verdicts(saved)) == (live.json["outcome"], verdicts(live))
        return live

    yield explain
    pools.clear(cluster.api)


def verdicts(answer):
    return {each["name"]: each["outcome"] for each in answer.json["summary"]["pools"]}


def waits(cpu=2, **fields):
    return pod("p", {"app": "p"}, requests={"cpu": str(cpu)}, **fields)


def none_comes(answer, *causes):
    assert (answer.code, answer.json["outcome"]) == (1, "fits nowhere"), answer.text
    for cause in causes:
        assert cause in answer.text
    assert not [fix for fix in answer.fixes if fix.startswith("wait")]


IN_POOL = full(node("k1", {POOL: "main"}))
IN_GROUP = full(node("g1", {GROUP: "web"}))


def test_no_pool_sets_the_label(ask):
    other = node_pool("other", labels={"team": "b"})
    answer = ask(*IN_POOL, node_pool("main"), other, waits(nodeSelector={"team": "a"}))
    none_comes(answer, "None of the 2 pools", "team")
    assert set(verdicts(answer).values()) == {"does not suit"}


def test_the_template_of_an_empty_group_lacks_the_label(ask):
    made = waits(nodeSelector={"team": "a"})
    answer = ask(*IN_GROUP, status_map(group("web"), group("empty", size=0)), made)
    assert (answer.code, answer.json["outcome"]) == (0, "not judged")
    assert "could not be matched to any node" in answer.text
    words = "pod didn't trigger scale-up: 2 node(s) didn't match Pod's node affinity/selector"
    none_comes(ask(event(made, "NotTriggerScaleUp", words, source="cluster-autoscaler")), words)


@pytest.mark.parametrize(
    ("items", "cause", "fix"),
    [
        (
            [*IN_POOL, node_pool("main", limits={"cpu": 4})],
            "it has cpu 4 of 4",
            "raise the cpu limit of the NodePool main from 4 to 8",
        ),
        *(
            (
                [*IN_GROUP, status_map(group("web", most=1), as_text=as_text)],
                "the maximum of 1 node",
                "raise the maximum of the node group eks-web-1a2b3c4d from 1 to 2",
            )
            for as_text in (False, True)
        ),
    ],
    ids=["limit", "maximum", "maximum-in-text"],
)
def test_a_pool_is_at_its_limit(ask, items, cause, fix):
    answer = ask(*items, waits())
    none_comes(answer, cause)
    assert answer.fixes == [fix]


def test_the_pod_and_the_daemon_sets_exceed_every_size(ask):
    answer = ask(*IN_GROUP, status_map(group("web")), pools.daemon_set("500m"), waits(4))
    none_comes(answer, "too small, once DaemonSets are counted", "3500m")


def test_no_group_is_in_the_zone_of_the_volume(ask):
    in_b = {"required": {"nodeSelectorTerms": [{"matchExpressions": [requirement(ZONE, "b")]}]}}
    shape = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    disk = {"csi": {"driver": "disk", "volumeHandle": "1"}, "capacity": {"storage": "1Gi"}}
    disk |= {"nodeAffinity": in_b, "claimRef": {"namespace": "default", "name": "data"}}
    is_bound = {"namespace": "default", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    wants = {"volumeName": "disk", "resources": {"requests": {"storage": "1Gi"}}}
    answer = ask(
        *IN_GROUP,
        status_map(group("web")),
        resource("PersistentVolume", "disk", spec=shape | disk),
        resource("PersistentVolumeClaim", "data", is_bound, spec=shape | wants),
        waits(volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]),
    )
    none_comes(answer, "No node will come from the node group")
    assert "disk" in answer.json["summary"]["pools"][0]["why"]
    # A pool that may launch in that zone does help.
    answer = ask(*IN_POOL, node_pool("main", [requirement(ZONE, "a", "b")]))
    assert (answer.json["outcome"], "like k1 in b" in answer.text) == ("fits after scale-up", True)


def test_a_group_is_in_backoff(ask):
    why = {"errorCode": "OutOfResource", "errorMessage": "no m5.large is left"}
    answer = ask(*IN_GROUP, status_map(group("web", scale_up="Backoff", backoffInfo=why)), waits())
    none_comes(answer, "in backoff", "OutOfResource, no m5.large is left")


def test_karpenter_knows_no_such_resource(ask):
    made = waits()
    made["spec"]["containers"][0]["resources"]["limits"] = {"example.com/fuse": "1"}
    answer = ask(*IN_POOL, node_pool("main"), made)
    none_comes(answer, "knows no instance type with example.com/fuse")


def test_the_node_class_is_not_ready(ask):
    subnets = condition("SubnetsReady", "False", "SubnetsNotFound", "No subnet matches")
    status = {"conditions": [condition("Ready", "False"), subnets]}
    pool = node_pool("main", conditions=[condition("Ready", "False", "UnhealthyDependents")])
    answer = ask(*IN_POOL, pool, pools.custom("EC2NodeClass", "linux", status=status), waits())
    none_comes(answer, "EC2NodeClass linux says SubnetsReady=False", "No subnet matches")


def test_the_autoscaler_believes_that_the_pod_fits(ask):
    rules = {"maxPerDomain": [objects.term({"app": "p"}, maxPods=1)]}
    first = pod("first", {"app": "p"}, nodeName="k1")
    answer = ask(node("k1", {POOL: "main"}), node_pool("main"), first, waits(rules=rules))
    none_comes(answer, "only a rule of Lodestone's blocks the pod")


def test_the_autoscaler_awaits_a_node_that_does_not_come_up(ask):
    claim = node_claim("main-x", "main", launched="False", message="no capacity")
    answer = ask(*IN_POOL, node_pool("main"), claim, waits())
    none_comes(answer, "NodeClaim main-x", "has not come up", "no capacity")


def test_the_pod_is_a_daemon_sets(ask):
    own = {"matchFields": [requirement("metadata.name", "k1")]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [own]}}
    made = waits(owner="DaemonSet/agent", affinity={"nodeAffinity": required})
    made["metadata"]["ownerReferences"][0]["uid"] = "1"
    none_comes(ask(*IN_POOL, node_pool("main"), made), "no autoscaler adds one for a DaemonSet's")


def test_the_priority_is_below_the_cutoff(ask, cluster):
    made = waits(priorityClassName=cluster.priority_class(-11))
    none_comes(ask(*IN_GROUP, status_map(group("web")), made), "-11 is below the autoscaler's")


def test_a_node_on_its_way_is_named_and_waited_for(ask):
    answer = ask(*IN_POOL, node_pool("main", limits={"cpu": 8}), node_claim("m-x", "main"), waits())
    assert (answer.code, answer.json["outcome"]) == (0, "fits after scale-up")
    (fix,) = answer.fixes
    assert fix.startswith("wait for the NodePool main: its NodeClaim m-x, made ")


def test_a_server_follows_the_pools_and_no_other_config_map(ask, cluster):
    ask(*IN_GROUP, status_map(group("web")), waits())
    cluster.api.create(resource("ConfigMap", "other", {"namespace": "default"}, data={"a": "b"}))
    server = cluster.start_lodestone()

    def outcome():
        return Answer("explain", "p", "--server", server.url).json["outcome"]

    assert outcome() == "fits after scale-up"
    at_most = status_map(group("web", most=1))
    cluster.api.patch("ConfigMap", objects.name_of(at_most), at_most, namespace="kube-system")
    wait_for(lambda: outcome() == "fits nowhere", "the server to see the maximum")
    saved = lodestone("snapshot", "--kubeconfig", cluster.plane.kubeconfig).stdout
    assert saved.count('"ConfigMap"') == 1


@pytest.mark.parametrize(
    "items", [[*IN_POOL, node_pool("main")], [*IN_GROUP, status_map(group("web"))]], ids=["k", "ca"]
)
def test_without_the_rights_the_pod_is_not_judged(ask, cluster, tmp_path, items):
    assert ask(*items, waits()).json["outcome"] == "fits after scale-up"
    rules = [r for r in documented_rules() if not {"nodepools", "configmaps"} & {*r["resources"]}]
    reader = ["--kubeconfig", kubeconfig_with(cluster, rules)]
    (tmp_path / "less.json").write_text(lodestone("snapshot", *reader).stdout)
    for source in (reader, ["--snapshot", tmp_path / "less.json"]):
        answer = Answer("explain", "p", *source)
        assert (answer.json["outcome"], "could not be read" in answer.text) == ("not judged", True)
        assert Answer("explain", "p", "--no-scale-up", *source).code == 1
