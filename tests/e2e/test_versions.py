"""Lodestone follows the cluster's version and gates.

What 1.34 has behind a gate is compared with the real components. The rest of 1.35 to 1.37
cannot be had here, so a snapshot or a proxy states the version.
"""

import json

import pytest

import reports
from fault_proxy import Action, FaultProxy
from harness import ApiError, Cluster, ControlPlane, SchedulerConfig, objects, stays, wait_for
from harness.objects import HOSTNAME
from harness.scheduler import scheduler_version
from reports import ACCOUNT, Answer
from serving import write_snapshot
from test_differential import SCORED
from test_scheduler import late_class, local_volume, stateful_set
from transcripts import lodestone

RESTARTS = "RestartAllContainersOnContainerExits"
GATE = "--feature-gates=MaxUnavailableStatefulSet=true"
NOTE = "The cluster runs Kubernetes 1.41"


def statement(version):
    header = {"apiVersion": "lodestone.scheduling/v1", "kind": "Snapshot"}
    return header | {"metadata": {"name": "cluster"}, "kubernetesVersion": version}


def config(folder, **keys):
    path = folder / "config.json"
    header = {"apiVersion": "lodestone.scheduling/v1", "kind": "LodestoneConfiguration"}
    path.write_text(json.dumps(header | keys))
    return f"--config={path}"


def restarting(name):
    pod = reports.pod(name)
    rule = {"action": "RestartAllContainers", "exitCodes": {"operator": "In", "values": [1]}}
    pod["spec"]["containers"][0] |= {"restartPolicy": "Never", "restartPolicyRules": [rule]}
    return pod


def test_the_version_comes_from_the_snapshot_unless_the_config_says_otherwise(tmp_path):
    def feasible(path, *flags):
        nodes = Answer("explain", "web", "--snapshot", path, *flags).json["nodes"]
        return sum(not node["reasons"] for node in nodes)

    new = objects.node("new")
    new["status"]["declaredFeatures"] = [RESTARTS]
    items = [ACCOUNT, new, objects.node("old"), restarting("web")]
    assert feasible(write_snapshot(tmp_path, items)) == 2
    assert (
        feasible(write_snapshot(tmp_path, items), config(tmp_path, kubernetesVersion="1.36")) == 1
    )
    path = write_snapshot(tmp_path, [*items, statement("v1.36.2-eks-1")])
    assert feasible(path) == 1
    assert feasible(path, config(tmp_path, featureGates={"NodeDeclaredFeatures": False})) == 2

    saved = tmp_path / "saved.json"
    saved.write_text(lodestone("snapshot", "--anonymize", "--snapshot", path).stdout)
    assert '"kubernetesVersion":"1.36.2"' in saved.read_text()
    answer = Answer("explain", "-A", "--snapshot", saved, "-o", "wide")
    assert "didn't match Pod's required features" in answer.text


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"kubernetesVersion": "latest"}, "kubernetesVersion: expected a version"),
        ({"featureGates": {"VolumeLimitScalling": True}}, "choose from DRADeviceTaintRules"),
    ],
)
def test_a_bad_override_is_named(tmp_path, keys, named):
    path = write_snapshot(tmp_path, [objects.node("a")])
    assert named in lodestone("audit", "--snapshot", path, config(tmp_path, **keys)).stderr


def test_a_bad_version_in_a_snapshot_is_named(tmp_path):
    path = write_snapshot(tmp_path, [objects.node("a"), statement("new")])
    assert "Snapshot: kubernetesVersion" in lodestone("audit", "--snapshot", path).stderr


def test_every_answer_says_once_that_the_cluster_is_newer(tmp_path, serve):
    pods = [reports.pod(name, {"app": name}, requests={"cpu": "99"}) for name in "ab"]
    items = [ACCOUNT, objects.node("n"), *pods]
    file = reports.manifest(tmp_path, reports.pod("c"), reports.pod("d"))
    commands = [["explain", "a"], ["explain", "a", "b"], ["explain", "-A"], ["explain", "-f", file]]
    commands += [["simulate", "-f", file], ["audit"], ["rebalance"]]
    known = write_snapshot(tmp_path, [*items, statement("1.37.3")])
    assert "The cluster runs" not in Answer("audit", "--snapshot", known).text
    path = write_snapshot(tmp_path, [*items, statement("1.41")])
    server = serve("--snapshot", path)
    for command in commands:
        for source in (["--snapshot", path], ["--server", server.url]):
            answer = Answer(*command, *source)
            assert answer.text.count(NOTE) == json.dumps(answer.json).count(NOTE) == 1, command
            assert NOTE in answer.json["versionNote"]
    assert server.log().count(NOTE) == 1


def test_the_page_says_that_the_cluster_is_newer(show, browser):
    show([objects.node("n"), reports.pod("web"), statement("1.41")])
    assert browser.text("main").count(NOTE) == 1


def test_a_live_cluster_s_version_is_saved_and_followed_through_an_upgrade(cluster):
    cluster.api.create(objects.node("a"))
    real = cluster.api.request("GET", "/version")["gitVersion"].removeprefix("v")
    saved = json.loads(lodestone("snapshot", f"--kubeconfig={cluster.plane.kubeconfig}").stdout)
    assert real.startswith(saved["items"][-1]["kubernetesVersion"])

    with FaultProxy.before_api_server(cluster.plane) as proxy:
        user = {"token": cluster.plane.tokens["admin"]}
        kubeconfig = cluster.plane.write_kubeconfig("upgraded", user, {"server": proxy.url})
        server = cluster.start_lodestone([], {"maxStaleness": "6s"}, kubeconfig)
        for version, refused in [
            ({"gitVersion": "v1.36.1"}, True),
            ({"gitVersion": "v1.36.1", "emulationMinor": "35"}, False),
        ]:
            body = json.dumps(version).encode()
            with proxy.fault(Action.REFUSE, "/version", status=200, body=body):
                wait_for(
                    lambda refused=refused: (
                        refused == bool(server.explain(restarting("a"))["nodes"][0]["reasons"])
                    ),
                    f"{version} to be followed",
                )
                answer = Answer(
                    "explain",
                    "-f",
                    reports.manifest(cluster.plane.folder, restarting("a")),
                    f"--kubeconfig={kubeconfig}",
                )
                assert answer.code == refused
        with proxy.fault(Action.REFUSE, "/version", status=403):
            assert Answer("audit", f"--kubeconfig={kubeconfig}").code == 0


def test_a_comparing_toleration_is_refused_while_its_gate_is_off(cluster, tmp_path):
    pod = reports.pod("web", tolerations=[{"key": "sla", "operator": "Gt", "value": "900"}])
    with pytest.raises(ApiError, match="Unsupported value"):
        cluster.api.create(pod, dryRun="All")
    node = objects.node("n", taints=[objects.taint("sla", "950")])
    arguments = "-f", reports.manifest(tmp_path, pod)
    refused = reports.explain(tmp_path, [node, statement("1.37")], *arguments)
    assert refused.json["outcome"] == "blocked"
    assert "needs the feature gate TaintTolerationComparisonOperators" in refused.text
    gate = config(tmp_path, featureGates={"TaintTolerationComparisonOperators": True})
    assert reports.explain(tmp_path, [node], *arguments, gate).json["outcome"] == "fits"


def claim(name, storage_class, size):
    spec = {"storageClassName": storage_class, "accessModes": ["ReadWriteOnce"]}
    spec["resources"] = {"requests": {"storage": size}}
    return objects.resource("PersistentVolumeClaim", name, spec=spec)


def test_storage_is_scored_as_by_kube_scheduler_with_that_gate(cluster, tmp_path):
    if scheduler_version() < (1, 33):
        pytest.skip("StorageCapacityScoring came with 1.33")
    api, driver = cluster.api, "scored.example.com"
    sizes = {"small": 11, "medium": 35, "large": 170}
    api.create_all(map(objects.node, sizes))
    api.create_all([late_class("local", "kubernetes.io/no-provisioner"), late_class("new", driver)])
    if not api.find("CSIDriver", driver):
        api.create(objects.resource("CSIDriver", driver, spec={"storageCapacity": True}))
    for node, size in sizes.items():
        volume = local_volume(node, node)
        volume["spec"]["capacity"]["storage"] = f"{size}Gi"
        api.create(volume)
        api.patch(
            "PersistentVolume", node, {"status": {"phase": "Available"}}, subresource="status"
        )
        capacity = {"storageClassName": "new", "capacity": f"{size}Gi"}
        capacity |= {"nodeTopology": {"matchLabels": {HOSTNAME: node}}}
        api.create(objects.resource("CSIStorageCapacity", node, **capacity))
    mounts = {"static": [("local", "10Gi")], "dynamic": [("new", "3Gi"), ("new", "4Gi")]}
    mounts["both"] = [("new", "1Gi"), ("local", "6Gi")]
    gate = config(tmp_path, featureGates={"StorageCapacityScoring": True})
    flags = ["--feature-gates=StorageCapacityScoring=true", "-v=10"]
    scheduler = cluster.start_scheduler(SchedulerConfig(flags=flags))
    for name, wanted in mounts.items():
        claims = [claim(f"{name}-{i}", *each) for i, each in enumerate(wanted)]
        api.create_all(claims)
        volumes = [
            {"name": n, "persistentVolumeClaim": {"claimName": n}}
            for n in map(objects.name_of, claims)
        ]
        pod = objects.pod(name, volumes=volumes)
        question = (
            "explain",
            "-f",
            reports.manifest(tmp_path, pod),
            f"--kubeconfig={cluster.plane.kubeconfig}",
        )
        assert "VolumeBinding" not in Answer(*question).json["nodes"][0]["scores"]
        nodes = Answer(*question, gate).json["nodes"]
        ours = {
            node["name"]: int(node["scores"]["VolumeBinding"]) for node in nodes if node["scores"]
        }
        api.create(pod)

        def theirs(name=name):
            rows = SCORED.findall(scheduler.log())
            return {n: int(s) for p, plugin, n, s in rows if (p, plugin) == (name, "VolumeBinding")}

        wait_for(lambda ours=ours, theirs=theirs: len(theirs()) >= len(ours), "its scores")
        assert ours == theirs()
        assert len(set(ours.values())) == len(ours) > 1
        if name == "static":
            wait_for(lambda: "claimRef" in api.get("PersistentVolume", "large")["spec"], "a volume")


@pytest.mark.parametrize(("policy", "most"), [("Parallel", 3), ("OrderedReady", "50%")])
def test_a_stateful_set_loses_as_many_pods_as_its_controller_deletes(gated, tmp_path, policy, most):
    """The new template fits nowhere, so the rollout stops after its first step."""
    api, kubeconfig = gated.api, f"--kubeconfig={gated.plane.kubeconfig}"
    api.create(objects.node("n"))
    workload = stateful_set("db", 5, "")
    del workload["spec"]["volumeClaimTemplates"]
    workload["spec"]["podManagementPolicy"] = policy
    workload["spec"]["updateStrategy"] = {"rollingUpdate": {"maxUnavailable": most}}
    workload["spec"]["template"]["spec"]["schedulerName"] = "default-scheduler"
    api.create(workload)
    running = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    for name in (f"db-{i}" for i in range(5)):
        wait_for(lambda name=name: gated.placements().get(name), f"{name} to be bound")
        api.patch("Pod", name, {"status": running}, subresource="status")
    wait_for(lambda: api.get("StatefulSet", "db")["status"].get("availableReplicas") == 5, "it all")

    workload["spec"]["template"]["spec"]["nodeSelector"] = {"disk": "none"}
    question = "simulate", "-f", reports.manifest(tmp_path, workload), kubeconfig
    without = Answer(*question)
    assert without.json["results"][0]["oldCount"] == 4
    assert "maxUnavailable does nothing" in without.text
    gate = config(tmp_path, featureGates={"MaxUnavailableStatefulSet": True})
    left = Answer(*question, gate).json["results"][0]["oldCount"]
    api.patch("StatefulSet", "db", {"spec": workload["spec"]})

    def old_pods():
        return sum(map(bool, gated.placements().values()))

    wait_for(lambda: old_pods() == left and "" in gated.placements().values(), f"{left} old pods")
    stays(lambda: old_pods() == left, "the rollout is stuck", seconds=2)
    assert left == {3: 2, "50%": 3}[most]


@pytest.fixture(scope="module")
def gated_plane():
    with ControlPlane([GATE]) as plane:
        yield plane


@pytest.fixture
def gated(gated_plane):
    gated_plane.reset()
    with Cluster(gated_plane) as cluster:
        cluster.watch_pods(reap=True)
        cluster.start("stock", scheduler_names=["default-scheduler"])
        cluster.start_controller_manager(["statefulset"], [GATE])
        yield cluster
