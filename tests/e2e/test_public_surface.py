"""What a release promises: its names stay, and its files still open and mean the same.

public/surface.txt lists the names. public/VERSION/ holds a snapshot and a configuration, what that
release's `lodestone snapshot` saved of the first, and the verdicts that it gave. Once a version is
released, its folder is never edited.
"""

import os
import re
from pathlib import Path

import pytest
import yaml

import public_surface as surface
from harness import objects, wait_for
from serving import write_snapshot

PUBLIC = Path(__file__).parent / "public"
RELEASES = sorted(path for path in PUBLIC.iterdir() if path.is_dir())
RULES = "lodestone.scheduling/rules"
RECORD = os.environ.get("LODESTONE_RECORD") == "1"
HOW_TO_RECORD = "LODESTONE_RECORD=1 hack/test -k public_surface"


def test_no_public_name_is_lost_and_each_new_one_is_recorded(serve, tmp_path):
    victim = objects.pod("old", requests={"cpu": "32"}, nodeName="NODE")
    victim["metadata"]["uid"] = "victim"
    own = [objects.pod(f"own-{n}", requests={"cpu": n}, schedulerName="own") for n in ("0", "99")]
    snapshot = write_snapshot(tmp_path, [objects.node("NODE"), victim, *own])
    lodestone = serve("--snapshot", snapshot, "--schedule", "own")
    wait_for(lambda: lodestone.metrics().total("scheduler_schedule_attempts_total") == 2, "both")
    found = {
        *surface.flags(),
        *surface.routes(lodestone),
        *surface.webhook_keys(lodestone),
        *surface.metrics(lodestone),
        *surface.protos(),
        *surface.names_on_objects(),
        *surface.rules(),
        *surface.helm_values(),
    }
    path = PUBLIC / "surface.txt"
    promised = set(path.read_text().splitlines())
    if RECORD:
        promised |= found
        path.write_text("".join(f"{line}\n" for line in sorted(promised)))

    if lost := sorted(promised - found):
        pytest.fail("\n".join(["Users rely on these. Keep them beside any new name:", *lost]))
    if new := sorted(found - promised):
        pytest.fail("\n".join([f"To promise these from now on, run {HOW_TO_RECORD}", *new]))


def read(release, name):
    return yaml.safe_load((release / name).read_text())


def outcome(verdict):
    if not verdict["feasible"]:
        return " ".join(dict.fromkeys(reason["rule"] for reason in verdict["reasons"]))
    shortfall = f", short by {verdict['shortfall']}" if verdict["shortfall"] else ""
    return f"scores {verdict['total']}{shortfall}"


def recorded(path, make):
    """Returns `path`, which is written only if it is missing and recording is on."""
    if RECORD and not path.exists():
        path.write_text(make())
    assert path.exists(), f"to record it for a new release, run {HOW_TO_RECORD}"
    return path


@pytest.mark.parametrize("form", ["written", "saved"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_releases_files_give_the_verdicts_that_they_gave(serve, release, form):
    written = release / "snapshot.yaml"
    saved = recorded(
        release / "saved.json", lambda: surface.output_of("snapshot", "--snapshot", written)
    )
    snapshot = written if form == "written" else saved
    lodestone = serve("--snapshot", snapshot, "--config", release / "config.yaml")
    items = read(release, "snapshot.yaml")["items"]
    pending = [item for item in items if item["kind"] == "Pod" and "nodeName" not in item["spec"]]
    verdicts = {}
    for pod in pending:
        name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
        nodes = lodestone.post("/explain", {"podName": name, "podNamespace": namespace})["nodes"]
        verdicts[name] = {node["name"]: outcome(node) for node in nodes}
        # Only the filter heeds `filters` and `schedulerNames`. For these pods it reserves nothing.
        if "annotations" not in pod["metadata"]:
            passed = lodestone.filter(pod, verdicts[name])["NodeNames"]
            verdicts[name]["passes the filter"] = " ".join(passed)

    # 0.1.0 could not be asked about a workload of the cluster.
    for item in items if release.name != "0.1.0" else []:
        spec = item.get("spec", {}).get("jobTemplate", item).get("spec", {})
        if "template" in spec and item["kind"] not in ("NodePool", "NodeGroup"):
            name = {"kind": item["kind"], **item["metadata"]}
            answer = lodestone.post("/explain", {"manifest": {"existing": name}})
            nodes = [placement["nodeName"] for placement in answer["workload"]["placements"]]
            verdicts[f"{item['kind']} {name['name']}"] = {answer["outcome"]: nodes}

    recorded(release / "verdicts.yaml", lambda: yaml.safe_dump(verdicts, sort_keys=False))
    assert verdicts == read(release, "verdicts.yaml")


def test_the_releases_files_use_every_field():
    messages = {}
    for file in ["k8s/*", *(f"lodestone/v1/{n}.proto" for n in ("config", "node_group", "rules"))]:
        for field in surface.proto_fields(file):
            messages.setdefault(field.message, []).append(field)
    wanted, used = set(), set()

    def visit(message, values):
        for field in messages[message]:
            # Their fields stand directly in their parent.
            inline = field.name in ("volumeSource", "persistentVolumeSource", "deviceConfiguration")
            members = values if inline else [v[field.name] for v in values if field.name in v]
            (used if members else wanted).add(f"{message}.{field.name}")
            if field.type.startswith("map<"):
                members = [each for member in members for each in member.values()]
            # These have no fields in JSON.
            scalars = "Quantity|Time|IntOrString|RawExtension"
            kind = re.sub(f"^({scalars})$", "", re.sub(r"^repeated |^map<\w+, |>$", "", field.type))
            scopes = [message.rsplit(".", depth)[0] for depth in range(message.count(".") + 1)]
            if inner := next((f"{s}.{kind}" for s in scopes if f"{s}.{kind}" in messages), None):
                visit(inner, [m for x in members for m in (x if isinstance(x, list) else [x])])

    items = [item for release in RELEASES for item in read(release, "snapshot.yaml")["items"]]
    for kind in re.findall(r'\{Kind::k\w+,\s+"(\w+)[".]', *surface.sources("src/model/kind.h")):
        message = "ReplicaSet" if kind == "Deployment" else re.sub(".*NodeClass", "NodeClass", kind)
        package = "v1" if kind == "NodeGroup" else "k8s"
        visit(f"lodestone.{package}.{message}", [item for item in items if item["kind"] == kind])
    rules = [item["metadata"].get("annotations", {}).get(RULES) for item in items]
    visit("lodestone.v1.Rules", [yaml.safe_load(text) for text in rules if text])
    visit("lodestone.v1.Configuration", [read(release, "config.yaml") for release in RELEASES])
    assert "lodestone.k8s.Taint.effect" in used
    assert sorted(wanted - used) == [], f"use these in the next release's folder of {PUBLIC}"
