"""The commands in hack/. Downloads come from a mirror on loopback."""

import functools
import hashlib
import http.server
import io
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import threading

import pytest

from harness import lodestone_binary
from harness.process import REPOSITORY

ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
KUBERNETES = f"dl.k8s.io/release/v1.33.4/bin/linux/{ARCH}"
PROGRAM = b"#!/bin/sh\necho Kubernetes v1.33.4\n"


def run(*argv, cwd=REPOSITORY, env=None):
    return subprocess.run(argv, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)


def test_the_demo_places_pods_and_explains_the_one_left_over():
    demo = run("hack/demo", env={**os.environ, "LODESTONE": str(lodestone_binary())})
    assert demo.returncode == 0, demo.stderr
    placed, explained, simulated, gang, rollout = demo.stdout.split("\n$ lodestone ")
    node = dict(line.split()[:2] for line in placed.splitlines() if line.startswith("  "))
    rack = {"east-1": 1, "east-2": 1, "east-3": 2, "west-1": 3, "west-2": 3}
    assert sorted(rack[node[f"db-{i}"]] for i in range(3)) == [1, 2, 3]
    assert node["db-3"] == "Pending"
    assert node["web"] in ("west-1", "west-2")
    assert node["trainer"] == "gpu-1"
    assert "shop/db-3 fits none of 6 nodes." in explained
    assert "matches app=db and runs in rack=r2" in explained
    assert "gpu-1  the pod does not tolerate nvidia.com/gpu:NoSchedule" in explained
    assert "Deployment shop/api: all 4 pods fit." in simulated
    assert "There is room for 1 more." in simulated
    assert "Job shop/train: all 3 pods fit." in gang
    assert re.findall(r"r\d \((\d)\)", gang) == ["3"]
    assert "The rollout is stuck, with 2 old pods left." in rollout
    assert "set maxUnavailable to 1" in rollout


class Mirror:
    """Release downloads, and a machine that has neither conda nor Kubernetes."""

    def __init__(self, folder):
        self.files, self.cache, self.path = folder / "files", folder / "cache", folder / "bin"
        self.path.mkdir()
        tools = (
            "awk bash curl dirname flock gzip install mkdir mktemp mv rm sed sha256sum tar uname"
        )
        for tool in tools.split():
            (self.path / tool).symlink_to(shutil.which(tool))
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=self.files)
        self.server = http.server.HTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def publish(self, path, checksums, line="{digest}", member=None):
        file = self.files / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if member:
            with tarfile.open(file, "w:gz") as archive:
                entry = tarfile.TarInfo(member)
                entry.size = len(PROGRAM)
                archive.addfile(entry, io.BytesIO(PROGRAM))
        else:
            file.write_bytes(PROGRAM)
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
        file.with_name(checksums).write_text(line.format(digest=digest, name=file.name))

    def shell(self, commands):
        env = {
            "PATH": str(self.path),
            "XDG_CACHE_HOME": str(self.cache),
            "KUBERNETES_VERSION": "1.33.4",
            "LODESTONE_MIRROR": f"http://127.0.0.1:{self.server.server_port}",
        }
        script = f". hack/lib/common.sh; . hack/lib/programs.sh; {commands}"
        return run(self.path / "bash", "-c", script, env=env)


@pytest.fixture
def mirror(tmp_path):
    mirror = Mirror(tmp_path)
    for program in ["kube-apiserver", "kube-scheduler", "kube-controller-manager", "kubectl"]:
        mirror.publish(f"{KUBERNETES}/{program}", f"{program}.sha256")
    etcd = f"etcd-v3.5.21-linux-{ARCH}"
    mirror.publish(
        f"github.com/etcd-io/etcd/releases/download/v3.5.21/{etcd}.tar.gz",
        "SHA256SUMS",
        "0000  other.zip\n{digest}  {name}\n",
        f"{etcd}/etcd",
    )
    yield mirror
    mirror.server.shutdown()
    mirror.server.server_close()


def test_without_conda_the_control_plane_comes_from_releases_once(mirror):
    first = mirror.shell("need_control_plane || exit; etcd")
    assert first.stdout == "Kubernetes v1.33.4\n", first.stderr
    assert "Downloading" in first.stderr
    second = mirror.shell("need_control_plane")
    assert (second.returncode, second.stderr) == (0, "")


@pytest.mark.parametrize(
    "file, content, complaint",
    [
        ("kube-scheduler", "altered", "kube-scheduler does not match its checksum"),
        ("kube-scheduler.sha256", "", "kube-scheduler does not match its checksum"),
        ("kube-scheduler.sha256", None, "404"),
    ],
)
def test_a_download_that_cannot_be_verified_is_not_installed(mirror, file, content, complaint):
    path = mirror.files / KUBERNETES / file
    if content is None:
        path.unlink()
    else:
        path.write_text(content)
    result = mirror.shell("need_control_plane || exit 3")
    assert result.returncode == 3
    assert complaint in result.stderr
    assert not list(mirror.cache.rglob("kube-scheduler*"))


def test_an_include_that_points_up_is_reported(tmp_path):
    (tmp_path / "src/index").mkdir(parents=True)
    (tmp_path / "src/index/a.h").write_text('#include "model/b.h"\n#include "rules/c.h"\n')
    result = run(sys.executable, REPOSITORY / "hack/lib/includes.py", cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr == "src/index/a.h:2: index may not include rules/c.h\n"


@pytest.mark.parametrize(
    "files, last_line",
    [
        ({"a.xml": "<s><testcase/><testcase/></s>"}, "2 passed, 0 failed"),
        ({"a.xml": "<s><testcase/><testcase><error/></testcase></s>"}, "1 passed, 1 failed"),
        ({"a.xml": "<s><testcase/></s>", "failed": ""}, "1 passed, 1 failed"),
        ({"a.xml": "<s/>", "ctest.xml": "<s><testcase/></s>"}, "0 passed, 1 failed"),
        ({"not-run": ""}, "0 passed, 0 failed"),
        ({"not-run": "", "failed": ""}, "0 passed, 1 failed"),
    ],
    ids=["passes", "an error", "a crash", "no test ran", "left out", "left out in CI"],
)
def test_the_tally_counts_what_reports_leave_out(tmp_path, files, last_line):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    result = run(sys.executable, "hack/lib/tally.py", tmp_path)
    assert result.stdout.splitlines()[-1] == last_line
    assert (result.returncode == 0) == last_line.endswith(" 0 failed")
