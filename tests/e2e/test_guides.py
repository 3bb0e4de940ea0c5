"""Every command of the tutorial and the guides, the latter on a real control plane."""

import contextlib

import pytest
import yaml

from chart import run
from guides import Reader, kubelets
from harness import objects, wait_for
from harness.cluster import CONTROLLERS
from harness.process import REPOSITORY
from release import LINUX

DOCS = REPOSITORY / "docs"
GUIDES = {path.stem: path for path in sorted((DOCS / "guides").glob("*.md"))}
GUIDES |= {name: DOCS / f"{name}.md" for name in ("convert", "gpus", "install", "rebalance")}
# The other sections are alternatives, which the tests of the chart and of the packages cover.
SECTIONS = {"install": "Step by step"}


def test_the_tutorial(tmp_path):
    with contextlib.closing(Reader(tmp_path)) as reader:
        reader.follow(DOCS / "tutorial.md")


def nodes_of(cluster, namespace, app):
    return sorted(n for pod, n in cluster.placements(namespace).items() if pod.startswith(app))


def after_install(cluster):
    assert cluster.api.find("Deployment", "lodestone", "lodestone-system") is None


def after_gpu_jobs(cluster):
    assert nodes_of(cluster, "default", "train") == ["r2-1", "r2-1", "r2-2", "r2-2"]


def after_rebalancing(cluster):
    wait_for(lambda: nodes_of(cluster, "default", "cache") == ["west-1"] * 2, "both to have moved")
    events = {"fieldSelector": "reason=Rebalanced"}
    wait_for(lambda: len(cluster.api.list("Event", **events)) == 2, "an event for each")


def after_rancher(cluster):
    assert nodes_of(cluster, "blog", "db") == ["west-1"]
    assert len(set(nodes_of(cluster, "blog", "web"))) == 3


# The guides that install Lodestone, and what must hold at their end.
INSTALLING = {
    "install": after_install,
    "gpus": after_gpu_jobs,
    "rebalance": after_rebalancing,
    "convert": after_rancher,
}


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide(cluster, tmp_path, name):
    example = DOCS / "examples" / ("gpus" if name == "gpus" else "shop") / "cluster.yaml"
    for obj in yaml.safe_load_all(example.read_text()):
        if obj["kind"] == "Node":
            obj["metadata"]["labels"] |= LINUX
            obj["status"]["nodeInfo"] = {"kubeletVersion": "v1.33.4"}
        if not cluster.api.find(obj["kind"], objects.name_of(obj)):
            cluster.api.create(obj)
    with contextlib.ExitStack() as stack:
        if name in INSTALLING:
            release = "lodestone", "-n", "lodestone-system", "--ignore-not-found"
            stack.callback(
                run, "helm", "uninstall", *release, "--kubeconfig", cluster.plane.kubeconfig
            )
            # It places Lodestone's own pods.
            cluster.start("stock", scheduler_names=["default-scheduler"])
            cluster.start_controller_manager([*CONTROLLERS, "job"])
            stack.enter_context(kubelets(cluster))
        reader = stack.enter_context(contextlib.closing(Reader(tmp_path, cluster.plane.kubeconfig)))
        reader.follow(GUIDES[name], SECTIONS.get(name))
        if name in INSTALLING:
            INSTALLING[name](cluster)
