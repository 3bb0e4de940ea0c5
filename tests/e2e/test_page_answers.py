"""The page shows all of an answer, and shows what matters first."""

import pytest
import yaml

import devices
import reports
from harness import objects
from harness.objects import HOSTNAME, RACK, ZONE
from harness.process import REPOSITORY
from page_clusters import SELECTED, shop
from reports import ACCOUNT
from transcripts import shop_objects

GPUS = REPOSITORY / "docs/examples/gpus/cluster.yaml"
OWN_LOOP = ["--schedule", objects.SCHEDULER_NAME]

# The words in cells that are spread over two lines, other than at a hyphen or a slash.
BROKEN_WORDS = """[...document.querySelectorAll("#facts td")].flatMap(({firstChild: text}) =>
  [...(text?.data ?? "").matchAll(/\\w+/g)].filter(({0: word, index}) => {
    const range = new Range();
    range.setStart(text, index);
    range.setEnd(text, index + word.length);
    return range.getClientRects().length > 1;
  }).map(([word]) => word))"""
INNER_SCROLLS = """[...document.querySelectorAll("#summary, #summary *")].filter((box) =>
  getComputedStyle(box).overflowY !== "visible" &&
  (box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1)).length"""


def gpu_cluster():
    return list(yaml.safe_load_all(GPUS.read_text()))


def members(count, **fields):
    rules = {"gang": {"name": "train", "minPods": count, "topologyKey": RACK}}
    gpus = {"nvidia.com/gpu": "4"}
    return [objects.pod(f"train-{i}", rules=rules, requests=gpus, **fields) for i in range(count)]


def replicas(name, nodes, **spec):
    return [
        reports.pod(f"{name}-{i}", {"app": name}, f"ReplicaSet/{name}", nodeName=node, **spec)
        for i, node in enumerate(nodes)
    ]


@pytest.mark.parametrize("flags", [[], OWN_LOOP])
def test_a_waiting_gang_opens_on_its_closest_rack_with_free_nodes_free(browser, show, flags):
    show([*gpu_cluster(), *members(5)], flags=flags)
    assert "rack r2 takes 4 of 5" in browser.text("#verdict")
    assert browser.text("#details h2").startswith("r2-") and browser.is_in_view(SELECTED)
    for node in ("r2-1", "r2-2"):
        browser.click(f".node[value={node}]")
        assert browser.text("#details h3").startswith("Would fit")
    assert "0 of 8 is free" not in browser.text("main, aside")


def test_the_nodes_that_a_gang_would_fill_are_not_said_to_be_full(browser, show):
    show([*gpu_cluster(), *members(4)])
    browser.click("#colour [value=verdict]")
    for node in ("r2-1", "r2-2"):
        browser.click(f".node[value={node}]")
        assert len(browser.rows("#placed")) == 2
        assert "0 of 8 is free" not in browser.text("main, aside")


def test_an_outage_that_loses_pods_is_not_also_said_to_be_safe(browser, show):
    show(gpu_cluster(), "#outages=")
    assert browser.text("#verdict").startswith(
        "Of 2 domains, 1 would take pods along that nothing replaces; any one of the other 1 "
    )


def test_every_pod_of_a_large_outage_can_be_read_by_workload(browser, show):
    room = {"pods": "2000"}
    nodes = [objects.node(zone, {ZONE: zone}, allocatable=room) for zone in ("east", "west")]
    pods = replicas("web", ["east"] * 1770, nodeSelector={ZONE: "east"})
    show([ACCOUNT, *nodes, *pods, *replicas("api", ["east"] * 5)], f"#outages={ZONE}&domain=east")
    assert browser.texts("#workloads summary") == [
        "ReplicaSet default/web: 1,770 pods, 1,770 without a node",
        "ReplicaSet default/api: 5 pods",
    ]
    browser.click("#workloads summary")
    browser.wait_text("#workloads caption", "Show 1,670 more")
    browser.click("#workloads caption button")
    assert {row[0] for row in browser.rows("#workloads")} == {
        f"default/web-{i}" for i in range(1770)
    }


def test_every_move_of_a_long_plan_can_be_read(browser, show):
    nodes = [objects.node(f"{disk}-{i}", {"disk": disk}) for disk in ("hdd", "ssd") for i in "ab"]
    pods = [replicas(app, [f"hdd-{app}"] * 80, nodeSelector={"disk": "ssd"}) for app in "ab"]
    show([ACCOUNT, *nodes, *pods[0], *pods[1]], "#moves=")
    assert sorted(browser.texts("#workloads summary")) == [
        f"ReplicaSet default/{a}: 80 pods" for a in "ab"
    ]
    browser.click("#moves caption button")
    assert len(browser.rows("#moves")) == 160


def test_a_deployment_with_no_pods_is_listed_as_stuck(browser, show):
    template = reports.pod("web", {"app": "web"}, priorityClassName="missing")
    show([ACCOUNT, objects.node("a"), reports.workload("Deployment", "web", template, replicas=2)])
    browser.wait_text("#stuck", "default/webDeployment · lacks pods")
    browser.click("#stuck a")
    browser.wait_text("#subject", "Deployment default/web")
    assert "missing" in browser.text("#verdict")
    assert browser.text("#stages [aria-current]") == "× created"


def test_a_pod_that_does_not_start_is_listed_and_has_its_stage_and_events(browser, show):
    pod = reports.bound("web", minutes=30)
    event = reports.event(pod, "FailedMount", 'secret "tls" not found', minutes=55)
    show([ACCOUNT, reports.node("n1"), pod, event])
    browser.wait_text("#stuck", "default/web")
    browser.click("#stuck a")
    browser.wait_text("#subject", "default/web")
    assert browser.texts("#stages li") == [
        "✓ created",
        "✓ considered",
        "✓ given a node",
        "× started",
    ]
    row = ["5 min ago", "Pod default/web", "FailedMount", 'kubelet: secret "tls" not found']
    assert browser.rows("#events") == [row]


def test_the_claim_that_keeps_a_pod_off_its_node_is_in_the_first_view(browser, show):
    there = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": ["node-0003"]}]}
    affinity = {"required": {"nodeSelectorTerms": [there]}}
    done = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    volumes = [{"name": "v", "persistentVolumeClaim": {"claimName": "ledger"}}]
    items = [
        objects.resource("PersistentVolume", "disk", spec={"nodeAffinity": affinity}),
        objects.resource("PersistentVolumeClaim", "ledger", done, spec={"volumeName": "disk"}),
        reports.pod("store", volumes=volumes, requests={"cpu": "30"}),
    ]
    show([*shop(), *items], "#pod=default/store")
    assert "Fits on none" in browser.text("#verdict")
    assert "volume disk of claim ledger" in browser.text("#legend .line")
    assert browser.is_in_view("#legend")


def test_the_legend_names_a_node_if_its_detail_does_not_hold_on_all(browser, show):
    show(shop_objects(), "#pod=shop/report")
    assert browser.texts("#legend .line")[:2] == [
        "on east-2: needs cpu 7; 6 of 8 is free",
        "nodeSelector needs disk=ssd, has disk=hdd",
    ]


def test_pools_devices_and_held_room_are_named(browser, show):
    large = {"status": {"allocatable": {"cpu": "64", "memory": "1Gi", "pods": "9"}}}
    group = {"apiVersion": "lodestone.scheduling/v1", "kind": "NodeGroup"}
    group |= {"metadata": {"name": "large"}, "spec": {"maxSize": 3, "template": large}}
    show([ACCOUNT, objects.node("a"), group, reports.pod("web", requests={"cpu": "40"})])
    assert [row[:2] for row in browser.rows("#pools")] == [["NodeGroup large", "helps"]]
    assert browser.text("#stages [aria-current]") == "× given a new node"

    claim = objects.resource("ResourceClaim", "gpu", spec=devices.template("one")["spec"]["spec"])
    pod = reports.pod("web", resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}])
    show([ACCOUNT, objects.node("a"), devices.gpu_class(), claim, pod])
    assert "DynamicResources" in browser.texts("#legend b")
    assert "the claim gpu" in browser.text("#legend .line")

    nominee = reports.pod("urgent", requests={"cpu": "30"}, priority=9)
    nominee["status"] = {"nominatedNodeName": "a"}
    waiting = reports.pod("web", requests={"cpu": "4"})
    show([ACCOUNT, objects.node("a"), nominee, waiting], "#pod=default/web")
    assert "held for default/urgent" in browser.text("#notes")


@pytest.mark.parametrize(("width", "height"), [(1366, 650), (1280, 720)])
def test_notes_and_tables_are_whole_and_in_no_inner_scroll(browser, show, width, height):
    wanted = {"nodeSelector": {"a-label-that-no-node-has": "with-a-long-value"}}
    apps = [f"a-service-with-a-long-name-{i}-7c9d5b8f64" for i in range(6)]
    pods = [pod for app in apps for pod in replicas(app, ["node-0001"], **wanted)]
    pods += replicas("movable", ["node-0001", "node-0003"], nodeSelector={RACK: "rack-1"})
    browser.resize(width, height)
    url = show([*shop(), *pods], "#moves=").url
    assert len(browser.rows("#unmended")) == 6
    assert browser.is_in_view("#notes")
    for address in ("#moves=", "#outages=", "#pod=shop/indexer"):
        browser.open("about:blank")
        browser.open(f"{url}/{address}")
        browser.wait_idle()
        assert browser.evaluate(BROKEN_WORDS) == []
        assert browser.evaluate(INNER_SCROLLS) == 0
