"""explain, simulate, audit and snapshot, from files and from a running Lodestone."""

import contextlib
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata

import pytest
import yaml

from harness import free_port, lodestone_binary, objects
from serving import Authority, write_snapshot
from transcripts import GOLDEN, SHOP, TRANSCRIPTS, Shell, lodestone

CLUSTER = SHOP / "cluster.yaml"
HOSTILE = "x\x1b]0;title\x07\r\n\x7f\x9b\u202ey"


def name_of(path):
    return path.name


@pytest.mark.parametrize("path", [*TRANSCRIPTS, GOLDEN / "snapshot.txt"], ids=name_of)
def test_commands_print_what_is_written_down(tmp_path, path):
    Shell(tmp_path, "--snapshot", CLUSTER).check(path, may_update=True)


def test_a_running_lodestone_gives_the_same_answers(tmp_path, serve):
    shell = Shell(tmp_path, "--server", serve("--snapshot", CLUSTER).url)
    for path in TRANSCRIPTS:
        shell.check(path)


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_a_snapshot_of_a_snapshot_gives_the_same_answers(tmp_path, form):
    copy = tmp_path / "copy"
    copy.write_text(lodestone("snapshot", "--snapshot", CLUSTER, "-o", form).stdout)
    assert lodestone("snapshot", "--snapshot", copy, "-o", form).stdout == copy.read_text()
    shell = Shell(tmp_path, "--snapshot", copy)
    for path in TRANSCRIPTS:
        shell.check(path)


def test_no_snapshot_is_written_that_could_not_be_opened(tmp_path):
    node = objects.node("n1", taints=[{"key": "gpu", "effect": "NoSchedul"}])
    source = write_snapshot(tmp_path, [node])
    saved, explained = (lodestone(verb, "--snapshot", source) for verb in ("snapshot", "explain"))
    assert (saved.returncode, saved.stdout) == (2, "")
    assert 'Node "n1": spec.taints' in saved.stderr
    assert saved.stderr == explained.stderr


def test_a_snapshot_keeps_the_annotations_that_decide(tmp_path):
    node = objects.node("n1")
    node["metadata"]["annotations"] = {"io.rancher.scheduler.require_any": "team=a"}
    cattle = {"io.rancher.scheduler.affinity/host_label": "disk=ssd"}
    one_each = {"maxPerDomain": [{"maxPods": 1, **objects.term({"app": "a"})}]}
    pods = [
        objects.pod("first", {"app": "a"}, nodeName="n1"),
        objects.pod("second", {"app": "a"}, annotations=cattle, rules=one_each),
    ]
    full = write_snapshot(tmp_path, [node, *pods])
    stripped = lodestone("snapshot", "--snapshot", full).stdout
    before = lodestone("explain", "second", "--snapshot", full, "-o", "json").stdout
    assert len(json.loads(before)["nodes"][0]["reasons"]) == 3
    after = lodestone("explain", "second", "--snapshot", "-", "-o", "json", stdin=stripped).stdout
    assert after == before


def test_a_server_is_asked_over_mutual_tls(tmp_path, serve):
    ca, other = Authority(tmp_path, "ca"), Authority(tmp_path, "other")
    tls = ["--tls-cert-file", ca.server[0], "--tls-private-key-file", ca.server[1]]
    server = serve("--snapshot", CLUSTER, *tls, "--client-ca-file", ca.certificate, wait=False)
    ask = ["explain", "shop/db-0", "--server", f"127.0.0.1:{server.port}"]
    trust = ["--certificate-authority", ca.certificate]

    def showing(pair):
        return ["--client-certificate", pair[0], "--client-key", pair[1]]

    def answered():
        return "runs on east-1" in lodestone(*ask, *trust, *showing(ca.client)).stdout

    server.wait_until(answered, "Lodestone answers", 60)
    for flags in (
        trust,
        [*trust, *showing(other.client)],
        ["--certificate-authority", other.certificate, *showing(ca.client)],
        [*trust, *showing(ca.client), "--tls-server-name", "elsewhere.invalid"],
    ):
        refused = lodestone(*ask, *flags)
        assert (refused.returncode, refused.stdout) == (2, "")
        assert f"https://127.0.0.1:{server.port}" in refused.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--server", "ftp://127.0.0.1"], "--server: expected a URL"),
        (["--server", "http://127.0.0.1:{port}"], "http://127.0.0.1:{port}: "),
        (["--server", "http://127.0.0.1:{port}", "--tls-server-name", "a"], "need an https://"),
        (["--server", "127.0.0.1:{port}", "--client-key", "key"], "must be given together"),
        (["--server", "127.0.0.1:{port}", "--snapshot", CLUSTER], "has its own cluster"),
        (["--snapshot", CLUSTER, "--context", "prod"], "cannot be combined"),
        (["--snapshot", CLUSTER, "--client-key", "key"], "are for --server"),
        (["--snapshot", os.devnull], "--snapshot holds no nodes"),
        (["--snapshot", "-", "-f", "-"], "only once"),
    ],
)
def test_a_bad_source_is_an_error_that_says_why(flags, message):
    port = free_port()
    done = lodestone("explain", *(str(flag).format(port=port) for flag in flags), stdin="")
    assert (done.returncode, done.stdout) == (2, "")
    assert message.format(port=port) in done.stderr


def test_a_folder_gives_its_manifests_by_name(tmp_path):
    for name in ("b.yml", "a.JSON", "deep/c.yaml", ".hidden.yaml", "notes.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(objects.pod(path.stem.strip("."))))

    def pods(*flags):
        done = lodestone("explain", "-f", tmp_path, "--snapshot", CLUSTER, "-o", "json", *flags)
        return [item["pod"] for item in json.loads(done.stdout)["items"]]

    assert pods() == ["default/a", "default/b"]
    assert pods("-R") == ["default/a", "default/b", "default/c"]


def test_rules_on_a_pod_of_another_scheduler_are_a_trap(tmp_path):
    rules = {"maxPerDomain": [{"maxPods": 1, **objects.term({"app": "a"})}]}
    pod = objects.pod("lost", rules=rules, nodeName="n1", schedulerName="default-scheduler")
    source = ["--snapshot", write_snapshot(tmp_path, [objects.node("n1"), pod])]
    trap = "as schedulerName is default-scheduler and not lodestone"
    for command in (["audit"], ["explain", "lost"]):
        assert trap in lodestone(*command, *source, "--scheduler-name", "lodestone").stdout
        assert trap not in lodestone(*command, *source).stdout


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        (["explain", "shop/db-0"], "pass"),
        (["explain", "-l", "app=none"], "pass"),
        (["explain", "-A"], "fail"),
        (["explain", "shop/db-0", "shop/db-3"], "fail"),
        (["explain", "-f", SHOP / "web.yaml"], "pass"),
        (["explain", "-f", SHOP / "web.yaml", "-f", "-"], "warn"),
        (["simulate", "-f", SHOP / "web.yaml"], "pass"),
        (["simulate", "-f", SHOP / "web.yaml", "-f", "-"], "warn"),
        (["simulate", "--drain", "west-2"], "warn"),
        (["simulate", "--fail-each", "rack"], "fail"),
        (["audit", "-l", "app=none"], "pass"),
        (["audit", "-A"], "fail"),
        (["rebalance", "-l", "app=none"], "pass"),
        (["rebalance"], "fail"),
    ],
)
def test_the_exit_code_follows_the_answers_verdict(command, verdict):
    unread = "{apiVersion: example.com/v1, kind: Database, metadata: {name: db}}"
    ask = [*command, "--snapshot", CLUSTER, "-o", "json"]
    done = lodestone(*ask, stdin=unread)
    assert (json.loads(done.stdout)["verdict"], done.returncode) == (verdict, verdict == "fail")
    if command[0] != "rebalance":
        assert lodestone(*ask, "--strict", stdin=unread).returncode == (verdict != "pass")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"kind: Node\nmetadata:\n\t\n  name: n1\n", ":3: invalid YAML: found character"),
        ("kind: Node\n".encode("utf-16-le"), "UTF-16 with no byte order mark"),
        ('{"kind": "Node"}\n'.encode("utf-16-be"), "UTF-16 with no byte order mark"),
        (b"kind: Node\rmetadata: {name: n1}\r", ":1: lines end in a carriage return"),
    ],
)
def test_a_file_that_is_not_read_gets_its_line_and_its_cause(tmp_path, content, message):
    path = tmp_path / "file"
    path.write_bytes(content)
    for flags in (["--snapshot", path], ["--snapshot", CLUSTER, "-f", path]):
        done = lodestone("explain", *flags)
        assert (done.returncode, done.stdout) == (2, "")
        assert re.search(rf"{path}:\d+: ", done.stderr)
        assert message in done.stderr


def test_control_characters_never_reach_the_terminal(tmp_path):
    node = objects.node(HOSTILE, {"rack": HOSTILE}, taints=[objects.taint(HOSTILE, HOSTILE)])
    pods = [
        objects.pod(HOSTILE, nodeSelector={HOSTILE: HOSTILE}),
        objects.pod("runs" + HOSTILE, nodeName=HOSTILE, nodeSelector={"disk": HOSTILE}),
    ]
    source = ["--snapshot", write_snapshot(tmp_path, [node, *pods])]
    commands = [["explain"], ["audit"], ["simulate", "--drain", HOSTILE]]
    runs = [[*c, "-o", form] for c in commands for form in ("wide", "json", "yaml")]
    runs += [*commands, ["snapshot"], ["snapshot", "-o", "yaml"], ["explain", HOSTILE + "?"]]
    for arguments in runs:
        done = subprocess.run([lodestone_binary(), *arguments, *source], capture_output=True)
        text = (done.stdout + done.stderr).decode()
        assert "]0;title" in text, arguments
        assert {c for c in text if unicodedata.category(c) in ("Cc", "Cf")} == {"\n"}, arguments

    for form, load in (("json", json.loads), ("yaml", yaml.safe_load)):
        answer = load(lodestone("explain", HOSTILE, *source, "-o", form).stdout)
        assert answer["nodes"][0]["name"] == HOSTILE


class Terminal:
    """Runs Lodestone with its output on a terminal of 60 columns."""

    def __init__(self, *arguments, **env):
        self._screen, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
        self.process = subprocess.Popen(
            [lodestone_binary(), *arguments],
            stdin=subprocess.PIPE,
            stdout=device,
            stderr=device,
            env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **env},
        )
        os.close(device)

    def read(self):
        return os.read(self._screen, 1 << 16)

    def finish(self, stdin=b""):
        self.process.communicate(stdin, timeout=120)
        text = b""
        with contextlib.suppress(OSError):  # How Linux reports the end.
            while more := self.read():
                text += more
        os.close(self._screen)
        return text.decode()


def test_a_terminal_gets_colour_and_folded_lines():
    ask = ["explain", "shop/db-3", "--snapshot", CLUSTER]
    piped = lodestone(*ask).stdout
    assert "\x1b" not in piped
    assert max(map(len, piped.splitlines())) > 60

    def shown(**env):
        return Terminal(*ask, **env).finish().split("\r\x1b[K")[-1]

    coloured, plain = shown(), shown(NO_COLOR="1")
    assert coloured != plain == re.sub(r"\x1b\[[0-9;]*m", "", coloured)
    assert plain.split() == piped.split()
    assert max(map(len, plain.splitlines())) <= 60
    assert shown(TERM="dumb").splitlines() == piped.splitlines()


def test_slow_work_shows_progress_and_wipes_it():
    terminal = Terminal("audit", "--snapshot", "-", NO_COLOR="1")
    assert b"Reading standard input..." in terminal.read()
    assert "\r\x1b[KThere is no pod" in terminal.finish(CLUSTER.read_bytes())


def test_answers_fit_one_screen_at_5000_nodes(tmp_path):
    nodes = objects.nodes(5000)
    for i, node in enumerate(nodes[:1000]):
        node["spec"]["taints"] = [objects.taint(f"team-{i % 50}")]
    pods = [
        objects.pod(
            f"p{i}", {"app": f"a{i}"}, nodeName=objects.node_name(i), nodeSelector={"a": "b"}
        )
        for i in range(0, 5000, 10)
    ]
    pods += [
        objects.pod(
            f"big-{i}", {"n": f"{i}"}, requests={"cpu": "64"}, nodeSelector={"rack": "rack-0"}
        )
        for i in range(30)
    ]
    source = ["--snapshot", write_snapshot(tmp_path, nodes + pods)]
    web = (SHOP / "web.yaml").read_text().replace("replicas: 6", "replicas: 300")
    for command in (
        ["explain", "big-0"],
        ["explain", "-f", "-"],
        ["explain"],
        ["simulate", "-f", "-"],
        ["simulate", "--drain", f"{objects.ZONE}=zone-0"],
        ["audit"],
    ):
        done = lodestone(*command, *source, stdin=web)
        assert done.stderr == ""
        assert 5 < len(done.stdout.splitlines()) <= 30, done.stdout
