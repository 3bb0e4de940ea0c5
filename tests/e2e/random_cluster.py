"""Seeded random clusters and pods that use every Kubernetes scheduling rule.

    random = RandomCluster(seed=7)
    objects, pod = random.objects(), random.probe("probe-0")

The objects serve as a --snapshot, and the API server accepts them, except that it
drops a pod's `status`, `priority` and `deletionTimestamp` on creation. No probe has a
purely negative namespaceSelector or an empty spread selector, where Lodestone departs
from kube-scheduler on purpose.
"""

import random

from harness import objects
from harness.objects import HOSTNAME, RACK, ZONE

NAMESPACES = ("shop", "ops", "lab")
PRIORITIES = (0, 100, 1000)
APPS = ("web", "db", "cache")
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
GPU = "example.com/gpu"
IMAGE_SIZES = {"db:1": 900_000_000, "images.test:5000/web:latest": 400_000_000}


def requirement(key, operator, *values):
    return {"key": key, "operator": operator, **({"values": list(values)} if values else {})}


class RandomCluster:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self._pick = self._random.choice
        self.node_names = [f"n{i}" for i in range(self._random.randint(6, 14))]

    def objects(self):
        """In an order in which they can be created."""
        count = len(self.node_names)
        return [
            *(self._namespace(name) for name in NAMESPACES),
            *(self._node(name) for name in self.node_names),
            *self._storage(),
            *self._owners(),
            *(self._running_pod(f"running-{i}") for i in range(3 * count)),
            *(self._nominated_pod(f"nominated-{i}") for i in range(count // 2)),
        ]

    def probe(self, name):
        """A pending pod. Some name a claim, which may be bound, unbound or missing."""
        pod = self._pod(name)
        if self._chance(0.25):
            claim = {"claimName": self._pick(["data-0", "data-1", "data-2", "unbound", "missing"])}
            pod["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": claim}]
        return pod

    def _chance(self, probability):
        return self._random.random() < probability

    def _maybe(self, probability, **fields):
        return fields if self._chance(probability) else {}

    def _one_or_two(self, make):
        return [make() for _ in range(self._pick([1, 1, 2]))]

    def _some_of(self, probability, choices):
        """Most of the keys of `choices`, each with one of its values."""
        return {
            key: self._pick(values) for key, values in choices.items() if self._chance(probability)
        }

    def _namespace(self, name):
        return objects.resource("Namespace", name, {"labels": self._some_of(0.8, {"team": "ab"})})

    def _node(self, name):
        labels = {ZONE: "abc", RACK: "1234", "disk": ["ssd", "hdd"], "cores": ["8", "016", "64"]}
        room = {
            "cpu": self._pick(["7900m", "16", "32"]),
            "memory": self._pick(["16Gi", "30G", "64Gi"]),
            "pods": self._pick(["4", "110", "110", "110"]),
            **self._some_of(0.5, {GPU: "12", "ephemeral-storage": ["20Gi"]}),
        }
        effects = ["NoSchedule", "NoExecute", "PreferNoSchedule", "PreferNoSchedule"]
        taints = [
            {"key": key, "value": self._pick("ab"), "effect": self._pick(effects)}
            for key in ("gpu", "spot")
            if self._chance(0.2)
        ]
        node = objects.node(name, self._some_of(0.85, labels), allocatable=room, taints=taints)
        node["spec"] |= self._maybe(0.08, unschedulable=True)
        node["status"]["images"] = [
            {"names": [image], "sizeBytes": size}
            for image, size in IMAGE_SIZES.items()
            if self._chance(0.4)
        ]
        return node

    def _storage(self):
        modes, size = {"accessModes": ["ReadWriteMany"]}, {"storage": "1Gi"}
        claim = {**modes, "resources": {"requests": size}, "storageClassName": ""}
        for name in ("data-0", "data-1", "data-2"):
            terms = self._one_or_two(lambda: {"matchExpressions": [self._node_requirement()]})
            spec = {**modes, "capacity": size, "nfs": {"server": "nfs.test", "path": "/"}}
            spec |= self._maybe(0.8, nodeAffinity={"required": {"nodeSelectorTerms": terms}})
            yield objects.resource("PersistentVolume", name, spec=spec)
            bound = {"namespace": "shop", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
            spec = {**claim, "volumeName": name}
            yield objects.resource("PersistentVolumeClaim", name, bound, spec=spec)
        unbound = {"namespace": "shop"}
        yield objects.resource("PersistentVolumeClaim", "unbound", unbound, spec=claim)

    def _owners(self):
        """What gives pods their default spread constraints."""
        meta = {"namespace": "shop"}
        for app in APPS:
            labels = {"app": app}
            spec = {"containers": [{"name": "main", "image": "app:1"}]}
            template = {"metadata": {"labels": labels}, "spec": spec}
            spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
            yield objects.resource("ReplicaSet", app, meta, spec=spec)
        spec = {"clusterIP": "None", "selector": {"tier": "front"}}
        yield objects.resource("Service", "front", meta, spec=spec)

    def _running_pod(self, name):
        pod = self._pod(name)
        pod["spec"]["nodeName"] = self._pick(self.node_names)
        if self._chance(0.1):
            pod["metadata"]["deletionTimestamp"] = "2024-01-01T00:00:00Z"
        if self._chance(0.3):
            pod["status"] = self._resizing()
        return pod

    def _resizing(self):
        container = {"name": "c0", "image": "app:1", "imageID": "", "ready": True}
        container |= {"restartCount": 0, "resources": {"requests": self._requests()}}
        container |= self._maybe(0.6, allocatedResources=self._requests())
        reason = self._pick(["Deferred", "Infeasible"])
        pending = {"type": "PodResizePending", "status": "True", "reason": reason}
        return {"containerStatuses": [container], **self._maybe(0.6, conditions=[pending])}

    def _nominated_pod(self, name):
        """Its gate keeps a scheduler from placing it, or from clearing the nomination."""
        pod = self._pod(name)
        # kube-scheduler overlooks a nominee's required anti-affinity, unless something else
        # makes it run InterPodAffinity for the incoming pod. Lodestone always honours it.
        pod["spec"]["affinity"]["podAntiAffinity"].pop(REQUIRED, None)
        pod["spec"]["schedulingGates"] = [{"name": "example.com/wait"}]
        pod["status"] = {"nominatedNodeName": self._pick(self.node_names)}
        return pod

    def _pod(self, name):
        labels = self._some_of(0.7, {"tier": ["front", "back", ""], "rev": "12"})
        labels["app"] = self._pick(APPS)
        spec = {
            "priority": self._pick(PRIORITIES),
            "containers": [self._container(f"c{i}") for i in range(self._pick([1, 1, 2]))],
            "initContainers": [
                self._container(f"init{i}") | self._maybe(0.5, restartPolicy="Always")
                for i in range(self._pick([0, 0, 0, 1, 2]))
            ],
            "tolerations": self._one_or_two(self._toleration) if self._chance(0.6) else [],
            "topologySpreadConstraints": [
                self._spread(key) for key in (ZONE, HOSTNAME, RACK) if self._chance(0.15)
            ],
            "affinity": {
                "nodeAffinity": self._node_affinity(),
                "podAffinity": self._pod_affinity(),
                "podAntiAffinity": self._pod_affinity(),
            },
            **self._maybe(0.1, nodeSelector={"disk": self._pick(["ssd", "hdd"])}),
        }
        if self._chance(0.2):
            # The API server wants these to cover the containers' own.
            requests = self._some_of(0.7, {"cpu": ["2", "6"], "memory": ["4Gi", "10Gi"]})
            for container in spec["containers"] + spec["initContainers"]:
                small = self._some_of(0.5, {"cpu": ["250m"], "memory": ["256Mi"]})
                container["resources"] = {"requests": small}
            spec["resources"] = {"requests": requests or {"cpu": "3"}}
        if self._chance(0.15):
            port = {"containerPort": 80, "hostPort": 80}
            port |= self._some_of(0.3, {"protocol": ["UDP"], "hostIP": ["192.0.2.1", "192.0.2.2"]})
            spec["containers"][0]["ports"] = [port]
        pod = objects.pod(name, labels, namespace=self._pick(["shop", "shop", *NAMESPACES]), **spec)
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": labels["app"], "uid": "1"}
        pod["metadata"] |= self._maybe(0.5, ownerReferences=[owner | {"controller": True}])
        return pod

    def _requests(self):
        amounts = {"cpu": ["0", "250m", "1", "3"], "memory": ["0", "129e6", "1Gi", "3G"]}
        return self._some_of(0.75, amounts)

    def _container(self, name):
        extended = self._some_of(0.05, {GPU: "1", "ephemeral-storage": ["12Gi"]})
        return {
            "name": name,
            "image": self._pick(["db:1", "images.test:5000/web", "app:1"]),
            "resources": {"requests": self._requests() | extended, "limits": extended},
        }

    def _toleration(self):
        key = self._pick(["gpu", "spot", "node.kubernetes.io/unschedulable"])
        match = self._pick([{"operator": "Exists"}, {"value": self._pick("ab")}])
        effect = self._some_of(0.4, {"effect": ["NoSchedule", "NoExecute", "PreferNoSchedule"]})
        return {"key": key, **match, **effect} if self._chance(0.8) else {"operator": "Exists"}

    def _node_requirement(self):
        return self._pick(
            [
                requirement(ZONE, "In", *self._random.sample("abc", 2)),
                requirement("disk", "NotIn", "hdd"),
                requirement(RACK, "Exists"),
                requirement("disk", "DoesNotExist"),
                requirement("cores", "Gt", "08"),
                requirement("cores", "Lt", "32"),
            ]
        )

    def _node_term(self):
        not_named = requirement("metadata.name", "NotIn", self._pick(self.node_names))
        expressions = self._one_or_two(self._node_requirement)
        return {"matchExpressions": expressions, **self._maybe(0.2, matchFields=[not_named])}

    def _weighted(self, **term):
        return {"weight": self._random.randint(1, 100), **term}

    def _node_affinity(self):
        required = {"nodeSelectorTerms": self._one_or_two(self._node_term)}
        preferred = self._one_or_two(lambda: self._weighted(preference=self._node_term()))
        return self._maybe(0.15, **{REQUIRED: required}) | self._maybe(
            0.3, **{PREFERRED: preferred}
        )

    def _selector(self):
        expression = self._pick(
            [
                requirement("app", "In", *self._random.sample(APPS, 2)),
                requirement("tier", "NotIn", "front", ""),
                requirement("tier", "Exists"),
                requirement("tier", "DoesNotExist"),
            ]
        )
        by_label = {"matchLabels": {"app": self._pick(APPS)}}
        by_expression = {"matchExpressions": [expression]}
        return self._pick([by_label, by_label, by_expression, by_label | by_expression])

    def _pod_term(self):
        team = {"matchLabels": {"team": self._pick("ab")}}
        return {
            "topologyKey": self._pick([HOSTNAME, HOSTNAME, ZONE, RACK]),
            "labelSelector": self._selector(),
            **self._maybe(0.2, namespaces=self._random.sample(NAMESPACES, 2)),
            **self._maybe(0.2, namespaceSelector=self._pick([team, {}])),
            **self._maybe(0.15, **{self._pick(["matchLabelKeys", "mismatchLabelKeys"]): ["rev"]}),
        }

    def _pod_affinity(self):
        required = self._one_or_two(self._pod_term)
        preferred = self._one_or_two(lambda: self._weighted(podAffinityTerm=self._pod_term()))
        return self._maybe(0.12, **{REQUIRED: required}) | self._maybe(
            0.3, **{PREFERRED: preferred}
        )

    def _spread(self, key):
        hard = self._chance(0.5)
        policies = dict.fromkeys(["nodeAffinityPolicy", "nodeTaintsPolicy"], ["Honor", "Ignore"])
        return {
            "topologyKey": key,
            "maxSkew": self._pick([1, 1, 2, 3]),
            "whenUnsatisfiable": "DoNotSchedule" if hard else "ScheduleAnyway",
            "labelSelector": self._selector(),
            **self._some_of(0.3, policies),
            **self._maybe(0.2, matchLabelKeys=["rev"]),
            **self._maybe(0.25 if hard else 0, minDomains=self._pick([2, 4])),
        }
