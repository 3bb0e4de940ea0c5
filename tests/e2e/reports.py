"""Objects as other components leave them: kubelets, controllers and queues."""

import itertools
import json

from harness import objects
from serving import write_snapshot
from transcripts import lodestone

_serial = itertools.count()


def at(minutes):
    """A time, in minutes after the cluster was made."""
    return f"2026-03-01T{10 + minutes // 60:02}:{minutes % 60:02}:00Z"


def node(name, labels=None, minutes=60, **fields):
    """Its last heartbeat tells the time at which the snapshot was taken."""
    made = objects.node(name, labels, **fields)
    made["metadata"]["creationTimestamp"] = at(0)
    made["status"]["conditions"][0]["lastHeartbeatTime"] = at(minutes)
    return made


def unready(made, message):
    made["spec"]["taints"].append(objects.taint("node.kubernetes.io/not-ready"))
    made["status"]["conditions"][0] |= {"status": "False", "reason": "Down", "message": message}
    return made


def pod(name, labels=None, owner=None, **fields):
    made = objects.pod(name, labels, **{"schedulerName": "default-scheduler", **fields})
    if owner:
        kind, owner_name = owner.split("/")
        reference = {"apiVersion": "apps/v1", "kind": kind, "name": owner_name, "controller": True}
        made["metadata"]["ownerReferences"] = [reference]
    return made


def bound(name, minutes=59, waiting="ContainerCreating", message="", **fields):
    """A pod that got its node at that time, and whose container waits."""
    made = pod(name, **{"nodeName": "n1", **fields})
    made["metadata"] |= {"uid": f"uid-{name}", "creationTimestamp": at(minutes)}
    state = {"waiting": {"reason": waiting, "message": message}}
    statuses = [{"name": "main", "state": state}]
    made["status"] = {"phase": "Pending", "startTime": at(minutes), "containerStatuses": statuses}
    return made


def refused(name, reason="OutOfcpu", **fields):
    made = pod(name, nodeName="n1", **fields)
    made["status"] = {"phase": "Failed", "reason": reason, "message": "Pod was rejected"}
    return made


def event(about, reason, message, minutes=59, source="kubelet", kind="Warning", **fields):
    subject = {key: about["metadata"].get(key) for key in ("name", "namespace", "uid")}
    return objects.resource(
        "Event",
        f"event-{next(_serial)}",
        {"namespace": subject["namespace"] or "default"},
        involvedObject={"kind": about["kind"], **subject},
        reason=reason,
        message=message,
        type=kind,
        source={"component": source},
        lastTimestamp=at(minutes),
        **fields,
    )


def workload(kind, name, template, **spec):
    """A controller whose pods are like `template`."""
    labels = template["metadata"]["labels"] or {"app": name}
    metadata = {"labels": labels, "annotations": template["metadata"]["annotations"]}
    spec["template"] = {"metadata": metadata, "spec": template["spec"]}
    if kind == "Job":
        spec["template"]["spec"] = {**template["spec"], "restartPolicy": "Never"}
    else:
        spec["selector"] = {"matchLabels": labels}
    return objects.resource(kind, name, {"namespace": "default"}, spec=spec)


def kueue_workload(job, conditions=(), version="v1beta1"):
    name = objects.name_of(job)
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": "1"}
    return {
        "apiVersion": f"kueue.x-k8s.io/{version}",
        "kind": "Workload",
        "metadata": {"name": f"of-{name}", "namespace": "default", "ownerReferences": [owner]},
        "spec": {"queueName": "team"},
        "status": {"conditions": list(conditions)},
    }


# It makes a snapshot count as whole.
ACCOUNT = objects.resource("ServiceAccount", "default", {"namespace": "default"})


class Answer:
    """What a command prints for people, with single spaces, and as JSON."""

    def __init__(self, *arguments):
        done = lodestone(*arguments)
        assert done.returncode in (0, 1), done.stderr
        self.code, self.text = done.returncode, " ".join(done.stdout.split())
        self.first_line = done.stdout.partition("\n")[0]
        self.json = json.loads(lodestone(*arguments, "-o", "json").stdout)

    @property
    def fixes(self):
        return [" + ".join(fix["changes"]) for fix in self.json["summary"]["fixes"]]


def explain(folder, items, *arguments):
    return Answer("explain", *arguments, "--snapshot", write_snapshot(folder, [ACCOUNT, *items]))


def manifest(folder, *items):
    path = folder / "manifest.json"
    path.write_text("\n".join(map(json.dumps, items)))
    return path
