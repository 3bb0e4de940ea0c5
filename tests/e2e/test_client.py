"""Connecting to a real API server: credentials, TLS, listing and watching."""

import base64
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fault_proxy import FaultProxy, Relay
from harness import Cluster, ControlPlane, free_port, lodestone_binary, objects, stays, wait_for
from rotating_token import RotatingToken

EXEC_GROUP = "client.authentication.k8s.io"

# Prints its first argument as the status, and keeps what it was told in $TOLD.
PLUGIN = f"""#!{sys.executable}
import json, os, sys
info = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
with open(os.environ["TOLD"], "a") as told:
    print(json.dumps(info), file=told)
print(json.dumps({{**info, "status": json.loads(sys.argv[1])}}))
"""


def self_signed(folder, name, subject):
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    subprocess.run(
        [*command.split(), "-subj", subject, "-out", certificate, "-keyout", key],
        check=True,
        capture_output=True,
    )
    return certificate, key


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


@pytest.fixture(scope="module")
def client_certificate(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("client"), "client", "/O=system:masters/CN=client")


@pytest.fixture(scope="module")
def control_plane(client_certificate):
    flags = [f"--client-ca-file={client_certificate[0]}"]
    with ControlPlane(flags, users={"nobody": ["guests"]}) as plane:
        yield plane


@pytest.fixture
def admin(control_plane):
    return {"token": control_plane.tokens["admin"]}


def start(cluster: Cluster, user, server=None, **options):
    kubeconfig = cluster.plane.write_kubeconfig("client", user, server)
    return cluster.start_lodestone(["-v", "9"], kubeconfig=kubeconfig, **options)


def check_reads_and_writes(cluster, lodestone, name="web"):
    """A node arrives through the watch, and a pod is bound to it."""
    before = lodestone.metric("objects", kind="Node")
    cluster.api.create(objects.node(name))
    wait_for(lambda: lodestone.metric("objects", kind="Node") > before, "the node to be seen")
    pod = cluster.api.create(objects.pod(name))
    assert lodestone.filter(pod, [name])["NodeNames"] == [name]
    assert not lodestone.bind(pod, name).get("Error")
    assert cluster.placements()[name] == name


def check_never_ready(lodestone, cause):
    lodestone.wait_until(lambda: cause in lodestone.log(), f"the log to say {cause!r}")
    assert not lodestone.wait_until(lambda: [lodestone.ready()], "/readyz to answer")[0]


def plugin_user(folder, version, status, **fields):
    plugin = folder / "plugin"
    plugin.write_text(PLUGIN)
    plugin.chmod(0o700)
    (folder / "told").write_text("")
    return {
        "exec": {
            "apiVersion": f"{EXEC_GROUP}/{version}",
            "command": "./plugin",
            "args": [json.dumps(status)],
            "env": [{"name": "TOLD", "value": str(folder / "told")}],
            **fields,
        }
    }


def told(folder):
    return [json.loads(line) for line in (folder / "told").read_text().splitlines()]


@pytest.mark.parametrize(
    "form",
    [
        "token",
        "token file",
        "certificate files",
        "certificate data",
        "plugin",
        "plugin certificate",
    ],
)
def test_each_form_of_credentials_works_and_stays_out_of_the_log(cluster, client_certificate, form):
    folder, token = cluster.plane.folder, cluster.plane.tokens["admin"]
    certificate, key = client_certificate
    (folder / "token").write_text(token + "\n")
    pair = {"clientCertificateData": certificate.read_text(), "clientKeyData": key.read_text()}
    users = {
        "token": {"token": token},
        "token file": {"tokenFile": "token"},
        "certificate files": {"client-certificate": str(certificate), "client-key": str(key)},
        "certificate data": {
            "client-certificate-data": encoded(certificate),
            "client-key-data": encoded(key),
        },
        "plugin": plugin_user(folder, "v1beta1", {"token": token}),
        "plugin certificate": plugin_user(folder, "v1", pair),
    }
    lodestone = start(cluster, users[form])
    check_reads_and_writes(cluster, lodestone)
    assert lodestone.stop() == 0
    for secret in (token, encoded(key), key.read_text().splitlines()[1]):
        assert secret not in lodestone.log()


def test_a_plugin_runs_once_for_all_connections_and_is_told_the_cluster(cluster, admin):
    plane = cluster.plane
    user = plugin_user(plane.folder, "v1", admin, provideClusterInfo=True)
    check_reads_and_writes(cluster, start(cluster, user))
    [info] = told(plane.folder)
    assert info["spec"] == {
        "interactive": False,
        "cluster": {"server": plane.url, "certificate-authority-data": encoded(plane.ca_file)},
    }


def test_a_plugin_runs_again_when_its_token_expires(cluster, admin):
    folder = cluster.plane.folder
    user = plugin_user(folder, "v1", {**admin, "expirationTimestamp": "2020-01-01T00:00:00Z"})
    lodestone = start(cluster, user, config={"maxStaleness": "6s"})
    wait_for(lambda: len(told(folder)) >= 3, "the plugin to be run again")
    assert lodestone.running


def test_a_missing_plugin_stops_start_up_with_its_install_hint(cluster):
    plugin = {"apiVersion": f"{EXEC_GROUP}/v1", "command": "no-login", "installHint": "Get it."}
    kubeconfig = cluster.plane.write_kubeconfig("client", {"exec": plugin})
    argv = [lodestone_binary(), "serve", "--http", "127.0.0.1:0", "--kubeconfig", kubeconfig]
    result = subprocess.run(argv, capture_output=True, text=True, timeout=120, check=False)
    assert result.returncode != 0
    assert "no-login" in result.stderr
    assert "Get it." in result.stderr


def test_kubeconfig_files_are_merged_and_a_context_is_chosen(cluster, serve, admin):
    plane = cluster.plane
    files = [
        plane.write_kubeconfig("guest", {"token": plane.tokens["nobody"]}),
        plane.write_kubeconfig("root", admin),
    ]
    env = {"KUBECONFIG": ":".join(map(str, files))}
    check_reads_and_writes(cluster, serve("--context", "root", env=env))


def test_a_rotated_token_is_picked_up_when_the_old_one_is_refused(cluster):
    token = RotatingToken(cluster.plane, cluster.plane.folder / "rotating")
    with FaultProxy.before_api_server(cluster.plane) as proxy:
        user = {"tokenFile": str(token.path)}
        lodestone = start(cluster, user, {"server": proxy.url}, config={"maxStaleness": "20s"})
        token.rotate()
        wait_for(lambda: any(status == 401 for _, status in proxy.replies), "a 401")
        lodestone.wait_ready()
        check_reads_and_writes(cluster, lodestone)
    assert not any(secret in lodestone.log() for secret in token.issued)


def test_a_wrong_token_is_reported_but_not_logged(cluster):
    lodestone = start(cluster, {"token": "not-the-right-one"}, wait=False)
    check_never_ready(lodestone, "HTTP 401")
    assert "not-the-right-one" not in lodestone.log()


def test_a_missing_right_is_reported_in_the_api_servers_words(cluster):
    lodestone = start(cluster, {"token": cluster.plane.tokens["nobody"]}, wait=False)
    check_never_ready(lodestone, 'User "nobody" cannot list resource "pods"')


def test_a_server_from_another_authority_is_refused(cluster, admin, tmp_path):
    other, _ = self_signed(tmp_path, "other", "/CN=other")
    with FaultProxy.before_api_server(cluster.plane) as proxy:
        server = {"server": proxy.url, "certificate-authority": str(other)}
        check_never_ready(start(cluster, admin, server, wait=False), "SSL certificate problem")
        assert proxy.replies == []


def test_a_rotated_authority_is_trusted_without_a_restart(cluster, admin, tmp_path):
    authority, _ = self_signed(tmp_path, "old", "/CN=old")
    # A plugin whose token has expired makes the files due each second, not each minute.
    expired = {**admin, "expirationTimestamp": "2020-01-01T00:00:00Z"}
    user = plugin_user(cluster.plane.folder, "v1", expired)
    server = {"certificate-authority": str(authority)}
    lodestone = start(cluster, user, server, wait=False, config={"maxStaleness": "10s"})
    check_never_ready(lodestone, "SSL certificate problem")
    authority.write_bytes(cluster.plane.ca_file.read_bytes())
    lodestone.wait_ready(60)


def test_verification_is_skipped_only_on_request_and_with_a_warning(cluster, admin):
    server = {"certificate-authority": None}
    check_never_ready(start(cluster, admin, server, wait=False), "SSL certificate problem")
    lodestone = start(cluster, admin, {**server, "insecure-skip-tls-verify": True})
    check_reads_and_writes(cluster, lodestone)
    assert "insecure-skip-tls-verify" in lodestone.log()


def test_tls_server_name_is_the_name_verified(cluster, admin):
    wrong = start(cluster, admin, {"tls-server-name": "wrong.invalid"}, wait=False)
    check_never_ready(wrong, "wrong.invalid")
    check_reads_and_writes(
        cluster, start(cluster, admin, {"tls-server-name": "kubernetes.default"})
    )


def test_proxy_url_carries_every_connection(cluster, admin):
    with Relay(cluster.plane.port, tunnel=True) as proxy:
        # Nothing listens on this port: only the proxy knows the way.
        server = {"server": f"https://127.0.0.1:{free_port()}", "proxy-url": proxy.url}
        check_reads_and_writes(cluster, start(cluster, admin, server))
        assert {f"https://{target}" for target in proxy.tunnels} == {server["server"]}


def test_a_long_list_comes_in_pages_and_finished_pods_are_left_out(cluster, admin):
    count = 2050
    cluster.api.create_all(objects.pod(f"pod-{i}", nodeName="n1") for i in range(count))
    finish = {"status": {"phase": "Succeeded"}}
    cluster.api.patch("Pod", "pod-0", finish, subresource="status")
    with FaultProxy.before_api_server(cluster.plane) as proxy:
        lodestone = start(cluster, admin, {"server": proxy.url})
        assert lodestone.metric("objects", kind="Pod") == count - 1
        assert any("/pods?" in sent.path and "continue=" in sent.path for sent, _ in proxy.replies)
        cluster.api.patch("Pod", "pod-1", finish, subresource="status")
        wait_for(lambda: lodestone.metric("objects", kind="Pod") == count - 2, "pod-1 to go")


def test_an_idle_cluster_stays_fresh_with_no_second_list(cluster, admin):
    lodestone = start(cluster, admin, config={"maxStaleness": "10s"})
    stays(lodestone.ready, "Lodestone is ready", 12)
    lists = lodestone.metrics().samples("lodestone_watch_lists_total")
    assert {count for _, count in lists} == {1}


def test_a_burst_of_binds_shares_one_connection(cluster, admin):
    cluster.api.create_all(objects.nodes(2))
    pods = [cluster.api.create(objects.pod(f"pod-{i}")) for i in range(100)]
    with Relay(cluster.plane.port) as relay, ThreadPoolExecutor(20) as pool:
        lodestone = start(cluster, admin, {"server": relay.url})
        watches = relay.connections
        replies = list(pool.map(lambda pod: lodestone.bind(pod, "node-0000"), pods))
        assert [reply["Error"] for reply in replies if reply.get("Error")] == []
        assert relay.connections == watches + 1
    assert set(cluster.placements().values()) == {"node-0000"}
