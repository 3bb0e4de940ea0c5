"""The page on a real API server, over TLS, and while Lodestone cannot answer."""

import contextlib
import re
import signal
import subprocess

import pytest

import transcripts
from browser import Browser
from fault_proxy import Action, FaultProxy
from harness import objects, wait_for
from page_clusters import DEPLOYMENT, shop
from serving import Authority, write_snapshot
from test_rebalance import Kubelets, deployment


def refresh_until(browser, selector, part):
    """Lodestone's watches may be behind what the test has already seen."""

    def shown():
        browser.click("#refresh")
        browser.wait_idle()
        return part in browser.text(selector)

    wait_for(shown, f"{selector} to show {part!r}")


@pytest.mark.parametrize(
    ("fault", "cure", "words"),
    [
        (lambda p: p.send(signal.SIGSTOP), lambda p: p.send(signal.SIGCONT), "does not answer"),
        (lambda p: p.stop(), lambda p: (p.start(), p.wait_ready()), "cannot be reached"),
    ],
    ids=["paused", "stopped"],
)
def test_an_idle_page_notices_the_server_go_and_come_back(browser, show, fault, cure, words):
    lodestone = show(shop())
    verdict = browser.text("#verdict")
    fault(lodestone)
    browser.wait_text("#error", f"Lodestone {words}")
    wait_for(
        lambda: re.search(r"read [1-9]\d* (s|min) ago, at ", browser.text("#stale")), "the age"
    )
    assert browser.text("#verdict") == verdict

    # One pod's answer must not stand under another's name.
    browser.click("#pods li:last-child a")
    browser.wait_text("#subject", "The cluster")
    cure(lodestone)
    browser.wait_text("#subject", "shop/indexer")
    assert browser.text("#error") == ""


def test_an_old_answer_outlasts_a_stopped_server_and_a_429(browser, show):
    lodestone = show(shop())
    with FaultProxy(lodestone.endpoint) as proxy:
        browser.open(proxy.url)
        browser.wait_text("#subject", "shop/db-0")
        before = browser.text("#verdict"), browser.texts(".node")
        with proxy.fault(Action.REFUSE, "/explain", status=429, body=b"lodestone: too busy"):
            browser.click("#refresh")
            browser.wait_text("#error", "too busy")
        assert (browser.text("#verdict"), browser.texts(".node")) == before

    browser.open(lodestone.url)
    browser.wait_text("#subject", "shop/db-0")
    lodestone.stop()
    browser.click("#views a")
    browser.wait_text("#subject", "The cluster")
    browser.go("back")
    browser.wait_text("#subject", "shop/db-0")
    assert (browser.text("#verdict"), browser.texts(".node")) == before
    assert "cannot be reached" in browser.text("#error")


def test_a_slow_outage_shows_the_keys_at_once_and_is_not_asked_again(browser, show):
    with FaultProxy(show(shop()).endpoint) as proxy:
        with proxy.fault(Action.HOLD, "/simulate"):
            browser.open(f"{proxy.url}/#outages=")
            browser.wait_text("#outage-key", "rack")
            assert len(browser.texts(".node")) == 12
        browser.wait_text("#verdict", "Of 3 domains")
        browser.click("#outages a")
        browser.wait_text("#subject", "Outage of ")
        with proxy.fault(Action.HOLD, "/simulate") as again:
            browser.go("back")
            browser.wait_text("#verdict", "Of 3 domains")
        assert again.hits == []


def test_the_page_says_that_lodestone_is_not_ready_and_goes_on_once_it_is(browser, cluster):
    cluster.api.create_all([*objects.nodes(3), objects.pod("web")])
    with FaultProxy.before_api_server(cluster.plane) as proxy:
        user, server = {"token": cluster.plane.tokens["admin"]}, {"server": proxy.url}
        kubeconfig = cluster.plane.write_kubeconfig("page", user, server)
        with proxy.fault(Action.HOLD, "/api/v1/nodes"):
            lodestone = cluster.start_lodestone(kubeconfig=kubeconfig, wait=False)
            lodestone.wait_listening()
            browser.open(lodestone.url)
            browser.wait_text("#error", "Lodestone is not ready: ")
            browser.wait_text("#error", "nodes")
            assert browser.texts(".node") == []
            probed = transcripts.lodestone("ready", "--server", lodestone.url)
            assert probed.returncode == 2 and "nodes have not been listed" in probed.stderr
        browser.wait_text("#subject", "default/web")
        assert len(browser.texts(".node")) == 3
        assert browser.text("#error") == ""


def test_a_stuck_rollout_is_found_from_its_pending_pod(browser, cluster):
    def status():
        return cluster.api.get("Deployment", "web")["status"]

    cluster.api.create_all(objects.nodes(3))
    cluster.start("standalone")
    cluster.start_controller_manager()
    with contextlib.closing(Kubelets(cluster.api)):
        cluster.api.create(deployment(3, affinity=objects.anti_affinity({"app": "web"})))
        wait_for(lambda: status().get("availableReplicas") == 3, "three replicas")
        newer = {"spec": {"template": {"metadata": {"labels": {"version": "2"}}}}}
        cluster.api.patch("Deployment", "web", newer)
        (stuck,) = wait_for(lambda: [p for p, n in cluster.placements().items() if not n], "a pod")
        cluster.wait_unschedulable(stuck)

        browser.open(cluster.lodestone.url)
        refresh_until(browser, "#notes", "The scheduler says: 0/3 nodes are available")
        browser.click("#notes a")
        browser.wait_text("#subject", "Deployment default/web")
        refresh_until(browser, "#verdict", "The rollout gets stuck, with 3 old pods left.")
        assert "The rollout finishes if you set maxUnavailable to 1." in browser.texts("#fixes li")

        strategy = {"rollingUpdate": {"maxUnavailable": 1}}
        cluster.api.patch("Deployment", "web", {"spec": {"strategy": strategy}})
        wait_for(lambda: status().get("updatedReplicas") == status()["replicas"] == 3, "the end")
        refresh_until(browser, "#verdict", "All 3 pods fit.")


def test_over_tls_the_page_works_for_a_browser_with_a_certificate(browser, serve, tmp_path):
    authority = Authority(tmp_path, "own")
    lodestone = serve(
        *("--snapshot", write_snapshot(tmp_path, shop())),
        *("--tls-cert-file", authority.server[0], "--tls-private-key-file", authority.server[1]),
        *("--client-ca-file", authority.certificate),
        wait=False,
    )
    lodestone.wait_listening()
    url = f"https://127.0.0.1:{lodestone.port}"
    with contextlib.suppress(RuntimeError):
        browser.open(url)
    assert browser.evaluate("location.protocol") == "chrome-error:"

    store, bundle = tmp_path / "home/.pki/nssdb", tmp_path / "client.p12"
    store.mkdir(parents=True)
    pair = "-in", authority.client[0], "-inkey", authority.client[1]
    for command in [
        ["openssl", "pkcs12", "-export", *pair, "-out", bundle, "-passout", "pass:"],
        ["certutil", "-N", "-d", f"sql:{store}", "--empty-password"],
        ["pk12util", "-i", bundle, "-d", f"sql:{store}", "-W", ""],
    ]:
        subprocess.run(command, check=True, capture_output=True)
    with Browser(tmp_path / "home") as trusted:
        trusted.open(url)
        trusted.wait_text("#verdict", "Fits on 5 of 12 nodes")
        trusted.paste(DEPLOYMENT)
        assert trusted.text("#verdict b") == "Its one pod fits."
        assert trusted.console() == []
