"""The chart and deploy/, installed on the real API server and run with their own credentials."""

import contextlib
import itertools
import json
import re
import ssl
import textwrap
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

import devices
from chart import DEPLOY, CommandError, Replica, helm, request, run, write_secret
from harness import ApiError, Cluster, ControlPlane, SchedulerConfig, objects, wait_for
from harness.api import resource_path
from harness.objects import HOSTNAME, RACK, ZONE
from harness.scheduler import scheduler_version
from release import Release, add_nodes, solitary
from test_rebalance import Kubelets, lose_zone_c, set_unreachable, start_controllers, wait_zones
from test_scheduler import late_class, local_volume, stateful_set
from transcripts import lodestone

OPT_IN = "lodestone.scheduling/extender"


def kubectl(cluster, *arguments):
    return run("kubectl", f"--kubeconfig={cluster.plane.kubeconfig}", *arguments)


def exercise_every_write(cluster, replica, nodes, **fields):
    """Has Lodestone bind, reject and preempt, none of which RBAC may refuse."""
    cluster.watch_pods(reap=True)
    names = [f"solitary-{i}" for i in range(len(nodes))]
    cluster.api.create_all(solitary(name, **fields) for name in names)
    assert sorted(cluster.wait_bound(names).values()) == sorted(nodes)
    cluster.api.create(solitary("excess", **fields))
    cluster.wait_unschedulable("excess")

    cluster.api.create(solitary("urgent", priorityClassName=cluster.priority_class(100), **fields))
    cluster.wait_bound(["urgent"])
    (victim,) = set(names) - set(cluster.placements())
    wait_for(lambda: cluster.events(victim, "Preempted"), "the victim's event")
    wait_for(lambda: replica.metric("evictions_total") == 1, "Lodestone to count the eviction")
    for process in replica.processes.values():
        assert not re.findall(".*is forbidden.*", process.log())


@pytest.mark.parametrize("mode", ["offload", "assist", "standalone"])
def test_the_installed_scheduler_places_and_preempts(cluster, release, mode):
    nodes = add_nodes(cluster, 3)
    release.apply(mode=mode, config={"scoringStrategy": {"type": "MostAllocated"}})
    replica = release.start_replica()
    exercise_every_write(cluster, replica, nodes)
    assert set(replica.stop()) == {0}


def test_switching_modes_loses_no_pod_and_never_has_two_leaders(cluster, release):
    nodes = add_nodes(cluster, 30)
    names = (f"solitary-{i}" for i in itertools.count())
    old = None
    for mode in ["offload", "standalone", "offload"]:
        release.apply(mode=mode)
        new = release.start_replica()
        cluster.place([solitary(next(names)) for _ in range(3)])
        assert (new.metric("binds_total") == 0) == bool(old)
        burst = [solitary(next(names)) for _ in range(7)]
        with ThreadPoolExecutor() as pool:
            stopped = pool.submit(old.stop if old else list)
            cluster.place(burst)
        stopped.result()
        old = new
    assert sorted(cluster.placements().values()) == sorted(nodes)


def test_standalone_has_its_own_priority_levels_and_binds_volumes(cluster, release):
    add_nodes(cluster, 2)
    release.apply(mode="standalone")
    cluster.start_controller_manager()
    replica = release.start_replica()
    cluster.api.create(late_class("local", "kubernetes.io/no-provisioner"))
    cluster.api.create_all([local_volume("disk", "node-0001"), stateful_set("db", 1, "local")])
    wait_for(lambda: cluster.placements().get("db-0") == "node-0001", "db-0 to get its volume")
    wait_for(lambda: cluster.events("db-0", "Scheduled"), "the event")
    assert "is forbidden" not in replica.extender.log()
    assert not release.may("update", "", "persistentvolumes")

    def dispatched(level):
        schema = f"lodestone.{release.namespace}.{level}"
        name = "apiserver_flowcontrol_dispatched_requests_total"
        return cluster.plane.metrics().total(name, flow_schema=schema, priority_level=level)

    wait_for(lambda: dispatched("leader-election") and dispatched("workload-high"), "both to match")


def test_standalone_may_allocate_devices(cluster, release):
    devices.need_devices()
    release.apply(mode="standalone")
    replica = release.start_replica()
    # A patch would spell these parameters anew, so that claim is read and updated.
    config = [{"opaque": {"driver": devices.DRIVER, "parameters": {"b": 1, "a": 2}}}]
    claims = [devices.claim("plain"), devices.claim("tuned", devices.wish(config=config))]
    cluster.api.create_all([*devices.gpu_nodes(1, 2), *claims])
    cluster.place([objects.pod("p", resourceClaims=devices.claiming("plain", "tuned"))])
    assert "is forbidden" not in replica.extender.log()
    assert all(release.may(v, "resource.k8s.io", "resourceclaims") for v in ("create", "delete"))


@pytest.mark.parametrize("mode", ["offload", "standalone"])
def test_rebalancing_works_with_the_rights_that_its_value_grants(cluster, release, mode):
    release.apply(mode=mode)
    assert not release.may("create", "", "pods/eviction")
    release.apply(mode=mode, rebalance={"enabled": True, "after": "1s"}, auditInterval="10m")
    wait_for(lambda: release.may("create", "", "pods/eviction"), "the new right")
    # The release's own pods would otherwise be made, and count among the cluster's.
    cluster.api.patch("Deployment", "lodestone", {"spec": {"replicas": 0}}, release.namespace)
    start_controllers(cluster)
    replica = release.start_replica()
    with contextlib.closing(Kubelets(cluster.api)):
        lose_zone_c(cluster, 6)
        set_unreachable(cluster, ["c-0", "c-1"], down=False)
        wait_zones(cluster, 2, 2, 2)
    wait_for(lambda: cluster.api.list("Event", fieldSelector="reason=Rebalanced"), "an event")
    assert "is forbidden" not in replica.extender.log()


def test_a_labelled_namespace_gets_the_scheduler_where_the_cluster_can_mutate():
    version = "v1beta1" if scheduler_version() >= (1, 34) else "v1alpha1"
    flags = [
        "--feature-gates=MutatingAdmissionPolicy=true",
        f"--runtime-config=admissionregistration.k8s.io/{version}=true",
    ]
    with ControlPlane(flags) as plane, Cluster(plane) as cluster:
        Release(cluster).apply(mode="standalone", admissionPolicy={"action": "Deny"})
        labels = {"lodestone.scheduling/scheduler": "lodestone"}
        cluster.api.create(objects.resource("Namespace", "team", {"labels": labels}))

        def scheduler_of(namespace, name="default-scheduler", labels=None):
            pod = objects.pod("web", labels, namespace=namespace, schedulerName=name)
            return cluster.api.create(pod, dryRun="All")["spec"]["schedulerName"]

        wait_for(lambda: scheduler_of("team") == "lodestone", "the policy to apply")
        assert scheduler_of("team", "other") == "other"
        opt_out = {"lodestone.scheduling/scheduler": "default-scheduler"}
        assert scheduler_of("team", labels=opt_out) == "default-scheduler"
        assert scheduler_of("default") == "default-scheduler"
        pod = solitary("web", schedulerName="default-scheduler")
        template = {"metadata": pod["metadata"], "spec": pod["spec"] | {"restartPolicy": "Never"}}
        job = objects.resource("Job", "web", {"namespace": "team"}, spec={"template": template})
        cluster.api.create(job, dryRun="All")
        template["metadata"]["labels"] |= opt_out
        with pytest.raises(ApiError, match="is ignored by default-scheduler"):
            cluster.api.create(job, dryRun="All")


def test_the_opt_in_passes_over_a_pod_with_a_field_that_the_loop_does_not_place():
    """No version here has a scheduling group, so another optional field stands in for it."""
    version = "v1beta1" if scheduler_version() >= (1, 34) else "v1alpha1"
    api = f"admissionregistration.k8s.io/{version}"
    flags = ["--feature-gates=MutatingAdmissionPolicy=true", f"--runtime-config={api}=true"]
    text = helm(
        *("template", "lodestone", "--kube-version=1.34.3", "--namespace=ops"),
        *(f"--api-versions={api}/MutatingAdmissionPolicy", "--show-only=templates/optin.yaml"),
        values={"mode": "standalone"},
    )
    with ControlPlane(flags) as plane, Cluster(plane) as cluster:
        labels = {"lodestone.scheduling/scheduler": "lodestone"}
        cluster.api.create(objects.resource("Namespace", "team", {"labels": labels}))
        edited = text.replace(".schedulingGroup", ".subdomain")
        run("kubectl", f"--kubeconfig={plane.kubeconfig}", "apply", "-f-", stdin=edited)

        def scheduler_of(**spec):
            pod = objects.pod("web", namespace="team", schedulerName="default-scheduler", **spec)
            return cluster.api.create(pod, dryRun="All")["spec"]["schedulerName"]

        wait_for(lambda: scheduler_of() == "lodestone", "the policy to apply")
        assert scheduler_of(subdomain="group") == "default-scheduler"


def test_a_name_that_nothing_serves_is_warned_of_until_a_profile_serves_it(cluster, release):
    add_nodes(cluster, 1)
    release.apply(mode="standalone")
    replica = release.start_replica()
    cluster.api.create_all(objects.pod(f"ray-{i}", schedulerName="volcano") for i in range(2))
    warning = 'nothing serves the schedulerName "volcano", which 2 pods wait for'
    wait_for(lambda: warning in replica.extender.log(), "the warning")
    assert replica.metric("unserved_pods") == 2
    answer = lodestone("explain", "ray-0", f"--kubeconfig={cluster.plane.kubeconfig}")
    assert "KubeRay" in answer.stdout

    replica.stop()
    release.apply(mode="standalone", config={"profiles": [{"schedulerName": "volcano"}]})
    replica = release.start_replica()
    cluster.wait_bound(["ray-0", "ray-1"])
    assert replica.metric("unserved_pods") == 0


def test_the_roles_grant_what_kube_scheduler_has_and_little_else(cluster, release):
    release.apply()
    # Leader election is narrowed. "bindings" and "extensions" are old aliases.
    left_out = {"leases", "leasecandidates", "bindings"}
    wanted = [
        (verb, group, resource)
        for role in ("system:kube-scheduler", "system:volume-scheduler")
        for rule in cluster.api.get("ClusterRole", role)["rules"]
        for verb in rule["verbs"]
        for group in set(rule["apiGroups"]) - {"extensions"}
        for resource in set(rule["resources"]) - left_out
    ]
    assert len(wanted) > 50
    assert [grant for grant in wanted if not release.may(*grant)] == []
    leases = "update", "coordination.k8s.io", "leases"
    assert release.may(*leases, namespace=release.namespace, name="lodestone")
    assert not release.may(*leases, namespace="kube-system", name="kube-scheduler")
    for verb, resource in [("get", "secrets"), ("list", "configmaps"), ("create", "pods")]:
        assert not release.may(verb, "", resource, namespace=release.namespace)


def test_upgrade_rollback_test_and_uninstall(cluster, release):
    def checksum():
        template = release.get("Deployment")["spec"]["template"]
        return template["metadata"]["annotations"]["checksum/config"]

    add_nodes(cluster, 2)
    assert "schedulerName: lodestone" in release.apply()
    offload = checksum()
    release.apply(mode="assist", networkPolicy={"enabled": True})
    assert checksum() != offload
    release.helm("rollback")
    assert checksum() == offload

    # The namespace admits the Deployment's pods.
    cluster.start_controller_manager()
    wait_for(lambda: len(cluster.placements(release.namespace)) == 2, "two replicas")

    replica = release.start_replica()
    with ThreadPoolExecutor() as pool:
        tested = pool.submit(release.helm, "test", "--timeout=2m")
        wait_for(lambda: cluster.placements().get("lodestone-test"), "the test pod to be bound")
        command, server = release.get("Pod", "lodestone-test")["spec"]["containers"][0]["args"]
        assert server == f"--server=lodestone.{release.namespace}.svc:8081"
        assert lodestone(command, f"--server=127.0.0.1:{replica.ports[8081]}").returncode == 0
        cluster.watch_pods(reap=True)
        status = {"status": {"phase": "Succeeded"}}
        cluster.api.patch("Pod", "lodestone-test", status, release.namespace, "status")
        assert re.search(r"Phase:\s+Succeeded", tested.result())

    kinds = (
        "clusterroles,clusterrolebindings,roles,rolebindings,priorityclasses,serviceaccounts,"
        "configmaps,deployments,services,poddisruptionbudgets,networkpolicies,"
        "validatingadmissionpolicies,validatingadmissionpolicybindings"
    )
    listing = "get", kinds, "-A", "-o=name", "-l=app.kubernetes.io/name=lodestone"
    assert kubectl(cluster, *listing)
    release.helm("uninstall")
    assert kubectl(cluster, *listing) == ""


def test_two_releases_coexist_under_different_scheduler_names(cluster, new_release):
    add_nodes(cluster, 2)
    first, second = new_release(), new_release()
    first.apply(admissionPolicy={"action": "Deny"})
    with pytest.raises(CommandError, match='schedulerName: "lodestone" is taken'):
        second.apply()
    second.apply(schedulerName="lodestone-batch", mode="assist", admissionPolicy={"action": "Deny"})
    replicas = first.start_replica(), second.start_replica()
    for name in ("lodestone", "lodestone-batch"):
        cluster.api.create(solitary(name, schedulerName=name))
        cluster.wait_bound([name])
    wait_for(lambda: [r.metric("binds_total") for r in replicas] == [1, 1], "a bind by each")


def kill_the_leader(leader):
    leader.scheduler.kill()
    leader.extender.kill()


def restart_the_extender(leader):
    leader.extender.kill()
    leader.extender.start()


def lose_the_extender(leader):
    leader.extender.kill()
    # The kubelet's answer to a failed probe.
    assert not leader.probe("kube-scheduler", "livenessProbe")
    leader.scheduler.stop()


@pytest.mark.parametrize(
    ("mode", "fault"),
    [
        ("offload", kill_the_leader),
        ("offload", restart_the_extender),
        ("assist", restart_the_extender),
        ("assist", lose_the_extender),
    ],
)
def test_a_fault_in_a_burst_breaks_no_rule(cluster, release, mode, fault):
    nodes = add_nodes(cluster, 30, rack_size=5)
    release.apply(mode=mode)
    leader = release.start_replica()
    wait_for(release.leader, "a leader")
    standby = release.start_replica()

    # Each service exactly fills what its rule allows, so any slip shows.
    def pods(numbers):
        for i in numbers:
            for copy in "ab":
                app = {"app": f"apart-{copy}"}
                yield objects.pod(f"apart-{copy}-{i}", app, affinity=objects.anti_affinity(app))
                app = {"app": f"capped-{copy}"}
                rules = {"maxPerDomain": [{"maxPods": 5, **objects.term(app, RACK)}]}
                yield objects.pod(f"capped-{copy}-{i}", app, rules=rules)
                app = {"app": f"spread-{copy}"}
                spread = [objects.spread(app, ZONE)]
                yield objects.pod(f"spread-{copy}-{i}", app, topologySpreadConstraints=spread)

    with ThreadPoolExecutor() as pool:
        burst = pool.submit(cluster.api.create_all, pods(range(25)))
        wait_for(lambda: leader.metric("binds_total") >= 10, "the burst to begin")
        assert standby.metric("request_duration_seconds_count") == 0
        fault(leader)
        burst.result()
    # These are certain to come after the fault.
    cluster.api.create_all(pods(range(25, 30)))

    placed = cluster.wait_bound(map(objects.name_of, pods(range(30))))
    for service, key, each in [("apart", HOSTNAME, 1), ("capped", RACK, 5), ("spread", ZONE, 10)]:
        for copy in "ab":
            counts = Counter(nodes[placed[f"{service}-{copy}-{i}"]][key] for i in range(30))
            assert set(counts.values()) == {each}, f"{service}-{copy}: {counts}"
    if fault is not restart_the_extender:
        assert standby.metric("binds_total") >= 30


def start_own_scheduler(cluster, release, replica, folder):
    """Follows the notes of the extender-only form. Loopback stands in for the Service."""
    write_secret(release.get("Secret", "lodestone-client"), folder)
    stanza = release.get("ConfigMap")["data"]["scheduler-stanza.yaml"]
    assert textwrap.indent(stanza, "  ") in release.notes
    service = f"//lodestone.{release.namespace}.svc:8888"
    stanza = stanza.replace(service, f"//127.0.0.1:{replica.ports[8888]}")
    stanza = stanza.replace("/etc/kubernetes/lodestone", str(folder))
    config = SchedulerConfig(overrides=yaml.safe_load(stanza), pop_from_backoff_queue=False)
    cluster.start_scheduler(config)


def test_the_extender_alone_serves_only_callers_with_a_certificate(cluster, release, tmp_path):
    nodes = add_nodes(cluster, 3)
    form = {"enabled": True, "ownNodeName": "node-0000"}
    assert "EVERY PROFILE" in release.apply(extenderOnly=form)
    issued = release.get("Secret", "lodestone-client")["data"]
    release.apply(extenderOnly=form, extender={"verbosity": 1})
    assert release.get("Secret", "lodestone-client")["data"] == issued
    replica = release.start_replica()
    start_own_scheduler(cluster, release, replica, tmp_path)
    exercise_every_write(cluster, replica, nodes, schedulerName="default-scheduler")

    uid = cluster.api.create(objects.pod("target", schedulerName="nobody"))["metadata"]["uid"]
    bind = {"PodName": "target", "PodNamespace": "default", "PodUID": uid, "Node": "node-0001"}
    tls = ssl.create_default_context(cafile=tmp_path / "ca.crt")
    with pytest.raises(ConnectionError):
        request(replica.ports[8888], "POST", "/bind", bind, tls)
    assert request(replica.ports[8081], "POST", "/bind", bind)[0] == 404
    assert cluster.placements()["target"] == ""

    tls.load_cert_chain(tmp_path / "tls.crt", tmp_path / "tls.key")

    def bound():
        status, reply = request(replica.ports[8888], "POST", "/bind", bind, tls)
        return status == 200 and not json.loads(reply).get("Error")

    wait_for(bound, "the same call to succeed with the certificate")
    assert cluster.placements()["target"] == "node-0001"


@pytest.mark.parametrize(
    "way",
    [{"ownNodeName": "node-0001"}, {"ownSchedulerName": "plain"}, {"managedResource": OPT_IN}],
)
def test_the_extenders_replacement_gets_a_node_while_it_is_down(cluster, release, tmp_path, way):
    add_nodes(cluster, 2)
    release.apply(mode="assist", extenderOnly={"enabled": True, **way})
    replica = release.start_replica()
    start_own_scheduler(cluster, release, replica, tmp_path)
    if "ownSchedulerName" in way:
        cluster.start_scheduler(SchedulerConfig(scheduler_names=["plain"]))
    cluster.start_controller_manager()

    def own_pods():
        return {name for name, node in cluster.placements(release.namespace).items() if node}

    (first,) = wait_for(own_pods, "Lodestone's first pod")
    replica.stop()
    tenant = solitary("tenant", schedulerName="default-scheduler")
    tenant["spec"]["containers"][0]["resources"] = {"limits": {OPT_IN: "0"}}
    cluster.api.create(tenant)
    cluster.api.delete("Pod", first, release.namespace)
    wait_for(lambda: own_pods() - {first}, "the replacement")

    def status():
        return objects.condition(cluster.api.get("Pod", "tenant"), "PodScheduled")

    assert "connection refused" in wait_for(status, "the tenant's attempt")["message"]
    replica.extender.start()
    cluster.wait_bound(["tenant"])


def workload(kind, pod):
    """An object of this kind, with `pod` as its template."""
    if kind == "Pod":
        return pod
    labels = pod["metadata"]["labels"]
    restart = {"restartPolicy": "Never"} if kind.endswith("Job") else {}
    metadata = {"labels": labels, "annotations": pod["metadata"]["annotations"]}
    template = {"template": {"metadata": metadata, "spec": {**pod["spec"], **restart}}}
    version, fields = {
        "PodTemplate": ("v1", template),
        "ReplicationController": ("v1", {"spec": template}),
        "Job": ("batch/v1", {"spec": template}),
        "CronJob": (
            "batch/v1",
            {"spec": {"schedule": "@daily", "jobTemplate": {"spec": template}}},
        ),
    }.get(kind, ("apps/v1", {"spec": {"selector": {"matchLabels": labels}, **template}}))
    return {"apiVersion": version, "kind": kind, "metadata": {"name": "a"}, **fields}


def admit(api, obj, advice="is ignored by default-scheduler: set schedulerName: lodestone"):
    """Creates an object as a dry run. Returns "denied", "warned" or "admitted"."""
    root = "api" if obj["apiVersion"] == "v1" else "apis"
    path = f"/{root}/{obj['apiVersion']}/namespaces/default/{obj['kind'].lower()}s?dryRun=All"
    connection = api.endpoint.connect()
    headers = {**api.headers, "Content-Type": "application/json"}
    connection.request("POST", path, json.dumps(obj), headers)
    response = connection.getresponse()
    body = response.read().decode()
    connection.close()
    if advice in body:
        return "denied"
    assert response.status == 201, body
    return "warned" if advice in response.getheader("Warning", "") else "admitted"


@pytest.mark.parametrize(("action", "verdict"), [("Warn", "warned"), ("Deny", "denied")])
def test_the_policy_catches_rules_without_the_scheduler_name(cluster, release, action, verdict):
    api = cluster.api
    forgot = solitary("a", schedulerName=None)
    cattle = {"io.rancher.scheduler.affinity/host_label": "disk=ssd"}
    wait_for(lambda: admit(api, forgot) == "admitted", "earlier policies to lapse")
    api.create(workload("Deployment", forgot))
    release.apply(admissionPolicy={"action": action, "otherSchedulerNames": ["batch"]})
    wait_for(lambda: admit(api, forgot) == verdict, "the policy to take effect")

    # A workload from before the policy can be scaled, but not given another such template.
    api.patch("Deployment", "a", {"spec": {"replicas": 0}})
    change = {"spec": {"template": {"metadata": {"annotations": cattle}}}}
    if action == "Deny":
        with pytest.raises(ApiError, match="is ignored by"):
            api.patch("Deployment", "a", change)
    api.delete("Deployment", "a")

    cases = [
        (forgot, verdict),
        (objects.pod("a", {"app": "a"}, annotations=cattle, schedulerName=None), verdict),
        (objects.pod("a", {"app": "a"}, schedulerName=None), "admitted"),
        (solitary("a"), "admitted"),
        (solitary("a", schedulerName="batch"), "admitted"),
        (solitary("a", schedulerName=None, nodeName="n"), "admitted"),
    ]
    kinds = "Pod PodTemplate ReplicationController Job CronJob DaemonSet Deployment ReplicaSet"
    for kind in [*kinds.split(), "StatefulSet"]:
        assert [admit(api, workload(kind, pod)) for pod, _ in cases] == [v for _, v in cases], kind

    misplaced = workload("Deployment", solitary("a"))
    misplaced["metadata"]["annotations"] = cattle
    assert admit(api, misplaced, "host_label is ignored here: move it") == verdict


def test_the_plain_manifests_place_the_examples_on_nodes_without_zones(cluster):
    nodes = add_nodes(cluster, 3)
    for name in nodes:
        cluster.api.patch("Node", name, {"metadata": {"labels": {ZONE: None}}})
    kubectl(cluster, "apply", "-k", DEPLOY)
    try:
        # The manifests are for the newest version, and say what 1.32 must drop.
        if scheduler_version() < (1, 33):
            gate = [{"op": "remove", "path": "/spec/template/spec/containers/0/args/3"}]
            path = resource_path("Deployment", "lodestone", "lodestone-system")
            cluster.api.request("PATCH", path, gate, "application/json-patch+json")
        Replica(cluster, "lodestone-system", "lodestone")
        cluster.start_controller_manager()
        kubectl(cluster, "apply", "-f", DEPLOY / "examples")
        wait_for(lambda: len(cluster.placements("default")) == 12, "the examples' pods")
        placed = cluster.wait_bound(cluster.placements("default"), "default")
    finally:
        cluster.stop()
        kubectl(cluster, "delete", "-k", DEPLOY, "--wait=false")
    for app, each in {"web": 1, "store": 2, "worker": 1}.items():
        counts = Counter(node for name, node in placed.items() if name.startswith(app))
        assert counts == dict.fromkeys(nodes, each), app
