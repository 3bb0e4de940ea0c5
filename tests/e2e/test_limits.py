"""No question stalls a decision, and no input exhausts or deceives the process.

Nothing here is timed: `hack/bench --questions` has the figures.
"""

import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import find_program, lodestone_binary, objects, wait_for
from serving import SERVICE, GrpcError, call, loopback, write_snapshot
from transcripts import lodestone as run

NAMES = [objects.node_name(i) for i in range(2000)]


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    pods = (objects.pod(f"p{i}", {"app": "a"}, nodeName=NAMES[i % 2000]) for i in range(60_000))
    return write_snapshot(tmp_path_factory.mktemp("crowd"), [*objects.nodes(2000), *pods])


@pytest.fixture
def small(tmp_path):
    return write_snapshot(tmp_path, objects.nodes(2))


def endless_question():
    """Each of its terms takes a count of every pod, so it would run into the time limit."""
    terms = [
        {
            "topologyKey": objects.ZONE,
            "labelSelector": {"matchExpressions": [{"key": f"k{i}", "operator": "DoesNotExist"}]},
        }
        for i in range(50_000)
    ]
    apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    return {"pod": {"metadata": {"name": "greedy"}, "spec": {"affinity": apart}}}


def await_work(server):
    """Returns once the server has spent two more seconds of CPU."""

    def spent():
        return server.metrics().total("process_cpu_seconds_total")

    enough = spent() + 2
    wait_for(lambda: spent() > enough, "the question to be under way")


def ask_over_http(server):
    body = json.dumps(endless_question()).encode()
    asker = socket.create_connection(("127.0.0.1", server.port))
    head = f"POST /explain HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    asker.sendall(head.encode() + body)
    await_work(server)
    return asker


def check_was_cut_short(server):
    """The next question is answered, and the first ended well within its limit."""
    assert server.explain(objects.pod("next"))["summary"]["feasibleCount"] == len(NAMES)
    assert server.metric("request_errors_total", verb="explain") == 1
    assert server.metric("request_duration_seconds_sum", verb="explain") < 60


def test_decisions_go_on_beside_a_question_which_stops_when_its_asker_leaves(serve, crowd):
    server = serve("--snapshot", crowd)
    with ask_over_http(server):
        assert server.filter(objects.pod("web"), NAMES[:2])["NodeNames"] == NAMES[:2]
        assert server.metric("request_duration_seconds_count", verb="explain") == 0
    check_was_cut_short(server)


def test_a_question_over_grpc_stops_when_its_asker_leaves(serve, crowd):
    address = loopback()
    server = serve("--snapshot", crowd, "--grpc", address)
    command = [find_program("grpcurl"), "-plaintext", "-d", "@", address, f"{SERVICE}/Explain"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as asker:
        asker.stdin.write(json.dumps(endless_question()))
        asker.stdin.close()
        await_work(server)
        asker.kill()
    check_was_cut_short(server)


def test_sigterm_cancels_a_question(serve, crowd):
    server = serve("--snapshot", crowd)
    with ask_over_http(server) as asker:
        assert server.stop() == 0
        assert b"the question was cancelled" in asker.recv(4096)


def test_an_offer_beyond_the_limit_is_refused_while_others_are_answered(serve, small):
    server = serve("--snapshot", small)
    with ThreadPoolExecutor() as pool:
        huge = pool.submit(server.filter, objects.pod("huge"), ["node-0000"] * 1_500_000)
        assert server.filter(objects.pod("web"), NAMES[:2])["NodeNames"] == NAMES[:2]
    assert "1500000 nodes; the limit is 200000" in huge.result()["Error"]


def within_a_gigabyte(script, *arguments):
    return subprocess.run(
        ["bash", "-c", f"ulimit -v 1000000; {script}", lodestone_binary(), *arguments],
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


@pytest.mark.parametrize("opening", ["[", "a: [", "{a: ", "- ", "? "])
@pytest.mark.parametrize(
    "command",
    [
        'audit --snapshot "$1"',
        'explain -f "$1" --snapshot "$2"',
        'audit --config "$1" --snapshot "$2"',
        'convert "$1"',
        'audit --kubeconfig "$1"',
    ],
)
def test_deep_nesting_is_refused_in_any_file(tmp_path, small, command, opening):
    deep = tmp_path / "deep.yaml"
    deep.write_text(opening * (15_000_000 // len(opening)))
    done = within_a_gigabyte(f'"$0" {command}', deep, small)
    assert done.returncode == 2
    assert "deep.yaml:1: invalid" in done.stderr
    assert "nested more than 200 levels" in done.stderr


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('"$0" audit --snapshot /dev/zero', "/dev/zero: there is no end to it"),
        ('"$0" audit --kubeconfig /dev/zero', "/dev/zero: there is no end to it"),
        ('yes | "$0" audit --snapshot -', "standard input: there is not enough memory"),
    ],
)
def test_endless_input_is_an_error(script, cause):
    done = within_a_gigabyte(script)
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("size", "cause"), [(200_000, "nested more than 200"), (20_000_000, "longer than the 256 KiB")]
)
def test_deep_nesting_is_refused_in_the_rules_annotation(serve, small, size, cause):
    pod = objects.pod("deep", annotations={objects.RULES_ANNOTATION: "a: " + "[" * size})
    reply = serve("--snapshot", small).filter(pod, NAMES[:1])
    assert cause in reply["FailedAndUnresolvableNodes"][NAMES[0]]


@pytest.mark.parametrize(("allowed", "rest"), [(0, "obstacles"), (1, "PodDisruptionBudgets")])
def test_a_drain_names_a_few_budgets_and_lists_them_all_on_request(tmp_path, allowed, rest):
    items = objects.nodes(2)
    for i in range(40):
        selector = {"matchLabels": {"app": f"a{i}"}}
        for name in (f"p{i}", f"q{i}"):
            items.append(objects.pod(name, selector["matchLabels"], nodeName=NAMES[0]))
            owner = {"kind": "ReplicaSet", "name": f"a{i}", "controller": True}
            items[-1]["metadata"]["ownerReferences"] = [owner]
        fields = {"spec": {"selector": selector}, "status": {"disruptionsAllowed": allowed}}
        items.append(objects.resource("PodDisruptionBudget", f"b{i}", **fields))
    drain = ["simulate", "--drain", NAMES[0], "--snapshot", write_snapshot(tmp_path, items)]
    brief = run(*drain).stdout
    assert brief.count("default/b") == 5
    assert f"35 more {rest}" in brief
    assert "default/b39" in run(*drain, "-o", "wide").stdout
    assert len(json.loads(run(*drain, "-o", "json").stdout)["budgets"]) == 40


def test_a_name_can_neither_forge_a_log_line_nor_steer_a_terminal(serve, small):
    name = "web\nE0101 forged\x1b\x9b\u202e"
    address = loopback()
    server = serve("--snapshot", small, "--placement", "choose", "-v", "5", "--grpc", address)
    server.filter(objects.pod(name), NAMES[:1])
    assert "web\\u000aE0101 forged\\u001b\\u009b\\u202e" in server.log()

    bodies = [
        server.endpoint.request("POST", path, json.dumps(body).encode())[1].decode()
        for path, body in [
            ("/explain", {"podName": name}),
            ("/bind", {"PodName": name + "2", "Node": NAMES[0]}),
            ("/preempt", {"Pod": {}, "NodeNameToMetaVictims": {name: 1}}),
        ]
    ]
    with pytest.raises(GrpcError) as error:
        call(address, "Explain", {"podName": name})
    for text in [server.log(), *bodies, str(error.value)]:
        assert "forged" in text
        assert not any(bad in text for bad in ("\nE0101", "\x1b", "\x9b", "\u202e"))
