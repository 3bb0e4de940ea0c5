"""Whatever `explain -f` says will happen, happens.

Random workloads are put to Lodestone, and then applied to a control plane with its controllers,
by kubectl or as a Helm upgrade.
LODESTONE_WORKLOADS=500 runs the long form, and LODESTONE_SEED picks other workloads.
"""

import json
import os
import subprocess
from collections import Counter

import pytest
import yaml

from harness import Cluster, ControlPlane, find_program, objects, wait_for
from node_agents import run_until_settled
from random_workloads import BYSTANDERS, Generator, shared_objects
from transcripts import lodestone

BATCH = 50
FIRST = int(os.environ.get("LODESTONE_SEED", "0"))
COUNT = int(os.environ.get("LODESTONE_WORKLOADS", BATCH))
CONTROLLERS = [
    "deployment",
    "replicaset",
    "replicationcontroller",
    "statefulset",
    "daemonset",
    "job",
    "garbagecollector",
    "persistentvolume-binder",
    "ephemeral-volume",
    "pvc-protection",
    "resourcequota",
    "serviceaccount",
]


@pytest.fixture
def cluster():
    with ControlPlane(service_accounts=True) as plane, Cluster(plane) as cluster:
        cluster.start_controller_manager(CONTROLLERS)
        backoff = {"podMaxBackoffSeconds": 1}
        cluster.start("stock", scheduler_names=["default-scheduler"], overrides=backoff)
        yield cluster


def write(path, documents):
    path.write_text(yaml.safe_dump_all(json.loads(json.dumps(documents))))
    return path


def apply(cluster, path):
    """A lone pod may be refused, which the comparison then sees."""
    argv = [find_program("kubectl"), "--kubeconfig", cluster.plane.kubeconfig, "apply", "-f", path]
    errors = subprocess.run(argv, capture_output=True, text=True, check=False).stderr.splitlines()
    expected = ('pods "web"', 'Pod "web"', "Warning: would violate PodSecurity")
    assert [e for e in errors if not any(words in e for words in expected)] == []


def release(cluster, scenarios, which, folder):
    """Applies the `earlier` or the `manifest` of each scenario, by Helm or by kubectl."""
    plain = [obj for each in scenarios if not each.helm_change for obj in getattr(each, which)]
    apply(cluster, write(folder / f"{which}.yaml", plain))
    chart = folder / "chart"
    (chart / "templates").mkdir(parents=True, exist_ok=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: app, version: 1.0.0}")
    helm = [find_program("helm"), "--kubeconfig", cluster.plane.kubeconfig, "upgrade", "--install"]
    for each in scenarios:
        if each.helm_change:
            write(chart / "templates" / "all.yaml", getattr(each, which))
            subprocess.run([*helm, "app", chart, "-n", each.name], capture_output=True, check=True)


def set_up(cluster, seed, scenarios, folder):
    api = cluster.api
    for obj in [*shared_objects(seed), *(obj for each in scenarios for obj in each.cluster)]:
        if obj["kind"] == "PersistentVolumeClaim":
            wait_for(lambda: all(q["status"] for q in api.list("ResourceQuota")), "quotas' counts")
        api.create(obj, fieldValidation="Strict")
    wait_for(lambda: all(q["status"] for q in api.list("ResourceQuota")), "quotas' counts")
    wait_for(lambda: api.find("ServiceAccount", "default", scenarios[-1].name), "ServiceAccounts")
    api.create_all(pod for each in scenarios for pod in each.bystanders)
    release(cluster, scenarios, "earlier", folder)
    run_until_settled(api, quiet=8)


def predicted(answer):
    placements = answer["workload"]["placements"]
    return {
        "wanted": len(placements),
        "placed": answer["workload"]["placedCount"],
        "preempts": any(placement["victims"] for placement in placements),
    }


def of_latest_template(api, scenario):
    """A selector of the workload's pods that its controller counts as up to date."""
    kind = scenario.workload["kind"]
    if not scenario.helm_change:
        return "version=new"
    stored = api.get(kind, "web", scenario.name)
    if kind == "StatefulSet":
        return f"controller-revision-hash={stored['status'].get('updateRevision')}"
    notes = stored["metadata"]["annotations"]
    if kind == "DaemonSet":
        return f"pod-template-generation={notes['deprecated.daemonset.template.generation']}"
    newest = max(api.list("ReplicaSet", scenario.name), key=revision_of)
    return f"pod-template-hash={newest['metadata']['labels']['pod-template-hash']}"


def revision_of(replica_set):
    return int(replica_set["metadata"]["annotations"]["deployment.kubernetes.io/revision"])


def observed(api, scenario):
    spec = scenario.workload["spec"]
    wanted = spec.get("replicas", spec.get("parallelism", 1))
    if scenario.workload["kind"] == "DaemonSet":
        wanted = api.get("DaemonSet", "web", scenario.name)["status"]["desiredNumberScheduled"]
    pods = api.list("Pod", scenario.name, labelSelector=of_latest_template(api, scenario))
    return {
        "wanted": wanted,
        "placed": sum(1 for pod in pods if objects.node_of(pod)),
        "preempts": not all(
            api.find("Pod", objects.name_of(pod), BYSTANDERS) for pod in scenario.bystanders
        ),
    }


def is_stuck_alike(scenario, said, seen):
    """A DaemonSet's controller takes the nodes in any order, so it may get further or less far."""
    if scenario.workload["kind"] != "DaemonSet" or not scenario.earlier:
        return False
    a, b = said.get(scenario.name), seen.get(scenario.name)
    return a and max(a["placed"], b["placed"]) < a["wanted"] and a == b | {"placed": a["placed"]}


@pytest.mark.parametrize("first", range(FIRST, FIRST + COUNT, BATCH))
def test_what_is_said_of_a_workload_comes_true(cluster, tmp_path, first):
    api = cluster.api
    scenarios = [Generator(seed).run() for seed in range(first, first + BATCH)]
    set_up(cluster, first // BATCH, scenarios, tmp_path)
    for each in scenarios:
        each.bystanders = [
            pod for pod in each.bystanders if api.find("Pod", objects.name_of(pod), BYSTANDERS)
        ]
    snapshot = tmp_path / "cluster.json"
    snapshot.write_text(lodestone("snapshot", "--kubeconfig", cluster.plane.kubeconfig).stdout)

    said, outcomes = {}, Counter()
    for each in scenarios:
        manifest = write(tmp_path / f"{each.name}.yaml", each.manifest)
        run = lodestone("explain", "--snapshot", snapshot, "-f", manifest, "-o", "json")
        assert run.returncode in (0, 1), run.stderr
        answer = json.loads(run.stdout)
        outcomes[answer["outcome"]] += 1
        outcomes["stuck rollouts"] += answer["workload"]["oldCount"] > 0
        outcomes["Helm upgrades"] += bool(each.helm_change)
        outcomes["refused by Pod Security"] += "enforces Pod Security" in run.stdout
        prediction = predicted(answer)
        assert run.returncode == (prediction["placed"] < prediction["wanted"])
        if answer["outcome"] != "not judged":
            said[each.name] = prediction

    def differences():
        seen = {each.name: observed(api, each) for each in scenarios if each.name in said}
        agreed = {each.name for each in scenarios if is_stuck_alike(each, said, seen)}
        agreed |= {name for name in said if said[name] == seen[name]}
        return {name: (said[name], seen[name]) for name in said.keys() - agreed}

    release(cluster, scenarios, "manifest", tmp_path)
    run_until_settled(api, lambda: not differences(), quiet=6)
    print(dict(outcomes))
    wrong = differences()
    for name in wrong:
        write(tmp_path / f"{name}.after.yaml", api.list("Pod", name) + api.list("Event", name))
    assert wrong == {}, f"(said, seen); the files are in {tmp_path}"
    assert len(said) >= 0.9 * BATCH
    assert all(outcomes[each] for each in ("fits", "fits nowhere", "blocked", "Helm upgrades"))
