"""An earlier release is upgraded and rolled back on real kubelets. hack/check-upgrade runs this."""

import re
from pathlib import Path

import pytest

from chart import CHART
from check_upgrade import version_of
from harness import images, objects
from running_release import IMAGES
from test_release import assert_lodestone_binds_a_wave, restarts, while_pods_arrive

EARLIER_CHART = Path(images.EARLIER, "charts/lodestone")


@pytest.mark.parametrize("mode", ["offload", "standalone"])
def test_pods_that_arrive_meanwhile_run_and_keep_their_rules(cluster, release, mode):
    wait = "--wait", "--timeout=5m"
    release.apply(*wait, chart=EARLIER_CHART, mode=mode, **IMAGES)
    for change, chart in [
        (lambda: release.apply(*wait, "--reset-then-reuse-values", **IMAGES), CHART),
        (lambda: release.helm("rollback", *wait), EARLIER_CHART),
    ]:
        release.wait_settled()
        while_pods_arrive(cluster, lambda change=change: (change(), release.wait_settled()))
        for pod in release.replicas():
            image = objects.container_status(pod, "lodestone")["image"]
            assert image == f"{images.LODESTONE_REPOSITORY}:{version_of(chart)}"
            assert bool(objects.container_status(pod, "kube-scheduler")) == (mode == "offload")
        assert_lodestone_binds_a_wave(cluster, release)
        assert re.search(r"Phase:\s+Succeeded", release.helm("test", "--timeout=3m"))
        assert restarts(release) == {}
