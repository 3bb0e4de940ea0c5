"""Seeded preemption problems, each on nodes of its own so that many can run at once."""

import random

from harness.objects import HOSTNAME, RACK, anti_affinity, node, pod, spread

KINDS = ["resources", "anti-affinity", "symmetric anti-affinity", "spread"]
LOW_PRIORITIES = [10, 20, 30, 40, 50]
PREEMPTOR_PRIORITY = 100
PRIORITIES = [*LOW_PRIORITIES, PREEMPTOR_PRIORITY]

_NODE_CPUS = 4
# With one in eight of them full, over 100 still pass the scheduler's own filters.
_BIG = 128


class Trial:
    """A pod that fits nowhere, and for which eviction makes room on at least one node.

    The scheduler weighs only 100 candidates, from a random start. So a big trial
    has either a few candidates among hopeless nodes, and then one right answer, or
    only nodes that are all alike, and then `unique` is false. Pods' start times differ,
    which settles every other tie.
    """

    def __init__(self, kind, big, number, priority_classes):
        self.name = f"t{number}"
        self.nodes = []
        self.pods = []
        self.priorities = {}
        self.start_times = {}
        self.unique = not (big and number % 3 == 2)
        self.kind = kind
        self._classes = priority_classes
        self._random = random.Random(f"{kind} {big} {number}")
        self._key = self._random.choice([HOSTNAME, RACK]) if self.unique else HOSTNAME
        # Victims vanish at once in half of the trials, and linger in the others.
        self._grace = 30 * (number % 2)
        self._rivals = {"rival": self.name}

        if kind == "spread":
            # An empty domain keeps the minimum at zero, and cannot be used.
            self._add_pod(self._add_node("empty"), PREEMPTOR_PRIORITY, _NODE_CPUS, rival=False)
        if self.unique:
            self._add_random_nodes((8 if big else 4) - len(self.nodes))
            for i in range(_BIG if big else 0):
                self._add_hopeless_node(f"hopeless-{i}", bait=i % 8 == 0)
        else:
            self._add_alike_nodes()
        self.preemptor = self._make_preemptor()

    def _add_node(self, rack):
        name = f"{self.name}-n{self._random.randrange(1000):03}-{len(self.nodes)}"
        labels = {"trial": self.name, RACK: f"{self.name}-{rack}"}
        self.nodes.append(node(name, labels, allocatable={"cpu": str(_NODE_CPUS)}))
        return name

    def _add_pod(self, home, priority, cpus, rival):
        """A rival is a pod that the trial's inter-pod rule is about."""
        name = f"{self.name}-p{len(self.pods)}"
        repels = rival and self.kind == "symmetric anti-affinity"
        self.pods.append(
            pod(
                name,
                self._rivals if rival else {},
                requests={"cpu": str(cpus)},
                nodeName=home,
                priorityClassName=self._classes[priority],
                terminationGracePeriodSeconds=self._grace,
                affinity=anti_affinity({"preemptor": self.name}, self._key) if repels else {},
            )
        )
        self.priorities[name] = priority
        return name

    def _add_random_nodes(self, count):
        """Two to a rack. Eviction always helps on the first; elsewhere it may."""
        seconds = self._random.sample(range(3600), 3600)
        for i in range(count):
            home = self._add_node(f"rack-{i // 2}")
            needs_rival = self._key == HOSTNAME or i % 2 == 0
            free = _NODE_CPUS
            spare = self._random.randint(0, 1 if self.kind == "resources" else 3)
            while free > spare:
                cpus = self._random.randint(1, min(2, free))
                rival = (needs_rival and free == _NODE_CPUS) or (
                    i != 1 and self._random.random() < 0.4
                )
                priority = self._random.choice(PRIORITIES if i else LOW_PRIORITIES)
                name = self._add_pod(home, priority, cpus, rival)
                minute, second = divmod(seconds.pop(), 60)
                self.start_times[name] = f"2025-01-01T00:{minute:02}:{second:02}Z"
                free -= cpus

    def _add_hopeless_node(self, rack, bait):
        """Bait is a pod whose eviction frees resources, and still lets nobody in."""
        home = self._add_node(rack)
        cpus = 3 if self.kind == "resources" else 0
        self._add_pod(home, PREEMPTOR_PRIORITY, cpus, rival=True)
        if bait:
            self._add_pod(home, LOW_PRIORITIES[0], _NODE_CPUS - cpus, rival=False)

    def _add_alike_nodes(self):
        priority = self._random.choice(LOW_PRIORITIES)
        cpus = _NODE_CPUS if self.kind == "resources" else 1
        for i in range(_BIG):
            self._add_pod(self._add_node(f"rack-{i}"), priority, cpus, rival=True)

    def _make_preemptor(self):
        cpus = self._random.choice([2, 3, 4] if self.kind == "resources" else [1, 2, 3])
        labels, rule = {"preemptor": self.name}, {}
        if self.kind == "anti-affinity":
            rule = {"affinity": anti_affinity(self._rivals, self._key)}
        elif self.kind == "spread":
            labels |= self._rivals
            rule = {"topologySpreadConstraints": [spread(self._rivals, self._key)]}
        return pod(
            f"{self.name}-preemptor",
            labels,
            requests={"cpu": str(cpus)},
            nodeSelector={"trial": self.name},
            priorityClassName=self._classes[PREEMPTOR_PRIORITY],
            **rule,
        )
