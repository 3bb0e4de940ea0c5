"""Gangs under the own loop, and what other front ends say of them."""

import contextlib
import json
import time

import pytest

from custom_resources import custom_resource
from fault_proxy import Action, FaultProxy
from harness import ApiError, objects, stays, wait_for
from harness.objects import RACK, ZONE, node, pod, resource
from serving import write_snapshot
from test_scheduler import late_class, local_volume, stateful_set, told
from test_workloads import write
from transcripts import lodestone

GPU = "nvidia.com/gpu"
TRAIN = {"app": "train"}
REQUIRED = "kueue.x-k8s.io/podset-required-topology"
PREFERRED = "kueue.x-k8s.io/podset-preferred-topology"
COSCHEDULING, VOLCANO = "scheduling.x-k8s.io/v1alpha1", "scheduling.volcano.sh/v1beta1"
HELD = "lodestone.scheduling/Held"


def racks(*sizes):
    """Nodes of eight GPUs, called r0-0 and so on. Each two racks are a zone."""
    return [
        node(f"r{r}-{i}", {RACK: f"r{r}", ZONE: f"z{r // 2}"}, allocatable={GPU: "8"})
        for r, size in enumerate(sizes)
        for i in range(size)
    ]


def gpu_pod(name, gpus=8, labels=None, **fields):
    made = pod(name, labels, **fields)
    made["spec"]["containers"][0]["resources"] = {
        side: {GPU: str(gpus)} for side in ("requests", "limits")
    }
    return made


def gang(name, size, key=RACK, gpus=8, homes=(), **fields):
    """With `homes`, the members are running there."""
    rules = {"gang": {"name": name, "minPods": size, **({"topologyKey": key} if key else {})}}
    where = [{"nodeName": home} for home in homes] or [{}] * size
    return [
        gpu_pod(f"{name}-{i}", gpus, {"app": name}, rules=rules, **where[i], **fields)
        for i in range(size)
    ]


def racks_of(placed):
    return {home.partition("-")[0] for home in placed.values()}


def bound(cluster, prefix):
    return {p: home for p, home in cluster.placements().items() if home and p.startswith(prefix)}


def names(pods):
    return [objects.name_of(each) for each in pods]


def job(name, member, size):
    template = {
        "metadata": {key: member["metadata"][key] for key in ("labels", "annotations")},
        "spec": {**member["spec"], "restartPolicy": "Never"},
    }
    return resource("Job", name, spec={"parallelism": size, "template": template})


@contextlib.contextmanager
def pod_groups(api, version, has_status=True):
    """Installs the CRD, and gives a function that creates a PodGroup and returns its path."""
    with custom_resource(api, version, "PodGroup", has_status) as path:

        def create(name, **spec):
            made = {"apiVersion": version, "kind": "PodGroup", "metadata": {"name": name}}
            api.request("POST", path, {**made, "spec": spec})
            return f"{path}/{name}"

        yield create


def test_a_self_affine_job_runs_whole_every_time(cluster):
    cluster.api.create_all([*racks(4, 4, 4), gpu_pod("stray", 1, nodeName="r0-2")])
    cluster.start("standalone")
    cluster.start_controller_manager(["job"])
    for run in range(50):
        name = f"run{run}"
        [member, *_] = gang(name, 4, key=None, affinity=objects.affinity({"app": name}, RACK))
        cluster.api.create(job(name, member, 4))
        placed = wait_for(lambda n=name: len(on := bound(cluster, f"{n}-")) == 4 and on, name)
        assert racks_of(placed) in ({"r1"}, {"r2"})
        cluster.api.patch("Job", name, {"spec": {"suspend": True}})
        wait_for(lambda n=name: not reap(cluster, n), f"the pods of {name} to go")


def reap(cluster, app):
    pods = cluster.api.list("Pod", labelSelector=f"app={app}")
    for each in pods:
        if "deletionTimestamp" in each["metadata"]:
            with contextlib.suppress(ApiError):
                cluster.api.delete("Pod", objects.name_of(each))
    return pods


def test_a_gang_waits_for_its_members_and_takes_the_tightest_rack(cluster):
    cluster.api.create_all(racks(5, 3, 2))
    cluster.start("standalone")
    *early, last = gang("train", 3)
    cluster.api.create_all(early)
    assert told(cluster, "train-0", "WaitingForGang").endswith("rest of its 3 pods to be created")
    assert bound(cluster, "train") == {}
    cluster.api.create(last)
    assert racks_of(cluster.wait_bound(names([*early, last]))) == {"r1"}


@pytest.mark.parametrize("rule", ["anti-affinity", "node affinity", "bound volume"])
def test_the_domain_is_chosen_under_every_rule(cluster, rule):
    """Without the rule, the first rack is the tightest."""
    cluster.api.create_all(racks(1, 3))
    in_second = {"matchExpressions": [{"key": RACK, "operator": "In", "values": ["r1"]}]}
    members = gang("train", 2, gpus=4)
    if rule == "anti-affinity":
        members = gang("train", 2, gpus=4, affinity=objects.anti_affinity(TRAIN))
    elif rule == "node affinity":
        members[1]["spec"]["nodeSelector"] = {RACK: "r1"}
    else:
        shape = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
        volume = {"capacity": {"storage": "1Gi"}, "local": {"path": "/data"}, **shape}
        volume["nodeAffinity"] = {"required": {"nodeSelectorTerms": [in_second]}}
        claim = {"resources": {"requests": {"storage": "1Gi"}}, "volumeName": "disk", **shape}
        done = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        cluster.api.create(resource("PersistentVolume", "disk", spec=volume))
        cluster.api.create(resource("PersistentVolumeClaim", "data", done, spec=claim))
        mount = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
        members[1]["spec"]["volumes"] = [mount]
    cluster.start("standalone")
    assert racks_of(cluster.place(members)) == {"r1"}


@pytest.mark.parametrize("priority", [0, 10])
def test_small_jobs_do_not_overtake_a_gang_that_gathers_room(cluster, priority):
    small = [
        gpu_pod(f"small-{i}", 4, nodeName=f"r0-{i % 2}", restartPolicy="Never") for i in range(4)
    ]
    cluster.api.create_all([*racks(2), *small])
    cluster.start("standalone")
    members = gang("train", 2, priorityClassName=cluster.priority_class(priority, "Never"))
    cluster.api.create_all(members)
    wait_for(lambda: "takes 0 of 2" in told(cluster, "train-1", "Unschedulable"), "the shortfall")
    for i in range(4):
        cluster.api.create(gpu_pod(f"late-{i}", 4))
        cluster.wait_unschedulable(f"late-{i}")
        cluster.api.delete("Pod", f"small-{i}")
    cluster.wait_bound(names(members))
    assert bound(cluster, "late") == {}


def test_a_gang_holds_nothing_for_a_pod_that_never_ends(cluster):
    endless = gpu_pod("endless", 1, nodeName="r0-0", priorityClassName=cluster.priority_class(10))
    cluster.api.create_all([*racks(10), endless])
    cluster.start("standalone")
    cluster.api.create_all(gang("train", 10))
    wait_for(lambda: "takes 9 of 10" in told(cluster, "train-9", "Unschedulable"), "the shortfall")
    cluster.place([gpu_pod(f"small-{i}", 4) for i in range(19)])


def test_every_answer_says_for_what_room_is_held(cluster, tmp_path):
    cluster.api.create_all([*racks(2), gpu_pod("job", 1, nodeName="r0-0", restartPolicy="Never")])
    cluster.api.create(resource("Namespace", "other"))
    cluster.start("standalone")
    cluster.api.create_all(gang("train", 2))

    def held():
        pods = cluster.api.list("Pod", labelSelector="app=train")
        return {objects.condition(each, HELD).get("message") for each in pods}

    wait_for(lambda: held() == {"r0-0", "r0-1"}, "the members to show their nodes")
    small = gpu_pod("small", 1)
    cluster.api.create_all([small, gpu_pod("foreign", 1, namespace="other")])
    cause = "had room that is held for the gang train"
    assert f"2 node(s) {cause}" in told(cluster, "small", "Unschedulable")
    assert cause in wait_for(lambda: cluster.events("small", "FailedScheduling"), "an Event")[0]
    assert "for a gang of another namespace" in cluster.wait_unschedulable("foreign", "other")
    for verdict in cluster.lodestone.explain(small)["nodes"]:
        assert [each["message"] for each in verdict["reasons"]] == [f"node(s) {cause}"]

    live = ["--kubeconfig", cluster.plane.kubeconfig]
    saved = tmp_path / "saved.json"
    saved.write_text(lodestone("snapshot", *live).stdout)
    for source in (live, ["--snapshot", saved]):
        run = lodestone("explain", "small", *source)
        assert (run.returncode, cause in " ".join(run.stdout.split())) == (1, True), run.stdout
        own = json.loads(lodestone("explain", "train-0", "-o", "json", *source).stdout)
        assert own["summary"]["feasibleCount"] == 1
        assert "Room is held for 2 members of the pod's gang." in own["notes"]

    cluster.api.delete("Pod", "train-1")
    cluster.wait_bound(["small"])
    wait_for(lambda: not any(held()), "the condition to be cleared")


def finish(cluster, name, phase="Succeeded"):
    cluster.api.patch("Pod", name, {"status": {"phase": phase}}, "default", "status")


def running(cluster, count):
    def bound_now():
        pods = cluster.api.list("Pod", fieldSelector="status.phase=Pending,spec.nodeName!=")
        return len(pods) == count and names(pods)

    return wait_for(bound_now, f"{count} pods to be bound", timeout=40)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_job_with_more_completions_than_members_runs_to_its_end(cluster, restarts):
    cluster.api.create_all(racks(4))
    cluster.start("standalone")
    cluster.start_controller_manager(["job"])
    manifest = job("train", gang("train", 4)[0], 4)
    manifest["spec"]["completions"] = 6
    cluster.api.create(manifest)
    first = running(cluster, 4)
    if restarts:
        cluster.lodestone.kill()
    for name in first:
        finish(cluster, name)
    if restarts:
        cluster.start("standalone")
    for name in running(cluster, 2):
        finish(cluster, name)
    wait_for(lambda: objects.condition(cluster.api.get("Job", "train"), "Complete"), "its end")


def test_the_retry_of_the_last_member_is_placed_and_said_to_fit(cluster, tmp_path):
    """The pods have no Job to count them, and no Lodestone saw them succeed."""
    *done, retry = gang("train", 4, homes=["r0-0", "r0-1", "r0-2", ""])
    cluster.api.create_all([*racks(3), *done, retry, gpu_pod("plain", nodeName="r0-0")])
    for name in [*names(done), "plain"]:
        finish(cluster, name)
    saved = tmp_path / "saved.json"
    saved.write_text(lodestone("snapshot", "--kubeconfig", cluster.plane.kubeconfig).stdout)
    assert '"plain"' not in saved.read_text()
    answer = lodestone("explain", "train-3", "--snapshot", saved, "--schedule", "lodestone")
    assert answer.returncode == 0, answer.stdout
    cluster.start("standalone")
    cluster.wait_bound(["train-3"])


def test_two_gangs_do_not_split_the_volumes_of_a_new_node(cluster):
    cluster.api.create(late_class("local", "kubernetes.io/no-provisioner"))
    cluster.api.create_all(local_volume(f"disk-{i}", "r0-0") for i in range(6))
    cluster.start("standalone")
    cluster.start_controller_manager(["persistentvolume-binder"])
    claim = stateful_set("x", 1, "local")["spec"]["volumeClaimTemplates"][0]["spec"]
    for pair in zip(gang("a", 4, gpus=1), gang("b", 4, gpus=1), strict=True):
        for member in pair:
            name = objects.name_of(member)
            mount = {"name": "data", "persistentVolumeClaim": {"claimName": name}}
            member["spec"]["volumes"] = [mount]
            cluster.api.create(resource("PersistentVolumeClaim", name, spec=claim))
            cluster.api.create(member)
    told(cluster, "b-3", "Unschedulable")
    cluster.api.create_all(racks(1))
    cluster.wait_bound(names(gang("a", 4)))
    wait_for(lambda: "takes 2 of 4" in told(cluster, "b-3", "Unschedulable"), "the shortfall")
    assert bound(cluster, "b-") == {}


def test_a_lone_preemptor_spares_a_gang(cluster):
    lone = gpu_pod("lone", nodeName="r0-2")
    cluster.api.create_all([*racks(3), *gang("train", 2, homes=["r0-0", "r0-1"]), lone])
    urgent = gpu_pod("urgent", priorityClassName=cluster.priority_class(10))
    assert victims_of(cluster, [urgent]) == {"lone"}


def test_the_server_judges_gangs_as_the_command_line_does(serve, tmp_path):
    cluster = [*racks(2, 2), *gang("train", 2)]
    snapshot = write_snapshot(tmp_path, cluster)
    served = serve("--snapshot", snapshot).post("/explain", {"podName": "train-0"})
    printed = json.loads(
        lodestone("explain", "train-0", "--snapshot", snapshot, "-o", "json").stdout
    )
    assert served["outcome"] == printed["outcome"] != "blocked"
    assert len(served["gang"]["placements"]) == 2


def test_a_gang_that_could_never_fit_holds_nothing(cluster):
    cluster.api.create_all([*racks(2, 2), *gang("huge", 3)])
    cluster.start("standalone")
    assert "rack r0 takes 2 of 3" in told(cluster, "huge-0", "Unschedulable")
    assert len(set(cluster.place([gpu_pod(f"small-{i}") for i in range(4)]).values())) == 4


def test_a_member_whose_binding_fails_keeps_its_room_and_is_retried(cluster):
    cluster.api.create_all(racks(2))
    with FaultProxy.before_api_server(cluster.plane) as proxy:
        user = {"token": cluster.plane.tokens["admin"]}
        kubeconfig = cluster.plane.write_kubeconfig("proxied", user, {"server": proxy.url})
        cluster.start("standalone", kubeconfig=kubeconfig)
        with proxy.fault(Action.REFUSE, "/train-1/binding", status=403):
            cluster.api.create_all(gang("train", 2))
            told(cluster, "train-1", "SchedulerError")
            cluster.api.create(gpu_pod("stranger"))
            cluster.wait_unschedulable("stranger")
        cluster.wait_bound(["train-0", "train-1"])


def test_a_lost_members_place_goes_to_its_replacement_and_is_freed_with_the_gang(cluster):
    cluster.api.create_all(racks(2))
    cluster.start("standalone")
    members = gang("train", 2)
    placed = cluster.place(members)
    cluster.api.create(gpu_pod("stranger"))
    cluster.wait_unschedulable("stranger")
    cluster.api.delete("Pod", "train-1")
    stays(lambda: not bound(cluster, "stranger"), "the place is kept", 1.5)
    assert cluster.place(members[1:]) == {"train-1": placed["train-1"]}

    for name in placed:
        cluster.api.delete("Pod", name)
    cluster.wait_bound(["stranger"], timeout=15)


def test_later_members_join_their_gang_after_a_restart(cluster):
    *running, later = gang("train", 3, homes=["r1-0", "r1-1", ""])
    cluster.api.create_all([*racks(1, 4, 4), *running])
    cluster.start("standalone")
    extra = {**later, "metadata": {**later["metadata"], "name": "extra"}}
    assert racks_of(cluster.place([later, extra])) == {"r1"}
    cluster.api.create({**later, "metadata": {**later["metadata"], "name": "too-many"}})
    assert "weren't in the same rack" in cluster.wait_unschedulable("too-many")


def test_a_leader_that_must_go_first_is_bound_where_its_workers_will_fit(cluster):
    cluster.api.create_all(racks(2, 3))
    cluster.start("standalone")
    leader, *workers = members = gang("serve", 3)
    for each in members:
        each["metadata"]["annotations"]["leaderworkerset.sigs.k8s.io/exclusive-topology"] = RACK
    assert racks_of(cluster.place([leader])) == {"r1"}
    cluster.api.create(gpu_pod("stranger", nodeSelector={RACK: "r1"}))
    cluster.wait_unschedulable("stranger")
    assert racks_of(cluster.place(workers)) == {"r1"}


def victims_of(cluster, members):
    before = set(cluster.placements())
    cluster.start("standalone")
    cluster.watch_pods(reap=True)
    cluster.place(members)
    return before - set(cluster.placements())


def test_one_victim_is_taken_where_many_would_also_do(cluster):
    many = [gpu_pod(f"small-{i}", 1, nodeName="r0-0") for i in range(8)]
    cluster.api.create_all([*racks(3), *many, gpu_pod("large", nodeName="r0-1")])
    members = gang("train", 2, priorityClassName=cluster.priority_class(10))
    assert victims_of(cluster, members) == {"large"}


def test_victims_come_from_one_gang_rather_than_two(cluster):
    others = [*gang("a", 1, homes=["r0-0"]), *gang("b", 1, homes=["r0-1"])]
    cluster.api.create_all([*racks(4), *others, *gang("c", 2, homes=["r0-2", "r0-3"])])
    members = gang("train", 2, priorityClassName=cluster.priority_class(10))
    assert victims_of(cluster, members) == {"c-0", "c-1"}


def test_nobody_is_evicted_unless_the_whole_gang_then_fits(cluster):
    high = cluster.priority_class(10)
    fixed = gpu_pod("peer", nodeName="r0-1", priorityClassName=high)
    cluster.api.create_all([*racks(2), gpu_pod("lesser", nodeName="r0-0"), fixed])
    cluster.start("standalone")
    cluster.api.create_all(gang("train", 2, priorityClassName=high))
    wait_for(lambda: "takes 0 of 2" in told(cluster, "train-1", "Unschedulable"), "the shortfall")
    assert cluster.lodestone.metric("preemptions_total") == 0


@pytest.mark.parametrize("freed", ["at once", "a node at a time"])
def test_interleaved_gangs_never_split_the_room(cluster, freed):
    fillers = [gpu_pod(f"filler-{i}", nodeName=f"r0-{i}") for i in range(10)]
    cluster.api.create_all(racks(10) + (fillers if freed != "at once" else []))
    cluster.start("standalone")
    for pair in zip(gang("a", 6), gang("b", 6), strict=True):
        cluster.api.create(pair[0])
        cluster.api.create(pair[1])
    for name in bound(cluster, "filler"):
        cluster.api.delete("Pod", name)
        time.sleep(0.05)
    cluster.wait_bound(names(gang("a", 6)))
    assert bound(cluster, "b-") == {}
    for name in bound(cluster, "a-"):
        cluster.api.delete("Pod", name)
    cluster.wait_bound(names(gang("b", 6)))


def test_a_pod_group_counts_although_its_crd_comes_later(cluster, tmp_path):
    """The launcher names no topology. No rack takes the workers, so they share a zone."""
    cluster.api.create_all([*racks(2, 0, 2, 1, 2), node("cpu-only")])
    cluster.start("standalone", {"maxStaleness": "6s"})
    label = {"scheduling.x-k8s.io/pod-group": "train"}
    workers = [gpu_pod(f"worker-{i}", 8, label, annotations={PREFERRED: RACK}) for i in range(3)]
    cluster.api.create_all([*workers, pod("launcher", label, requests={"cpu": "1"})])
    assert "no PodGroup.scheduling.x-k8s.io could be read" in told(
        cluster, "launcher", "SchedulerError"
    )
    with pod_groups(cluster.api, COSCHEDULING) as create:
        assert told(cluster, "launcher", "WaitingForGang").endswith("PodGroup to be created")
        create("train", minMember=4)
        assert racks_of(cluster.wait_bound(names(workers))) == {"r2", "r3"}

        create("next", minMember=3)
        label = {"scheduling.x-k8s.io/pod-group": "next"}
        notes = {REQUIRED: RACK}
        cluster.api.create_all(gpu_pod(f"next-{i}", 8, label, annotations=notes) for i in range(3))
        wait_for(lambda: "takes 2 of 3" in told(cluster, "next-0", "Unschedulable"), "the cause")
        saved = tmp_path / "saved.json"
        saved.write_text(lodestone("snapshot", "--kubeconfig", cluster.plane.kubeconfig).stdout)
    assert "rack r0 takes 2 of 3" in lodestone("explain", "next-0", "--snapshot", saved).stdout


@pytest.mark.parametrize("has_status", [True, False])
def test_volcanos_phase_is_written_and_its_tasks_are_counted(cluster, has_status):
    cluster.api.create_all(racks(4))

    def member(name, task):
        notes = {"scheduling.k8s.io/group-name": "train", "volcano.sh/task-spec": task}
        return gpu_pod(name, annotations=notes)

    with pod_groups(cluster.api, VOLCANO, has_status) as create:
        cluster.start("standalone")
        path = create("train", minMember=2, minTaskMember={"master": 1, "worker": 1})

        def phase():
            return cluster.api.request("GET", path).get("status", {}).get("phase")

        wait_for(lambda: phase() == "Inqueue", "the phase that operators wait for")
        cluster.api.create_all(member(f"worker-{i}", "worker") for i in range(4))
        told(cluster, "worker-0", "WaitingForGang")
        cluster.place([member("master", "master")])
        wait_for(lambda: phase() == "Running", "the gang to run")


def test_the_extender_refuses_its_own_gangs_and_ignores_others(cluster):
    labelled = gpu_pod("labelled", 1, {"scheduling.x-k8s.io/pod-group": "train"})
    cluster.api.create_all(racks(2))
    cluster.start("offload")
    cluster.api.create_all(gang("train", 2))
    assert "only Lodestone's own loop" in cluster.wait_unschedulable("train-0")
    cluster.place([labelled])
    findings = cluster.lodestone.post("/audit", {})["findings"]
    assert [(f["check"], f["subject"]) for f in findings] == [
        ("IgnoredGang", "Pod default/labelled")
    ]


def test_only_a_gang_that_nodes_may_help_is_marked_for_autoscalers(cluster):
    cluster.api.create_all(racks(2))
    cluster.start("standalone")
    apart = objects.anti_affinity({"app": "apart"}, RACK)
    mount = {"name": "data", "persistentVolumeClaim": {"claimName": "absent"}}
    cluster.api.create_all([*gang("large", 3), *gang("part", 3)[:2]])
    cluster.api.create_all([*gang("apart", 2, affinity=apart), *gang("claim", 2, volumes=[mount])])
    wait_for(lambda: "takes 2 of 3" in told(cluster, "large-0", "Unschedulable"), "the shortfall")
    told(cluster, "part-0", "WaitingForGang")
    told(cluster, "apart-0", "GangCannotFit")
    told(cluster, "claim-0", "GangCannotFit")


def test_the_condition_explain_and_simulate_name_what_is_lacking(cluster, tmp_path):
    stray = gpu_pod("stray", 1, nodeName="r1-2")
    cluster.api.create_all([*racks(2, 4), stray])
    cluster.start("standalone")
    live = ["--kubeconfig", cluster.plane.kubeconfig]
    cause = f"rack r1 takes 3 of 4; node r1-2 lacks 1 {GPU}, held by pod default/stray"
    members = gang("train", 4)
    simulated = lodestone("simulate", "-f", write(tmp_path / "j", [job("j", members[0], 4)]), *live)
    cluster.api.create_all(members)
    wait_for(lambda: told(cluster, "train-0", "Unschedulable").endswith(cause), "the condition")
    for run in (simulated, lodestone("explain", "train-0", *live)):
        assert (run.returncode, cause in " ".join(run.stdout.split())) == (1, True), run.stdout


def test_simulate_places_a_gang_whole_and_warns_of_pods_that_should_be_one(tmp_path):
    stray = gpu_pod("stray", 1, nodeName="r0-2")
    snapshot = write_snapshot(tmp_path, [*racks(4, 4), stray])

    def simulate(*manifests):
        path = write(tmp_path / "job.yaml", manifests)
        run = lodestone("simulate", "--snapshot", snapshot, "-f", path, "-o", "json")
        return json.loads(run.stdout)["results"]

    worker = gang("train", 5)[0]
    launcher = pod("x", TRAIN, rules={"gang": {"name": "train", "minPods": 5, "topologyKey": RACK}})
    results = simulate(job("launcher", launcher, 1), job("workers", worker, 4))
    assert {p["nodeName"][:2] for result in results for p in result["placements"]} == {"r1"}

    [loose] = simulate(job("j", gpu_pod("x", 8, TRAIN, affinity=objects.affinity(TRAIN, RACK)), 4))
    assert any("gang: {name: NAME, minPods: COUNT}" in note for note in loose["notes"])
