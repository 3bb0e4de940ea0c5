"""A Helm release of the chart, with nodes and pods to try it on."""

import uuid

from chart import CHART, Replica, helm, run
from harness import objects, wait_for

RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}
LINUX = {"kubernetes.io/os": "linux"}


class Release:
    """A Helm release in a new namespace, which enforces restricted pod security."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.namespace = f"ops-{uuid.uuid4().hex[:8]}"
        self.notes = ""
        self.account = f"system:serviceaccount:{self.namespace}:lodestone"
        self._flags = f"--kubeconfig={cluster.plane.kubeconfig}", f"--namespace={self.namespace}"
        cluster.api.create(objects.resource("Namespace", self.namespace, {"labels": RESTRICTED}))

    def apply(self, *flags, chart=CHART, **values):
        """Installs or upgrades, and returns the notes."""
        command = "upgrade", "--install", *flags, *self._flags, "lodestone"
        self.notes = helm(*command, values=values, chart=chart)
        wait_for(lambda: self.may("watch", "", "nodes"), "the roles to take effect")
        return self.notes

    def helm(self, command, *arguments):
        return run("helm", command, *self._flags, "lodestone", *arguments)

    def get(self, kind, name="lodestone"):
        return self.cluster.api.get(kind, name, self.namespace)

    def start_replica(self, binary=None):
        return Replica(self.cluster, self.namespace, "lodestone", binary)

    def leader(self):
        lease = self.cluster.api.find("Lease", "lodestone", self.namespace)
        return lease and lease["spec"].get("holderIdentity")

    def may(self, verb, group, resource, **attributes):
        resource, _, subresource = resource.partition("/")
        attributes.update(verb=verb, group=group, resource=resource, subresource=subresource)
        review = {"spec": {"user": self.account, "resourceAttributes": attributes}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return self.cluster.api.request("POST", path, review)["status"]["allowed"]


def add_nodes(cluster, count, rack_size=1):
    nodes = objects.nodes(count, rack_size=rack_size)
    for node in nodes:
        node["metadata"]["labels"].update(LINUX)
        node["status"]["nodeInfo"] = {"kubeletVersion": "v1.33.4"}
    cluster.api.create_all(nodes)
    return {objects.name_of(node): node["metadata"]["labels"] for node in nodes}


def solitary(name, **fields):
    """A pod whose rule only Lodestone knows: one of its kind to a node."""
    rules = {"maxPerDomain": [{"maxPods": 1, **objects.term({"app": "solitary"})}]}
    return objects.pod(name, {"app": "solitary"}, rules=rules, **fields)
