"""The confinement that keeps the kubelets from changing the machine."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import confinement, objects
from harness.containerd import Containerd
from harness.kubelet import Kubelet


def cgroups(pid):
    return Path(f"/proc/{pid}/cgroup").read_text()


def test_cgroups_and_kernel_settings_are_read_only():
    places = ["/proc/sys/fs", "/proc/sys/kernel", "/proc/sys/vm", "/sys", "/sys/fs/cgroup"]
    places += Path("/sys/fs/cgroup").iterdir()
    assert [place for place in places if not os.statvfs(place).f_flag & os.ST_RDONLY] == []


def test_a_running_pod_has_no_cgroup_of_its_own_and_no_route_out(cluster):
    cluster.api.create(objects.pod("web", schedulerName="default-scheduler"))
    cluster.wait_running(["web"])

    contained = subprocess.check_output(["pgrep", "--uid=65532"], text=True).split()
    assert {cgroups(pid) for pid in contained} == {cgroups(1)}
    routes = json.loads(subprocess.check_output(["ip", "-json", "route"]))
    assert {route["dst"][:7] for route in routes} == {"10.244."}


@pytest.mark.parametrize("flaw", ["no record", "the machine's namespaces"])
def test_neither_kubelet_nor_containerd_starts_unconfined(monkeypatch, tmp_path, flaw):
    record = tmp_path / "record.json"
    if flaw != "no record":
        record.write_text(json.dumps(confinement._namespaces()))
    monkeypatch.setattr(confinement, "_RECORD", record)

    runtime = Containerd(tmp_path, "unused", "10.245.0.0/24")
    for process in (runtime, Kubelet("unused", {}, tmp_path, runtime, tmp_path / "kubeconfig")):
        with pytest.raises(confinement.NotConfined):
            process.start()
        assert not process.running
