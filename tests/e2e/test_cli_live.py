"""The command line against a real control plane."""

import json
import os
import re
import uuid
from collections import Counter

import pytest
import yaml

from harness import ApiError, find_program, objects, wait_for
from harness.process import REPOSITORY
from transcripts import SHOP, TRANSCRIPTS, Shell, lodestone, shop_objects

SECRET = "hunter2"


def blocks(page, language):
    text = (REPOSITORY / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def kubeconfig_with(cluster, rules):
    """Of a new account that has only these rights."""
    name = f"reader-{uuid.uuid4().hex[:8]}"
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name}
    account = {"kind": "ServiceAccount", "name": name, "namespace": "default"}
    cluster.api.create(objects.resource("ServiceAccount", name, {"namespace": "default"}))
    cluster.api.create(objects.resource("ClusterRole", name, rules=rules))
    cluster.api.create(
        objects.resource("ClusterRoleBinding", name, roleRef=role, subjects=[account])
    )
    token = cluster.plane.service_account_token(name)

    def granted():
        try:
            return cluster.plane.client(token).request("GET", "/api/v1/pods")
        except ApiError as error:
            if error.status not in (401, 403):
                raise

    wait_for(granted, "the role to apply")
    return cluster.plane.write_kubeconfig(name, {"token": token})


def listing(*resources):
    return [{"apiGroups": [""], "resources": resources, "verbs": ["list"]}]


@pytest.fixture
def shop(cluster):
    for obj in shop_objects():
        cluster.api.create(obj, fieldValidation="Strict")
        if obj["kind"] == "Pod" and objects.node_of(obj):
            running = {"status": {"phase": "Running"}}
            cluster.api.patch("Pod", obj["metadata"]["name"], running, "shop", "status")
    return cluster


@pytest.fixture
def reader(shop):
    """The rights that the manual asks for."""
    (role,) = blocks("cli.md", "yaml")
    return kubeconfig_with(shop, yaml.safe_load(role)["rules"])


def test_a_read_only_account_gets_the_same_answers(tmp_path, reader):
    shell = Shell(tmp_path, "--kubeconfig", reader)
    for path in TRANSCRIPTS:
        shell.check(path)


def test_the_manuals_commands_run(tmp_path, reader):
    path = f"{find_program('kubectl').parent}:{os.environ['PATH']}"
    shell = Shell(tmp_path, env={"KUBECONFIG": str(reader), "PATH": path, "HOME": str(tmp_path)})
    commands = "".join(blocks("cli.md", "sh") + blocks("snapshots.md", "sh")).splitlines()
    assert commands
    for command in commands:
        output = shell.run(command)
        # The example cluster has faults to find.
        finds = command.split()[1] in ("explain", "audit")
        assert re.findall(r"\[exit \d+\]", output) == (["[exit 1]"] if finds else []), output


def test_the_namespace_is_the_contexts(reader):
    config = json.loads(reader.read_text())
    context = {**config["contexts"][0]["context"], "namespace": "shop"}
    config["contexts"].append({"name": "shopping", "context": context})
    reader.write_text(json.dumps(config))
    ask = ["explain", "db-0", "--kubeconfig", reader]
    assert lodestone(*ask).returncode == 2
    assert lodestone(*ask, "--context", "shopping").stdout.startswith("shop/db-0 runs on east-1")


def test_audit_names_each_pod_and_template_whose_rules_do_not_read(tmp_path, cluster):
    notes = {objects.RULES_ANNOTATION: "strictPreferences: true\n\t\nrebalance: true\n"}
    app = {"app": "a"}
    pod_spec = {"containers": [{"name": "main", "image": "app:1"}]}
    template = {"metadata": {"labels": app, "annotations": notes}, "spec": pod_spec}
    idle = {"replicas": 0, "selector": {"matchLabels": app}, "template": template}
    job = {
        "suspend": True,
        "template": {**template, "spec": {**pod_spec, "restartPolicy": "Never"}},
    }
    specs = {
        "Deployment": idle,
        "ReplicaSet": idle,
        "StatefulSet": idle,
        "ReplicationController": {**idle, "selector": app},
        "DaemonSet": {"selector": idle["selector"], "template": template},
        "Job": job,
        "CronJob": {"schedule": "@yearly", "jobTemplate": {"spec": job}},
    }
    cluster.api.create(objects.node("n1"))
    for kind, spec in specs.items():
        cluster.api.create(objects.resource(kind, "idle", {"namespace": "default"}, spec=spec))

    live = ["--kubeconfig", cluster.plane.kubeconfig]
    saved = tmp_path / "saved.json"
    saved.write_text(lodestone("snapshot", *live).stdout)
    for source in (live, ["--snapshot", saved]):
        done = lodestone("audit", "-A", "--strict", *source)
        named = re.findall(r"(\w+) default/idle \(InvalidRules, the template\)", done.stdout)
        assert (sorted(named), done.returncode) == (sorted(specs), 1), done.stdout
        assert done.stdout.count("line 2: invalid YAML") == len(specs)
        assert "InvalidRules" not in lodestone("audit", "-A", "-l", "app=b", *source).stdout

    owner = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "name": "idle",
        "uid": "1",
        "controller": True,
    }
    for i in range(5):
        pod = objects.pod(f"p{i}", annotations=notes, nodeName="n1" if i else "")
        pod["metadata"]["ownerReferences"] = [owner]
        cluster.api.create(pod)
    report = lodestone("audit", "-A", *live).stdout
    assert "Job default/idle (InvalidRules, 5 pods and the template)" in report
    assert ", ".join(f"default/p{i}" for i in range(5)) in report


def test_an_api_server_is_not_mistaken_for_lodestone(cluster):
    plane = cluster.plane
    done = lodestone("audit", "--server", plane.url, "--certificate-authority", plane.ca_file)
    assert (done.returncode, done.stdout) == (2, "")
    assert "To name a cluster, use --kubeconfig or --context." in done.stderr


def test_nodes_and_pods_are_enough_and_are_needed(shop):
    enough = ["--kubeconfig", kubeconfig_with(shop, listing("nodes", "pods"))]
    done = lodestone("explain", "shop/db-3", *enough)
    assert done.stdout.startswith("shop/db-3 fits none of 6 nodes.")
    assert "You may not list namespaces, services, " in done.stdout
    assert "You may not list namespaces, services, " in lodestone("explain", "-A", *enough).stdout

    done = lodestone("snapshot", "--kubeconfig", kubeconfig_with(shop, listing("pods")))
    assert (done.returncode, done.stdout) == (2, "")
    assert "cannot list nodes" in done.stderr


def test_a_snapshot_holds_no_secrets_and_gives_the_same_answers(tmp_path, shop):
    pod = objects.pod(
        "leaky",
        {"app": "leaky"},
        namespace="kube-public",
        annotations={"kubectl.kubernetes.io/last-applied-configuration": SECRET},
        volumes=[{"name": SECRET, "secret": {"secretName": SECRET}}],
        imagePullSecrets=[{"name": SECRET}],
    )
    pod["spec"]["containers"][0] |= {"env": [{"name": "KEY", "value": SECRET}], "args": [SECRET]}
    template = {"metadata": pod["metadata"], "spec": pod["spec"]}
    spec = {"selector": {"matchLabels": {"app": "leaky"}}, "template": template}
    shop.api.create(objects.resource("ReplicaSet", "leaky", {"namespace": "shop"}, spec=spec))
    shop.api.create(objects.resource("Secret", SECRET, {"namespace": "shop"}))
    shop.api.patch("Node", "east-1", {"spec": {"providerID": f"gce://{SECRET}/zone/east-1"}})
    shop.api.create(pod)

    done = lodestone("snapshot", "--kubeconfig", shop.plane.kubeconfig)
    assert done.stderr == "Saved 6 nodes and 9 pods.\n"
    assert SECRET not in done.stdout
    items = json.loads(done.stdout)["items"]
    assert [i["kind"] for i in items if objects.name_of(i) == "leaky"] == ["Pod", "ReplicaSet"]

    path = tmp_path / "cluster.json"
    path.write_text(done.stdout)
    for command in (["explain", "-A"], ["audit", "-A"], ["simulate", "-f", SHOP / "web.yaml"]):
        live = lodestone(*command, "-o", "json", "--kubeconfig", shop.plane.kubeconfig)
        assert json.loads(live.stdout)
        assert lodestone(*command, "-o", "json", "--snapshot", path).stdout == live.stdout


def container(**fields):
    return [{"name": "main", "image": "app:1", **fields}]


APP = {"app": "web"}
# Each leans on a default of the API server's. The second item tells nodes that are not tied apart.
DEPLOYMENTS = {
    "requests from limits, by score": (
        {"containers": container(resources={"limits": {"cpu": "3", "memory": "1Gi"}})},
        lambda node: node,
    ),
    "zone spread until one is full": (
        {
            "containers": container(resources={"limits": {"cpu": "12"}}),
            "topologySpreadConstraints": [objects.spread(APP, objects.ZONE)],
        },
        lambda node: node[0],
    ),
    "anti-affinity within a revision": (
        {
            "containers": container(),
            "affinity": objects.anti_affinity(APP, "rack", matchLabelKeys=["pod-template-hash"]),
        },
        lambda node: node[:2],
    ),
    "ports of the host's network": (
        {"hostNetwork": True, "containers": container(ports=[{"containerPort": 80}])},
        lambda node: node,
    ),
}


@pytest.mark.parametrize("case", DEPLOYMENTS)
def test_simulate_agrees_with_the_control_plane(cluster, case):
    spec, place_of = DEPLOYMENTS[case]
    replicas = 11
    # Named by zone, rack and host. No two are of one size, so that scores differ.
    cpus = {"a1x": 13, "a1y": 29, "a2x": 7, "b1x": 47, "b2x": 19, "b2y": 61, "c1x": 37}
    for name, cpu in cpus.items():
        labels = {objects.ZONE: name[0], "rack": name[:2]}
        taints = [objects.taint("gpu")] if name == "b2y" else []
        room = {"cpu": str(cpu), "memory": f"{cpu}Gi"}
        cluster.api.create(objects.node(name, labels, allocatable=room, taints=taints))
    old = objects.pod("old", {**APP, "pod-template-hash": "old"}, nodeName="c1x")
    old["spec"]["containers"] = container(resources={"requests": {"cpu": "8"}})
    cluster.api.create(old)
    template = {"metadata": {"labels": APP}, "spec": spec}
    deployment = objects.resource(
        "Deployment",
        "web",
        {"namespace": "default"},
        spec={"replicas": replicas, "selector": {"matchLabels": APP}, "template": template},
    )

    source = ["--kubeconfig", cluster.plane.kubeconfig]
    done = lodestone("simulate", "-f", "-", "-o", "json", *source, stdin=json.dumps(deployment))
    (result,) = json.loads(done.stdout)["results"]
    foretold = [placement["nodeName"] for placement in result["placements"]]
    assert done.returncode == ("" in foretold)

    cluster.start("stock", scheduler_names=["default-scheduler"])
    cluster.start_controller_manager(["deployment", "replicaset"])
    cluster.api.create(deployment)

    def settled():
        pods = cluster.api.list("Pod", "default", labelSelector="pod-template-hash!=old")
        judged = [pod for pod in pods if objects.condition(pod, "PodScheduled")]
        nodes = [objects.node_of(pod) for pod in judged]
        return len(nodes) == replicas and nodes.count("") <= foretold.count("") and nodes

    placed = wait_for(settled, f"as many pods to be bound as in {foretold}")
    assert Counter(place_of(n) for n in placed if n) == Counter(place_of(n) for n in foretold if n)
