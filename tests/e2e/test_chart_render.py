"""The chart's manifests, alerts and generated files, without a cluster."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from chart import CHART, DEPLOY, IMAGE, CommandError, containers, documents, helm, render, run
from harness import objects, wait_for
from harness.process import REPOSITORY

PINNED = {"enabled": True, "ownNodeName": "control-0"}
MONITORED = {
    "networkPolicy": {"enabled": True},
    "serviceMonitor": {"enabled": True, "scheduler": True},
    "prometheusRule": {"enabled": True},
}
FORMS = {
    "offload": MONITORED,
    "assist": {"mode": "assist", **MONITORED},
    "extender-only": {"extenderOnly": PINNED, **MONITORED},
}
ALERTS = CHART / "files" / "alerts.yaml"
DASHBOARD = DEPLOY / "grafana" / "lodestone.json"


def of_kind(manifests, kind):
    return [obj for obj in manifests if obj["kind"] == kind]


def one(manifests, kind):
    (obj,) = of_kind(manifests, kind)
    return obj


def pod_spec(manifests):
    return one(manifests, "Deployment")["spec"]["template"]["spec"]


def container(manifests, name):
    return containers(pod_spec(manifests))[name]


def config(manifests, name):
    return yaml.safe_load(one(manifests, "ConfigMap")["data"][name])


@pytest.mark.parametrize("form", FORMS)
def test_helm_lint_accepts_the_chart(form):
    assert "0 chart(s) failed" in helm("lint", "--strict", values=FORMS[form])


@pytest.mark.parametrize(
    ("mode", "placement", "offloaded"),
    [("offload", "choose", ["PodTopologySpread", "InterPodAffinity"]), ("assist", "rank", [])],
)
def test_lodestone_filters_exactly_what_the_scheduler_does_not(mode, placement, offloaded):
    manifests = render({"mode": mode})
    (profile,) = config(manifests, "scheduler.yaml")["profiles"]
    disabled = profile.get("plugins", {}).get("multiPoint", {}).get("disabled", [])
    assert [plugin["name"] for plugin in disabled] == offloaded
    assert config(manifests, "lodestone.yaml")["filters"] == offloaded
    assert config(manifests, "lodestone.yaml")["schedulerNames"] == [profile["schedulerName"]]
    flags = {f"--placement={placement}", "--steer", "--preempt", "--http=127.0.0.1:8888"}
    assert flags <= set(container(manifests, "lodestone")["args"])


@pytest.mark.parametrize("form", FORMS)
def test_every_profile_registers_preempt_and_is_not_ignorable(form):
    name = "scheduler-stanza.yaml" if form == "extender-only" else "scheduler.yaml"
    (extender,) = config(render(FORMS[form]), name)["extenders"]
    verbs = {value for key, value in extender.items() if key.endswith("Verb")}
    assert verbs == {"filter", "bind", "preempt"}
    assert (extender["ignorable"], extender["nodeCacheCapable"]) == (False, True)


@pytest.mark.parametrize(
    ("version", "tag", "image_tag", "gated"),
    [
        ("v1.32.3", "", "v1.32.3", False),
        ("v1.33.4-eks-db838b0", "", "v1.33.4", True),
        ("v1.34.1-gke.1200", "", "v1.34.1", True),
        ("v1.33.5+k3s1", "", "v1.33.5", True),
        ("v1.33.4", "v1.32.9", "v1.32.9", False),
        ("v1.33.4", "patched", "patched", True),
    ],
)
def test_the_scheduler_and_its_gate_follow_the_version(version, tag, image_tag, gated):
    manifests = render({"scheduler": {"image": {"tag": tag}}}, version=version)
    scheduler = container(manifests, "kube-scheduler")
    assert scheduler["image"] == f"registry.k8s.io/kube-scheduler:{image_tag}"
    gates = [arg for arg in scheduler["args"] if arg.startswith("--feature-gates")]
    assert gates == ["--feature-gates=SchedulerPopFromBackoffQ=false"] * gated


@pytest.mark.parametrize(("version", "bound"), [("v1.34.3", False), ("v1.35.0", True)])
def test_a_newer_scheduler_gets_the_clusters_own_role(version, bound):
    bindings = of_kind(render(version=version), "ClusterRoleBinding")
    assert ("system:kube-scheduler" in [b["roleRef"]["name"] for b in bindings]) == bound


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replicaCount": 3}, "replicaCount"),
        ({"scheduler": {"clientConnection": {"qsp": 1}}}, "qsp"),
        ({"extender": {"resources": {"limit": {}}}}, "limit"),
        ({"config": {"scores": {"ImageLocalty": 0}}}, "ImageLocalty"),
        ({"securityContext": {"readOnlyRootFileSystem": True}}, "readOnlyRootFileSystem"),
        ({"mode": "ofload"}, "mode"),
        ({"mode": "shadow", "rebalance": {"enabled": True}}, "shadow writes nothing"),
        ({"mode": "shadow", "extenderOnly": PINNED}, "shadow writes nothing"),
        ({"config": {"featureGates": {"VolumeLimitScalling": True}}}, "VolumeLimitScalling"),
        ({"steer": "false"}, "steer"),
        ({"scheduler": {"httpTimeout": 30}}, "httpTimeout"),
        ({"image": {}}, "image.repository is required"),
        ({"image": {"repository": f"{IMAGE}:1.0"}}, "repository"),
        ({"steer": False}, "percentageOfNodesToScore: 100"),
        ({"schedulerName": "default-scheduler"}, "extenderOnly.enabled"),
        ({"serviceAccount": {"create": False}}, "serviceAccount.name"),
        ({"extenderOnly": {"enabled": True}}, "extenderOnly.ownNodeName"),
        ({"extenderOnly": {**PINNED, "ownSchedulerName": "default-scheduler"}}, "ownSchedulerName"),
        ({"extenderOnly": {"enabled": True, "managedResource": "a.io/b"}}, "mode: assist"),
    ],
)
def test_a_bad_value_fails_with_its_name(values, named):
    with pytest.raises(CommandError, match=re.escape(named)):
        render(values)


def test_a_shadow_has_one_container_reads_only_and_changes_no_pod():
    mutates = "--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy"
    flags = "--kube-version=1.36.0", "--skip-tests", mutates
    manifests = documents(helm("template", "trial", *flags, values={"mode": "shadow"}))
    kinds = "ClusterRole ClusterRoleBinding ConfigMap Deployment Service ServiceAccount"
    assert sorted(obj["kind"] for obj in manifests) == kinds.split()
    rules = one(manifests, "ClusterRole")["rules"]
    assert {verb for rule in rules for verb in rule["verbs"]} == {"list", "watch"}
    assert one(manifests, "Deployment")["spec"]["replicas"] == 1
    assert list(containers(pod_spec(manifests))) == ["lodestone"]
    assert "priorityClassName" not in pod_spec(manifests)
    assert "schedulerNames" not in config(manifests, "lodestone.yaml")


@pytest.mark.parametrize(
    ("api", "given", "ids"),
    [
        ("v1", {}, {"runAsUser": 65532, "runAsGroup": 65532, "fsGroup": 65532}),
        ("security.openshift.io/v1", {}, {}),
        ("security.openshift.io/v1", {"fsGroup": 1000680000}, {"fsGroup": 1000680000}),
    ],
)
def test_openshift_is_left_to_assign_the_ids(api, given, ids):
    flags = "--kube-version=1.34.3", f"--api-versions={api}"
    manifests = documents(helm("template", "a", *flags, values={"podSecurityContext": given}))
    wanted = ids | {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    assert pod_spec(manifests)["securityContext"] == wanted
    assert one(manifests, "Pod")["spec"]["securityContext"] == wanted


def test_without_steering_the_scheduler_offers_every_node():
    manifests = render({"steer": False, "scheduler": {"percentageOfNodesToScore": 100}})
    assert "--steer" not in container(manifests, "lodestone")["args"]
    assert config(manifests, "scheduler.yaml")["percentageOfNodesToScore"] == 100


@pytest.mark.parametrize("preempt", [True, False])
def test_the_extender_may_delete_pods_only_if_it_preempts(preempt):
    manifests = render({"preempt": preempt, "extenderOnly": PINNED})
    verbs = {verb for rule in one(manifests, "ClusterRole")["rules"] for verb in rule["verbs"]}
    assert ("delete" in verbs) == preempt
    assert ("--preempt" in container(manifests, "lodestone")["args"]) == preempt


def test_the_schedulers_own_role_serves_a_newer_image():
    """deploy/lodestone.yaml is rendered for one version, and may be run with another."""
    granted = {
        (verb, resource)
        for role in of_kind(render(), "ClusterRole")
        for rule in role["rules"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }
    assert granted >= {
        ("watch", "devicetaintrules"),
        ("watch", "podgroups"),
        ("patch", "resourceclaims/binding"),
        ("create", "resourceclaims"),
    }


def test_assist_gives_the_scoring_to_both():
    scoring = {
        "scores": {"ImageLocality": 0, "NodeResourcesFit": 5},
        "scoringStrategy": {"type": "MostAllocated"},
        "defaultConstraints": [],
    }
    manifests = render({"mode": "assist", "config": scoring})
    assert scoring.items() <= config(manifests, "lodestone.yaml").items()
    (profile,) = config(manifests, "scheduler.yaml")["profiles"]
    assert profile["plugins"]["score"] == {
        "disabled": [{"name": "ImageLocality"}],
        "enabled": [{"name": "NodeResourcesFit", "weight": 5}],
    }
    assert {entry["name"]: entry["args"] for entry in profile["pluginConfig"]} == {
        "NodeResourcesFit": {"scoringStrategy": {"type": "MostAllocated"}},
        "PodTopologySpread": {"defaultingType": "List", "defaultConstraints": []},
    }


def test_the_extender_is_a_sidecar_so_that_it_outlives_the_scheduler():
    spec = pod_spec(render())
    (sidecar,) = spec["initContainers"]
    assert (sidecar["name"], sidecar["restartPolicy"]) == ("lodestone", "Always")
    assert "schedulerName" not in spec


def test_a_change_of_either_config_rolls_the_pods():
    changes = [{}, {}, {"config": {"maxStaleness": "5m"}}, {"scheduler": {"httpTimeout": "9s"}}]
    templates = [one(render(values), "Deployment")["spec"]["template"] for values in changes]
    sums = [template["metadata"]["annotations"]["checksum/config"] for template in templates]
    assert sums[0] == sums[1]
    assert len(set(sums)) == 3


@pytest.mark.parametrize(("replicas", "budgets"), [(1, 0), (2, 1)])
def test_a_single_replica_does_not_block_drains(replicas, budgets):
    assert len(of_kind(render({"replicas": replicas}), "PodDisruptionBudget")) == budgets


def test_two_extenders_never_stand_behind_one_service():
    spec = one(render({"extenderOnly": PINNED, "replicas": 3}), "Deployment")["spec"]
    assert (spec["replicas"], spec["strategy"]) == (1, {"type": "Recreate"})


def test_an_existing_secret_replaces_the_generated_ones():
    manifests = render({"extenderOnly": {**PINNED, "tls": {"existingSecret": "mine"}}})
    assert not of_kind(manifests, "Secret")
    assert {"name": "tls", "secret": {"secretName": "mine"}} in pod_spec(manifests)["volumes"]


def test_ipv6_addresses_get_their_brackets():
    manifests = render({"bindAddress": "::", "extenderOnly": {**PINNED, "clusterIP": "fd00::9"}})
    args = container(manifests, "lodestone")["args"]
    assert {"--http=[::]:8888", "--health=[::]:8081"} <= set(args)
    (extender,) = config(manifests, "scheduler-stanza.yaml")["extenders"]
    assert extender["urlPrefix"] == "https://[fd00::9]:8888"
    assert extender["tlsConfig"]["serverName"] == "lodestone.ops.svc"


def test_the_network_policy_admits_each_peer_to_its_own_port():
    masters = {"ipBlock": {"cidr": "10.0.0.0/28"}}
    prometheus = {"namespaceSelector": {"matchLabels": {"team": "monitoring"}}}
    policy = {"enabled": True, "metricsFrom": [prometheus], "schedulerFrom": [masters]}
    manifests = render({"extenderOnly": PINNED, "networkPolicy": policy})
    metrics, webhooks = one(manifests, "NetworkPolicy")["spec"]["ingress"]
    assert (metrics["ports"], metrics["from"][0]) == ([{"port": 8081}], prometheus)
    assert webhooks == {"ports": [{"port": 8888}], "from": [masters]}


@pytest.mark.parametrize("form", FORMS)
def test_releases_share_no_object_and_stay_in_their_namespace(form):
    seen = set()
    for release, namespace in [("a", "one"), ("b", "one"), ("a", "two"), ("c" * 53, "123")]:
        for obj in render(FORMS[form], release, namespace):
            meta = obj["metadata"]
            assert meta.get("namespace", namespace) == namespace
            assert "namespace" not in meta or len(meta["name"]) <= 63
            key = obj["kind"], meta.get("namespace"), meta["name"]
            assert key not in seen
            seen.add(key)


def test_the_reference_describes_every_value():
    def undescribed(values, prefix=""):
        for key, value in values.items():
            if f"`{prefix}{key}`" in reference:
                continue
            if isinstance(value, dict) and value:
                yield from undescribed(value, f"{prefix}{key}.")
            else:
                yield prefix + key

    reference = (CHART / "README.md").read_text()
    assert [*undescribed(yaml.safe_load((CHART / "values.yaml").read_text()))] == []


def test_deploy_has_not_drifted_from_the_chart():
    subprocess.run([sys.executable, REPOSITORY / "hack" / "manifests", "--check"], check=True)


def test_the_kustomization_names_the_image():
    manifests = documents(run("kubectl", "kustomize", DEPLOY))
    assert container(manifests, "lodestone")["image"].startswith("registry.example.com/lodestone:")


def test_the_alerts_fire_when_they_should_and_only_then(tmp_path):
    rules = one(render(MONITORED), "PrometheusRule")["spec"]
    (tmp_path / "rules.yaml").write_text(json.dumps(rules))
    cases = (REPOSITORY / "tests" / "e2e" / "alerts_test.yaml").read_text()
    (tmp_path / "cases.yaml").write_text(cases)
    run("promtool", "check", "rules", "--lint-fatal", ALERTS, tmp_path / "rules.yaml")
    run("promtool", "test", "rules", tmp_path / "cases.yaml")
    for rule in rules["groups"][0]["rules"]:
        assert f'alertname="{rule["alert"]}"' in cases
        assert f"`{rule['alert']}`" in (REPOSITORY / "docs" / "operations.md").read_text()


def test_promtool_parses_every_query_of_the_dashboard(tmp_path):
    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = [t["expr"].replace("$__rate_interval", "1m") for p in panels for t in p["targets"]]
    rules = [{"record": f"query:{i}", "expr": query} for i, query in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(json.dumps({"groups": [{"name": "a", "rules": rules}]}))
    assert f"{len(rules)} rules found" in run("promtool", "check", "rules", tmp_path / "rules.yaml")


def test_promtool_accepts_the_metrics_and_they_hold_all_that_is_queried(serve, tmp_path):
    snapshot = tmp_path / "node.json"
    snapshot.write_text(json.dumps([objects.node("a"), objects.pod("own", schedulerName="own")]))
    lodestone = serve("--snapshot", snapshot, "--schedule", "own")
    wait_for(lambda: lodestone.metrics().total("scheduler_schedule_attempts_total"), "a Binding")
    pod = objects.pod("rejected", nodeSelector={"disk": "ssd"})
    pod["metadata"]["uid"] = "1"
    lodestone.filter(pod, ["a"])
    metrics = lodestone.metrics()
    run("promtool", "check", "metrics", stdin=metrics.text)
    queried = set(
        re.findall(
            r"(?!scheduler_name)(?:lodestone|scheduler|leader)_\w+",
            ALERTS.read_text() + DASHBOARD.read_text(),
        )
    )
    assert len(queried) > 20
    # Only a live cluster has samples of this one.
    assert metrics.total("lodestone_unserved_pods") == 0
    assert {name for name in queried if not any(metrics.samples(name))} == {
        "lodestone_unserved_pods"
    }
