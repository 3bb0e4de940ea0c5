"""What the page shows, in headless Chromium."""

import functools
import http.server
import json
import threading

import pytest

from browser import DOWN, ENTER
from harness import objects
from harness.objects import RACK, ZONE
from page_clusters import DEPLOYMENT, SELECTED, shop
from transcripts import SHOP, shop_objects

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'


def marks(browser):
    return dict(zip(browser.texts(".node b"), browser.texts(".node .mark"), strict=True))


def tallies(browser):
    titles = browser.texts("#map :is(h3, h4) :first-child")
    return dict(zip(titles, browser.texts("#map :is(h3, h4) .quiet"), strict=True))


def test_the_map_shows_each_verdict_with_a_mark_and_its_reasons_on_click(browser, show):
    show(shop())
    assert "Fits on 5 of 12 nodes" in browser.text("#verdict")
    assert browser.texts("#pods b") == ["shop/db-0", "shop/indexer"]
    assert browser.texts("#map h3 :first-child") == ["zone-0", "zone-1", "zone-2"]
    assert browser.texts("#map h4 :first-child")[:2] == ["rack-0", "rack-3"]
    legend = dict(zip(browser.texts("#legend b"), browser.texts("#legend .mark"), strict=True))
    assert len(set(legend.values())) == len(legend) == 5
    assert "Fits best" in browser.text("#details")

    browser.click(".node[value=node-0001]")
    assert browser.text(f"{SELECTED} .mark") == legend["InterPodAffinity"]
    assert "shop/db-1" in browser.text("#details .detail")
    assert browser.console() == []


def test_nodes_can_be_regrouped_picked_out_and_coloured_by_score(browser, show):
    show(shop())
    browser.click("#legend li:nth-child(3) button")
    assert len(browser.texts(".node:not(.faded)")) == 4

    browser.click(f'#then [value="{ZONE}"]')
    browser.click(f"#group [value={RACK}]")
    assert browser.texts("#map h3 :first-child") == [f"rack-{i}" for i in range(6)]
    browser.click("#colour [value=score]")
    assert {"1", "5", "×"} <= set(browser.texts(".node .mark"))


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("resources:", "resorces:", ["manifest:9", "containers[0].resorces", "mean resources?"]),
        ("replicas:", "replica:", ["manifest:5", "spec.replica:", "mean replicas?"]),
        ("replicas: 1", "replicas: [", ["manifest:"]),
    ],
)
def test_a_misspelt_manifest_gets_an_error_that_names_the_field(browser, show, right, wrong, cause):
    show(shop(), "#pod=shop/gone")
    assert 'no pod "gone"' in browser.text("#error")
    browser.paste(DEPLOYMENT)
    assert "Fits on 8 of 12 nodes" in browser.text("#verdict")
    assert browser.text("#error") == ""

    browser.paste(DEPLOYMENT.replace(right, wrong))
    assert [part for part in cause if part not in browser.text("#error")] == []
    assert browser.text("#subject") == "The cluster"
    assert set(marks(browser).values()) == {""}


def test_every_replica_of_a_pasted_workload_is_judged(browser, show):
    show(shop())
    browser.paste(DEPLOYMENT.replace("replicas: 1", "replicas: 20"))
    assert browser.text("#subject") == "Deployment default/api"
    assert browser.text("#verdict b") == "All 20 pods fit."
    assert sum(int(mark or 0) for mark in marks(browser).values()) == 20
    assert "default/api#1" in browser.text("#placed")

    browser.paste(DEPLOYMENT.replace("replicas: 1", "replicas: 100"))
    assert browser.text("#verdict b") == "Only 57 of 100 pods get a node."
    assert "default/api#58: Fits on none of 12 nodes" in browser.text("#verdict")


def test_of_several_workloads_the_one_in_trouble_is_shown_first(browser, show):
    show(shop())
    greedy = DEPLOYMENT.replace(": api", ": big").replace("cpu: 3", "cpu: 99")
    browser.paste(f"{DEPLOYMENT}\n---\n{greedy}")
    assert browser.rows("#parts") == [
        ["Deployment default/api", "fits"],
        ["Deployment default/big", "fits nowhere"],
    ]
    assert browser.text("#subject") == "Deployment default/big"
    browser.click("#parts a")
    assert browser.text("#verdict b") == "Its one pod fits."


@pytest.mark.parametrize(
    ("field", "doubt"),
    [
        ("schedulingGroup: {podGroupName: g}", "scheduling group"),
        ("placementWishes: {}", "placementWishes"),
    ],
)
def test_nothing_is_said_to_fit_that_was_not_judged(browser, show, field, doubt):
    show(shop())
    browser.paste(DEPLOYMENT.replace("{containers:", f"{{{field}, containers:"))
    assert doubt in browser.text("#not-judged")
    assert browser.text("#verdict b") == "Its one pod may fit."
    assert "May fit best" in browser.text("#details")
    assert "✓" not in marks(browser).values()
    everything = browser.text("#verdict, #legend b, .node small, #details h3").lower()
    assert "fits" not in everything


def test_a_volume_shows_as_a_cause_and_as_what_the_claim_gets(browser, show):
    near = {"matchExpressions": [{"key": RACK, "operator": "In", "values": ["r2"]}]}
    shape = {"storageClassName": "local", "accessModes": ["ReadWriteOnce"]}
    disk = {"capacity": {"storage": "1Gi"}, "local": {"path": "/data"}}
    disk["nodeAffinity"] = {"required": {"nodeSelectorTerms": [near]}}
    late = {"provisioner": "kubernetes.io/no-provisioner"}
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    items = [
        objects.resource("StorageClass", "local", volumeBindingMode="WaitForFirstConsumer", **late),
        objects.resource(
            "PersistentVolume", "disk", spec=shape | disk, status={"phase": "Available"}
        ),
        objects.resource("PersistentVolumeClaim", "data", {"namespace": "shop"}, spec=shape),
        objects.pod("store", namespace="shop", volumes=volumes, schedulerName="default-scheduler"),
    ]
    show([*shop_objects(), *items], "#pod=shop/store")
    assert "Fits on 1 of 6 nodes" in browser.text("#verdict")
    assert "On east-3, the claim data gets the volume disk." in browser.texts("#notes li")
    browser.click(".node[value=east-1]")
    assert "didn't find available persistent volumes" in browser.text("#details")


def gang(size):
    rules = f"gang: {{name: train, minPods: {size}, topologyKey: {RACK}}}"
    pod = objects.pod("", annotations={objects.RULES_ANNOTATION: rules}, requests={"cpu": "3"})
    template = {"metadata": {"annotations": pod["metadata"]["annotations"]}, "spec": pod["spec"]}
    template["spec"]["restartPolicy"] = "Never"
    spec = {"parallelism": size, "template": template}
    return json.dumps(objects.resource("Job", "train", {"namespace": "shop"}, spec=spec))


def test_a_gang_is_shown_by_domain(browser, show):
    show(shop_objects(), flags=["--schedule", objects.SCHEDULER_NAME])
    browser.paste(gang(5))
    assert browser.text("#verdict b") == "None of its 5 pods gets a node."
    shares = {"r3": 4, "r1": 3, "r2": 2, "r4": 0}
    assert browser.rows("#gang") == [[r, f"takes {n} of 5", "no"] for r, n in shares.items()]
    assert tallies(browser)["r1"] == "takes 3 of 5"
    assert "✓" not in marks(browser).values()

    browser.paste(gang(4))
    assert browser.text("#verdict b") == "All 4 pods fit."
    assert browser.rows("#gang")[:2] == [
        ["r3", "takes 4 of 4", "yes"],
        ["r1", "takes 3 of 4", "no"],
    ]
    assert {node: mark for node, mark in marks(browser).items() if mark} == {
        "west-1": "2",
        "west-2": "2",
    }


def test_outages_are_shown_by_domain_and_then_pod_by_pod(browser, show):
    show(shop_objects())
    browser.click("#views li:nth-child(1) a")
    browser.wait_text("#verdict", "Of 2 domains, 2 cannot be lost.")
    browser.click(f'#outage-key [value="#outages={RACK}"]')
    browser.wait_text("#verdict", "Of 4 domains, 3 cannot be lost.")
    assert (marks(browser)["east-1"], marks(browser)["gpu-1"]) == ("×", "?")
    assert "StatefulSets" in browser.text("#not-judged")
    assert "didn't match pod anti-affinity rules" in browser.text("#details")

    browser.click("#outages a")
    browser.wait_text("#subject", "Outage of rack=r1")
    moves = {pod: to for pod, _, to, _ in browser.rows("#moves")}
    assert moves.pop("shop/db-0") == "nowhere"
    assert {marks(browser)[node] for node in moves.values()} == {"↓"}
    assert marks(browser)["east-2"] == "×"
    assert browser.console() == []


def test_a_plans_moves_are_drawn_on_the_map(browser, show):
    show(shop_objects())
    browser.click("#views li:nth-child(2) a")
    browser.wait_text("#verdict", "1 move would mend their rules")
    assert browser.rows("#moves") == [["shop/cache-b", "east-2", "west-1", "NodeAffinity"]]
    assert {node: mark for node, mark in marks(browser).items() if mark} == {
        "east-2": "↑",
        "west-1": "↓",
    }
    ends = """[...document.querySelectorAll("#map path")].flatMap((path) =>
        [0, path.getTotalLength()].map((length) => {
          const {x, y} = path.getPointAtLength(length).matrixTransform(path.getScreenCTM());
          return document.elementFromPoint(x, y).closest(".node").value;
        }))"""
    assert browser.evaluate(ends) == ["east-2", "west-1"]
    browser.click("#moves td:nth-child(3) button")
    assert browser.rows("#arriving") == [["shop/cache-b", "east-2"]]


def test_the_manuals_deployment_fits_as_its_pages_say(browser, show):
    show(shop_objects())
    browser.paste((SHOP / "web.yaml").read_text())
    assert (tallies(browser)["east"], tallies(browser)["west"]) == ("3 pods", "3 pods")


def test_on_a_big_cluster_the_best_node_is_in_view_and_fixes_name_theirs(browser, show):
    long = "a-very-long-name-that-tells-itself-from-others-only-at-the-end"
    items = shop(5000, rack_size=20)
    items.append(objects.node(f"{long}-1", {ZONE: "zone-9", RACK: long}, allocatable={"cpu": "48"}))
    items.append(objects.pod(long, requests={"cpu": "40"}))
    show(items, f"#pod=default/{long}")
    assert f"Fits on 1 of 5,001 nodes. The best is {long}-1." in browser.text("#verdict")
    assert browser.evaluate("map.scrollTop") > 0 and browser.is_in_view(SELECTED)
    assert browser.text("#details h2") == f"{long}-1"
    texts = "[...document.querySelectorAll('body :is(h2, h3, h4, span, b, p, li, #map)')]"
    cut = "(e) => e.scrollWidth > e.clientWidth + 1 && e.clientWidth > 0"
    assert browser.evaluate(f"{texts}.filter({cut}).map((e) => e.textContent)") == []
    assert all(browser.texts(".node"))

    browser.type("#node-search", "NODE-0101" + ENTER)
    assert "gpu" in browser.text("#details")
    browser.press(DOWN)
    assert browser.text("#details h2") == "node-0111"

    browser.click('#pods [href="#pod=shop/indexer"]')
    browser.wait_text("#fixes", f"It would fit on {long}-1 if you lower")
    browser.click("#fixes button")
    assert browser.is_in_view(SELECTED) and browser.text("#details h2") == f"{long}-1"


def test_hostile_annotations_names_and_labels_stay_text(browser, show):
    node = objects.node(MARKUP, {ZONE: MARKUP, "__proto__": "x", MARKUP: "y"})
    pod = objects.pod(MARKUP, rules={MARKUP: 1}, schedulerName=MARKUP)
    show([node, pod])
    browser.wait_text("#verdict", "Fits on none")
    browser.click("#pods a")
    for selector in ["#pods", "#subject", "#map h3", ".node", ".reason", "#labels", "title"]:
        browser.wait_text(selector, "<img src=x onerror=")
    browser.click("#views a")
    browser.wait_text("#outages", "<img src=x onerror=")
    assert browser.evaluate("[window.ran, document.images.length]") == [None, 0]
    assert browser.console() == []
    with pytest.raises(RuntimeError, match="TrustedHTML"):
        browser.evaluate("document.body.innerHTML = arguments[0]", MARKUP)


@pytest.fixture
def other_site(tmp_path):
    (tmp_path / "empty").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "empty")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_another_site_can_link_to_the_page_but_neither_read_nor_bind(browser, show, other_site):
    small = show(shop())
    bind = {"PodName": "db-0", "PodNamespace": "shop", "Node": "node-0003"}
    post = "fetch(arguments[0], {method: 'POST', mode: 'no-cors', body: arguments[1]})"
    read = "fetch(arguments[0]).then((reply) => reply.status, () => 'blocked')"

    browser.open(other_site)
    sent = browser.evaluate(f"{post}.then((r) => r.type)", f"{small.url}/bind", json.dumps(bind))
    assert sent == "opaque"
    assert browser.evaluate(read, f"{small.url}/page/cluster") == "blocked"
    browser.evaluate("location.href = arguments[0]", small.url)
    browser.wait_text("#subject", "shop/db-0")

    browser.open(f"http://rebound.test:{small.port}")
    assert "Host must be localhost" in browser.text("body")
    assert browser.evaluate(read, "/page/cluster") == 403
    assert browser.evaluate(f"{post}.then((r) => r.status)", "/bind", json.dumps(bind)) == 403

    assert small.metric("binds_total") == 0
    assert small.post("/bind", bind) == {"Error": ""}
