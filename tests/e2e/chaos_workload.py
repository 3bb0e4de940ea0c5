"""The cluster of the chaos run, and the churn on it."""

import contextlib
import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor

from devices import device_slice, from_template, gpu, gpu_class, template
from harness import ApiError, objects
from harness.objects import HOSTNAME, RACK, ZONE

# More than 100, so that the scheduler samples and pods must be steered.
NODE_COUNT = 130
RACK_SIZE = 10
# These nodes are never deleted, and spread pods keep to them.
STABLE = {"tier": "stable"}
SMALL = {"pool": "small"}
ANCHOR = {"app": "anchor"}

# Each app's most pods, and their spec. Some want more room than there is.
APPS = {
    "one-a-rack": (16, {"affinity": objects.anti_affinity({"app": "one-a-rack"}, RACK)}),
    "one-a-node": (
        9,
        {"affinity": objects.anti_affinity({"app": "one-a-node"}), "nodeSelector": SMALL},
    ),
    "shy": (8, {"affinity": objects.anti_affinity({"app": "plain"}, RACK)}),
    "plain": (8, {}),
    "follower": (6, {"affinity": objects.affinity(ANCHOR, HOSTNAME)}),
}
GPU = "example.com/gpu"
# Each stable node has one GPU, and these want more than there are. The second evicts the first.
GPU_APPS = {
    "batch": (18, {}),
    "urgent": (6, {"priorityClassName": "priority-100-preemptlowerpriority"}),
}
# Each stable node also has one device for claims.
CLAIM_APPS = {"claimant": (16, {"nodeSelector": STABLE, "resourceClaims": from_template("one")})}
# Gangs have a rack's GPUs to themselves, but for the stable node's. Only one fits in a rack.
GANG_SIZE = 5
GANG_RACKS = {"gangs": "yes"}
MOST_GANGS = 4
GPU_COUNT = NODE_COUNT // RACK_SIZE
CPUS = 50
PODS_PER_SPREAD_GROUP = 24
SECONDS_PER_CHANGE = 0.1


def app_pod(app, name):
    """Any app of no table above spreads over zones. The request makes each pod show in scores."""
    if app.startswith("gang"):
        rules = {"gang": {"name": app, "minPods": GANG_SIZE, "topologyKey": RACK}}
        pod = objects.pod(name, {"app": app}, rules=rules, nodeSelector=GANG_RACKS)
        pod["spec"]["containers"][0]["resources"] = {"limits": {GPU: "1"}}
        return pod
    if app in GPU_APPS:
        pod = objects.pod(name, {"app": app}, nodeSelector=STABLE, **GPU_APPS[app][1])
        pod["spec"]["containers"][0]["resources"] = {"limits": {GPU: "1"}}
        return pod
    spread = {
        "nodeSelector": STABLE,
        "topologySpreadConstraints": [objects.spread({"app": app}, ZONE)],
    }
    spec = (APPS | CLAIM_APPS).get(app, (0, spread))[1]
    return objects.pod(name, {"app": app}, requests={"cpu": "1"}, **spec)


def make_node(slot, name):
    rack = slot // RACK_SIZE
    labels = {RACK: f"rack-{rack}", ZONE: f"zone-{rack % 3}"}
    if slot % RACK_SIZE == 0:
        labels |= STABLE
    elif rack < 3:
        labels |= GANG_RACKS
    if slot % 21 == 1:
        labels |= SMALL
    return objects.node(name, labels, allocatable={"cpu": str(CPUS), GPU: "1"})


class Workload:
    """Creates and deletes pods and nodes, and keeps the notes that the checks need.

    `log_size` tells how far Lodestone's log has come.
    """

    def __init__(self, plane, seed, log_size, apps=APPS, gangs=False):
        # Every node that there ever was. No name is used twice.
        self.labels = {}
        # For a deleted node, a revision of etcd from just before.
        self.node_gone_after = {}
        # By UID, the size of the log just before the pod was deleted.
        self.pod_gone_after = {}
        self.spread_group = "spread-0"
        self._apps = apps
        self._gangs = [] if gangs else None
        self._plane = plane
        self._api = plane.api
        self._log_size = log_size
        self._random = random.Random(seed)
        self._serial = itertools.count()
        self._slots = {}
        self._lock = threading.RLock()
        self._spread_pods = 0

        self._api.create_all(self._new_node(slot) for slot in range(NODE_COUNT))
        if CLAIM_APPS.keys() & apps:
            stable = [name for name in self._slots if not self.can_replace(name)]
            self._api.create_all([gpu_class(), template("one")])
            self._api.create_all(device_slice(name, [gpu(0)]) for name in stable)
        self._api.create(objects.pod("anchor", ANCHOR, nodeName=next(iter(self._slots))))

    @contextlib.contextmanager
    def churning(self):
        stop = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            churn = pool.submit(self._churn, stop)
            try:
                yield
            finally:
                stop.set()
                churn.result()

    def paused(self):
        return self._lock

    def end_gangs(self):
        """One that waits would go on holding nodes."""
        for pod in self._api.list("Pod"):
            if pod["metadata"]["labels"]["app"].startswith("gang"):
                self.delete_pod(pod)

    def add_pod(self, app):
        with self._lock:
            return self._api.create(app_pod(app, f"{app}-{next(self._serial)}"))

    def delete_pod(self, pod):
        self.pod_gone_after.setdefault(pod["metadata"]["uid"], self._log_size())
        try:
            self._api.delete("Pod", objects.name_of(pod))
        except ApiError as error:
            if error.status != 404:
                raise

    def recreate_pod(self, name):
        with self._lock:
            if pod := self._api.find("Pod", name):
                self.delete_pod(pod)
                self._api.create(app_pod(pod["metadata"]["labels"]["app"], name))

    def can_replace(self, node):
        return node in self._slots and not STABLE.items() <= self.labels[node].items()

    def replace_node(self, name):
        """Its pods stay until collect_orphans(), as they would for a while in a real cluster."""
        with self._lock:
            status = self._plane.etcd_call("maintenance/status", {})
            self.node_gone_after[name] = int(status["header"]["revision"])
            slot = self._slots.pop(name)
            self._api.delete("Node", name)
            self._api.create(self._new_node(slot))

    def collect_orphans(self):
        for pod in self._api.list("Pod"):
            if objects.node_of(pod) in self.node_gone_after:
                self.delete_pod(pod)

    def _new_node(self, slot):
        name = f"node-{slot}-{next(self._serial)}"
        node = make_node(slot, name)
        self._slots[name] = slot
        self.labels[name] = node["metadata"]["labels"]
        return node

    def _churn(self, stop):
        while not stop.wait(SECONDS_PER_CHANGE):
            try:
                with self._lock:
                    self._change()
            except ConnectionError:
                pass  # The API server is restarting.
            except ApiError as error:
                if error.status < 500 and error.status != 403:
                    raise

    def _change_gang(self):
        """Starts a gang, ends one, or replaces a member. An outage may leave one short."""
        if len(self._gangs) >= MOST_GANGS:
            app = self._random.choice(self._gangs)
            members = self._api.list("Pod", labelSelector=f"app={app}")
            if len(members) == GANG_SIZE and self._random.random() < 0.3:
                self.recreate_pod(objects.name_of(members[0]))
                return
            for member in members:
                self.delete_pod(member)
            self._gangs.remove(app)
        self._gangs.append(f"gang-{next(self._serial)}")
        for _ in range(GANG_SIZE):
            self.add_pod(self._gangs[-1])

    def _change(self):
        if self._gangs is not None and self._random.random() < 0.1:
            self._change_gang()
        app = self._random.choice([*self._apps, self.spread_group, self.spread_group])
        pods = self._api.list("Pod", labelSelector=f"app={app}")
        if app in self._apps:
            # Hovers near the most, where room is scarce.
            full = len(pods) >= self._apps[app][0] - self._random.randrange(4)
        else:
            full = self._random.random() < 0.15
            self._spread_pods += not full
        if full and pods:
            self.delete_pod(self._random.choice(pods))
        else:
            # In twos, so that one is filtered while the other is not yet bound.
            self.add_pod(app)
            self.add_pod(app)
        if self._spread_pods * 2 >= PODS_PER_SPREAD_GROUP:
            self._retire_spread_groups()

    def _retire_spread_groups(self):
        """Starts a new group, and deletes all but the last. This bounds the cluster."""
        keep = [*self._apps, *(self._gangs or ()), ANCHOR["app"], self.spread_group]
        self.spread_group = f"spread-{next(self._serial)}"
        self._spread_pods = 0
        for pod in self._api.list("Pod", labelSelector=f"app notin ({','.join(keep)})"):
            self.delete_pod(pod)
        self.collect_orphans()
