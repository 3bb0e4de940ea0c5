"""Creates the nodes that simulate names, and has the real kube-scheduler place the pods.

Each seed is a cluster that gets ten workloads, one after another.
LODESTONE_SCALE_UP_SEEDS=30 runs the long form.
"""

import collections
import itertools
import json
import os
import random

import pools
from harness import objects, wait_for
from harness.objects import HOSTNAME, ZONE
from pools import GROUP, POOL
from reports import manifest
from transcripts import lodestone

SEEDS = range(int(os.environ.get("LODESTONE_SCALE_UP_SEEDS", "3")))
WORKLOADS = 10
ZONES = ["a", "b", "c"]
DAEMON = {"app": "agent"}


class Autoscaled:
    """A cluster with pools of both autoscalers, which grows as it is told to."""

    def __init__(self, cluster, dice):
        self.cluster, self.dice = cluster, dice
        self.serial = itertools.count()
        # By the name of the pool.
        self.nodes = collections.defaultdict(list)
        self.most_cpus, self.most_nodes = {}, {}
        items = [pools.daemon_set(dice.choice(["100m", "500m", "1"]))]
        for name in ("p0", "p1", "p2")[: dice.randint(1, 3)]:
            items += self._node_pool(name) if dice.random() < 0.5 else self._group(name)
        pools.create(cluster.api, items)
        if self.most_nodes:
            cluster.api.create(self._status())
        self._await_daemons()

    def _traits(self):
        taints = [objects.taint("team", "x")] * (self.dice.random() < 0.2)
        return {"tier": self.dice.choice(["gold", "iron"])}, taints

    def _node(self, pool, labels, cpu, zone, taints):
        made = pools.node(f"{pool}-{next(self.serial)}", labels, cpu, zone, taints)
        self.nodes[pool].append(made)
        return made

    def _node_pool(self, name):
        labels, taints = self._traits()
        zones = self.dice.sample(ZONES, self.dice.randint(1, 3))
        self.most_cpus[name] = self.dice.choice([40, 200, 400])
        limits = {"cpu": self.most_cpus[name]}
        pool = pools.node_pool(
            name, [pools.requirement(ZONE, *zones)], labels, taints, limits=limits
        )
        sizes = self.dice.sample([4, 8, 16], self.dice.randint(1, 2))
        labels = {POOL: name, **labels}
        return [
            pool,
            *(self._node(name, labels, n, self.dice.choice(zones), taints) for n in sizes),
        ]

    def _group(self, name):
        labels, taints = self._traits()
        self.most_nodes[name] = self.dice.choice([5, 25, 50])
        cpu, zone = self.dice.choice([4, 8, 16]), self.dice.choice(ZONES)
        return [self._node(name, {GROUP: name, **labels}, cpu, zone, taints)]

    def _status(self):
        sizes = [(name, len(self.nodes[name]), most) for name, most in self.most_nodes.items()]
        return pools.status_map(*itertools.starmap(pools.group, sizes))

    def _await_daemons(self):
        def running():
            homes = self.cluster.placements("default", labelSelector="app=agent").values()
            return sum(map(bool, homes))

        wait_for(lambda: running() == sum(map(len, self.nodes.values())), "the daemons")

    def add(self, new_nodes):
        """Nodes take other pods only once they have their daemons, as with a startup taint."""
        api, added = self.cluster.api, []
        for each in new_nodes:
            pool = each["labels"].get(POOL) or each["labels"][GROUP]
            taints = [objects.taint("team", "x") for _ in each["taints"]]
            cpu = each["allocatable"]["cpu"]
            added += [
                self._node(pool, each["labels"], cpu, each["zone"], taints)
                for _ in range(each["count"])
            ]
        api.create_all(made | {"spec": made["spec"] | {"unschedulable": True}} for made in added)
        self._await_daemons()
        for made in added:
            api.patch("Node", objects.name_of(made), {"spec": {"unschedulable": False}})
        if self.most_nodes:
            status = self._status()
            api.patch("ConfigMap", objects.name_of(status), status, namespace="kube-system")
        for name, most in self.most_nodes.items():
            assert len(self.nodes[name]) <= most
        for name, most in self.most_cpus.items():
            assert sum(int(n["status"]["capacity"]["cpu"]) for n in self.nodes[name]) <= most


def random_workload(dice, name):
    own, fields = {"app": name}, {}
    if dice.random() < 0.3:
        fields["nodeSelector"] = dice.choice([{"tier": "gold"}, {ZONE: dice.choice(ZONES)}])
    if dice.random() < 0.5:
        fields["tolerations"] = [objects.taint("team", "x")]
    apart = objects.anti_affinity(own, dice.choice([HOSTNAME, HOSTNAME, ZONE]))
    even = [objects.spread(own, dice.choice([ZONE, ZONE, HOSTNAME]), dice.randint(1, 2))]
    fields |= dice.choice(
        [{}, {"affinity": apart}, {"affinity": objects.affinity(own, ZONE)}]
        + [{"topologySpreadConstraints": even}] * 2
    )
    return pools.deployment(name, dice.randint(1, 9), dice.choice([1, 2, 3, 6]), **fields)


def apply(world, workload, new_nodes, nodes_first):
    """An autoscaler acts on pods that wait. An operator may add the nodes beforehand."""
    cluster, name = world.cluster, objects.name_of(workload)

    def pods():
        found = cluster.api.list("Pod", "default", labelSelector=f"app={name}")
        return found if len(found) == workload["spec"]["replicas"] else [{"spec": {}}]

    if nodes_first:
        world.add(new_nodes)
    cluster.api.create(workload)
    wait_for(lambda: all(objects.condition(p, "PodScheduled") for p in pods()), "a first attempt")
    if not nodes_first:
        world.add(new_nodes)
    what = f"{json.dumps(workload['spec'])} to be placed on {new_nodes}, {nodes_first=}"
    wait_for(lambda: all(map(objects.node_of, pods())), what, timeout=40)


def test_what_fits_after_scale_up_is_placed_within_the_limits(cluster, tmp_path):
    outcomes = collections.Counter()
    live = ["--kubeconfig", cluster.plane.kubeconfig]
    with pools.karpenter_kinds(cluster.api):
        for seed in SEEDS:
            cluster.start("stock", scheduler_names=["default-scheduler"])
            cluster.start_controller_manager(["daemonset", "deployment", "replicaset"])
            dice = random.Random(seed)
            world = Autoscaled(cluster, dice)
            for i in range(WORKLOADS):
                workload = random_workload(dice, f"s{seed}-w{i}")
                file = manifest(tmp_path, workload)
                answer = json.loads(lodestone("simulate", "-f", file, "-o", "json", *live).stdout)
                outcomes[answer["outcome"]] += 1
                if answer["outcome"] == "fits after scale-up":
                    assert answer["newNodes"]
                    outcomes["nodes added"] += sum(each["count"] for each in answer["newNodes"])
                    outcomes["pods placed after scale-up"] += workload["spec"]["replicas"]
                if answer["outcome"] in ("fits", "fits after scale-up"):
                    apply(world, workload, answer["newNodes"], nodes_first=i % 2)
            cluster.stop()
            pools.clear(cluster.api)
            cluster.plane.reset()
    print(f"{len(SEEDS) * WORKLOADS} workloads: {dict(outcomes)}")
    assert outcomes["fits after scale-up"] >= len(SEEDS) * WORKLOADS / 5
