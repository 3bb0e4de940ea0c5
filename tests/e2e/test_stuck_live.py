"""Events, Kueue's Workloads and refused pods, read from a real API server for each question."""

import pytest
import yaml

from custom_resources import custom_resource
from harness import objects, wait_for
from reports import Answer, event, kueue_workload, pod, workload
from test_cli_live import blocks, kubeconfig_with, listing
from transcripts import lodestone


@pytest.fixture
def reader(cluster):
    """The rights that the manual asks for."""
    (role,) = blocks("cli.md", "yaml")
    return ["--kubeconfig", kubeconfig_with(cluster, yaml.safe_load(role)["rules"])]


def test_events_are_asked_for_and_never_watched(cluster, reader):
    cluster.api.create(objects.node("n1"))
    waits = cluster.api.create(pod("p", requests={"cpu": "99"}))
    cluster.api.create(event(waits, "NotTriggerScaleUp", "no group", source="cluster-autoscaler"))
    cluster.api.create(event(pod("other"), "FailedScheduling", "of another pod"))
    server = cluster.start_lodestone()
    for source in (reader, ["--server", server.url]):
        for names in (["p"], []):
            answer = Answer("explain", *names, *source)
            assert "cluster-autoscaler NotTriggerScaleUp no group" in answer.text
            assert "of another pod" not in answer.text
    watches = cluster.plane.metrics().total
    assert watches("apiserver_longrunning_requests", resource="pods", verb="WATCH") > 0
    assert watches("apiserver_longrunning_requests", resource="events", verb="WATCH") == 0
    saved = lodestone("snapshot", *reader).stdout
    assert ("no group" in saved, "of another pod" in saved) == (True, False)


def test_without_the_right_to_events_the_answer_says_so_and_stands(cluster):
    (role,) = blocks("cli.md", "yaml")
    rules = yaml.safe_load(role)["rules"]
    for rule in rules:
        rule["resources"] = [name for name in rule["resources"] if name != "events"]
    source = ["--kubeconfig", kubeconfig_with(cluster, rules + listing("pods"))]
    cluster.api.create_all([objects.node("n1"), pod("p")])
    answer = Answer("explain", "p", "--strict", *source)
    assert (answer.code, "Events may say more, but could not be read" in answer.text) == (0, True)
    assert lodestone("snapshot", *source).returncode == 0


@pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])
def test_a_suspended_job_quotes_its_workload(cluster, reader, tmp_path, version):
    job = workload("Job", "train", pod("x"), suspend=True)
    cluster.api.create_all([objects.node("n1"), job])
    short = {"type": "QuotaReserved", "status": "False", "reason": "Pending", "message": "2 more"}
    with custom_resource(cluster.api, f"kueue.x-k8s.io/{version}", "Workload") as path:
        cluster.api.request("POST", path, kueue_workload(job, [short], version))
        (tmp_path / "saved.json").write_text(lodestone("snapshot", *reader).stdout)
        for source in (reader, ["--snapshot", tmp_path / "saved.json"]):
            answer = Answer("explain", *source)
            assert (answer.code, "from the queue team" in answer.text) == (1, True)
            assert "Pending: 2 more" in answer.text


def test_workloads_that_pod_security_or_a_quota_leaves_without_pods_are_listed(cluster, reader):
    level = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.api.create(objects.resource("Namespace", "guarded", {"labels": level}))
    quota = {"spec": {"hard": {"pods": "0"}}}
    cluster.api.create(objects.resource("ResourceQuota", "none", {"namespace": "default"}, **quota))
    cluster.api.create(objects.node("n1"))
    kinds = ["DaemonSet", "Deployment", "Job", "StatefulSet"]
    cluster.start_controller_manager([*map(str.lower, kinds), "replicaset", "resourcequota"])
    wait_for(lambda: cluster.api.get("ResourceQuota", "none").get("status"), "the quota to count")
    for namespace in ("default", "guarded"):
        for kind in kinds:
            made = workload(kind, kind.lower(), pod("x"))
            made["metadata"]["namespace"] = namespace
            cluster.api.create(made)

    def causes():
        items = Answer("explain", "-A", *reader).json["items"]
        return len(items) == 2 * len(kinds) and [item["summary"]["headline"] for item in items]

    found = wait_for(causes, "the controllers to report")
    assert all("the ResourceQuota none" in cause for cause in found[: len(kinds)])
    assert all("violates PodSecurity" in cause for cause in found[len(kinds) :])
