"""A gang whose members the Job controller creates and real kubelets run."""

import signal

from harness import objects, wait_for
from harness.images import APP_GREETING

PARALLELISM = 4
COMPLETIONS = 6


def gang_job():
    """Two members go to a node. Each runs until finish() ends it."""
    labels = {"app": "train"}
    rules = {
        "gang": {"name": "train", "minPods": PARALLELISM},
        "maxPerDomain": [{"maxPods": 2, **objects.term(labels)}],
    }
    pod = objects.pod("train", labels, rules=rules, restartPolicy="Never")
    metadata = {key: pod["metadata"][key] for key in ("labels", "annotations")}
    spec = {
        "completions": COMPLETIONS,
        "parallelism": PARALLELISM,
        "backoffLimit": 0,
        "template": {"metadata": metadata, "spec": pod["spec"]},
    }
    return objects.resource("Job", "train", spec=spec)


def wait_pending(cluster, count):
    """Returns the names of the waiting members, once `count` of them are unschedulable."""

    def pending():
        return [name for name, node in cluster.placements("default").items() if not node]

    wait_for(lambda: len(pending()) == count, f"{count} members to wait")
    names = pending()
    for name in names:
        cluster.wait_unschedulable(name)
    return names


def finish(cluster, names):
    for name in names:
        wait_for(lambda name=name: APP_GREETING in cluster.logs(name), f"{name} to start work")
        cluster.signal_container(cluster.api.get("Pod", name), "main", signal.SIGTERM)


def test_a_gang_job_starts_whole_and_runs_to_its_end(cluster, release):
    def job():
        return cluster.api.get("Job", "train")

    release.roll_out("standalone")
    nodes = list(cluster.kubelets)

    # One node has room for half of the gang, so no member may start.
    cluster.cordon(nodes[1:])
    cluster.api.create(gang_job())
    first = wait_pending(cluster, PARALLELISM)
    cluster.cordon(nodes, False)
    cluster.wait_running(first)

    # The cordon holds the last members back until no running one makes up their number.
    cluster.cordon(nodes)
    finish(cluster, first)
    wait_for(lambda: job()["status"].get("succeeded") == PARALLELISM, "the first to succeed")
    last = wait_pending(cluster, COMPLETIONS - PARALLELISM)
    cluster.cordon(nodes, False)
    finish(cluster, cluster.wait_running(last))

    wait_for(lambda: objects.condition(job(), "Complete"), "the Job to complete")
    phases = [pod["status"]["phase"] for pod in cluster.api.items("Pod", "default")]
    assert phases == ["Succeeded"] * COMPLETIONS
