"""Manifests are read as kubectl and the API server read them."""

import json
import random
import re
import subprocess

import pytest

from harness import find_program, objects
from serving import write_snapshot
from transcripts import lodestone

PLAIN = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  strategy:
    rollingUpdate: {maxSurge: 1}
  template:
    metadata:
      labels: {app: web}
    spec:
      nodeSelector: {disk: ssd}
      terminationGracePeriodSeconds: 5
      tolerations:
      - {key: spot, operator: Exists}
      containers:
      - name: main
        image: app:1
        imagePullPolicy: Always
        env:
        - {name: MODE, value: fast}
        readinessProbe:
          httpGet: {path: /, port: 80}
        resources:
          requests: {cpu: 1}
"""
REPLICAS, SELECTOR, REQUESTS = "replicas: 3", "{disk: ssd}", "requests: {cpu: 1}"
EDITS = [
    (REPLICAS, REPLICAS),
    *(
        (REPLICAS, f"replicas: {n}")
        for n in ["040", "0x10", "0o17", "0b11", "1_0", "+4", "4.0", "1e1", "4.5", "08", "-1"]
    ),
    *((REPLICAS, f"replicas: {n}") for n in ['"3"', "~", "1:30", "three", "9999999999"]),
    *(
        (REQUESTS, f"requests: {{cpu: {n}}}")
        for n in ["010", "0x10", "1e1", ".5", "1_0", "'010'", "2cores"]
    ),
    (REQUESTS, "requests: {memory: 1_000_000}"),
    (REQUESTS, "requests: {example.com/gpu: 1}"),
    (REQUESTS, "limits: {example.com/gpu: 1}"),
    (REQUESTS, "limits: {example.com/gpu: 500m}"),
    (REQUESTS, "{requests: {cpu: 2}, limits: {cpu: 1}}"),
    (REQUESTS, "{requests: {example.com/gpu: 1}, limits: {example.com/gpu: 2}}"),
    *(
        (SELECTOR, f"{{disk: {v}}}")
        for v in ["true", "yes", "n", "1", "1.10", "0x10", "'1'", "~", "2026-01-01", "1.2.3"]
    ),
    (SELECTOR, "{on: 'yes'}"),
    (SELECTOR, "{disk: hdd, disk: ssd}"),
    (SELECTOR, "{disk: ssd, <<: {disk: hdd}}"),
    (SELECTOR, "{<<: {disk: hdd}, disk: ssd}"),
    (SELECTOR, "{<<: [{disk: hdd}, {disk: ssd}]}"),
    (REPLICAS, "replicas: 3\n  replicas: 9"),
    (REQUESTS, "requests: {cpu: 20}\n          requests: {memory: 1Gi}"),
    ("nodeSelector:", "NodeSelector:"),
    ("nodeSelector:", "resources: {}\n      hostNetwork: yes\n      nodeSelector:"),
    ("nodeSelector:", "hostNetwork: 'true'\n      nodeSelector:"),
    ("imagePullPolicy: Always", "nodeSelector: {disk: hdd}"),
    ("value: fast", "value: 8080"),
    ("port: 80", "port: http"),
    ("maxSurge: 1", "maxSurge: 0, maxUnavailable: 0"),
    ("labels: {app: web}", "labels: {app: other}"),
    ("apps/v1", "extensions/v1beta1"),
]


@pytest.fixture
def snapshot(tmp_path):
    nodes = [
        objects.node("ssd", {"disk": "ssd", "true": "yes"}, allocatable={"example.com/gpu": "2"}),
        objects.node("hdd", {"disk": "hdd"}, allocatable={"cpu": "2"}),
        objects.node("one", {"disk": "1"}),
    ]
    return write_snapshot(tmp_path, [*nodes, objects.resource("ServiceAccount", "default")])


def dry_run(cluster, text):
    argv = [find_program("kubectl"), "--kubeconfig", cluster.plane.kubeconfig, "apply", "-f", "-"]
    argv += ["--dry-run=server", "-o", "json"]
    return subprocess.run(argv, input=text, capture_output=True, text=True, check=False)


def simulate(snapshot, text):
    return lodestone("simulate", "--snapshot", snapshot, "-f", "-", "-o", "json", stdin=text)


def test_a_manifest_is_refused_or_means_what_the_api_server_makes_of_it(cluster, snapshot):
    refused, differences = 0, {}
    for old, new in EDITS:
        assert PLAIN.count(old) == 1
        text = PLAIN.replace(old, new)
        theirs, ours = dry_run(cluster, text), simulate(snapshot, text)
        if theirs.returncode != 0:
            refused += 1
            if ours.returncode != 2:
                differences[new] = theirs.stderr
        elif ours.returncode == 2:
            differences[new] = ours.stderr
        elif json.loads(ours.stdout) != json.loads(simulate(snapshot, theirs.stdout).stdout):
            differences[new] = "is placed otherwise"
    assert differences == {}
    assert 15 < refused < len(EDITS) - 15


def test_a_slip_in_any_field_is_refused_with_the_right_name(cluster, snapshot):
    rng = random.Random(1)
    for match in re.finditer(r"\b([a-zA-Z]{5,}): ?(?=[ \n{])", PLAIN):
        key = match[1]
        if key == "apiVersion":
            continue
        at = rng.randrange(1, len(key) - 1)
        slip = key[:at] + rng.choice(["", key[at] * 2]) + key[at + 1 :]
        text = PLAIN[: match.start()] + slip + PLAIN[match.end(1) :]
        assert dry_run(cluster, text).returncode != 0, slip
        ours = simulate(snapshot, text)
        assert ours.returncode == 2, slip
        assert f"{slip}: unknown field; did you mean {key}?" in ours.stderr


@pytest.mark.parametrize(
    ("edit", "warning", "strict"),
    [
        ("replicas: 3\n  quantumMode: fast", ":7: spec.quantumMode: unknown field", 1),
        ("replicas: 900\n  replicas: 3", ':7: duplicate key "replicas"', 0),
    ],
)
def test_a_key_like_no_other_and_a_duplicate_are_warnings(snapshot, edit, warning, strict):
    text = PLAIN.replace(REPLICAS, edit)
    done = simulate(snapshot, text)
    assert (done.returncode, json.loads(done.stdout)["results"][0]["placedCount"]) == (0, 3)
    assert warning in done.stderr
    done = lodestone("explain", "--snapshot", snapshot, "-f", "-", "--strict", stdin=text)
    assert done.returncode == strict


@pytest.mark.parametrize(
    ("line", "cause"),
    [("Warning: v1 Endpoints is deprecated", '"Warning:" line'), ("// saved", "comments")],
)
def test_a_stray_line_in_json_is_named(snapshot, line, cause):
    text = f"{line}\n{json.dumps(objects.pod('web'), indent=2)}"
    done = simulate(snapshot, text)
    assert done.returncode == 2
    assert ":1: " in done.stderr
    assert cause in done.stderr
