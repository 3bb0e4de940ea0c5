"""Pods that have a node and do not start, as real kubelets report them."""

import json

import pytest

from harness import objects, wait_for
from reports import Answer, pod
from transcripts import lodestone

HOME = objects.node_name(0)


def with_container(name, container, **spec):
    made = pod(name, **spec)
    made["spec"]["containers"][0] |= container
    return made


def stuck_pods():
    """Each with words that its answer must lead with."""
    settings = {"name": "absent"}
    mount = {"volumeMounts": [{"name": "v", "mountPath": "/v"}]}
    # The registry is one on loopback that nobody serves.
    image = {"image": "127.0.0.1:1/absent:1"}
    fails = {"name": "check", "image": "app:1", "command": ["bash", "-c", "exit 3"]}
    return [
        (with_container("image", image), "Its image cannot be pulled"),
        (
            with_container("mount", mount, volumes=[{"name": "v", "configMap": settings}]),
            'FailedMount: MountVolume.SetUp failed for volume "v" : configmap "absent" not found',
        ),
        (
            with_container("settings", {"envFrom": [{"configMapRef": settings}]}),
            'CreateContainerConfigError: configmap "absent" not found',
        ),
        (pod("sandbox", runtimeClassName="absent-handler"), "Its sandbox cannot be created"),
        (pod("init", initContainers=[fails]), "A container keeps failing: for check"),
        (pod("large", nodeName=HOME, requests={"cpu": "999"}), "OutOfcpu"),
        (pod("windows", os={"name": "windows"}), "PodOSNotSupported"),
    ]


@pytest.fixture
def source(cluster):
    return ["--kubeconfig", cluster.plane.kubeconfig]


def test_the_cause_is_named_live_and_from_a_snapshot(cluster, source, tmp_path):
    cluster.api.create(objects.resource("RuntimeClass", "absent-handler", handler="absent"))
    cases = stuck_pods()
    cluster.api.create_all(made for made, _ in cases)

    def all_are_held(flags):
        answers = [
            (Answer("explain", objects.name_of(made), *flags), words) for made, words in cases
        ]
        return all(a.code == 1 and words in a.first_line for a, words in answers)

    def snapshot_shows_them():
        (tmp_path / "cluster.json").write_text(lodestone("snapshot", *source).stdout)
        return all_are_held(["--snapshot", tmp_path / "cluster.json"])

    wait_for(lambda: all_are_held(source), "the kubelets to report")
    wait_for(snapshot_shows_them, "a snapshot to show the same")
    names = sorted(f"pod/{objects.name_of(made)}" for made, _ in cases)
    wait_for(lambda: lodestone("explain", "-o", "name", *source).stdout.split() == names, "a list")


def test_a_pod_that_is_merely_starting_is_never_stuck(cluster, source):
    slow = {"name": "prepare", "image": "app:1", "command": ["sleep", "4"]}
    cluster.api.create(pod("slow", initContainers=[slow]))
    cluster.wait_bound(["slow"])
    headlines = set()

    def runs():
        done = lodestone("explain", "slow", "-o", "json", *source)
        assert done.returncode == 0, done.stdout
        answer = json.loads(done.stdout)
        headlines.add(answer["summary"]["headline"].partition(",")[0])
        return answer["outcome"] == "fits"

    wait_for(runs, "the pod to run")
    assert "Its init container prepare is running" in headlines
