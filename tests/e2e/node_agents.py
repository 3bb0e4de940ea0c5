"""Stands in for what runs on nodes: kubelets, and the provisioner of every CSI driver."""

import contextlib
import time

from harness import ApiError, objects
from harness.objects import ZONE

PROVISIONER = "volume.kubernetes.io/storage-provisioner"
SELECTED_NODE = "volume.kubernetes.io/selected-node"


def run_pod(api, pod):
    meta = pod["metadata"]
    if "deletionTimestamp" in meta:
        api.delete("Pod", meta["name"], meta["namespace"])
    elif objects.node_of(pod) and pod["status"]["phase"] == "Pending":
        ready = [{"type": kind, "status": "True"} for kind in ("PodScheduled", "Ready")]
        for condition in ready:
            condition["lastTransitionTime"] = meta["creationTimestamp"]
        status = {"phase": "Running", "conditions": ready}
        api.patch("Pod", meta["name"], {"status": status}, meta["namespace"], "status")


def provision(api, claim):
    """The volume is in the zone of the chosen node, or else in the first that its class allows."""
    meta = claim["metadata"]
    notes = meta.get("annotations", {})
    if claim["spec"].get("volumeName") or "." not in notes.get(PROVISIONER, "/").split("/")[-1]:
        return
    if SELECTED_NODE in notes:
        zone = api.get("Node", notes[SELECTED_NODE])["metadata"]["labels"][ZONE]
    else:
        allowed = api.get("StorageClass", claim["spec"]["storageClassName"])["allowedTopologies"]
        zone = allowed[0]["matchLabelExpressions"][0]["values"][0]
    term = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}
    spec = {
        "storageClassName": claim["spec"]["storageClassName"],
        "accessModes": claim["spec"]["accessModes"],
        "capacity": claim["spec"]["resources"]["requests"],
        "claimRef": {key: meta[key] for key in ("namespace", "name", "uid")},
        "csi": {"driver": notes[PROVISIONER], "volumeHandle": meta["uid"]},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
    }
    api.create(objects.resource("PersistentVolume", f"pvc-{meta['uid']}", spec=spec))


@contextlib.contextmanager
def losing_races():
    try:
        yield
    except ApiError as error:
        if error.status not in (404, 409):
            raise


def run_until_settled(api, done=lambda: True, quiet=4, patience=40):
    """Works until no pod or claim has changed for `quiet` seconds, or `patience` if not `done`."""
    state, since = None, time.monotonic()
    while True:
        pods, claims = api.list("Pod"), api.list("PersistentVolumeClaim")
        for act, things in [(run_pod, pods), (provision, claims)]:
            for thing in things:
                with losing_races():
                    act(api, thing)
        # A pod that stays Pending has its condition rewritten as other scenarios move.
        now = (
            {
                (pod["metadata"]["uid"], pod["status"]["phase"], objects.node_of(pod))
                for pod in pods
            },
            {claim["metadata"]["resourceVersion"] for claim in claims},
        )
        if now != state:
            state, since = now, time.monotonic()
        waited = time.monotonic() - since
        if waited > patience or (waited > quiet and done()):
            return
        time.sleep(0.2)
