"""Whatever `explain -f` says will happen, happens.

Random workloads are put to Lodestone, and then applied to a control plane with its controllers.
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
    assert [e for e in errors if 'pods "web"' not in e and 'Pod "web"' not in e] == []


def set_up(cluster, seed, scenarios, folder):
    api = cluster.api
    for obj in [*shared_objects(seed), *(obj for each in scenarios for obj in each.cluster)]:
        if obj["kind"] == "PersistentVolumeClaim":
            wait_for(lambda: all(q["status"] for q in api.list("ResourceQuota")), "quotas' counts")
        api.create(obj, fieldValidation="Strict")
    wait_for(lambda: all(q["status"] for q in api.list("ResourceQuota")), "quotas' counts")
    wait_for(lambda: api.find("ServiceAccount", "default", scenarios[-1].name), "ServiceAccounts")
    api.create_all(pod for each in scenarios for pod in each.bystanders)
    apply(cluster, write(folder / "earlier.yaml", [o for each in scenarios for o in each.earlier]))
    run_until_settled(api, quiet=8)


def predicted(answer):
    placements = answer["workload"]["placements"]
    return {
        "wanted": len(placements),
        "placed": answer["workload"]["placedCount"],
        "preempts": any(placement["victims"] for placement in placements),
    }


def observed(api, scenario):
    spec = scenario.workload["spec"]
    wanted = spec.get("replicas", spec.get("parallelism", 1))
    if scenario.workload["kind"] == "DaemonSet":
        wanted = api.get("DaemonSet", "web", scenario.name)["status"]["desiredNumberScheduled"]
    pods = api.list("Pod", scenario.name, labelSelector="version=new")
    return {
        "wanted": wanted,
        "placed": sum(1 for pod in pods if objects.node_of(pod)),
        "preempts": not all(
            api.find("Pod", objects.name_of(pod), BYSTANDERS) for pod in scenario.bystanders
        ),
    }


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
        prediction = predicted(answer)
        assert run.returncode == (prediction["placed"] < prediction["wanted"])
        if answer["outcome"] != "not judged":
            said[each.name] = prediction

    def differences():
        seen = {each.name: observed(api, each) for each in scenarios if each.name in said}
        return {name: (said[name], seen[name]) for name in said if said[name] != seen[name]}

    apply(cluster, write(tmp_path / "all.yaml", [o for each in scenarios for o in each.manifest]))
    run_until_settled(api, lambda: not differences(), quiet=6)
    print(dict(outcomes))
    wrong = differences()
    for name in wrong:
        write(tmp_path / f"{name}.after.yaml", api.list("Pod", name) + api.list("Event", name))
    assert wrong == {}, f"(said, seen); the files are in {tmp_path}"
    assert len(said) >= 0.9 * BATCH
    assert {"fits", "fits nowhere", "blocked"} <= set(outcomes)
