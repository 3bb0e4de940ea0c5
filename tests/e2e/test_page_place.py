"""The page keeps its place, and can be used by keyboard and in a small window."""

from urllib.parse import parse_qsl

import pytest

from browser import ALT, DOWN, END, ENTER, LEFT, RIGHT, TAB
from harness import objects, wait_for
from harness.objects import HOSTNAME, RACK, ZONE
from page_clusters import DEPLOYMENT, SELECTED, shop

FOCUSED = "document.activeElement"


def view(browser):
    """All that a user would notice to have changed."""
    return {
        "title": browser.evaluate("document.title"),
        "lists": browser.evaluate("[...document.querySelectorAll('select')].map((s) => s.value)"),
        "groups": browser.texts("#map h3"),
        "picked": browser.texts(".node:not(.faded)"),
        "node": browser.text("#details h2"),
    }


def address(browser):
    return dict(parse_qsl(browser.evaluate("location.hash")[1:], keep_blank_values=True))


def many_pending(count):
    return [objects.pod(f"job-{i:04}", namespace="batch") for i in range(count)]


def test_the_address_gives_the_same_view_again(browser, show):
    show(shop())
    assert browser.evaluate("document.title") == "shop/db-0 · Lodestone"
    first = {"pod": "shop/db-0", "group": ZONE, "then": RACK, "colour": "verdict"}
    assert address(browser) == {**first, "node": "node-0005"}

    browser.click(f"#group [value={RACK}]")
    browser.click('#then [value=""]')
    browser.click("#colour [value=score]")
    browser.click("#legend li:last-child button")
    browser.click(".node[value=node-0008]")
    before, url = view(browser), browser.evaluate("location.href")
    assert before["lists"] == [RACK, "", "score"] and before["node"] == "node-0008"
    browser.go("refresh")
    browser.wait_idle()
    assert view(browser) == before

    browser.open("about:blank")
    browser.open(url)
    browser.wait_idle()
    assert view(browser) == before
    browser.click("#pods li:last-child a")
    browser.wait_text("title", "shop/indexer")
    assert view(browser)["lists"] == before["lists"]


def test_back_and_forward_go_through_a_pasted_manifest(browser, show):
    lodestone = show(shop())
    browser.click(".node[value=node-0002]")
    views = [view(browser)]
    for name in ("api", "web"):
        browser.paste(DEPLOYMENT.replace("name: api", f"name: {name}"))
        browser.click(".node[value=node-0010]")
        views.append(view(browser))
    shared = browser.evaluate("location.href")
    browser.click("#pods li:last-child a")
    browser.wait_text("#subject", "shop/indexer")
    views.append(view(browser))

    for where, index in [("back", 2), ("back", 1), ("back", 0), ("forward", 1), ("refresh", 1)]:
        browser.go(where)
        wait_for(lambda at=index: view(browser) == views[at], f"{where} to show view {index}")
    assert browser.evaluate("manifest.value") == DEPLOYMENT

    assert shared.startswith(f"{lodestone.url}/#manifest=&") and "api" not in shared
    browser.open("about:blank")
    browser.open(shared)
    browser.wait_text("#error", "Paste it again")


def test_an_edit_of_the_manifest_outlasts_links_and_back(browser, show):
    show(shop())
    browser.paste(f"{DEPLOYMENT}\n---\n{DEPLOYMENT.replace(': api', ': web')}")
    browser.type("#manifest", " # edited")
    browser.click("#parts tr:last-child a")
    browser.wait_text("#subject", "default/web")
    browser.click("#pods a")
    browser.wait_text("#subject", "shop/db-0")
    browser.go("back")
    browser.wait_text("#subject", "default/web")
    assert browser.evaluate("manifest.value").endswith(" # edited")


def test_in_a_narrow_window_the_cause_and_the_fix_come_before_the_map(browser, show):
    def shows_both():
        browser.wait_text("#subject", "shop/indexer")
        return browser.is_in_view("#fixes li") and browser.is_in_view("#legend li")

    browser.resize(900, 700)
    show(shop(600, rack_size=20), "#pod=shop/indexer&node=node-0599")
    assert shows_both()
    browser.go("refresh")
    assert shows_both()
    browser.click("#pods a")
    browser.wait_text("#subject", "shop/db-0")
    browser.go("back")
    assert shows_both()


def test_down_goes_through_each_key_of_an_outage(browser, show):
    show(shop(), f"#outages={HOSTNAME}")
    browser.evaluate("document.getElementById('outage-key').focus()")
    for key in (RACK, ZONE):
        browser.press(DOWN)
        browser.wait_text("#subject", f"Outages by {key}")
        browser.wait_idle()


def test_finding_a_node_counts_the_matches_and_goes_on_to_the_next(browser, show):
    show(shop(), "#pod=shop/db-0&node=gone")
    assert (
        browser.text("#missing-node") == "The node gone no longer exists, so another is selected."
    )
    browser.type("#node-search", "node-001")
    assert browser.text("#node-matches") == "2 matches"
    seen = []
    for _ in range(3):
        browser.press(ENTER)
        seen.append((browser.text("#details h2"), browser.text("#node-matches")))
    first = "node-0010", "1 of 2 matches"
    assert seen == [first, ("node-0011", "2 of 2 matches"), first]
    browser.press("x")
    assert browser.text("#node-matches") == "0 matches"


def test_alt_left_on_the_map_is_left_to_the_browser(browser, show):
    """A headless browser has no shortcuts of its own, so this sees whether the key is taken."""
    show(shop())
    browser.click(".node[value=node-0003]")
    browser.evaluate("addEventListener('keydown', (e) => window.taken = e.defaultPrevented)")
    browser.press(LEFT)
    assert (browser.evaluate("taken"), view(browser)["node"]) == (True, "node-0002")
    browser.press(LEFT, holding=ALT)
    assert (browser.evaluate("taken"), view(browser)["node"]) == (False, "node-0002")


@pytest.mark.parametrize("width", [1440, 900])
def test_refresh_keeps_the_place_and_shows_what_has_changed(browser, show, width):
    browser.resize(width, 700)
    lodestone = show([*shop(3000, rack_size=20), *many_pending(100)], "#pod=shop/db-0")
    browser.click("#legend li:nth-child(3) button")
    browser.type("#node-search", "2990" + ENTER)
    browser.evaluate("[pods, map, content].forEach((box) => box.scrollTop += 100)")
    scrolls = "[pods, map, content].map((box) => box.scrollTop)"
    before = view(browser), browser.evaluate(scrolls)
    assert sum(before[1]) > 500

    bind = {"PodName": "job-0099", "PodNamespace": "batch", "Node": "node-0003"}
    assert lodestone.post("/bind", bind) == {"Error": ""}
    browser.evaluate("document.getElementById('refresh').click()")
    browser.wait_text("#census", "101 pending pods")
    assert (view(browser), browser.evaluate(scrolls)) == before
    assert browser.evaluate(f"{FOCUSED}.value") == "node-2990"


@pytest.mark.parametrize(("width", "height"), [(1000, 700), (760, 600), (390, 750)])
@pytest.mark.parametrize("nodes", [12, 3000])
def test_in_a_small_window_the_details_cover_nothing(browser, show, width, height, nodes):
    browser.resize(width, height)
    show(shop(nodes, rack_size=nodes // 6))
    browser.click(f".node:has(+ {SELECTED})")
    for key in ["", DOWN, DOWN, END]:
        browser.press(key)
        for part in ["#subject", "#verdict", SELECTED, "#details h2"]:
            assert browser.is_in_view(part), (key, part)
    assert browser.evaluate("document.documentElement.scrollWidth") == width


def test_on_a_phone_the_questions_are_behind_a_button(browser, show):
    browser.resize(390, 750)
    show(shop())
    browser.click("#menu")
    browser.click("#pods li:last-child a")
    browser.wait_text("#subject", "shop/indexer")
    assert browser.is_in_view("#verdict") and browser.is_in_view("#fixes li")


def test_the_map_is_a_few_keys_away_however_many_pods_are_pending(browser, show):
    show([*shop(), *many_pending(300)], "#pod=shop/db-0")
    browser.press(TAB + ENTER)
    assert browser.evaluate(f"{FOCUSED}.value") == "node-0005"
    browser.press(RIGHT + END)
    assert "TaintToleration" in browser.text("#details")
    browser.press(TAB)
    assert browser.evaluate(f"{FOCUSED}.id") == "details"

    browser.type("#pod-search", TAB + DOWN + ENTER)
    browser.wait_text("#subject", "batch/job-0001")
    assert browser.evaluate(f"{FOCUSED}.hash") == "#pod=batch/job-0001"
    browser.press(TAB * 9)
    assert browser.evaluate(f"{FOCUSED}.matches('.node')")


def test_the_filter_ignores_case_and_enter_searches_beyond_the_cap(browser, show):
    show([*shop(), *many_pending(2500)])
    note = "The list holds the 2,000 oldest of 2,502. The first 200 are shown."
    assert browser.text("#pods-note") == note

    browser.type("#pod-search", "JOB-199")
    assert len(browser.texts("#pods a")) == 10
    assert browser.text("#pods-note") == (
        "Found 10 among the 2,000 oldest. Press Enter to search all pods."
    )

    def search(text):
        browser.evaluate("document.getElementById('pod-search').value = ''")
        browser.type("#pod-search", text + ENTER)
        browser.wait_text("#pods-title", "All pods")
        return browser.text("#pods-note")

    assert search("JOB-249") == "Found 10 pods."
    assert browser.text("#subject") == "batch/job-0000"
    assert search("nothing") == "Found 0 pods."
    # Of batch-1, batch-10 and batch-11, which all run, one has just that name.
    assert search("Batch-1") == "Found 3 pods."
    browser.wait_text("#verdict", "It runs on node-0001.")
    search("2499")
    browser.wait_text("#subject", "batch/job-2499")
