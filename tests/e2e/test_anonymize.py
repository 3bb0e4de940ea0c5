"""An anonymous snapshot keeps every verdict, and holds none of the original's names.

LODESTONE_ANONYMOUS_SEEDS=300 runs the long form.
"""

import json
import os
import re
from pathlib import Path

import pytest

import reports
from harness import objects
from random_cluster import RandomCluster
from random_workloads import Generator, shared_objects
from serving import write_snapshot
from transcripts import SHOP, lodestone

SEEDS = range(int(os.environ.get("LODESTONE_ANONYMOUS_SEEDS", "12")))
FILES = [
    SHOP / "cluster.yaml",
    *sorted((Path(__file__).parent / "public").glob("*/snapshot.yaml")),
]
WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "Job", "ReplicaSet", "CronJob")
# They mean something to Kubernetes, and say nothing of the cluster's owner.
KEPT = re.compile(
    r"default(-scheduler)?|lodestone|kube-system|system-\w+-critical|true|false|linux|amd64|rbd|\d*"
    r"|metadata.name|[\w.]*(kubernetes|k8s)\.io/.*|ebs.csi.aws.com|cluster-autoscaler-status"
    r"|baseline|restricted"
)


def save(folder, source, name, *flags):
    done = lodestone("snapshot", "--snapshot", source, *flags)
    assert done.returncode == 0, done.stderr
    (folder / name).write_text(done.stdout)
    return folder / name, [i for i in json.loads(done.stdout)["items"] if i["kind"] != "Snapshot"]


def private_texts(value, key=""):
    """The names, label values, images, handles and free text in an object."""
    if isinstance(value, dict):
        is_labels = key in ("labels", "matchLabels", "nodeSelector")
        members = [
            ("value" if is_labels and isinstance(v, str) else k, v) for k, v in value.items()
        ]
        return {text for name, member in members for text in private_texts(member, name)}
    if isinstance(value, list):
        return {text for member in value for text in private_texts(member, key)}
    fields = (
        r"((?!scope)\w+N|n)ames?|namespaces?|values?|image|uid|message|volumeHandle|volumeID|iqn"
    )
    return {value} if isinstance(value, str) and re.fullmatch(fields, key) else set()


def verdict(path, item, nodes):
    """With each node by its place in `nodes`."""
    meta = item["metadata"]
    words = [f"{item['kind']}/{meta['name']}", "-n", meta.get("namespace", "default")]
    done = lodestone("explain", *words, "--snapshot", path, "-o", "json")
    if done.returncode == 2:
        return None
    answer = json.loads(done.stdout)
    if item["kind"] != "Pod":
        return answer["outcome"], answer["stage"], answer["workload"]["placedCount"]
    by_name = {each["name"]: each for each in answer["nodes"]}
    rules = [sorted(reason["rule"] for reason in by_name[name]["reasons"]) for name in nodes]
    # The rest of a gang is placed first, and its ties are broken by name.
    details = [] if "gang" in answer else [rules, [by_name[name]["total"] for name in nodes]]
    return answer["outcome"], answer["stage"], details


def check(folder, source):
    """Returns the outcomes that were compared."""
    plain, originals = save(folder, source, "plain.json")
    hidden, copies = save(folder, source, "hidden.json", "--anonymize")
    assert [item["kind"] for item in copies] == [item["kind"] for item in originals]
    # Some rule compares these as numbers or versions.
    compared = re.compile(r"v?\d[\w.+-]*")
    kept = private_texts(originals) & private_texts(copies)
    assert sorted(t for t in kept if not KEPT.fullmatch(t) and not compared.fullmatch(t)) == []

    names = [
        [objects.name_of(i) for i in each if i["kind"] == "Node"] for each in (originals, copies)
    ]
    outcomes = []
    for original, hiding in zip(originals, copies, strict=True):
        runs = original.get("spec", {}).get("nodeName") and not original.get("status", {}).get(
            "phase"
        )
        if original["kind"] in ("Pod", *WORKLOADS) and not runs:
            before = verdict(plain, original, names[0])
            if objects.name_of(original) == "with-devices":
                # Device selectors are replaced whole.
                before = ("not judged", *before[1:])
            assert verdict(hidden, hiding, names[1]) == before, original["metadata"]
            outcomes += [before[0]] if before else []
    return outcomes


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.parent.name)
def test_the_examples_and_every_field_of_each_release(tmp_path, path):
    assert check(tmp_path, path)


def test_random_pods(tmp_path):
    outcomes = set()
    for seed in SEEDS:
        cluster = RandomCluster(seed)
        items = [*cluster.objects(), *(cluster.probe(f"probe-{i}") for i in range(10))]
        outcomes.update(check(tmp_path, write_snapshot(tmp_path, items)))
    assert {"fits", "fits nowhere"} <= outcomes


def test_random_workloads_with_their_storage_and_policies(tmp_path):
    outcomes = set()
    for seed in range(5 * len(SEEDS)):
        scene = Generator(seed).run()
        items = [*shared_objects(seed), *scene.cluster, *scene.bystanders, *scene.manifest]
        outcomes.update(check(tmp_path, write_snapshot(tmp_path, [reports.ACCOUNT, *items])))
    assert {"fits", "fits nowhere", "blocked"} <= outcomes


def test_addresses_accounts_and_words_go_and_each_run_has_a_key_of_its_own(tmp_path):
    home = "ip-10-20-30-40.acme.internal"
    waits = reports.bound("billing-0", nodeName=home, waiting="ErrImagePull", message="acme denied")
    waits["spec"]["containers"][0]["image"] = "123456789012.registry.test/acme/billing:v1"
    labels = {"acme.test/cost-centre": "123456789012", "node-role.kubernetes.io/acme": ""}
    items = [reports.node(home, labels), waits, reports.event(waits, "Failed", "acme's billing")]
    source = write_snapshot(tmp_path, items)
    first, second = (lodestone("snapshot", "--anonymize", "--snapshot", source) for _ in range(2))
    assert re.findall(r"acme|billing|10-20|123456789012|cost", first.stdout) == []
    assert "kubernetes.io/hostname" in first.stdout
    assert first.stdout != second.stdout
    assert check(tmp_path, source) == ["blocked"]
