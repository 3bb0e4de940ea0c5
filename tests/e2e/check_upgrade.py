"""An earlier release is upgraded in place, and rolled back. hack/check-upgrade runs this."""

import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from chart import CHART, containers
from harness import lodestone_binary, objects, wait_for
from harness.objects import HOSTNAME, RACK
from release import add_nodes

EARLIER = Path(os.environ["LODESTONE_EARLIER"])
EARLIER_CHART = EARLIER / "charts/lodestone"
NODES, RACK_SIZE = 12, 3


def version_of(chart):
    return yaml.safe_load((chart / "Chart.yaml").read_text())["appVersion"]


def service(number):
    """Pods that exactly fill what their rules allow, so that any slip shows."""
    app = {"app": f"app-{number}"}
    rules = {"maxPerDomain": [{"maxPods": 1, **objects.term(app, RACK)}]}
    count, fields = [
        (NODES, {"affinity": objects.anti_affinity(app)}),
        (NODES // RACK_SIZE, {"rules": rules}),
    ][number % 2]
    return [objects.pod(f"app-{number}-{i}", app, **fields) for i in range(count)]


def keep_creating(cluster, stop):
    """Returns the services, each of them whole."""
    services = []
    while not stop.is_set():
        services.append(service(len(services)))
        for pod in services[-1]:
            cluster.api.create(pod)
            stop.wait(0.1)
    return services


@pytest.mark.parametrize(
    ("before", "flag", "after"),
    [
        ("offload", "--reset-then-reuse-values", {}),
        ("assist", "--reuse-values", {}),
        ("offload", "--reset-then-reuse-values", {"mode": "standalone"}),
    ],
)
def test_pods_that_arrive_meanwhile_keep_their_rules(cluster, release, before, flag, after):
    binaries = {
        version_of(EARLIER_CHART): EARLIER / "build/lodestone",
        version_of(CHART): lodestone_binary(),
    }

    def roll(old, chart):
        """Does as the Deployment's controller and the kubelet would, with the image now named."""
        pod = release.get("Deployment")["spec"]["template"]["spec"]
        tag = containers(pod)["lodestone"]["image"].rpartition(":")[2]
        assert tag == version_of(chart)
        if old:
            # A container that restarts before it is replaced reads the other release's files.
            old.mount("lodestone")
            old.extender.stop()
            old.extender.start()
            old.wait_ready("lodestone")
        new = release.start_replica(binaries[tag])
        if old:
            assert set(old.stop()) == {0}
        wait_for(lambda: new.metric("binds_total") >= 20, f"{tag} to bind pods")
        assert f"lodestone {tag}" in new.extender.log()
        return new

    nodes = add_nodes(cluster, NODES, RACK_SIZE)
    scoring = {"scoringStrategy": {"type": "MostAllocated"}}
    release.apply(chart=EARLIER_CHART, mode=before, config=scoring)
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        creating = pool.submit(keep_creating, cluster, stop)
        try:
            replica = roll(None, EARLIER_CHART)
            release.apply(flag, **after)
            assert "MostAllocated" in str(release.get("ConfigMap")["data"])
            replica = roll(replica, CHART)
            release.helm("rollback")
            roll(replica, EARLIER_CHART)
        finally:
            stop.set()

    services = creating.result()
    placed = cluster.wait_bound(objects.name_of(pod) for pods in services for pod in pods)
    for number, pods in enumerate(services):
        key = [HOSTNAME, RACK][number % 2]
        counts = Counter(nodes[placed[objects.name_of(pod)]][key] for pod in pods)
        assert set(counts.values()) == {1}, counts
    print(f"{len(placed)} pods were placed")
