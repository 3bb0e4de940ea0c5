"""What only the real binary shows: flags, limits, TLS, readiness and shutdown."""

import json
import os
import re
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Metrics, lodestone_binary, objects, wait_for
from harness.web import Endpoint
from serving import Authority, GrpcError, call, grpcurl, loopback, write_snapshot

NAMES = [objects.node_name(i) for i in range(3)]
BIND = {"PodName": "web", "PodNamespace": "default", "Node": NAMES[0]}


@pytest.fixture
def snapshot(tmp_path):
    return write_snapshot(tmp_path, [*objects.nodes(3), objects.pod("web")])


def run(*arguments, binary=None):
    return subprocess.run(
        [binary or lodestone_binary(), *arguments],
        capture_output=True,
        text=True,
        check=False,
        timeout=120,
    )


def metric(health, name):
    return Metrics(health.request("GET", "/metrics")[1].decode()).total(f"lodestone_{name}")


def test_version_and_help_under_either_name(tmp_path):
    assert re.fullmatch(r"lodestone \d+\.\d+\.\d+\n", run("--version").stdout)
    plugin = tmp_path / "kubectl-lodestone"
    plugin.symlink_to(lodestone_binary())
    done = run("serve", "--help", binary=plugin)
    assert done.returncode == 0
    assert "Usage: kubectl lodestone serve" in done.stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--http 0.0.0.0:0", "--http 0.0.0.0:0 is beyond loopback"),
        ("--http :0 --tls-cert-file a --tls-private-key-file b", "is beyond loopback"),
        ("--grpc [::]:0", "--grpc [::]:0 is beyond loopback"),
        ("--http 8888", '--http: "8888" is not HOST:PORT'),
        ("--client-ca-file ca.crt", "--client-ca-file needs --tls-cert-file"),
        ("--tls-cert-file tls.crt", "must be given together"),
        ("--tls-cert-file no.crt --tls-private-key-file no.key", "no.crt: No such file"),
        ("--placement best", '"best" is not one of rank, choose'),
        ("--config absent.yaml", "absent.yaml"),
        ("-v=loud", '"loud" is not an integer'),
        ("--stear", "--stear"),
        ("", "missing.json"),
    ],
)
def test_a_bad_flag_stops_start_up_and_is_named(flags, cause):
    # The missing snapshot makes sure that nothing listens, even if a guard fails.
    done = run("serve", "--snapshot", "missing.json", *flags.split())
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.parametrize("flag", ["--http", "--grpc", "--health"])
def test_port_zero_is_logged_and_a_taken_port_is_an_error(serve, snapshot, flag):
    first = serve("--snapshot", snapshot, flag, "127.0.0.1:0", wait=False)
    line = re.compile(rf"serving {flag[2:]} on (127\.0\.0\.1:[1-9]\d*)\n", re.IGNORECASE)
    address = first.wait_until(lambda: line.search(first.log()), "the port is logged")[1]
    second = run("serve", "--snapshot", snapshot, "--http", "127.0.0.1:0", flag, address)
    assert second.returncode == 2
    assert f"cannot listen on {address}" in second.stderr


def test_curl_needs_no_content_type_and_a_malformed_request_names_its_cause(serve, snapshot):
    url = serve("--snapshot", snapshot).url

    def curl(body):
        command = [
            "curl",
            "-s",
            "--noproxy",
            "*",
            "-w",
            "%{http_code}",
            "-d",
            body,
            f"{url}/filter",
        ]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    reply = curl(json.dumps({"pod": objects.pod("a"), "nodenames": NAMES}))
    assert (json.loads(reply[:-3])["NodeNames"], reply[-3:]) == (NAMES, "200")
    assert curl('{"NodeNames": []}') == "lodestone: Pod: expected an object\n400"


def test_5000_whole_nodes_fit_in_a_request_but_a_body_over_the_limit_is_refused(serve, tmp_path):
    nodes = objects.nodes(5000)
    lodestone = serve("--snapshot", write_snapshot(tmp_path, nodes))
    images = [{"names": [f"registry.example/app-{i}@sha256:{i:064}"]} for i in range(50)]
    for node in nodes:
        node["status"]["images"] = images
    reply = lodestone.post("/filter", {"Pod": objects.pod("web"), "Nodes": {"items": nodes}})
    assert reply["Nodes"]["items"] == nodes

    too_long = {"Content-Length": str((256 << 20) + 1)}
    status, text = lodestone.endpoint.request("POST", "/filter", headers=too_long)
    assert (status, text) == (413, b"lodestone: the body is over the limit of 268435456 bytes\n")


def test_stalled_clients_hold_up_neither_a_webhook_nor_shutdown(serve, snapshot):
    lodestone = serve("--snapshot", snapshot)
    stalled = [socket.create_connection(("127.0.0.1", lodestone.port)) for _ in range(100)]
    for client in stalled:
        client.sendall(b"POST /filter HTTP/1.1\r\nContent-Length: 1000\r\n\r\n{")
    assert lodestone.filter(objects.pod("a"), NAMES)["NodeNames"] == NAMES
    assert lodestone.stop(signal.SIGINT, timeout=45) == 0
    for client in stalled:
        client.close()


class Secured:
    """Lodestone behind mutual TLS, with its files mounted as the kubelet mounts a Secret."""

    def __init__(self, serve, snapshot, folder):
        self._mount = folder / "mount"
        self._versions = 0
        self.ca = Authority(folder, "first")
        self.mount(*self.ca.server, self.ca.certificate)
        health, self.grpc = loopback(), loopback()
        self.health = Endpoint(f"http://{health}")
        self.process = serve(
            *("--snapshot", snapshot, "--health", health, "--grpc", self.grpc),
            *("--tls-cert-file", self._mount / "tls.crt"),
            *("--tls-private-key-file", self._mount / "tls.key"),
            *("--client-ca-file", self._mount / "ca.crt"),
            wait=False,
        )
        self.process.wait_listening()

    def mount(self, *files):
        """Swaps the certificate, key and CA all at once."""
        self._versions += 1
        version = self._mount.with_name(f"version-{self._versions}")
        version.mkdir()
        for name, source in zip(["tls.crt", "tls.key", "ca.crt"], files, strict=True):
            (version / name).write_bytes(source.read_bytes())
        link = self._mount.with_name("next")
        link.symlink_to(version)
        link.replace(self._mount)

    def https(self, ca, pair):
        return Endpoint(f"https://127.0.0.1:{self.process.port}", ca.context(pair))

    def assert_serves(self, ca, pair):
        assert self.https(ca, pair).request("GET", "/readyz")[0] == 200
        assert "Lodestone" in grpcurl(self.grpc, "list", options=ca.grpcurl_options(pair))

    def assert_cannot_bind(self, ca, pair):
        with pytest.raises(ConnectionError):
            self.https(ca, pair).request("POST", "/bind", json.dumps(BIND).encode())
        options = [*ca.grpcurl_options(pair), "-connect-timeout", "1"]
        with pytest.raises(GrpcError):
            call(self.grpc, "Bind", {"pod_name": "web", "node_name": NAMES[0]}, options)
        assert metric(self.health, "binds_total") == 0


@pytest.fixture
def secured(serve, snapshot, tmp_path):
    return Secured(serve, snapshot, tmp_path)


def test_only_a_caller_with_a_trusted_client_certificate_can_bind(secured, tmp_path):
    ca = secured.ca
    for pair in [None, Authority(tmp_path, "stranger").client, ca.server]:
        secured.assert_cannot_bind(ca, pair)
    body = json.dumps(BIND).encode()
    with pytest.raises(ConnectionError):
        secured.process.endpoint.request("POST", "/bind", body)
    assert secured.health.request("POST", "/bind", body)[0] == 404

    secured.assert_serves(ca, ca.client)
    assert secured.https(ca, ca.client).request("POST", "/bind", body) == (200, b'{"Error":""}')
    assert metric(secured.health, "binds_total") == 1


def test_rotation_needs_no_restart_and_half_of_one_changes_nothing(secured, tmp_path):
    old, new = secured.ca, Authority(tmp_path, "second")
    secured.mount(new.server[0], old.server[1], new.certificate)
    wait_for(lambda: metric(secured.health, "tls_reload_errors_total"), "the mismatch to be seen")
    secured.assert_serves(old, old.client)

    secured.mount(*new.server, new.certificate)
    wait_for(lambda: metric(secured.health, "tls_reloads_total"), "the new files to be loaded")
    secured.assert_serves(new, new.client)
    secured.assert_cannot_bind(new, old.client)


def test_every_verb_fails_until_the_snapshot_is_complete(cluster):
    # This user may list nothing, so the snapshot never completes.
    cluster.api.create(objects.resource("ServiceAccount", f"idle-{os.getpid()}"))
    token = cluster.plane.service_account_token(f"idle-{os.getpid()}")
    kubeconfig = cluster.plane.write_kubeconfig("idle", {"token": token})
    grpc = loopback()
    lodestone = cluster.start_lodestone(["--grpc", grpc, "-v", "9"], None, kubeconfig, wait=False)
    http = lodestone.endpoint
    lodestone.wait_until(lambda: http.request("GET", "/livez")[0] == 200, "it is live")
    assert http.request("GET", "/readyz")[0] == 503
    assert lodestone.metric("ready") == 0

    args = {"Pod": objects.pod("web"), "NodeNames": NAMES, "NodeNameToMetaVictims": {}, **BIND}
    for path in ["/filter", "/bind"]:
        assert lodestone.post(path, args)["Error"].startswith("lodestone: ")
    for path, body in [
        ("/prioritize", args),
        ("/preempt", args),
        ("/explain", {"Pod": args["Pod"]}),
        ("/simulate", {"drains": NAMES}),
        ("/audit", {}),
    ]:
        assert http.request("POST", path, json.dumps(body).encode())[0] == 503
    with pytest.raises(GrpcError, match="Code: Unavailable"):
        call(grpc, "Filter", {"pod": {}, "node_names": NAMES})
    assert "NOT_SERVING" in grpcurl(grpc, "grpc.health.v1.Health/Check")

    lodestone.wait_until(lambda: "forbidden" in lodestone.log().lower(), "the refusal is logged")
    assert lodestone.stop() == 0
    assert token not in lodestone.log()


def test_sigterm_finishes_a_bind_in_flight(cluster):
    cluster.api.create_all(objects.nodes(1))
    pod = cluster.api.create(objects.pod("web"))
    lodestone = cluster.start_lodestone()

    def refuses_connections():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", lodestone.port)) != 0

    with ThreadPoolExecutor(2) as pool:
        os.kill(cluster.plane.apiserver.pid, signal.SIGSTOP)
        try:
            reply = pool.submit(lodestone.bind, pod, NAMES[0])
            wait_for(lambda: lodestone.metric("open_reservations"), "the bind to start")
            status = pool.submit(lodestone.stop)
            wait_for(refuses_connections, "the listener to close")
            assert not reply.done()
        finally:
            os.kill(cluster.plane.apiserver.pid, signal.SIGCONT)
    assert reply.result() == {"Error": ""}
    assert status.result() == 0
    assert cluster.placements() == {"web": NAMES[0]}
