"""Fixtures of the end-to-end tests. hack/harness does the work."""

import pytest

from browser import Browser
from harness import Cluster, ControlPlane, Lodestone
from release import Release
from reports import ACCOUNT, Answer
from serving import write_snapshot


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


@pytest.fixture
def new_release(cluster):
    releases = []

    def create():
        releases.append(Release(cluster))
        return releases[-1]

    yield create
    cluster.stop()
    for release in releases:
        release.helm("uninstall", "--ignore-not-found")


@pytest.fixture
def release(new_release):
    return new_release()


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def browser(chromium, tmp_path):
    """Leaves a screenshot in the test's temporary folder."""
    chromium.open("about:blank")
    chromium.resize(1440, 860)
    chromium.console()
    yield chromium
    chromium.screenshot(tmp_path / "page.png")


@pytest.fixture
def show(browser, serve, tmp_path):
    """Serves objects and opens the page on them: show(objects, "#pod=shop/db-0")."""

    def start(items, address="", flags=()):
        lodestone = serve("--snapshot", write_snapshot(tmp_path, items), *flags)
        browser.open(f"{lodestone.url}/{address}")
        browser.wait_idle()
        return lodestone

    return start


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """Adds to a failure the logs of each fixture that has a list of `processes`."""
    report = (yield).get_result()
    if report.failed:
        for fixture in getattr(item, "funcargs", {}).values():
            for process in getattr(fixture, "processes", ()):
                report.sections.append((process.log_path.name, process.log_tail()))


@pytest.fixture
def simulate(tmp_path):
    def run(items, *flags):
        return Answer("simulate", *flags, "--snapshot", write_snapshot(tmp_path, [ACCOUNT, *items]))

    return run
