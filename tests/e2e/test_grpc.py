"""The gRPC API, through grpcurl and reflection, against the HTTP API's answers."""

import json
import subprocess
from datetime import datetime

import pytest

from harness import objects
from harness.api import resource_path
from random_cluster import RandomCluster
from serving import SERVICE, GrpcError, call, grpcurl, loopback, write_snapshot

QUANTITY_MAPS = {"requests", "limits", "overhead", "allocatable", "capacity", "allocatedResources"}
TIMES = {"creationTimestamp", "deletionTimestamp", "startTime"}
NAMES = [objects.node_name(i) for i in range(3)]


def typed(value, key=""):
    """Kubernetes' JSON as protobuf's, where quantities, times and volume sources are messages."""
    if key in QUANTITY_MAPS:
        return {name: {"string": str(amount)} for name, amount in value.items()}
    if key in TIMES:
        return {"seconds": int(datetime.fromisoformat(value).timestamp())}
    if key == "volumes":
        return [{"name": volume["name"], "volumeSource": volume} for volume in value]
    if isinstance(value, dict):
        return {name: typed(member, name) for name, member in value.items()}
    return [typed(item) for item in value] if isinstance(value, list) else value


def plain(value):
    """A reply, less what the two forms of JSON spell differently: keys, nulls and numbers."""
    if isinstance(value, dict):
        return {k.replace("_", "").lower(): plain(v) for k, v in value.items() if v is not None}
    return [plain(item) for item in value] if isinstance(value, list) else str(value)


@pytest.fixture
def address():
    return loopback()


@pytest.fixture
def lodestone(serve, tmp_path, address):
    full = objects.pod("old", requests={"cpu": "32"}, nodeName=NAMES[0])
    full["metadata"]["uid"] = "victim"
    snapshot = write_snapshot(tmp_path, [*objects.nodes(3), full, objects.pod("web")])
    return serve("--snapshot", snapshot, "--grpc", address)


def test_grpcurl_lists_the_methods_and_checks_health(lodestone, address):
    assert {SERVICE, "grpc.health.v1.Health"} <= set(grpcurl(address, "list").split())
    methods = {name.rpartition(".")[2] for name in grpcurl(address, "list", SERVICE).split()}
    assert methods == {
        *("Filter", "Prioritize", "Bind", "Preempt"),
        *("Explain", "Simulate", "Audit", "Rebalance"),
    }
    for service in ["", SERVICE]:
        reply = grpcurl(address, "grpc.health.v1.Health/Check", body={"service": service})
        assert json.loads(reply) == {"status": "SERVING"}
    assert lodestone.stop() == 0


@pytest.mark.parametrize("seed", range(5))
def test_grpc_and_http_give_the_same_answers(serve, tmp_path, address, seed):
    random = RandomCluster(seed)
    names = random.node_names
    http = serve("--snapshot", write_snapshot(tmp_path, random.objects()), "--grpc", address)
    passed = failed = 0
    for i in range(8):
        pod = random.probe(f"probe-{i}")
        request = {"pod": typed(pod), "node_names": names}

        expected, reply = http.filter(pod, names), call(address, "Filter", request)
        assert reply["node_names"] == expected["NodeNames"]
        for resolvable, key in [(True, "FailedNodes"), (False, "FailedAndUnresolvableNodes")]:
            failures = [entry for entry in reply["failures"] if entry["resolvable"] == resolvable]
            assert {n: f["message"] for f in failures for n in f["node_names"]} == expected[key]
        passed, failed = passed + len(reply["node_names"]), failed + len(reply["failures"])

        priorities = call(address, "Prioritize", request)["priorities"]
        ranked = [{"Host": entry["node_name"], "Score": entry["score"]} for entry in priorities]
        assert ranked == http.prioritize(pod, names)

        explained = plain(call(address, "Explain", {"pod": typed(pod)}))
        assert explained == plain(http.explain(pod))
        assert len(explained["nodes"]) == len(names)
    assert passed and failed

    labels = {"app": "new"}
    spec = objects.pod("new", requests={"cpu": "1"})["spec"]
    template = {"metadata": {"labels": labels}, "spec": spec}
    deployment = {
        "metadata": {"name": "new"},
        "spec": {"replicas": 3, "selector": {"matchLabels": labels}, "template": template},
    }
    what_if = {"workloads": [{"deployment": deployment}], "drains": names[:1]}
    simulated = http.post("/simulate", what_if)
    assert len(simulated["results"][0]["placements"]) == 3
    assert plain(call(address, "Simulate", typed(what_if))) == plain(simulated)
    audited = http.post("/audit", {})
    assert audited["podCount"] > 0
    assert plain(call(address, "Audit", {})) == plain(audited)

    planned = http.post("/rebalance", {})
    assert planned["podCount"] > 0
    assert plain(call(address, "Rebalance", {})) == plain(planned)


def test_filter_takes_whole_nodes_and_preempt_agrees_with_http(lodestone, address):
    pod = objects.pod("new", requests={"cpu": "1"}, priority=9)
    reply = call(address, "Filter", {"pod": typed(pod), "nodes": typed(objects.nodes(3))})
    assert reply["node_names"] == NAMES[1:]

    victims = {NAMES[0]: {"Pods": [{"UID": "victim"}], "NumPDBViolations": 0}}
    over_http = lodestone.post("/preempt", {"Pod": pod, "NodeNameToMetaVictims": victims})
    assert over_http == {"NodeNameToMetaVictims": victims}
    # Another pod, since Lodestone remembers what it answered for the first.
    pod["metadata"]["name"] = "newer"
    candidate = {"node_name": NAMES[0], "victim_uids": ["victim"], "budget_violations": "0"}
    reply = call(address, "Preempt", {"pod": typed(pod), "candidates": [candidate]})
    assert reply == {"candidates": [candidate]}


def test_bind_places_a_pod_and_errors_have_their_codes(lodestone, address):
    bind = {"pod_name": "web", "node_name": NAMES[1]}
    for method, request, error in [
        ("Filter", {"node_names": NAMES}, "InvalidArgument.*pod is required"),
        ("Prioritize", {"pod": {}, "nodes": [{}]}, r"InvalidArgument.*nodes\[0\].metadata.name"),
        ("Filter", {"pod": {}, "nodes": [{}], "node_names": NAMES}, "InvalidArgument.*not both"),
        ("Preempt", {"pod": {}, "candidates": [{}]}, r"InvalidArgument.*candidates\[0\]"),
        ("Bind", {"pod_name": "web"}, "InvalidArgument.*node_name is required"),
        ("Explain", {"pod_name": "ghost"}, "NotFound"),
        ("Audit", {"scope": {"selector": "a in ("}}, "InvalidArgument"),
        ("Bind", {**bind, "pod_name": "ghost"}, "NotFound"),
    ]:
        with pytest.raises(GrpcError, match=f"(?s)Code: {error}"):
            call(address, method, request)
    with pytest.raises(GrpcError, match="Code: PermissionDenied"):
        call(address, "Bind", bind, ["-plaintext", "-H", "origin: https://other.test"])

    assert call(address, "Bind", bind) == {}
    assert lodestone.metric("binds_total") == 1
    assert lodestone.metric("request_errors_total", verb="bind") == 3


def field(number, payload):
    """A length-delimited protobuf field."""
    size, head = len(payload), bytearray([number << 3 | 2])
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + payload


def fields(message):
    """The fields, by number, of a message that has only length-delimited ones."""
    found, stream = {}, iter(message)
    for tag in stream:
        size = 0
        for place, byte in enumerate(stream):
            size |= (byte & 127) << 7 * place
            if byte < 128:
                break
        found[tag >> 3] = bytes(next(stream) for _ in range(size))
    return found


def test_a_pod_in_the_api_servers_own_bytes_is_accepted(cluster, lodestone, address):
    # Its request rules out the first node, and its selector the last.
    terms = [
        {"matchExpressions": [{"key": objects.HOSTNAME, "operator": "In", "values": NAMES[:2]}]}
    ]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    pod = objects.pod("raw", requests={"cpu": "1500m"}, affinity={"nodeAffinity": required})
    cluster.api.create(pod)
    headers = {**cluster.api.headers, "Accept": "application/vnd.kubernetes.protobuf"}
    _, envelope = cluster.api.endpoint.request("GET", resource_path("Pod", "raw"), None, headers)
    assert envelope.startswith(b"k8s\0")

    request = field(1, fields(envelope[4:])[2]) + b"".join(field(2, n.encode()) for n in NAMES)
    curl = "curl -sS --noproxy * --http2-prior-knowledge --data-binary @- -H te:trailers"
    reply = subprocess.run(
        [
            *curl.split(),
            "-H",
            "content-type:application/grpc",
            f"http://{address}/{SERVICE}/Filter",
        ],
        input=b"\0" + len(request).to_bytes(4, "big") + request,
        capture_output=True,
        check=True,
    ).stdout[5:]
    assert reply.startswith(field(1, NAMES[1].encode()))
    assert b"Insufficient cpu" in reply
    assert b"didn't match Pod's node affinity/selector" in reply
