"""`lodestone convert`: a stack with each sort of rule, from the compose file to placed pods."""

from collections import defaultdict
from pathlib import Path

import pytest
import yaml

from harness import objects, wait_for
from transcripts import lodestone

STACK = Path(__file__).with_name("docker-compose.yml")


@pytest.fixture
def compose_file(tmp_path):
    path = tmp_path / "docker-compose.yml"
    path.write_text(STACK.read_text())
    (tmp_path / "rancher-compose.yml").write_text("cache: {scale: 4, retain_ip: true}\n")
    return path


@pytest.mark.parametrize("mode", ["offload", "assist"])
def test_a_converted_stack_is_placed_as_its_labels_say(cluster, compose_file, mode):
    result = lodestone("convert", compose_file, "--namespace", "shop")
    assert result.returncode == 0, result.stderr
    db, *others = yaml.safe_load_all(result.stdout)

    disks = {"ssd": {"disk": "SSD"}, "hdd-1": {"disk": "hdd"}, "hdd-2": {"disk": "hdd"}}
    disks |= {"plain-1": {}, "plain-2": {}}
    cluster.api.create_all(objects.node(name, labels) for name, labels in disks.items())
    cluster.api.create(objects.resource("Namespace", "shop"))
    cluster.start(mode)
    cluster.start_controller_manager(["deployment", "replicaset", "daemonset"])

    def nodes_when_bound(count):
        """Each service's nodes, sorted, with "" for a pending pod."""
        nodes = defaultdict(list)
        pods = cluster.api.list("Pod", "shop")
        for pod in sorted(pods, key=objects.node_of):
            service = pod["metadata"]["labels"]["lodestone.scheduling/service"]
            nodes[service].append(objects.node_of(pod))
        return nodes if sum(bool(objects.node_of(pod)) for pod in pods) >= count else None

    # Cattle's anti-affinity is not symmetric, so the database has to be there first.
    cluster.api.create(db, fieldValidation="Strict")
    wait_for(lambda: nodes_when_bound(1), "the database to be bound")
    for workload in others:
        cluster.api.create(workload, fieldValidation="Strict")
    wait_for(lambda: nodes_when_bound(10), "ten pods to be bound")
    (excess,) = wait_for(
        lambda: cluster.api.list("Pod", "shop", fieldSelector="spec.nodeName="), "the fourth cache"
    )
    assert "Cattle" in cluster.wait_unschedulable(objects.name_of(excess), "shop")

    nodes = nodes_when_bound(10)
    assert nodes["db"] == ["ssd"]
    assert len(set(nodes["web-app"]) - {"ssd", ""}) == 3
    assert nodes["cache"] == ["", *nodes["web-app"]]
    assert nodes["agent"] == ["plain-1", "plain-2", "ssd"]


def test_what_is_not_carried_over_goes_to_standard_error(compose_file):
    result = lodestone("convert", compose_file)
    assert result.stderr.splitlines() == [
        f"{compose_file.parent}/rancher-compose.yml: cache: retain_ip is not carried over",
        f"{compose_file}: web_app: the workload is named web-app",
    ]
    kinds = [workload["kind"] for workload in yaml.safe_load_all(result.stdout)]
    assert kinds == ["Deployment", "Deployment", "Deployment", "DaemonSet"]


def test_an_error_prints_no_manifest():
    result = lodestone("convert", "-", stdin="a: {image: a}\nb: {image: b, ports: [http]}\n")
    assert (result.returncode, result.stdout) == (2, "")
    assert "standard input:2: b: ports: " in result.stderr
