"""Whether a release changes a template, and whether the API server takes it at all."""

import copy
import itertools
import json
import subprocess

import pytest
import yaml

from harness import ApiError, find_program, objects, wait_for
from reports import Answer, manifest, pod, workload
from test_cli_live import blocks, kubeconfig_with
from transcripts import lodestone


def template():
    """It leaves out all that the API server has a default for."""
    made = pod("x", {"app": "web"}, annotations={"checksum": "1"}, serviceAccountName="default")
    del made["spec"]["schedulerName"]
    made["spec"]["volumes"] = [
        {"name": "settings", "configMap": {"name": "settings"}},
        {"name": "scratch", "emptyDir": {"sizeLimit": "1024Mi"}},
        {"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "t"}}]}},
    ]
    made["spec"]["containers"][0] |= {
        "args": ["--name", ""],
        "env": [
            {"name": "MODE", "value": "a"},
            {"name": "EMPTY", "value": ""},
            {"name": "ME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
            {"name": "CPU", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}},
        ],
        "ports": [{"containerPort": 80}],
        "readinessProbe": {"httpGet": {"port": 80}, "initialDelaySeconds": 0},
        "resources": {"requests": {"cpu": 0.5, "memory": "1024Mi"}},
        "securityContext": {"runAsUser": 0, "privileged": False},
        "volumeMounts": [{"name": "scratch", "mountPath": "/a", "readOnly": False}],
    }
    return made


def main(made):
    return made["spec"]["containers"][0]


EDITS = {
    "nothing": lambda made: None,
    "spelling": lambda made: main(made)["resources"]["requests"].update(cpu="500m", memory="1Gi"),
    "a default": lambda made: main(made).update(imagePullPolicy="IfNotPresent"),
    "no default": lambda made: main(made).update(imagePullPolicy="Always"),
    "a variable": lambda made: main(made)["env"][0].update(value="b"),
    "one variable less": lambda made: main(made)["env"].pop(1),
    "an empty argument less": lambda made: main(made)["args"].pop(),
    "a zero less": lambda made: main(made)["securityContext"].pop("runAsUser"),
    "a false less": lambda made: main(made)["securityContext"].pop("privileged"),
    "no probe": lambda made: main(made).pop("readinessProbe"),
    "the checksum": lambda made: made["metadata"]["annotations"].update(checksum="2"),
    "no checksum": lambda made: made["metadata"]["annotations"].clear(),
}


def run(cluster, program, *arguments):
    argv = [find_program(program), "--kubeconfig", cluster.plane.kubeconfig, *arguments]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


def apply(cluster, how, folder, release, items):
    (folder / "templates").mkdir(parents=True, exist_ok=True)
    (folder / "Chart.yaml").write_text("{apiVersion: v2, name: app, version: 1.0.0}")
    file = folder / "templates" / "all.yaml"
    file.write_text(yaml.safe_dump_all(json.loads(json.dumps(items))))
    if how[0] == "helm":
        run(cluster, *how, release, folder)
    else:
        run(cluster, *how, "-f", file)


@pytest.mark.parametrize(
    "how",
    [["helm", "upgrade", "--install"], ["kubectl", "apply"], ["kubectl", "apply", "--server-side"]],
    ids=["helm", "kubectl", "server-side"],
)
def test_pods_are_replaced_just_if_the_stored_template_changes(cluster, tmp_path, how):
    api = cluster.api
    api.create(objects.node("n1"))
    cluster.start("stock", scheduler_names=["default-scheduler"])
    cluster.start_controller_manager(["deployment", "replicaset"])
    before, after, touched = [], [], []
    for i, (edit, is_touched) in enumerate(itertools.product(EDITS.values(), (False, True))):
        made = template()
        made["metadata"]["labels"]["app"] = name = f"web{i}"
        before.append(
            workload("Deployment", name, copy.deepcopy(made), strategy={"type": "Recreate"})
        )
        edit(made)
        after.append(workload("Deployment", name, made, strategy={"type": "Recreate"}))
        touched += [f"deploy/{name}"] * is_touched
    release = f"app{len(how)}"
    apply(cluster, how, tmp_path / "chart", release, before)
    run(cluster, "kubectl", "rollout", "restart", *touched)

    def have_settled():
        # No kubelet ends the pods that a restart deletes.
        for made in api.list("Pod"):
            if "deletionTimestamp" in made["metadata"]:
                api.delete("Pod", objects.name_of(made))
        counts = [each["status"].get("updatedReplicas") for each in api.list("Deployment")]
        homes = cluster.placements().values()
        has_all = len(api.list("ReplicaSet")) == len(before) + len(touched)
        return has_all and all(counts) and len(homes) == len(before) and all(homes)

    wait_for(have_settled, "the pods")
    (role,) = blocks("cli.md", "yaml")
    reader = ["--kubeconfig", kubeconfig_with(cluster, yaml.safe_load(role)["rules"])]
    (tmp_path / "saved.json").write_text(lodestone("snapshot", *reader).stdout)
    assert "MODE" not in (tmp_path / "saved.json").read_text()
    kinds = "nodes,pods,deployments,replicasets,serviceaccounts"
    (tmp_path / "get.yaml").write_text(run(cluster, "kubectl", "get", kinds, "-o", "yaml"))
    sources = [reader, ["--server", cluster.start_lodestone().url]]
    sources += [["--snapshot", tmp_path / name] for name in ("saved.json", "get.yaml")]
    said = []
    for source in sources:
        results = Answer("simulate", "-f", manifest(tmp_path, *after), *source).json["results"]
        assert not [each for each in results if "template" in str(each["notJudged"])]
        said.append(["#" in each["placements"][0]["pod"] for each in results])

    def templates():
        return [api.get("Deployment", objects.name_of(each))["spec"]["template"] for each in after]

    old = templates()
    apply(cluster, how, tmp_path / "chart", release, after)
    changed = [a != b for a, b in zip(old, templates(), strict=True)]
    if how[0] == "helm":
        run(cluster, "helm", "uninstall", release)
    assert changed.count(False) == 6
    assert said == [changed] * len(sources)


def stateful_set(size="1Gi", labels=None, **spec):
    wants = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    claims = [{"metadata": {"name": "data", "labels": labels or {}}, "spec": wants}]
    fields = {"serviceName": "db", "volumeClaimTemplates": claims, "replicas": 0, **spec}
    return workload("StatefulSet", "db", pod("x"), **fields)


def with_resources(container, **spec):
    made = pod("x", **spec)
    main(made)["resources"] = container
    return workload("Deployment", "new", made)


def test_what_the_api_server_refuses_is_an_error_that_names_the_field(cluster, tmp_path):
    job = workload("Job", "once", template())
    cluster.api.create_all([objects.node("n1"), stateful_set(), job])
    cluster.api.create(workload("DaemonSet", "agent", pod("x")))
    one_cpu = {"requests": {"cpu": "1"}}
    for applied, field in [
        (stateful_set("1024Mi", podManagementPolicy="OrderedReady"), ""),
        (stateful_set("2Gi"), "volumeClaimTemplates"),
        (stateful_set(labels={"chart": "2"}), "volumeClaimTemplates"),
        (stateful_set(serviceName="other"), "serviceName"),
        (stateful_set(podManagementPolicy="Parallel"), "podManagementPolicy"),
        (workload("DaemonSet", "agent", pod("x")), ""),
        (workload("DaemonSet", "agent", pod("x", {"app": "other"})), "selector"),
        (job, ""),
        (workload("Job", "once", pod("x", hostname="other")), "spec.template"),
        (with_resources({"requests": {"memroy": "1Gi"}}), "memroy"),
        (with_resources({"limits": {"gpu": "1"}}), "gpu"),
        (with_resources(one_cpu, resources=one_cpu), ""),
        (with_resources(one_cpu, resources={"requests": {"cpu": "999m"}}), "less than"),
    ]:
        name = objects.name_of(applied)
        try:
            if name == "new":
                cluster.api.create(applied, dryRun="All")
            else:
                run(
                    cluster,
                    "kubectl",
                    "apply",
                    "--dry-run=server",
                    "-f",
                    manifest(tmp_path, applied),
                )
            is_refused = False
        except (ApiError, subprocess.CalledProcessError):
            is_refused = True
        file = manifest(tmp_path, applied)
        done = lodestone("simulate", "-f", file, "--kubeconfig", cluster.plane.kubeconfig)
        assert (is_refused, done.returncode == 2) == (bool(field), bool(field)), (applied, done)
        assert field in done.stderr
