"""The chart, installed, upgraded and broken on real kubelets."""

import itertools
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import objects, wait_for
from harness.images import APP_GREETING
from running_release import IMAGES

wave_numbers = itertools.count()


def rival(name, app):
    """All rivals want the first node. Only Lodestone knows the rule that keeps them apart."""
    labels = {"app": app}
    rules = {"maxPerDomain": [{"maxPods": 1, **objects.term(labels)}]}
    wish = objects.prefer_node(objects.node_name(0))
    return objects.pod(name, labels, rules=rules, affinity=wish)


def run_rivals(cluster, app):
    """Creates one rival for each node, and checks that each comes to run on its own."""
    pods = [rival(f"{app}-{i}", app) for i in range(len(cluster.kubelets))]
    cluster.api.create_all(pods)
    placed = cluster.wait_running(map(objects.name_of, pods))
    assert sorted(placed.values()) == sorted(cluster.kubelets)
    return placed


def run_wave(cluster):
    for name in run_rivals(cluster, f"wave-{next(wave_numbers)}"):
        cluster.api.delete("Pod", name, grace=1)


def while_pods_arrive(cluster, action):
    """Calls `action`, and returns its result.

    Each wave of pods waits for the one before to run, so a slow machine gets fewer.
    """
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(action)
        run_wave(cluster)
        while not outcome.done():
            run_wave(cluster)
        return outcome.result()


def assert_lodestone_binds_a_wave(cluster, release):
    before = release.metric("binds_total")
    run_wave(cluster)
    wanted = before + len(cluster.kubelets)
    wait_for(lambda: release.metric("binds_total") >= wanted, "the replicas to count the wave")


def restarts(release):
    """How often each container of the replicas was restarted, if it was."""
    return {
        (objects.name_of(pod), name): count
        for pod in release.replicas()
        for name in ("lodestone", "kube-scheduler")
        if (count := objects.container_status(pod, name).get("restartCount"))
    }


@pytest.mark.parametrize("mode", ["offload", "assist", "standalone"])
def test_a_new_release_passes_helm_test_and_places_pods_that_run(cluster, release, mode):
    release.roll_out(mode)
    assert re.search(r"Phase:\s+Succeeded", release.helm("test", "--timeout=3m"))

    placed = run_rivals(cluster, "web")
    for name in placed:
        wait_for(lambda name=name: APP_GREETING in cluster.logs(name), f"{name} to print")

    cluster.api.create(rival("late", "web"))
    cluster.wait_unschedulable("late")
    cluster.api.delete("Pod", "web-0", grace=30)
    assert cluster.wait_running(["late"]) == {"late": placed["web-0"]}
    assert restarts(release) == {}


def test_a_trial_runs_under_an_arbitrary_user_and_then_takes_over(cluster, release):
    """The ids are such as OpenShift assigns."""
    ids = {"podSecurityContext": {"runAsUser": 1000680000, "runAsGroup": 0, "fsGroup": 1000680000}}
    release.apply("--wait", "--timeout=5m", mode="shadow", **ids, **IMAGES)
    assert re.search(r"Phase:\s+Succeeded", release.helm("test", "--timeout=3m"))
    cluster.place([objects.pod("web", schedulerName="default-scheduler")])
    wait_for(
        lambda: release.metric("shadow_rank_count") >= 2, "its pod and the test's to be ranked"
    )
    assert "disagreed" not in cluster.logs(
        objects.name_of(release.replicas()[0]), release.namespace
    )

    release.roll_out("offload", **ids)
    assert_lodestone_binds_a_wave(cluster, release)
    assert restarts(release) == {}


def test_upgrades_between_modes_lose_no_pod_and_break_no_rule(cluster, release):
    release.roll_out("offload")
    for mode in ["standalone", "assist", "offload"]:
        old = set(map(objects.name_of, release.replicas()))
        while_pods_arrive(cluster, lambda mode=mode: release.roll_out(mode))
        for pod in release.replicas():
            assert objects.name_of(pod) not in old
            assert bool(objects.container_status(pod, "kube-scheduler")) == (mode != "standalone")
        assert_lodestone_binds_a_wave(cluster, release)
        assert restarts(release) == {}


@pytest.mark.parametrize(
    ("mode", "container"),
    [("offload", "lodestone"), ("assist", "kube-scheduler"), ("standalone", "lodestone")],
)
def test_placement_goes_on_after_the_leaders_container_is_killed(cluster, release, mode, container):
    release.roll_out(mode)
    survivors = run_rivals(cluster, "web")
    leader = release.leading_replica()

    def restarted():
        status = objects.container_status(release.get("Pod", objects.name_of(leader)), container)
        return status["restartCount"] and status["ready"] and status

    cluster.signal_container(leader, container, signal.SIGKILL)
    status = while_pods_arrive(cluster, lambda: wait_for(restarted, f"{container} to restart"))
    assert status["lastState"]["terminated"]["exitCode"] == 128 + signal.SIGKILL

    release.wait_settled()
    assert_lodestone_binds_a_wave(cluster, release)
    # Whoever leads now must count the pods from before the kill.
    cluster.api.create(rival("late", "web"))
    cluster.wait_unschedulable("late")
    assert cluster.wait_running(survivors) == survivors
