"""The files in dist/. hack/check-packages runs this, as root."""

import hashlib
import json
import platform
import re
import shlex
import shutil
import socketserver
import struct
import tarfile
import threading

import pytest
import yaml

from chart import run
from fault_proxy import Relay
from harness import Lodestone, objects
from harness.process import REPOSITORY
from transcripts import SHOP, lodestone

DIST = REPOSITORY / "dist"
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
# One of the names in the API server's certificate.
API_NAME = "kubernetes.default.svc"
NAME_SERVER = "127.53.0.1"


def only(pattern):
    (path,) = DIST.glob(pattern)
    return path


@pytest.fixture(params=MACHINES)
def root(request, tmp_path, monkeypatch):
    """Holds an archive's program alone, which the harness then runs there as nobody."""
    root, machine = tmp_path / "root", MACHINES[request.param]
    with tarfile.open(only(f"lodestone_*_linux_{request.param}.tar.gz")) as archive:
        archive.extract("lodestone", root)
    command = [shutil.which("chroot"), "--userspec=65534:65534", str(root)]
    if machine != platform.machine():
        shutil.copy(shutil.which(f"qemu-{machine}-static"), root / "qemu")
        command.append("/qemu")
    wrapper = tmp_path / "lodestone"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(command)} /lodestone "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("LODESTONE", str(wrapper))
    return root


def put(root, path, content):
    file = root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())


def put_kubeconfig(root, plane, user=None, **server):
    put(root, "ca.crt", plane.ca_file.read_bytes())
    user = user or {"token": plane.tokens["admin"]}
    server = {"certificate-authority": "/ca.crt", **server}
    put(root, "kubeconfig", plane.write_kubeconfig("rooted", user, server).read_bytes())


def audit(**variables):
    """What it says is wrong, which is nothing if it has read the cluster."""
    done = lodestone("audit", "--kubeconfig=/kubeconfig", env=variables)
    return "" if done.returncode == 0 else done.stderr or f"exit {done.returncode}"


def test_the_main_job_is_done_in_an_empty_root(root, cluster, tmp_path):
    cluster.api.create_all([objects.node("fast", {"disk": "ssd"}), objects.node("slow")])
    put_kubeconfig(root, cluster.plane)
    server = cluster.run(Lodestone(tmp_path, ["--kubeconfig=/kubeconfig", "--grpc=127.0.0.1:0"]))
    server.wait_ready()
    pod = cluster.api.create(objects.pod("web", nodeSelector={"disk": "ssd"}))
    assert server.filter(pod, ["fast", "slow"])["NodeNames"] == ["fast"]
    scores = server.prioritize(pod, ["fast", "slow"])
    assert [each["Host"] for each in scores] == ["fast", "slow"]
    assert server.bind(pod, "fast") == {"Error": ""}
    assert cluster.placements() == {"web": "fast"}
    assert "fast" in lodestone("explain", "web", "--kubeconfig=/kubeconfig").stdout.split("\n")[0]
    assert server.metric("binds_total") == 1
    assert server.stop() == 0


def test_archives_and_utf_16_are_read(root):
    put(root, "cluster.yaml", (SHOP / "cluster.yaml").read_text().encode("utf-16"))
    for form in ("zip", "gztar"):
        shutil.make_archive(root / "bundle", form, root, "cluster.yaml")
    for file in ("cluster.yaml", "bundle.zip", "bundle.tar.gz"):
        assert "shop/cache-b" in lodestone("rebalance", f"--snapshot=/{file}").stdout


class NameServer(socketserver.DatagramRequestHandler):
    """Says that every name is at 127.0.0.1."""

    def handle(self):
        query = self.rfile.read()
        question = query[12 : query.index(0, 12) + 5]
        is_a = question[-4:-2] == b"\0\1"
        record = struct.pack("!HHHIH4B", 0xC00C, 1, 1, 0, 4, 127, 0, 0, 1)
        self.wfile.write(
            query[:2] + struct.pack("!5H", 0x8580, 1, is_a, 0, 0) + question + record * is_a
        )


def test_names_are_found_in_hosts_and_by_dns(root, cluster):
    put_kubeconfig(root, cluster.plane, server=f"https://{API_NAME}:{cluster.plane.port}")
    put(root, "etc/resolv.conf", f"nameserver {NAME_SERVER}\n")
    # A desktop's list, with modules that a static program cannot load.
    put(root, "etc/nsswitch.conf", "hosts: mdns4_minimal [NOTFOUND=return] resolve\npasswd: sss\n")
    assert "resolve" in audit()
    with socketserver.UDPServer((NAME_SERVER, 53), NameServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert audit() == ""
        server.shutdown()
    put(root, "etc/hosts", f"127.0.0.1 {API_NAME}\n")
    assert audit() == ""


@pytest.mark.parametrize(
    "file", ["etc/ssl/certs/ca-certificates.crt", "etc/pki/tls/certs/ca-bundle.crt"]
)
def test_the_systems_authorities_are_trusted(root, cluster, file):
    put_kubeconfig(root, cluster.plane, **{"certificate-authority": ""})
    assert "certificate" in audit()
    assert audit(SSL_CERT_FILE="/ca.crt") == ""
    put(root, file, cluster.plane.ca_file.read_bytes())
    assert audit() == ""


def test_a_proxy_and_an_exec_plugin_are_used(root, cluster):
    version = "client.authentication.k8s.io/v1"
    status = {"token": cluster.plane.tokens["admin"]}
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
    shutil.copy(shutil.which("busybox"), root / "echo")
    put(root, "dev/null", "")
    plugin = {
        "apiVersion": version,
        "command": "/echo",
        "args": [credential],
        "interactiveMode": "Never",
    }
    address = f"{API_NAME}:{cluster.plane.port}"
    put_kubeconfig(root, cluster.plane, {"exec": plugin}, server=f"https://{address}")
    with Relay(cluster.plane.port, tunnel=True) as proxy:
        assert audit(HTTPS_PROXY=proxy.url) == ""
        assert set(proxy.tunnels) == {address}


def test_the_checksums_and_the_krew_manifest_match_the_files():
    sums = {p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in DIST.iterdir()}
    del sums["SHA256SUMS"]
    assert {n: s for s, n in map(str.split, only("SHA256SUMS").read_text().splitlines())} == sums
    platforms = yaml.safe_load(only("lodestone.yaml").read_text())["spec"]["platforms"]
    assert [each["selector"]["matchLabels"]["arch"] for each in platforms] == list(MACHINES)
    for each in platforms:
        name = each["uri"].rpartition("/")[2]
        assert each["sha256"] == sums[name]
        with tarfile.open(DIST / name) as archive:
            assert archive.getmember(each["bin"]).mode == 0o755
            listing = archive.extractfile("licenses/README.txt").read().decode()
            libraries = re.findall(r"(?m)^(\S+) +\d\S+ +\S", listing)
            assert {"curl", "libssl-dev", "libc6-dev"} < set(libraries)
            assert {f"licenses/{name}.txt" for name in libraries} < set(archive.getnames())


def test_the_image_has_both_architectures_and_no_other_program():
    with tarfile.open(only("lodestone_*_image.tar")) as image:

        def blob(entry):
            return image.extractfile("blobs/" + entry["digest"].replace(":", "/"))

        (listed,) = json.load(image.extractfile("index.json"))["manifests"]
        manifests = json.load(blob(listed))["manifests"]
        assert sorted(each["platform"]["architecture"] for each in manifests) == list(MACHINES)
        for each in manifests:
            (layer,) = json.load(blob(each))["layers"]
            with tarfile.open(fileobj=blob(layer)) as files:
                programs = [file for file in files if file.isfile() and file.mode & 0o111]
                assert [file.name for file in programs] == ["usr/bin/lodestone"]
                machine = struct.unpack_from("<H", files.extractfile(programs[0]).read(20), 18)
                assert (
                    machine == {"amd64": (62,), "arm64": (183,)}[each["platform"]["architecture"]]
                )


def test_the_packaged_chart_renders():
    flags = "--set=image.repository=lodestone", "--kube-version=1.34.3"
    assert "kind: Deployment" in run("helm", "template", only("lodestone-*.tgz"), *flags)
