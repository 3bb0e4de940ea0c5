"""Random workloads, each with nodes, storage and policies of its own.

A scenario has a namespace and a pool of nodes to itself, so many share one control plane.
"""

import copy
import random
from dataclasses import dataclass, field

from harness import objects
from harness.objects import HOSTNAME, ZONE, resource

KINDS = [
    *["Deployment"] * 4,
    *["StatefulSet"] * 4,
    *["DaemonSet"] * 2,
    *["Job", "Pod", "ReplicaSet", "ReplicationController"],
]
DRIVER = "disk.example.com"
# This one publishes its capacity.
BOUNDED_DRIVER = "bounded.example.com"
BYSTANDERS = "bystanders"
APP = {"app": "web"}
DEDICATED = objects.taint("dedicated", "yes")
HARDENED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


def main_of(template):
    return template["spec"]["containers"][0]


# Each makes the earlier template out of the new one.
HELM_CHANGES = {
    "none": lambda made: None,
    "a default": lambda made: main_of(made).update(imagePullPolicy="IfNotPresent"),
    "a variable": lambda made: main_of(made).update(env=[{"name": "MODE", "value": "old"}]),
    "a checksum": lambda made: made["metadata"].update(annotations={"checksum": "old"}),
    "the image": lambda made: main_of(made).update(image="app:0"),
    "the requests": lambda made: main_of(made).update(resources={"requests": {"cpu": "1000m"}}),
}


def shared_objects(seed):
    """What a batch of scenarios has in common."""
    yield resource("Namespace", BYSTANDERS)
    yield resource("CSIDriver", BOUNDED_DRIVER, spec={"storageCapacity": True})
    yield resource("PriorityClass", "urgent", value=1000)
    yield resource("PriorityClass", "patient", value=1000, preemptionPolicy="Never")
    if seed % 2:
        yield resource(
            "StorageClass",
            "standard",
            {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
            provisioner=DRIVER,
            volumeBindingMode="WaitForFirstConsumer",
        )


def on_nodes(key, value):
    term = {"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}
    return {"required": {"nodeSelectorTerms": [term]}}


@dataclass
class Scenario:
    name: str
    # In the order in which they reach the cluster. The last object of `manifest` is the workload.
    cluster: list = field(default_factory=list)
    bystanders: list = field(default_factory=list)
    earlier: list = field(default_factory=list)
    manifest: list = field(default_factory=list)
    # If Helm installs `earlier` and upgrades it: how the two differ.
    helm_change: str | None = None

    @property
    def workload(self):
        return self.manifest[-1]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.name = f"s{seed}"
        self.scenario = Scenario(self.name, cluster=[resource("Namespace", self.name)])
        self.kind = self.random.choice(KINDS)
        self.container = {"name": "main", "image": "app:1", "resources": {}}
        self.pod = {"containers": [self.container], "nodeSelector": {"pool": self.name}}
        self.spec = {}

    def run(self):
        self.add_nodes()
        self.add_requests()
        self.add_rules()
        self.add_policies()
        self.add_classes()
        if self.chance(0.8 if self.kind == "StatefulSet" else 0.3):
            self.add_storage()
        self.add_pod_security()
        self.add_workload()
        return self.scenario

    def chance(self, probability):
        return self.random.random() < probability

    def own(self, kind, name, **fields):
        return resource(kind, name, {"namespace": self.name}, **fields)

    def add_nodes(self):
        self.nodes = [f"{self.name}-n{i}" for i in range(self.random.randint(2, 4))]
        for i, name in enumerate(self.nodes):
            labels = {"pool": self.name, ZONE: "ab"[i % 2], "runtime": self.random.choice("xxy")}
            cpus = self.random.choice([2, 4])
            taints = [DEDICATED] if self.chance(0.12) else []
            node = objects.node(name, labels, allocatable={"cpu": str(cpus)}, taints=taints)
            self.scenario.cluster.append(node)
            if self.chance(0.3):
                requests = {"cpu": str(self.random.randint(1, cpus))}
                pod = objects.pod(name, namespace=BYSTANDERS, requests=requests, nodeName=name)
                self.scenario.bystanders.append(pod)

    def add_requests(self):
        if self.chance(0.8):
            side = self.random.choice(["requests", "requests", "limits"])
            self.container["resources"][side] = {"cpu": self.random.choice(["250m", "1", "1500m"])}
        if self.chance(0.15):
            init = {"name": "init", "image": "app:1"}
            init["resources"] = {"requests": {"cpu": self.random.choice(["100m", "2", "3"])}}
            if self.chance(0.3):
                init["restartPolicy"] = "Always"
            self.pod["initContainers"] = [init]

    def add_rules(self):
        if self.chance(0.25):
            self.pod["affinity"] = objects.anti_affinity(APP)
        elif self.chance(0.2) and self.kind != "DaemonSet":
            self.pod["topologySpreadConstraints"] = [objects.spread(APP, ZONE)]
        if self.chance(0.15):
            self.container["ports"] = [{"containerPort": 80, "hostPort": 80}]
        if self.chance(0.3):
            self.pod["tolerations"] = [DEDICATED]

    def add_policies(self):
        if self.chance(0.25):
            bound = self.random.choice(["defaultRequest", "default", "max", "min"])
            item = {"type": "Container", bound: {"cpu": self.random.choice(["500m", "1", "2"])}}
            self.scenario.cluster.append(self.own("LimitRange", "limits", spec={"limits": [item]}))
        if self.chance(0.25):
            keys = ["pods", "requests.cpu", "limits.cpu", "persistentvolumeclaims"]
            hard = {self.random.choice(keys): str(self.random.randint(2, 6))}
            self.scenario.cluster.append(self.own("ResourceQuota", "quota", spec={"hard": hard}))
        if self.chance(0.2):
            self.pod["serviceAccountName"] = "web"
            home = self.random.choice([self.scenario.cluster, self.scenario.manifest, []])
            home.append(self.own("ServiceAccount", "web"))

    def add_classes(self):
        if self.chance(0.3):
            names = ["urgent"] * 5 + ["patient", "absent"]
            self.pod["priorityClassName"] = self.random.choice(names)
        if self.chance(0.2):
            self.pod["runtimeClassName"] = self.name
            runtime = resource("RuntimeClass", self.name, handler="vm", scheduling={})
            if self.chance(0.6):
                runtime["overhead"] = {"podFixed": {"cpu": "750m"}}
            if self.chance(0.4):
                runtime["scheduling"]["nodeSelector"] = {"runtime": "x"}
            if self.chance(0.4):
                runtime["scheduling"]["tolerations"] = [DEDICATED]
            if self.chance(0.9):
                self.scenario.cluster.append(runtime)

    def add_pod_security(self):
        if not self.chance(0.25):
            return
        level = self.random.choice(["baseline", "restricted"])
        self.scenario.cluster[0]["metadata"]["labels"] = {
            "pod-security.kubernetes.io/enforce": level
        }
        for container in [self.container, *self.pod.get("initContainers", [])]:
            container["securityContext"] = {
                key: value for key, value in HARDENED.items() if self.chance(0.9)
            }

    def add_local_volumes(self, storage_class):
        storage_class["provisioner"] = "kubernetes.io/no-provisioner"
        for i in range(self.random.randint(1, 6)):
            spec = {
                "storageClassName": self.name,
                "capacity": {"storage": self.random.choice(["1Gi", "5Gi", "9Gi", "9Gi"])},
                "accessModes": ["ReadWriteOnce"],
                "local": {"path": f"/disks/{i}"},
                "nodeAffinity": on_nodes(HOSTNAME, self.random.choice(self.nodes)),
            }
            self.scenario.cluster.append(
                resource("PersistentVolume", f"{self.name}-{i}", spec=spec)
            )

    def add_storage_class(self):
        storage_class = resource(
            "StorageClass", self.name, provisioner=DRIVER, volumeBindingMode="WaitForFirstConsumer"
        )
        self.scenario.cluster.append(storage_class)
        style = self.random.choice(["local", "local", "zonal", "bounded", "limited", "immediate"])
        if style == "local":
            self.add_local_volumes(storage_class)
        elif style in ("zonal", "immediate"):
            zones = [{"key": ZONE, "values": [self.random.choice("aabc")]}]
            storage_class["allowedTopologies"] = [{"matchLabelExpressions": zones}]
            if style == "immediate":
                storage_class["volumeBindingMode"] = "Immediate"
        elif style == "bounded":
            storage_class["provisioner"] = BOUNDED_DRIVER
            for zone in "ab":
                room = self.own("CSIStorageCapacity", zone, storageClassName=self.name)
                room["nodeTopology"] = {"matchLabels": {ZONE: zone}}
                room["capacity"] = self.random.choice(["1Gi", "50Gi"])
                self.scenario.cluster.append(room)
        else:
            for node in self.nodes:
                limit = {"count": self.random.randint(0, 2)}
                driver = {"name": DRIVER, "nodeID": node, "allocatable": limit}
                self.scenario.cluster.append(resource("CSINode", node, spec={"drivers": [driver]}))

    def add_storage(self):
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "5Gi"}}}
        if self.chance(0.85):
            self.add_storage_class()
            claim["storageClassName"] = self.name
        if self.kind == "StatefulSet":
            self.spec["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
        elif self.chance(0.5):
            source = {"volumeClaimTemplate": {"spec": claim}}
            self.pod["volumes"] = [{"name": "data", "ephemeral": source}]
        else:
            if self.chance(0.3):
                claim["accessModes"] = ["ReadWriteOncePod"]
            home = self.random.choice([self.scenario.cluster, self.scenario.manifest])
            home.append(self.own("PersistentVolumeClaim", "data", spec=claim))
            self.pod["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]

    def add_strategy(self):
        surge, unavailable = self.random.choice([(1, 0), (0, 1), (2, 1), ("50%", "25%")])
        rolling = {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}
        if self.kind == "Deployment" and self.chance(0.6):
            self.spec["strategy"] = rolling if self.chance(0.8) else {"type": "Recreate"}
        if self.kind == "DaemonSet" and 0 in (surge, unavailable):
            self.spec["updateStrategy"] = rolling
        if self.kind == "StatefulSet" and self.chance(0.4):
            self.spec["podManagementPolicy"] = "Parallel"

    def add_workload(self):
        template = {"metadata": {"labels": {**APP, "version": "new"}}, "spec": self.pod}
        if self.kind == "Pod":
            pod = self.own("Pod", "web", spec=self.pod)
            pod["metadata"].update(template["metadata"])
            self.scenario.manifest.append(pod)
            return
        self.spec["template"] = template
        if self.kind == "Job":
            self.pod["restartPolicy"] = "Never"
            self.spec["parallelism"] = self.random.randint(1, 4)
        else:
            old_style = self.kind == "ReplicationController"
            self.spec["selector"] = APP if old_style else {"matchLabels": APP}
        if self.kind not in ("Job", "DaemonSet"):
            self.spec["replicas"] = self.random.randint(1, 4)
        self.add_strategy()
        self.scenario.manifest.append(self.own(self.kind, "web", spec=self.spec))
        if self.kind in ("Deployment", "StatefulSet", "DaemonSet") and self.chance(0.65):
            self.add_helm_release() if self.chance(0.45) else self.add_earlier_release()

    def add_helm_release(self):
        self.scenario.earlier = copy.deepcopy(self.scenario.manifest)
        self.scenario.helm_change = self.random.choice(["none", *HELM_CHANGES])
        HELM_CHANGES[self.scenario.helm_change](self.scenario.earlier[-1]["spec"]["template"])

    def add_earlier_release(self):
        self.scenario.earlier = copy.deepcopy(self.scenario.manifest)
        spec = self.scenario.earlier[-1]["spec"]
        if "replicas" in spec and self.chance(0.4):
            spec["replicas"] = self.random.randint(1, 4)
        if self.chance(0.85):
            spec["template"]["metadata"]["labels"]["version"] = "old"
            if self.chance(0.4):
                spec["template"]["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "1"}}
