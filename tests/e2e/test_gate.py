"""What a release is held to: Helm's hooks, its neighbours, its platform and its controllers."""

import copy

import pytest

from harness import objects
from pools import deployment
from reports import ACCOUNT, Answer, manifest, pod, workload
from serving import write_snapshot

NODE = objects.node("n1", allocatable={"cpu": "4"})
GPU = "nvidia.com/gpu"


@pytest.fixture
def gate(tmp_path):
    def run(items, applied, *flags):
        snapshot = write_snapshot(tmp_path, [ACCOUNT, *items])
        file = manifest(tmp_path, *applied)
        return Answer("simulate", "-f", file, "--strict", *flags, "--snapshot", snapshot)

    return run


def hook(name, events, cpu, weight=0):
    made = workload("Job", name, pod("x", requests={"cpu": str(cpu)}))
    made["metadata"]["annotations"] = {"helm.sh/hook": events, "helm.sh/hook-weight": str(weight)}
    return made


def stored(made):
    """As the API server gives it."""
    made = copy.deepcopy(made)
    made["spec"]["template"]["spec"]["dnsPolicy"] = "ClusterFirst"
    return made


def running(made):
    """A Deployment of the cluster, with its ReplicaSet and its pods."""
    name, spec = objects.name_of(made), made["spec"]
    labels = {**spec["selector"]["matchLabels"], "pod-template-hash": "h"}
    like = {"metadata": {"labels": labels, "annotations": {}}, "spec": spec["template"]["spec"]}
    replica_set = workload("ReplicaSet", f"{name}-h", like, replicas=spec["replicas"])
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "controller": True}
    replica_set["metadata"]["ownerReferences"] = [owner]
    pods = [pod(f"{name}-{i}", labels, f"ReplicaSet/{name}-h") for i in range(spec["replicas"])]
    return [
        made,
        replica_set,
        *(each | {"spec": like["spec"] | {"nodeName": "n1"}} for each in pods),
    ]


def outcomes(answer):
    return [(each["name"].partition("/")[2], each["outcome"]) for each in answer.json["results"]]


def test_hooks_run_in_their_order_and_give_their_room_back(gate):
    hooks = [hook("after", "post-install", 1), hook("second", "pre-install, pre-upgrade", 4, 5)]
    hooks += [hook("first", "pre-install", 4, -5), hook("later", "pre-upgrade", 2)]
    hooks += [hook(event, event, 99) for event in ("test", "pre-delete", "post-rollback")]
    web = deployment("web", 1, 3)
    answer = gate([NODE], [web, *hooks])
    assert outcomes(answer) == [(name, "fits") for name in ("first", "second", "web", "after")]
    assert answer.code == 0
    answer = gate([NODE, *running(stored(web))], [web, *hooks])
    assert outcomes(answer) == [
        ("later", "fits nowhere"),
        ("second", "fits nowhere"),
        ("web", "fits"),
    ]


@pytest.mark.parametrize(
    "notes", [{"helm.sh/hook": "pre-install"}, {"argocd.argoproj.io/hook": "PreSync"}]
)
def test_a_hook_that_has_run_before_is_judged_again(gate, notes):
    job = workload("Job", "migrate", pod("x", requests={"cpu": "9"}))
    done = stored(job) | {"status": {"conditions": [{"type": "Complete", "status": "True"}]}}
    assert gate([NODE, done], [job]).code == 0
    job["metadata"]["annotations"] = notes
    assert outcomes(gate([NODE, done], [job])) == [("migrate", "fits nowhere")]


def test_the_namespace_can_be_created(gate):
    web = deployment("web", 1, 1)
    web["metadata"]["namespace"] = "new"
    items = [NODE, objects.resource("Namespace", "default")]
    assert gate(items, [web], "-n", "new", "--create-namespace").code == 0
    guarded = {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    items.append(objects.resource("Namespace", "new", guarded))
    answer = gate(items, [web], "-n", "new", "--create-namespace")
    assert "the container main needs securityContext.runAsNonRoot: true" in answer.text


def test_a_snapshot_that_cannot_tell_leaves_the_rollout_not_judged(gate):
    web = deployment("web", 1, 3)
    assert outcomes(gate([NODE, *running(stored(web))], [web])) == [("web", "fits")]
    assert outcomes(gate([NODE, *running(web)], [web])) == [("web", "not judged")]
    assert outcomes(gate([NODE, *running(web)], [deployment("web", 1, 2)])) == [
        ("web", "fits nowhere")
    ]


@pytest.mark.parametrize(
    ("version", "kind", "code"),
    [
        ("monitoring.coreos.com/v1", "ServiceMonitor", 0),
        ("cert-manager.io/v1", "Certificate", 0),
        ("gateway.networking.k8s.io/v1", "HTTPRoute", 0),
        ("example.com/v1", "Database", 1),
    ],
)
def test_only_an_unknown_kind_fails_the_gate(gate, version, kind, code):
    other = {"apiVersion": version, "kind": kind, "metadata": {"name": "a"}}
    answer = gate([NODE], [deployment("web", 1, 1), other])
    assert (answer.code, kind in answer.text) == (code, code == 1)


@pytest.mark.parametrize(("priority", "code"), [(-1, 0), (0, 1)])
def test_only_a_pod_of_negative_priority_may_be_displaced(gate, priority, code):
    spare = running(deployment("spare", 1, 4, priority=priority))
    urgent = objects.resource("PriorityClass", "urgent", value=10)
    assert (
        gate([NODE, urgent, *spare], [deployment("web", 1, 1, priorityClassName="urgent")]).code
        == code
    )


def test_a_pod_that_was_pending_fails_no_release(gate):
    items = [NODE, pod("huge", requests={"cpu": "99"})]
    assert gate(items, [deployment("web", 2, 3)], "--grow", "n1").code == 0


def test_a_gpus_taint_is_tolerated_where_the_cluster_does_that(gate):
    def asks(name, **fields):
        made = deployment(name, 1, 1, **fields)
        made["spec"]["template"]["spec"]["containers"][0]["resources"] = {
            side: {GPU: "1"} for side in ("requests", "limits")
        }
        return made

    def outcome(labels, *items):
        node = objects.node(
            "n1", labels, allocatable={GPU: "8"}, taints=[objects.taint(GPU, "yes")]
        )
        return gate([node, *items], [asks("web")]).json["outcome"]

    added = [{"key": GPU, "operator": "Exists", "effect": "NoSchedule"}]
    managed = {"cloud.google.com/gke-nodepool": "a"}
    by_admission = running(asks("old"))
    by_admission[-1]["spec"]["tolerations"] = added
    assert outcome({}, *by_admission) == "fits"
    assert outcome(managed) == "not judged"
    assert outcome(managed, *running(asks("old"))) == "fits nowhere"
    assert outcome({}, *running(asks("old", tolerations=added))) == "fits nowhere"


def test_a_paused_deployment_scales_its_old_template(gate):
    smaller = deployment("web", 2, 1)
    smaller["spec"]["paused"] = True
    answer = gate([NODE, *running(stored(deployment("web", 1, 2.5)))], [smaller])
    assert outcomes(answer) == [("web", "fits nowhere")]
    assert ("add a node" in answer.text, "lower the cpu" in answer.text) == (True, False)


def test_a_cron_job_may_differ_from_a_job_of_its_name(gate):
    job = workload("Job", "backup", pod("x"))
    other = workload("Job", "backup", pod("x", hostname="other"))
    spec = {"schedule": "@daily", "jobTemplate": {"spec": other["spec"]}}
    assert gate([NODE, stored(job)], [objects.resource("CronJob", "backup", spec=spec)]).code == 0


def test_ordinals_below_the_partition_get_the_old_template(gate):
    def database(cpu, **spec):
        return workload("StatefulSet", "db", pod("x", requests={"cpu": str(cpu)}), **spec)

    for partition, outcome in ((0, "fits"), (2, "fits nowhere")):
        strategy = {"rollingUpdate": {"partition": partition}}
        applied = database(1, replicas=2, updateStrategy=strategy)
        answer = gate([NODE, stored(database(3, replicas=0))], [applied])
        assert outcomes(answer) == [("db", outcome)]
