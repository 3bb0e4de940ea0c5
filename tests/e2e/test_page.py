"""The page, in headless Chromium. Each test leaves a screenshot in its temporary folder."""

import functools
import http.server
import json
import threading

import pytest

from browser import DOWN, END, ENTER, RIGHT, TAB, Browser
from harness import objects
from harness.objects import RACK, ZONE
from serving import write_snapshot

SELECTED = ".node[aria-current]"
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
# As in the API server, a limit without a request is the request.
DEPLOYMENT = """apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec: {containers: [{name: a, image: api, resources: {limits: {cpu: 3}}}]}"""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def browser(chromium, tmp_path):
    chromium.open("about:blank")
    chromium.console()
    yield chromium
    chromium.screenshot(tmp_path / "page.png")


def shop(node_count, rack_size):
    """Of every six racks, two have a database and one is for GPU jobs. Some nodes are full."""
    items = []
    for i, node in enumerate(objects.nodes(node_count, rack_size=rack_size)):
        name, rack = objects.name_of(node), i // rack_size
        items.append(node)
        if rack % 6 == 5:
            node["spec"]["taints"] = [{"key": "gpu", "value": "true", "effect": "NoSchedule"}]
        elif rack % 6 in (0, 4) and i % rack_size == 0:
            items.append(objects.pod(f"db-{i + 1}", {"app": "db"}, namespace="shop", nodeName=name))
        cpu = "30" if i % 7 == 2 else str(i * 5 % 23)
        items.append(objects.pod(f"batch-{i}", requests={"cpu": cpu}, nodeName=name))
    apart = objects.anti_affinity({"app": "db"}, RACK)
    return [
        *items,
        objects.pod("db-0", {"app": "db"}, namespace="shop", requests={"cpu": "4"}, affinity=apart),
        objects.pod("indexer", namespace="shop", requests={"cpu": "64"}),
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}},
    ]


@pytest.fixture
def small(serve, tmp_path):
    return serve("--snapshot", write_snapshot(tmp_path, shop(12, rack_size=2)))


def test_the_map_shows_each_verdict_with_a_mark_and_its_reasons_on_click(browser, small):
    browser.open(small.url)
    browser.wait_text("#verdict", "Fits on 5 of 12 nodes")
    assert browser.texts("#pending b") == ["shop/db-0", "shop/indexer"]
    assert browser.texts("#map h3 :first-child") == ["zone-0", "zone-1", "zone-2"]
    assert browser.texts("#map h4 :first-child")[:2] == ["rack-0", "rack-3"]
    legend = dict(zip(browser.texts("#legend b"), browser.texts("#legend .mark"), strict=True))
    assert len(set(legend.values())) == len(legend) == 5
    assert "Fits best" in browser.text("#details")

    browser.click(".node[value=node-0001]")
    assert browser.text(f"{SELECTED} .mark") == legend["InterPodAffinity"]
    assert "shop/db-1" in browser.text("#details .detail")
    assert browser.console() == []


def test_nodes_can_be_regrouped_picked_out_and_coloured_by_score(browser, small):
    browser.open(small.url)
    browser.wait_text("#subject", "shop/db-0")
    browser.click("#legend li:nth-child(3) button")
    assert len(browser.texts(".node:not(.faded)")) == 4

    browser.click(f'#inner-key [value="{ZONE}"]')
    browser.click(f"#outer-key [value={RACK}]")
    assert browser.texts("#map h3 :first-child") == [f"rack-{i}" for i in range(6)]
    browser.click("#colour [value=score]")
    assert {"1", "5", "×"} <= set(browser.texts(".node .mark"))


def test_the_keyboard_alone_reaches_pods_and_nodes(browser, small):
    browser.open(small.url)
    browser.wait_text("#subject", "shop/db-0")
    # Refresh, the filter, then each pending pod.
    browser.press(TAB * 4 + ENTER)
    browser.wait_text("#verdict", "Fits on none of 12 nodes")
    assert "It would fit on" in browser.text("#fixes")
    assert browser.evaluate("document.activeElement.hash") == "#pod=shop%2Findexer"

    for _ in range(20):
        browser.press(TAB)
        if browser.evaluate("document.activeElement.matches('.node')"):
            break
    assert browser.text("#details h2") == "node-0000"
    browser.press(RIGHT + RIGHT)
    assert browser.text("#details h2") == "node-0006"
    browser.press(END)
    assert "TaintToleration" in browser.text("#details")
    browser.press(TAB)
    assert browser.evaluate("document.activeElement.id") == "details"


def test_a_pasted_manifest_is_explained_and_a_bad_one_says_why(browser, small):
    browser.open(f"{small.url}/#pod=shop/gone")
    browser.wait_text("#error", 'no pod "gone"')

    browser.type("#manifest", DEPLOYMENT)
    browser.click("#explain")
    browser.wait_text("#verdict", "Fits on 8 of 12 nodes")
    assert browser.text("#error") == ""

    browser.type("#manifest", "\n  replicas: [")
    browser.click("#explain")
    browser.wait_text("#error", "manifest:")
    assert browser.text("#subject") == "The cluster"


def test_5000_nodes_can_be_searched_and_walked(browser, serve, tmp_path):
    browser.open(serve("--snapshot", write_snapshot(tmp_path, shop(5000, rack_size=20))).url)
    browser.wait_text("#verdict", "of 5,000 nodes")
    marks = browser.texts(".node")
    assert len(marks) == 5000 and all(marks)
    assert browser.evaluate("map.scrollWidth <= map.clientWidth")

    browser.type("#node-search", "0101" + ENTER)
    assert "gpu" in browser.text("#details")
    browser.press(DOWN)
    assert browser.text("#details h2") == "node-0111"


def test_hostile_annotations_names_and_labels_stay_text(browser, serve, tmp_path):
    node = objects.node(MARKUP, {ZONE: MARKUP, "__proto__": "x", MARKUP: "y"})
    pod = objects.pod(MARKUP, rules={MARKUP: 1}, schedulerName=MARKUP)
    browser.open(serve("--snapshot", write_snapshot(tmp_path, [node, pod])).url)
    browser.wait_text("#verdict", "Fits on none")
    browser.click("#pending a")
    for selector in ["#pending", "#subject", "#map h3", ".node", ".reason", ".labels"]:
        browser.wait_text(selector, "<img src=x onerror=")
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


def test_another_site_can_link_to_the_page_but_neither_read_nor_bind(browser, small, other_site):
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
