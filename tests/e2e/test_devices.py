"""The own loop allocates devices, alone and beside kube-scheduler."""

import collections
import signal
import time

import pytest

from devices import (
    DRIVER,
    LARGE,
    claim,
    claiming,
    device_faults,
    device_slice,
    from_template,
    gpu,
    gpu_class,
    gpu_nodes,
    need_devices,
    results_of,
    template,
    wish,
)
from fault_proxy import Action
from harness import Cluster, ControlPlane, objects, stays, wait_for
from harness.objects import RACK, name_of, node, node_of, pod
from test_scheduler import proxied

CLAIM_CONTROLLER = ["resourceclaim-controller"]
STOCK = {"scheduler_names": ["default-scheduler"]}
# These are on by default from Kubernetes 1.36.
GATES = (
    "--feature-gates=DRAPartitionableDevices=true,DRAConsumableCapacity=true,DRADeviceTaints=true,"
    "DRADeviceBindingConditions=true,DRAExtendedResource=true"
)

pytestmark = pytest.mark.usefixtures("devices_are_served")


@pytest.fixture(scope="module")
def devices_are_served():
    need_devices()


@pytest.fixture(scope="module")
def gated_plane(devices_are_served):
    with ControlPlane([GATES]) as plane:
        yield plane


@pytest.fixture
def gated(gated_plane):
    gated_plane.reset()
    with Cluster(gated_plane) as cluster:
        yield cluster


def faults(cluster):
    return list(device_faults(cluster.api.list("Pod"), cluster.api.list("ResourceClaim")))


def allocated(cluster):
    return {name_of(each) for each in cluster.api.list("ResourceClaim") if results_of(each)}


def with_own_claim(name, spec=None, **fields):
    return [claim(name, spec), pod(name, resourceClaims=claiming(name), **fields)]


def test_an_allocation_is_written_as_kube_scheduler_writes_it(cluster):
    def config(value):
        return [{"opaque": {"driver": DRIVER, "parameters": {"note": value, "n": [1, {}]}}}]

    devices = [gpu(0, "40Gi"), gpu(1), gpu(2), gpu(3)]
    cluster.api.create_all(
        [gpu_class(config=config('a "b"')), node("a"), device_slice("a", devices)]
    )
    cluster.start("standalone")
    cluster.start("stock", **STOCK)
    written = []
    for scheduler in ("default-scheduler", "lodestone"):
        spec = wish(2, LARGE, one_root=True, config=config("own"))
        cluster.api.create_all(with_own_claim(scheduler, spec, schedulerName=scheduler))
        cluster.wait_bound([scheduler])
        # Another pod joins an allocation whose parameters either scheduler has spelt.
        cluster.place([pod("second", resourceClaims=claiming(scheduler))])
        assert faults(cluster) == []
        made = cluster.api.get("ResourceClaim", scheduler)
        written.append((made["metadata"]["finalizers"], made["status"]["allocation"]))
        for name in (scheduler, "second"):
            cluster.api.delete("Pod", name)
        freed = {"status": {"allocation": None, "reservedFor": None}}
        cluster.api.patch("ResourceClaim", scheduler, freed, subresource="status")
    assert written[0] == written[1]


def test_templates_fill_every_device_and_a_freed_one_wakes_the_next_pod(cluster):
    cluster.api.create_all([*gpu_nodes(5, 4), template("pair", wish(2, one_root=True))])
    cluster.start_controller_manager(CLAIM_CONTROLLER)
    cluster.start("standalone")
    cluster.place([pod(f"p{i}", resourceClaims=from_template("pair")) for i in range(10)])
    cluster.api.create(pod("late", resourceClaims=from_template("pair")))
    wait_for(lambda: "cannot allocate all claims" in cluster.wait_unschedulable("late"), "a cause")
    home = cluster.placements()["p3"]
    cluster.api.delete("Pod", "p3")
    assert cluster.wait_bound(["late"]) == {"late": home}
    assert faults(cluster) == []


def test_pods_that_share_a_claim_follow_it(cluster):
    cluster.api.create_all([*gpu_nodes(4, 1), claim("shared")])
    cluster.start("standalone")
    placed = cluster.place([pod(f"p{i}", resourceClaims=claiming("shared")) for i in range(12)])
    assert len(set(placed.values())) == 1
    assert faults(cluster) == []


def test_a_pod_preempts_for_cpus_only_where_its_devices_are_free(cluster):
    cluster.api.create_all([gpu_class(), node("a"), node("b"), device_slice("b", [gpu(0)])])
    cluster.api.create_all(pod(f"on-{n}", requests={"cpu": "32"}, nodeName=n) for n in "ab")
    cluster.watch_pods(reap=True)
    cluster.start("standalone")
    urgent = {"priorityClassName": cluster.priority_class(100), "requests": {"cpu": "2"}}
    cluster.api.create_all(with_own_claim("first", **urgent))
    assert cluster.wait_bound(["first"]) == {"first": "b"}
    cluster.api.create_all(with_own_claim("second", **urgent))
    cluster.wait_unschedulable("second")
    assert cluster.placements() == {"on-a": "a", "first": "b", "second": ""}
    assert "deletionTimestamp" not in cluster.api.get("Pod", "on-a")["metadata"]


def test_a_gang_takes_all_its_devices_or_none(cluster):
    pool = {"name": "fabric", "generation": 1, "resourceSliceCount": 1}
    link = {
        "driver": "link.example.com",
        "pool": pool,
        "allNodes": True,
        "devices": [{"name": "l"}],
    }
    request = {"name": "link", "exactly": {"deviceClassName": "link"}}
    only_links = {"selectors": [{"cel": {"expression": "device.driver == 'link.example.com'"}}]}
    cluster.api.create_all(
        [
            *gpu_nodes(4, 2, rack_size=2),
            objects.resource("DeviceClass", "link", spec=only_links),
            objects.resource("ResourceSlice", "fabric", spec=link),
            claim("link", {"devices": {"requests": [request]}}),
        ]
    )
    cluster.start("standalone")

    def create_gang(name, size):
        rules = {"gang": {"name": name, "minPods": size, "topologyKey": RACK}}
        names = [f"{name}-{i}" for i in range(size)]
        cluster.api.create_all(map(claim, names))
        cluster.api.create_all(
            pod(n, rules=rules, resourceClaims=claiming(n, "link")) for n in names
        )
        return names

    for name in create_gang("large", 5):
        cluster.wait_unschedulable(name)
    assert allocated(cluster) == set()
    names = create_gang("small", 4)
    homes = set(cluster.wait_bound(names).values())
    assert homes in ({"node-0000", "node-0001"}, {"node-0002", "node-0003"})
    assert allocated(cluster) == {*names, "link"}
    assert faults(cluster) == [f"{name} is out of reach of link" for name in names]


def test_an_allocation_that_only_blocks_its_pod_is_freed(cluster):
    cluster.api.create_all([*gpu_nodes(2, 1), *with_own_claim("p")])
    cluster.start("standalone")
    (first,) = cluster.wait_bound(["p"]).values()
    cluster.api.delete("Pod", "p")
    cluster.api.patch("ResourceClaim", "p", {"status": {"reservedFor": None}}, subresource="status")
    cluster.api.patch("Node", first, {"spec": {"unschedulable": True}})
    assert cluster.place([pod("p", resourceClaims=claiming("p"))])["p"] != first
    assert faults(cluster) == []


def test_an_allocation_that_another_pod_uses_is_kept(cluster):
    cluster.api.create_all([*gpu_nodes(2, 1), *with_own_claim("p")])
    cluster.start("standalone")
    (first,) = cluster.wait_bound(["p"]).values()
    cluster.api.patch("Node", first, {"spec": {"unschedulable": True}})
    cluster.api.create(pod("second", resourceClaims=claiming("p")))
    assert "resourceclaim not available on the node" in cluster.wait_unschedulable("second")
    assert faults(cluster) == []


@pytest.mark.parametrize("held", ["/status", "/binding"])
def test_a_failover_between_the_writes_loses_and_leaks_no_device(cluster, held):
    cluster.api.create_all(gpu_nodes(6, 2))
    names = [f"p{i}" for i in range(12)]
    with proxied(cluster) as (proxy, kubeconfig):
        cluster.start("standalone", kubeconfig=kubeconfig)
        with proxy.fault(Action.HOLD, held) as fault:
            cluster.api.create_all(map(claim, names))
            cluster.api.create_all(pod(name, resourceClaims=claiming(name)) for name in names[:6])
            wait_for(lambda: len(fault.hits) >= 6, "the writes to be on their way")
            cluster.lodestone.send(signal.SIGKILL)
            cluster.start("standalone")
            cluster.place([pod(name, resourceClaims=claiming(name)) for name in names[6:]])
            cluster.wait_bound(names)
    stays(lambda: faults(cluster) == [], "every pod to keep its own devices", 1)


def test_a_refused_write_gives_the_devices_back_and_is_made_again_in_full(cluster):
    cluster.api.create_all([*gpu_nodes(1, 1), claim("p")])
    with proxied(cluster) as (proxy, kubeconfig):
        cluster.start("standalone", kubeconfig=kubeconfig)
        with proxy.fault(Action.REFUSE, "resourceclaims/p", status=403) as fault:
            cluster.api.create(pod("p", resourceClaims=claiming("p")))
            wait_for(lambda: fault.hits, "a refusal")
            cluster.api.create_all(with_own_claim("other"))
            cluster.wait_bound(["other"])
        assert allocated(cluster) == {"other"}
        cluster.api.create_all([node("new"), device_slice("new", [gpu(0)])])
        cluster.wait_bound(["p"])
    assert cluster.api.get("ResourceClaim", "p")["metadata"]["finalizers"]


def test_racing_kube_scheduler_gives_no_device_to_two_bound_pods(cluster):
    count = 500
    cluster.api.create_all(gpu_nodes(100, 8))
    owners = {f"{s}-{i}": s for i in range(count) for s in ("default-scheduler", "lodestone")}
    cluster.api.create_all(map(claim, owners))
    cluster.start("standalone")
    cluster.start("stock", **STOCK)
    cluster.api.create_all(
        pod(name, resourceClaims=claiming(name), schedulerName=owner)
        for name, owner in owners.items()
    )

    def bound():
        return [name for name, home in cluster.placements().items() if home]

    wait_for(lambda: len(bound()) >= 800, "every device to be in use", 300)
    shares = collections.Counter(owners[name] for name in bound())
    print(shares, cluster.lodestone.metric("deallocations_total"), "allocations were given up")
    assert faults(cluster) == []
    assert shares.total() == 800


def test_a_device_that_both_schedulers_took_is_left_to_kube_scheduler_and_not_forgotten(cluster):
    cluster.api.create_all([*gpu_nodes(1, 2), claim("ours")])
    cluster.start("stock", **STOCK)

    def place_theirs(name):
        cluster.api.create_all(with_own_claim(name, schedulerName="default-scheduler"))

    with proxied(cluster) as (proxy, kubeconfig):
        cluster.start("standalone", kubeconfig=kubeconfig)
        with proxy.fault(Action.HOLD, "resourceclaims/ours/status") as held:
            cluster.api.create(pod("ours", resourceClaims=claiming("ours")))
            wait_for(lambda: held.hits, "the allocation to be on its way")
            place_theirs("first")
            cluster.wait_bound(["first"])
        cluster.wait_bound(["ours"])
        (placeholder,) = wait_for(lambda: allocated(cluster) - {"ours", "first"}, "a placeholder")
        place_theirs("second")
        cluster.wait_unschedulable("second")
        assert faults(cluster) == []

        cluster.start_controller_manager(CLAIM_CONTROLLER)
        for name in ("second", "first"):
            cluster.api.delete("Pod", name)
        wait_for(lambda: not cluster.api.find("ResourceClaim", placeholder), "it to be deleted")


def test_a_freed_device_that_wakes_a_pod_of_each_scheduler_goes_to_one(cluster):
    cluster.api.create_all([*gpu_nodes(1, 1), *with_own_claim("first")])
    cluster.start("standalone")
    cluster.start("stock", **STOCK)
    cluster.wait_bound(["first"])
    for name, scheduler in [("ours", "lodestone"), ("theirs", "default-scheduler")]:
        cluster.api.create_all(with_own_claim(name, schedulerName=scheduler))
        cluster.wait_unschedulable(name)
    time.sleep(2)  # kube-scheduler's backoff ends.
    cluster.start_controller_manager(CLAIM_CONTROLLER)
    cluster.api.delete("Pod", "first")
    cluster.wait_bound(["theirs"])
    stays(lambda: allocated(cluster) == {"theirs"}, "one claim to have the device", 1)
    assert cluster.lodestone.metric("deallocations_total") == 0


def test_an_extended_resource_gets_a_claim_where_the_node_does_not_list_it(gated):
    name = "example.com/gpu"
    gated.api.create_all([gpu_class(extendedResourceName=name), node("drivers")])
    gated.api.create(device_slice("drivers", [gpu(0), gpu(1)]))
    gated.api.create(node("plugins", allocatable={name: "2"}))
    gated.start("standalone")
    pods = [pod(f"p{i}") for i in range(3)]
    for each in pods:
        each["spec"]["containers"][0]["resources"] = {"limits": {name: "2"}}
    by_node = {home: each for each, home in gated.place(pods[:2]).items()}
    gated.api.create(pods[2])
    gated.wait_unschedulable("p2")

    (made,) = gated.api.list("ResourceClaim")
    user = gated.api.get("Pod", by_node["drivers"])
    mapping = {
        "containerName": "main",
        "resourceName": name,
        "requestName": "container-0-request-0",
    }
    told = {"resourceClaimName": name_of(made), "requestMappings": [mapping]}
    assert user["status"]["extendedResourceClaimStatus"] == told
    assert made["metadata"]["ownerReferences"][0]["uid"] == user["metadata"]["uid"]
    assert [each["request"] for each in results_of(made)] == [mapping["requestName"]] * 2
    assert "extendedResourceClaimStatus" not in gated.api.get("Pod", by_node["plugins"])["status"]


def test_a_shareable_device_serves_claims_up_to_its_capacity(gated):
    shared = gpu(0, allowMultipleAllocations=True)
    steps = {"min": "10Gi", "step": "10Gi"}
    shared["capacity"]["memory"]["requestPolicy"] = {"default": "10Gi", "validRange": steps}
    gated.api.create_all([gpu_class(), node("a"), device_slice("a", [shared])])
    gated.start("standalone")
    spec = wish(capacity={"requests": {"memory": "21Gi"}})
    for name in ("first", "second"):
        gated.api.create_all(with_own_claim(name, spec))
        gated.wait_bound([name])
    gated.api.create_all(with_own_claim("third", spec))
    gated.wait_unschedulable("third")
    results = [each for made in gated.api.list("ResourceClaim") for each in results_of(made)]
    assert [each["consumedCapacity"]["memory"] for each in results] == [str(30 << 30)] * 2
    assert len({each["shareID"] for each in results}) == 2


def test_a_pod_waits_for_binding_conditions_and_moves_on_if_they_fail(gated):
    conditions = {"bindingConditions": ["Attached"], "bindingFailureConditions": ["Failed"]}
    gated.api.create_all([gpu_class(), node("a"), node("b")])
    gated.api.create_all(device_slice(name, [gpu(0, **conditions)]) for name in "ab")
    gated.start("standalone")
    gated.api.create_all(with_own_claim("p"))

    def pool():
        results = results_of(gated.api.get("ResourceClaim", "p"))
        return results and results[0]["pool"]

    def report(home, kind):
        told = {"type": kind, "status": "True", "reason": kind, "message": ""}
        told["lastTransitionTime"] = "2026-01-01T00:00:00Z"
        device = {"driver": DRIVER, "pool": home, "device": "gpu-0", "conditions": [told]}
        gated.api.patch(
            "ResourceClaim", "p", {"status": {"devices": [device]}}, subresource="status"
        )

    first = wait_for(pool, "an allocation")
    stays(lambda: not node_of(gated.api.get("Pod", "p")), "the pod to wait", 1)
    gated.api.delete("ResourceSlice", first)
    report(first, "Failed")
    second = "b" if first == "a" else "a"
    wait_for(lambda: pool() == second, "another allocation")
    report(second, "Attached")
    assert gated.wait_bound(["p"]) == {"p": second}
