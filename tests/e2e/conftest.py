"""Fixtures of the end-to-end tests. hack/harness does the work."""

import pytest

from harness import Cluster, ControlPlane, Lodestone


@pytest.fixture(scope="session")
def control_plane():
    """Shared by all tests. One that needs other flags starts its own ControlPlane."""
    with ControlPlane() as plane:
        yield plane


@pytest.fixture
def cluster(control_plane):
    """The shared control plane, emptied, with no scheduler running yet."""
    if not control_plane.apiserver.running:
        control_plane.start_apiserver()
    control_plane.reset()
    with Cluster(control_plane) as cluster:
        yield cluster


@pytest.fixture
def serve(tmp_path):
    """Starts `lodestone serve` with no control plane: serve("--snapshot", path)."""

    def start(*flags, config=None, env=None, wait=True):
        lodestone = Lodestone(tmp_path, flags, config, env)
        start.processes.append(lodestone)
        lodestone.start()
        if wait:
            lodestone.wait_ready()
        return lodestone

    start.processes = []
    yield start
    for process in start.processes:
        process.kill()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """Adds to a failure the logs of each fixture that has a list of `processes`."""
    report = (yield).get_result()
    if report.failed:
        for fixture in getattr(item, "funcargs", {}).values():
            for process in getattr(fixture, "processes", ()):
                report.sections.append((process.log_path.name, process.log_tail()))
