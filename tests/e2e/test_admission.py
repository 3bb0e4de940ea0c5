"""--dry-run=server, and kubectl's habits, against a real control plane."""

import json
import subprocess

import pytest
import yaml

from harness import lodestone_binary, objects, wait_for
from harness.process import REPOSITORY
from node_agents import run_until_settled
from test_cli_live import kubeconfig_with
from transcripts import lodestone
from webhook import webhook

SIDECAR = {"name": "proxy", "image": "proxy:1", "resources": {"requests": {"cpu": "3"}}}


def workload(kind="Deployment", labels=None, **spec):
    labels = labels or {"app": "web"}
    pod = objects.pod("web", labels, requests={"cpu": "1"}, schedulerName="default-scheduler")
    template = {"metadata": {"labels": labels}, "spec": pod["spec"]}
    if kind == "Job":
        template["spec"]["restartPolicy"] = "Never"
    else:
        spec["selector"] = {"matchLabels": labels}
    return objects.resource(kind, "web", spec={"template": template, **spec})


@pytest.fixture
def ask(cluster):
    """Runs a command on a cluster with one node of four CPUs. Objects go to -f."""
    cluster.api.create(objects.node("n1", allocatable={"cpu": "4"}))

    def run(*words, kubeconfig=cluster.plane.kubeconfig):
        documents = [word for word in words if isinstance(word, dict)]
        flags = [word for word in words if not isinstance(word, dict)]
        flags += ["-f", "-"] if documents else []
        return lodestone(*flags, "--kubeconfig", kubeconfig, stdin=yaml.safe_dump_all(documents))

    return run


@pytest.fixture
def injector(cluster):
    """Adds a sidecar to every pod."""

    def containers():
        return len(cluster.api.create(objects.pod("probe"), dryRun="All")["spec"]["containers"])

    patch = [{"op": "add", "path": "/spec/containers/-", "value": SIDECAR}]
    with webhook(cluster.plane, "pods", lambda _: patch):
        wait_for(lambda: containers() == 2, "the webhook to apply")
        yield
    wait_for(lambda: containers() == 1, "the webhook to go")


@pytest.mark.usefixtures("injector")
def test_a_dry_run_sees_an_injected_sidecar_and_creates_nothing(cluster, ask):
    claims = [{"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}]
    stateful = workload(
        "StatefulSet",
        replicas=2,
        volumeClaimTemplates=[{"metadata": {"name": "d"}, "spec": claims[0]}],
    )
    stateful["spec"]["template"]["spec"]["containers"][0]["volumeMounts"] = [
        {"name": "d", "mountPath": "/d"}
    ]
    late = objects.resource(
        "StorageClass",
        "late",
        {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
        provisioner="disk.example.com",
        volumeBindingMode="WaitForFirstConsumer",
    )
    for manifest in [workload(replicas=2), workload("Job", parallelism=2), stateful]:
        assert ask("explain", late, manifest).returncode == 0
        done = ask("explain", "--dry-run=server", late, manifest)
        assert done.returncode == 1, done.stderr
        assert "1 of 2 pods fits" in done.stdout
        assert cluster.api.list(manifest["kind"]) + cluster.api.list("Pod") == []


def test_pod_security_is_judged_with_or_without_a_dry_run(cluster, ask):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.api.create(objects.resource("Namespace", "strict", {"labels": labels}))
    done = ask("explain", "-n", "strict", workload())
    assert (done.returncode, "allowPrivilegeEscalation" in done.stdout) == (1, True)
    done = ask("simulate", "-n", "strict", "--dry-run=server", workload())
    assert done.returncode == 1
    assert "violates PodSecurity" in done.stdout


def test_a_dry_run_refuses_to_change_an_immutable_field_and_keeps_the_live_count(cluster, ask):
    cluster.api.create(workload(replicas=5))
    cluster.api.create(workload("Job"))
    done = ask("explain", "--dry-run=server", workload(labels={"app": "other"}))
    assert done.returncode == 2
    assert "field is immutable" in done.stderr
    assert "4 of 5 pods fit" in ask("explain", "--dry-run=server", workload()).stdout
    assert ask("explain", "--dry-run=server", workload("Job")).returncode == 0


def test_a_dry_run_does_not_hold_against_a_pod_what_its_files_would_create(ask):
    new = objects.resource("Namespace", "new")
    done = ask("explain", "--dry-run=server", "-n", "new", new, workload())
    assert done.returncode == 0, done.stderr
    assert "the Namespace new is not applied yet" in done.stdout
    done = ask("explain", "-n", "new", workload())
    assert (done.returncode, done.stderr) == (2, 'lodestone: there is no namespace "new"\n')


def test_the_rights_of_the_first_release_leave_admission_not_judged(cluster, ask):
    kinds = "nodes pods namespaces services replicationcontrollers persistentvolumeclaims "
    kinds += "persistentvolumes replicasets statefulsets storageclasses poddisruptionbudgets"
    rule = {"apiGroups": ["*"], "resources": kinds.split(), "verbs": ["list", "watch"]}
    kubeconfig = kubeconfig_with(cluster, [rule])
    done = ask("explain", workload(), kubeconfig=kubeconfig)
    assert done.returncode == 0
    assert "limitranges, resourcequotas, which could not be read" in done.stdout
    assert ask("explain", "--dry-run=server", workload(), kubeconfig=kubeconfig).returncode == 2

    saved = cluster.plane.folder / "partial.json"
    saved.write_text(ask("snapshot", kubeconfig=kubeconfig).stdout)
    manifest = json.dumps(workload())
    assert (
        lodestone("explain", "-f", "-", "--snapshot", saved, stdin=manifest).stdout == done.stdout
    )
    served = cluster.start_lodestone(kubeconfig=kubeconfig)
    assert (
        lodestone("explain", "-f", "-", "--server", served.url, stdin=manifest).stdout
        == done.stdout
    )


def test_a_workload_is_named_as_in_kubectl_and_shows_its_controllers_failure(cluster, ask):
    cluster.start_controller_manager()
    cluster.start("stock", scheduler_names=["default-scheduler"])
    cluster.api.create(workload(replicas=5))
    refused = workload("ReplicaSet", {"app": "refused"})
    refused["spec"]["template"]["spec"]["priorityClassName"] = "absent"
    cluster.api.create(refused)
    run_until_settled(cluster.api, lambda: len(cluster.placements()) == 5, quiet=2)

    first = ask("explain", "deploy/web")
    assert first.returncode == 1
    assert "Deployment default/web: 4 of 5 pods fit." in first.stdout
    assert "PodScheduled:  Unschedulable" in first.stdout
    for words in ["explain deployment.apps/web", "-n default explain deploy web"]:
        assert ask(*words.split()).stdout == first.stdout
    assert "no PriorityClass with name absent was found" in ask("explain", "rs/web").stdout
    assert ask("explain", "deploy/web", "-o", "name").stdout == "deployment.apps/web\n"
    (pending,) = [name for name, node in cluster.placements().items() if not node]
    assert ask("explain", "-o", "name").stdout == f"pod/{pending}\nreplicaset.apps/web\n"
    assert "does not fit on n1" in ask("explain", pending, "--node", "n1").stdout
    assert ask("explain", pending, "--node", "n9").returncode == 2
    assert ask("explain", "sts/web").returncode == 2

    cluster.api.create(objects.resource("Namespace", "deploy"))
    cluster.api.create(objects.pod("web", namespace="deploy", nodeName="n1"))
    assert ask("explain", "deploy/web").stdout.startswith("deploy/web has the node n1")


def test_impersonation_and_the_timeout_reach_the_api_server(ask):
    assert 'User "nobody" cannot list' in ask("audit", "--as", "nobody").stderr
    assert ask("audit", "--as", "nobody", "--as-group", "system:masters").returncode == 0
    assert "control character" in ask("audit", "--as", "a\r\nX: y").stderr
    assert "timed out" in ask("audit", "--request-timeout", "1ns").stderr.replace(
        "timeout", "timed out"
    )
    assert ask("audit", "--request-timeout", "30").returncode == 0


@pytest.mark.parametrize(
    ("line", "offered"),
    [("ex", "explain"), ("-n x simulate --dra", "--drain"), ("explain -o y", "yaml")],
)
def test_bash_completes_commands_flags_and_choices(line, offered):
    script = 'source <("$0" completion bash); COMP_WORDS=(lodestone "$@"); COMP_CWORD=$#; '
    script += '_lodestone; echo "${COMPREPLY[*]}"'
    argv = ["bash", "-c", script, lodestone_binary(), *line.split()]
    assert subprocess.check_output(argv, text=True, cwd=REPOSITORY) == f"{offered}\n"
