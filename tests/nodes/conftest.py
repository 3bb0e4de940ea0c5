"""Fixtures of the tests on real kubelets. `hack/test nodes` runs them in confinement."""

import pytest

from harness.kubelet_cluster import kubelet_cluster
from running_release import RunningRelease


@pytest.fixture(scope="session")
def shared_cluster():
    with kubelet_cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """Three ready nodes with no pods, and the default scheduler."""
    shared_cluster.reset()
    return shared_cluster


@pytest.fixture
def release(cluster):
    """A release that is yet to be installed, as in release.roll_out("standalone")."""
    release = RunningRelease(cluster)
    yield release
    release.helm("uninstall", "--ignore-not-found")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """Adds to a failure the state of the pods, and the logs of containers and processes."""
    report = (yield).get_result()
    cluster = getattr(item, "funcargs", {}).get("shared_cluster")
    if report.failed and cluster:
        report.sections += cluster.describe().items()
        report.sections += [(p.log_path.name, p.log_tail(15)) for p in cluster.processes]
