"""What holds a pod before the scheduler, beside it and after it, as snapshots show it."""

import unicodedata

import pytest

from harness import objects
from reports import (
    ACCOUNT,
    Answer,
    at,
    bound,
    event,
    explain,
    kueue_workload,
    manifest,
    node,
    pod,
    refused,
    unready,
    workload,
)
from serving import write_snapshot
from transcripts import lodestone

QUEUED = {"kueue.x-k8s.io/queue-name": "team"}


def saved(folder, items):
    """The same cluster, after `lodestone snapshot`."""
    path = folder / "saved.json"
    path.write_text(lodestone("snapshot", "--snapshot", write_snapshot(folder, items)).stdout)
    return path


@pytest.mark.parametrize(
    ("reason", "hold"),
    [
        ("ImagePullBackOff", "Its image cannot be pulled"),
        ("CreateContainerConfigError", "A container lacks its configuration"),
        ("SomethingNew", "A container cannot be started"),
    ],
)
def test_a_container_that_waits_holds_its_pod(tmp_path, reason, hold):
    answer = explain(tmp_path, [node("n1"), bound("p", waiting=reason, message="its words")], "p")
    assert (answer.code, answer.json["outcome"], answer.json["stage"]) == (1, "blocked", "started")
    assert f"scheduling is done, but it does not start. {hold}" in answer.first_line
    assert f"{reason}: its words" in answer.first_line
    assert "SCORE" not in answer.text


@pytest.mark.parametrize(
    ("reason", "hold"),
    [
        ("FailedMount", "A volume cannot be mounted"),
        ("FailedAttachVolume", "A volume cannot be attached"),
        ("FailedCreatePodSandBox", "Its sandbox cannot be created"),
    ],
)
def test_a_warning_holds_a_pod_until_the_kubelet_gets_further(tmp_path, reason, hold):
    waits = bound("p", minutes=50)
    items = [ACCOUNT, node("n1"), waits, event(waits, reason, "its words", minutes=57)]
    for path in (write_snapshot(tmp_path, items), saved(tmp_path, items)):
        answer = Answer("explain", "p", "--snapshot", path)
        assert (answer.code, hold in answer.first_line) == (1, True)
        [shown] = answer.json["events"]
        assert (shown["source"], shown["ageSeconds"]) == ("kubelet", 180)

    answer = explain(tmp_path, [*items, event(waits, "Pulling", "app:1", 58, kind="Normal")], "p")
    assert (answer.code, answer.json["outcome"]) == (0, "starting")
    assert "Its image is being pulled" in answer.first_line


def test_a_starting_pod_is_stuck_only_by_the_snapshots_own_clock(tmp_path):
    dns = event(bound("p"), "DNSConfigForming", "too many name servers")
    items = [ACCOUNT, node("n1"), bound("p", minutes=59), dns]
    for path in (write_snapshot(tmp_path, items), saved(tmp_path, items)):
        assert Answer("explain", "p", "--snapshot", path).json["outcome"] == "starting"
        assert Answer("explain", "--snapshot", path).code == 0
    late = saved(tmp_path, [node("n1"), bound("p", minutes=40)])
    answer = Answer("explain", "p", "--snapshot", late)
    assert (answer.code, "20m after it got the node" in answer.first_line) == (1, True)


def test_a_starting_pod_is_fine_though_it_would_not_fit_again(tmp_path):
    cordoned = node("n1")
    cordoned["spec"]["unschedulable"] = True
    answer = explain(tmp_path, [cordoned, bound("p")], "p")
    assert (answer.code, answer.fixes) == (0, [])


def test_a_pod_on_an_unready_node_gets_that_nodes_words_and_events(tmp_path):
    down = unready(node("n1"), "the runtime is down")
    answer = explain(tmp_path, [down, bound("p"), event(down, "ContainerGCFailed", "no disk")], "p")
    assert "That node is not ready, and says Down: the runtime is down" in answer.first_line
    assert "Node n1: no disk" in answer.text


@pytest.mark.parametrize("selects", [False, True])
def test_a_pod_on_windows_is_told_unless_it_chose_that(tmp_path, selects):
    windows = {"kubernetes.io/os": "windows"}
    waits = bound("p", waiting="ErrImagePull", nodeSelector=windows if selects else {})
    answer = explain(tmp_path, [node("n1", windows), waits], "p")
    assert ("nothing in the pod selects kubernetes.io/os" in answer.text) != selects


def test_a_refused_pod_exists_and_takes_no_room(tmp_path):
    whole = {"cpu": "32"}
    items = [ACCOUNT, node("n1"), refused("p", requests=whole), pod("next", requests=whole)]
    for path in (write_snapshot(tmp_path, items), saved(tmp_path, items)):
        answer = Answer("explain", "p", "--snapshot", path)
        assert (answer.code, "OutOfcpu" in answer.first_line) == (1, True)
        assert "spec.nodeName" in answer.text
        assert Answer("explain", "next", "--snapshot", path).json["outcome"] == "fits"


def test_events_are_the_pods_own_and_its_claims_with_no_repeats(tmp_path):
    claim = objects.resource("PersistentVolumeClaim", "data", {"namespace": "default"}, spec={})
    waits = pod("p", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}])
    waits["metadata"]["uid"] = "new"
    earlier = {**waits, "metadata": {**waits["metadata"], "uid": "old"}}
    events = [
        event(waits, "FailedScheduling", "first", 50, "default-scheduler"),
        event(waits, "FailedScheduling", "last", 58, "default-scheduler"),
        event(waits, "NotTriggerScaleUp", "no group", 55, "cluster-autoscaler", count=4),
        event(waits, "NotTriggerScaleUp", "no group", 54, "cluster-autoscaler"),
        event(waits, "Scheduled", "routine", kind="Normal"),
        event(earlier, "FailedMount", "of an earlier pod"),
        event(pod("other"), "FailedScheduling", "of another pod"),
        event(claim, "ProvisioningFailed", "no disks left", 56, "disk.example.com"),
    ]
    answer = explain(tmp_path, [*events, node("n1"), claim, waits], "p")
    shown = [each["message"] for each in answer.json["events"]]
    assert shown == ["last", "no disks left", "no group"]
    assert "5m cluster-autoscaler NotTriggerScaleUp no group (4 times)" in answer.text


def test_a_snapshot_keeps_only_the_events_of_what_is_stuck(tmp_path):
    runs, waits = pod("runs", nodeName="n1"), bound("waits")
    events = [event(runs, "Unhealthy", "probe failed"), event(waits, "FailedMount", "no volume")]
    text = saved(tmp_path, [*events, node("n1"), runs, waits]).read_text()
    assert ("no volume" in text, "probe failed" in text) == (True, False)


def test_other_components_words_cannot_steer_the_terminal(tmp_path):
    hostile = "x\x1b]0;title\x07\r\n\x7f\x9b\u202ey"
    waits = bound("p", waiting=hostile, message=hostile)
    job = workload("Job", "j", pod("j"), suspend=True)
    condition = {"type": "QuotaReserved", "status": "False", "reason": hostile, "message": hostile}
    items = [unready(node("n1"), hostile), waits, pod("pending"), job]
    items += [event(waits, hostile, hostile, source=hostile), kueue_workload(job, [condition])]
    path = write_snapshot(tmp_path, items)
    for names in ([], ["p"], ["pending"], ["job/j"]):
        for form in ([], *(["-o", each] for each in ("wide", "json", "yaml"))):
            text = lodestone("explain", *names, *form, "--snapshot", path).stdout
            assert "]0;title" in text, (names, form)
            assert {c for c in text if unicodedata.category(c) in ("Cc", "Cf")} == {"\n"}


def test_a_workload_whose_pods_have_nodes_and_do_not_start_is_stuck(tmp_path):
    labels = {"app": "db"}
    pods = [
        pod("db-0", labels, "StatefulSet/db", nodeName="n1"),
        bound("db-1", waiting="ErrImagePull", labels=labels, owner="StatefulSet/db"),
    ]
    items = [node("n1"), workload("StatefulSet", "db", pod("db", labels), replicas=2), *pods]
    answer = explain(tmp_path, items, "sts/db")
    assert (answer.code, answer.json["pod"], answer.json["stage"]) == (1, "default/db-1", "started")
    assert answer.first_line == "StatefulSet default/db: not all of its pods start."


def test_with_no_name_all_that_is_stuck_is_listed_and_nothing_else(tmp_path):
    quota = {"spec": {"hard": {"requests.example.com/seat": "0"}}}
    seat = pod("x", requests={"example.com/seat": "1"})
    guarded = workload("StatefulSet", "guarded", pod("x"), replicas=1)
    items = [
        node("n1", allocatable={"example.com/seat": "4"}),
        objects.resource("ResourceQuota", "seats", {"namespace": "default"}, **quota),
        pod("large", requests={"cpu": "99"}),
        bound("no-image", waiting="ErrImagePull"),
        bound("starting"),
        refused("refused"),
        refused("replaced", owner="ReplicaSet/fine"),
        pod("fine-1", {"app": "fine"}, "ReplicaSet/fine", nodeName="n1"),
        workload("ReplicaSet", "fine", pod("x"), replicas=1),
        workload("Deployment", "just-applied", pod("x"), replicas=1),
        workload("Deployment", "over-quota", seat, replicas=1),
        workload("Job", "paused", pod("x"), suspend=True),
        guarded,
        event(guarded, "FailedCreate", "violates PodSecurity", source="statefulset-controller"),
    ]
    path = saved(tmp_path, [ACCOUNT, *items])
    assert lodestone("explain", "--snapshot", path, "-o", "name").stdout.split() == [
        *("pod/large", "pod/no-image", "pod/refused"),
        *("statefulset.apps/guarded", "deployment.apps/over-quota", "job.batch/paused"),
    ]
    answer = Answer("explain", "--snapshot", path)
    assert answer.code == 1
    for words in ("3 workloads lack pods", "violates PodSecurity", "seats", "spec.suspend"):
        assert words in answer.text


def test_a_suspended_job_names_its_queue_and_what_its_workload_says(tmp_path):
    job = workload("Job", "train", pod("x"), suspend=True)
    job["metadata"]["labels"] = QUEUED
    short = {"type": "QuotaReserved", "status": "False", "reason": "Pending", "message": "2 more"}
    answer = explain(tmp_path, [node("n1"), job, kueue_workload(job, [short])], "job/train")
    assert (answer.code, answer.json["stage"]) == (1, "created")
    assert answer.first_line == "Job default/train: it is suspended."
    assert "until Kueue admits it from the queue team" in answer.text
    assert "of-train says QuotaReserved=False, Pending: 2 more" in answer.text

    answer = explain(tmp_path, [node("n1")], "-f", manifest(tmp_path, job))
    assert (answer.code, answer.json["outcome"]) == (0, "not judged")


def test_a_pod_that_kueue_gates_names_its_queue(tmp_path):
    gated = pod("p", QUEUED, schedulingGates=[{"name": "kueue.x-k8s.io/admission"}])
    answer = explain(tmp_path, [node("n1"), gated], "p")
    assert "until Kueue admits it from the queue team" in answer.first_line


def test_another_schedulers_word_comes_first_and_ours_is_not_judged(tmp_path):
    slices = {"example.com/slice": "3"}
    runs = pod("runs", schedulerName="other", nodeName="n1", requests=slices)
    waits = pod("p", schedulerName="other", requests=slices)
    items = [node("n1"), runs, waits]
    answer = explain(tmp_path, items, "p")
    assert (answer.code, answer.json["outcome"]) == (0, "not judged")

    no = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "busy"}
    waits["status"] = {"conditions": [no]}
    answer = explain(tmp_path, items, "p")
    assert answer.first_line.endswith("Its scheduler, other, says Unschedulable: busy.")
    assert (answer.code, answer.text.count("busy")) == (1, 1)
    assert "Not judged: The rules of other" in answer.text
    assert "Insufficient" not in answer.text
    assert "The rules of" not in explain(tmp_path, items, "p", "--scheduler-name", "other").text


def test_a_resource_that_no_node_lists_is_insufficient_unless_pods_run_with_it(tmp_path):
    slices = {"example.com/slice": "3"}
    template = pod("x")
    template["spec"]["containers"][0]["resources"] = {"limits": slices}
    asks = ["-f", manifest(tmp_path, workload("Deployment", "d", template))]
    assert explain(tmp_path, [node("n1")], *asks).json["outcome"] == "fits nowhere"
    runs = pod("runs", nodeName="n1", requests=slices)
    assert explain(tmp_path, [node("n1"), runs], *asks).json["outcome"] == "not judged"


def test_what_is_not_judged_of_all_workloads_is_said_once(tmp_path):
    path = manifest(tmp_path, *(workload("Deployment", name, pod("x")) for name in "abc"))
    source = write_snapshot(tmp_path, [node("n1")])
    for command in ("explain", "simulate"):
        assert Answer(command, "-f", path, "--snapshot", source).text.count("resourcequotas") == 1


def test_an_announced_node_is_waited_for_until_the_autoscaler_says_otherwise(tmp_path):
    waits = pod("p", requests={"cpu": "20"})
    waits["metadata"]["creationTimestamp"] = at(1)
    items = [node("n1"), pod("full", nodeName="n1", requests={"cpu": "20"}), waits]

    def first_fix(*said):
        events = [event(waits, why, "", when, "cluster-autoscaler") for why, when in said]
        return explain(tmp_path, [*items, *events], "p").fixes[0]

    wait = "wait for the node that cluster-autoscaler announced 2m ago"
    assert first_fix(("TriggeredScaleUp", 58)) == wait
    assert first_fix(("TriggeredScaleUp", 30)) == "add a node like n1"
    assert first_fix(("TriggeredScaleUp", 58), ("FailedScaleUp", 59)) == "add a node like n1"
