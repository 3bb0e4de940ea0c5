"""What a release is held to: Helm's hooks, its neighbours, its platform and its controllers."""

import re

import pytest

from harness import objects
from pools import deployment, running, stored
from reports import ACCOUNT, Answer, explain, manifest, pod, workload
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


def test_a_waiver_passes_only_what_it_names(gate):
    job = workload("Job", "later", pod("x"), suspend=True)
    other = {"apiVersion": "example.com/v1", "kind": "Database", "metadata": {"name": "a"}}
    names = ["suspended", "Database.example.com"]
    answer = gate([NODE], [job, other])
    assert sorted(re.findall(r"Not judged:.*?\(--allow (\S+)\)", answer.text)) == sorted(names)
    for waived, code in (([], 1), (names[:1], 1), (names[1:], 1), (names, 0)):
        answer = gate([NODE], [job, other], *(f"--allow={name}" for name in waived))
        assert (answer.code, answer.json["outcome"]) == (code, "not judged")
    assert gate([NODE], [deployment("web", 1, 9), other], f"--allow={names[1]}").code == 1


def test_explain_takes_waivers_too(tmp_path):
    other = pod("a", schedulerName="other")
    assert explain(tmp_path, [NODE, other], "a", "--strict").code == 1
    assert explain(tmp_path, [NODE, other], "a", "--strict", "--allow=other-scheduler").code == 0


def test_a_hook_cannot_use_what_helm_creates_after_it(gate):
    account = objects.resource("ServiceAccount", "app", {"namespace": "default"})
    job = hook("migrate", "pre-install", 1)
    job["spec"]["template"]["spec"]["serviceAccountName"] = "app"
    web = deployment("web", 1, 1, serviceAccountName="app")
    answer = gate([NODE], [account, job, web])
    assert outcomes(answer) == [("migrate", "blocked"), ("web", "fits")]
    assert "only after the hook: the ServiceAccount app" in answer.text
    assert gate([NODE, account], [account, job, web]).code == 0
    account["metadata"]["annotations"] = {"helm.sh/hook": "pre-install,post-install"}
    assert gate([NODE], [account, job, web]).code == 0


def custom(kind, **spec):
    kind, _, group = kind.partition(".")
    return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": {"name": "a"}, "spec": spec}


def sizes(answer):
    return [
        (each["name"].partition("/")[2], each["placedCount"], len(each["placements"]))
        for each in answer.json["results"]
    ]


def cpus(count):
    return {"requests": {"cpu": str(count)}}


def test_prometheus_and_alertmanager_are_read(gate):
    kind = "Prometheus.monitoring.coreos.com"
    answer = gate([NODE], [custom(kind, replicas=2, shards=2, resources=cpus(1))])
    assert sizes(answer) == [("prometheus-a", 2, 2), ("prometheus-a-shard-1", 1, 2)]
    sidecar = [{"name": "proxy", "image": "proxy:1", "resources": cpus(4)}]
    assert gate([NODE], [custom(kind, containers=sidecar)]).code == 1
    assert gate([NODE], [custom(kind)]).code == 0
    apart = objects.anti_affinity({"alertmanager": "a"})
    made = custom("Alertmanager.monitoring.coreos.com", replicas=3, affinity=apart)
    assert sizes(gate([NODE], [made])) == [("alertmanager-a", 1, 3)]


def test_an_operators_pods_stay_if_nothing_about_their_placement_changes(gate):
    like = pod("prometheus-a-0", {"prometheus": "a"}, "StatefulSet/prometheus-a", nodeName="n1")
    like["spec"]["containers"] = [
        {"name": "prometheus", "image": "p:1", "resources": cpus(4)},
        {"name": "config-reloader", "image": "r:1"},
    ]
    like["spec"]["initContainers"] = [{"name": "init-config-reloader", "image": "r:1"}]
    made = stored(workload("StatefulSet", "prometheus-a", like, replicas=1))
    del made["spec"]["template"]["spec"]["nodeName"]
    items = [NODE | {"spec": {"unschedulable": True}}, made, like]
    kind = "Prometheus.monitoring.coreos.com"
    assert gate(items, [custom(kind, resources=cpus(4))]).code == 0
    assert gate(items, [custom(kind, resources=cpus(3))]).code == 1


def test_a_leader_worker_set_has_its_size_and_a_train_job_its_nodes(gate):
    worker = {"spec": {"containers": [{"name": "w", "image": "w:1", "resources": cpus(1)}]}}
    group = {"size": 3, "workerTemplate": worker}
    kind = "LeaderWorkerSet.leaderworkerset.x-k8s.io"
    assert gate([NODE], [custom(kind, leaderWorkerTemplate=group)]).code == 0
    answer = gate([NODE], [custom(kind, replicas=2, leaderWorkerTemplate=group)])
    assert sizes(answer) == [("a", 2, 2), ("a-0", 2, 2), ("a-1", 0, 2)]
    kind = "TrainJob.trainer.kubeflow.org"
    for nodes, code in ((2, 0), (3, 1)):
        made = custom(kind, trainer={"numNodes": nodes, "resourcesPerNode": cpus(2)})
        answer = gate([NODE], [made], "--allow", kind)
        assert (answer.code, sizes(answer)) == (code, [("a-node-0", 2, nodes)])


@pytest.mark.parametrize(
    ("group", "resource", "code"),
    [("", "pods", 1), ("*", "*/*", 1), ("", "secrets", 0), ("cert-manager.io", "*/*", 0)],
)
def test_only_a_webhook_that_sees_pods_is_not_judged(gate, group, resource, code):
    webhooks = [{"rules": [{"apiGroups": [group], "resources": [resource]}]}]
    made = custom("MutatingWebhookConfiguration.admissionregistration.k8s.io")
    assert gate([NODE], [deployment("web", 1, 1), made | {"webhooks": webhooks}]).code == code
