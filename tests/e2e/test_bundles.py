"""--snapshot with a folder or an archive, laid out as the tools that make them do."""

import io
import json
import subprocess
import tarfile
import zipfile

import pytest
import yaml

from harness import find_program, objects
from reports import Answer, bound, event, manifest, node, pod
from transcripts import SHOP, lodestone

NODES = [node("n1")]
STUCK = bound("web-0", namespace="shop")
PODS = [pod("db-0", namespace="shop", nodeName="n1", requests={"cpu": "30"}), STUCK]
EVENTS = [event(STUCK, "FailedMount", "no such volume")]
NAMESPACES = [objects.resource("Namespace", name) for name in ("default", "shop")]
CLAIMS = {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]}


def typed(kind, items):
    """As the API server sends it."""
    bare = [{k: v for k, v in item.items() if k not in ("kind", "apiVersion")} for item in items]
    return json.dumps({"kind": f"{kind}List", "apiVersion": "v1", "items": bare or None})


SUPPORT_BUNDLE = {
    "cluster-resources/events/shop.json": typed("Event", EVENTS),
    "cluster-resources/nodes.json": typed("Node", NODES),
    "cluster-resources/namespaces.json": typed("Namespace", NAMESPACES),
    "cluster-resources/pods/default.json": typed("Pod", []),
    "cluster-resources/pods/shop.json": typed("Pod", PODS),
    "cluster-resources/pods/logs/shop/db-0/main.log": "started\n",
    "cluster-resources/pods-errors.json": '["forbidden"]',
    "cluster-resources/resources.json": '[{"resources": [{"name": "pods", "kind": "Pod"}]}]',
    "cluster-resources/._nodes.json": "\0\5\26\7",
    "collected/output.json": "not JSON: {",
    "version.yaml": "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\n",
}
MUST_GATHER = {
    "cluster-scoped-resources/core/nodes/n1.yaml": yaml.safe_dump(NODES[0]),
    "namespaces/shop/shop.yaml": yaml.safe_dump(NAMESPACES[1]),
    **{
        f"namespaces/shop/core/{kind.lower()}s.yaml": yaml.safe_dump(
            {"apiVersion": "v1", "kind": f"{kind}List", "items": items}
        )
        for kind, items in (("Pod", PODS), ("Event", EVENTS))
    },
    "namespaces/shop/pods/db-0/db-0.yaml": yaml.safe_dump(PODS[0]),
    "timestamp": "2026-03-01\n",
}


def pack(folder, files, form):
    path = folder / f"bundle{form}"
    files = {f"März 1/{name}": text.encode() for name, text in files.items()}
    if form == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    elif form == ".tar.gz":
        with tarfile.open(path, "w:gz") as archive:
            for name, data in files.items():
                entry = tarfile.TarInfo(f"./{name}")
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
    else:
        for name, data in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(data)
    return path


@pytest.mark.parametrize("form", ["", ".tar.gz", ".zip"])
@pytest.mark.parametrize(("files", "others"), [(SUPPORT_BUNDLE, 6), (MUST_GATHER, 1)])
def test_a_bundle_is_read_whole_with_one_line_for_the_rest(tmp_path, files, others, form):
    path = pack(tmp_path, files, form)
    before = sorted(tmp_path.rglob("*"))
    done = lodestone("explain", "-A", "--snapshot", path, env={"LC_ALL": "C"})
    assert (done.returncode, "FailedMount: no such volume" in done.stdout) == (1, True)
    assert done.stderr.startswith(f"{path}: passed over {others} file")
    assert (done.stderr.count("\n"), sorted(tmp_path.rglob("*"))) == (1, before)
    assert "Saved 1 node and 2 pods" in lodestone("snapshot", "--snapshot", path).stderr


def test_a_folder_of_ordinary_files_gives_what_the_files_give(tmp_path):
    path = pack(tmp_path, {"cluster.yaml": (SHOP / "cluster.yaml").read_text()}, "")
    answers = [lodestone("explain", "-A", "--snapshot", p) for p in (path, SHOP / "cluster.yaml")]
    assert (answers[0].stdout, answers[0].stderr) == (answers[1].stdout, "")


def test_an_empty_list_means_none_and_a_missing_one_is_not_judged(tmp_path):
    waits = {"cluster-resources/pods/default.json": typed("Pod", [pod("p", **CLAIMS)])}
    kinds = ("PersistentVolumeClaim", "PersistentVolume", "StorageClass")
    empty = {f"{kind}.json": typed(kind, []) for kind in kinds}
    for more, outcome in (({}, "not judged"), (empty, "fits nowhere")):
        path = pack(tmp_path, SUPPORT_BUNDLE | waits | more, ".zip")
        assert Answer("explain", "p", "--snapshot", path).json["outcome"] == outcome


def test_nothing_fits_for_sure_beside_the_pods_of_only_some_namespaces(tmp_path):
    files = {k: v for k, v in SUPPORT_BUNDLE.items() if not k.endswith("pods/default.json")}
    path = pack(tmp_path, files, ".tar.gz")
    done = lodestone("snapshot", "--snapshot", path)
    assert "lacks the pods of some namespaces, such as default" in done.stderr
    (tmp_path / "saved.json").write_text(done.stdout)
    for source in (path, tmp_path / "saved.json"):
        answer = Answer("explain", "-f", manifest(tmp_path, pod("p")), "--snapshot", source)
        assert (answer.json["outcome"], "pods" in answer.json["notJudged"][0]) == (
            "not judged",
            True,
        )


@pytest.mark.parametrize("form", ["", ".zip"])
def test_a_file_of_objects_that_is_cut_short_is_an_error(tmp_path, form):
    name = "cluster-resources/pods/shop.json"
    path = pack(tmp_path, SUPPORT_BUNDLE | {name: SUPPORT_BUNDLE[name][:70]}, form)
    done = lodestone("explain", "-A", "--snapshot", path)
    assert (done.returncode, f"{name}:1: invalid JSON" in done.stderr) == (2, True)


@pytest.mark.parametrize("form", [".tar.gz", ".zip"])
def test_an_archive_that_is_cut_short_or_missing_is_an_error(tmp_path, form):
    path = pack(tmp_path, SUPPORT_BUNDLE, form)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    for source in (path, tmp_path / f"absent{form}"):
        done = lodestone("explain", "-A", "--snapshot", source)
        assert (done.returncode, f"{source}: cannot read the archive" in done.stderr) == (2, True)


@pytest.mark.parametrize("is_whole", [True, False])
def test_what_kubectl_cluster_info_dump_writes(tmp_path, cluster, is_whole):
    cluster.api.create_all([objects.node("n1"), pod("large", requests={"cpu": "99"}), pod("small")])
    words = ["cluster-info", "dump", f"--output-directory={tmp_path}", *(["-A"] * is_whole)]
    kubectl = [find_program("kubectl"), f"--kubeconfig={cluster.plane.kubeconfig}"]
    subprocess.run([*kubectl, *words], check=True, capture_output=True)
    answer = Answer("explain", "--snapshot", tmp_path)
    outcomes = [item["outcome"] for item in answer.json["items"]]
    assert outcomes == ["fits nowhere", "fits" if is_whole else "not judged"]
