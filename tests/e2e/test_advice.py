"""On random clusters, every fix that is offered works as it says, and none does harm.

LODESTONE_ADVICE_SEEDS=3000 runs the long form.
"""

import copy
import json
import os
import random
import re

from apply_fixes import TO_CLUSTER, TO_SPEC, apply
from harness import objects
from harness.objects import HOSTNAME, ZONE, taint
from reports import ACCOUNT, at, manifest, node, pod, unready, workload
from serving import write_snapshot
from transcripts import lodestone

SEEDS = int(os.environ.get("LODESTONE_ADVICE_SEEDS", "250"))
GPU = "nvidia.com/gpu"
WEB = {"app": "web"}
# No pod may be sent to a node with one of these, and none of those may be copied.
BARRED = {
    "control": "node-role.kubernetes.io/control-plane",
    "dead": "node.kubernetes.io/unreachable",
    "raw": "node.cloudprovider.kubernetes.io/uninitialized",
    "going": "ToBeDeletedByClusterAutoscaler",
    "disrupted": "karpenter.sh/disrupted",
}
SORTS = ["wait", "correct", "rollout", "mend", "move", "loosen", "enter"]


class Scene:
    """A cluster, and a pod, a gang or a Deployment to ask about."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.items = [ACCOUNT]
        roles = ["plain", "plain", "plain", "cordoned", "team", "gpu", "crowded", "new", *BARRED]
        for i in range(self.random.randint(2, 6)):
            self._add_node(self.random.choice(roles) if i else "plain", i)
        self.form = ("pod", "workload", "gang")[seed % 3]
        self.count = 1 if self.form == "pod" else self.random.randint(2, 5)
        self.spec = self._spec()

    def _chance(self, probability):
        return self.random.random() < probability

    def _add_node(self, role, number):
        name = f"{role}-{number}"
        labels = {ZONE: self.random.choice("ab"), "type": self.random.choice(["on-demand", "spot"])}
        cpus = self.random.choice([4, 8])
        room = {"cpu": str(cpus), "pods": "1" if role == "crowded" else "110"}
        room |= {GPU: "2"} if role == "gpu" else {}
        keys = {**BARRED, "team": "team", "gpu": GPU}
        made = node(
            name, labels, allocatable=room, taints=[taint(keys[role])] if role in keys else []
        )
        if role in ("cordoned", "going"):
            made["spec"]["unschedulable"] = True
        if role == "new":
            unready(made, "starting")["metadata"]["creationTimestamp"] = at(58)
        self.items.append(made)
        for i in range(1 if role == "crowded" else self.random.randint(0, 2)):
            requests = {"cpu": str(self.random.randint(1, cpus // 2))}
            owner = "ReplicaSet/other" if self._chance(0.7) else None
            labels = WEB if self._chance(0.2) else {}
            filler = pod(f"{name}-{i}", labels, owner, nodeName=name, requests=requests)
            filler["metadata"] |= {"deletionTimestamp": at(59)} if self._chance(0.1) else {}
            if i == 0 and self._chance(0.2):
                filler["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
            self.items.append(filler)

    def _spec(self):
        def container(name, most):
            requests = {"cpu": str(self.random.randint(1, most))}
            return {"name": name, "image": "app:1", "resources": {"requests": requests}}

        spec = {"containers": [container("main", 7)], "schedulerName": "default-scheduler"}
        if self._chance(0.3):
            spec["containers"].append(container("proxy", 2))
        if self._chance(0.2):
            spec["initContainers"] = [container("load", 9)]
        if self._chance(0.15):
            spec["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
        if self._chance(0.4):
            home = objects.name_of(
                self.random.choice([i for i in self.items if i["kind"] == "Node"])
            )
            selectors = [{"type": "ondemand"}, {"type": "spot"}, {"disk": "ssd"}, {HOSTNAME: home}]
            spec["nodeSelector"] = self.random.choice(selectors)
        if self._chance(0.3):
            spec["affinity"] = objects.anti_affinity(WEB)
        elif self._chance(0.3):
            spec["topologySpreadConstraints"] = [objects.spread(WEB, ZONE)]
        return spec

    def ask(self, folder, changes=(), *flags):
        """The answer once these changes are made, and the patterns that they matched."""
        items, spec = copy.deepcopy((self.items, self.spec))
        patterns = {apply(change, items, [spec]) for change in changes}
        rules = {"gang": {"name": "web", "minPods": self.count}} if self.form == "gang" else None
        pods = [{**pod(f"web-{i}", WEB, rules=rules), "spec": spec} for i in range(self.count)]
        if self.form == "workload":
            deployment = workload("Deployment", "web", pods[0], replicas=self.count)
            words = ["-f", manifest(folder, deployment)]
        else:
            words, items = ["web-0"], items + pods
        source = write_snapshot(folder, items)
        done = lodestone("explain", *words, *flags, "--snapshot", source, "-o", "json")
        return json.loads(done.stdout), patterns


def millis(quantity):
    return int(quantity[:-1]) if quantity.endswith("m") else 1000 * int(quantity)


def check_is_safe(fix):
    assert fix["nodeName"].partition("-")[0] not in [*BARRED, "gpu"]
    for change in fix["changes"]:
        assert not any(key in change for key in [*BARRED.values(), GPU, "not-ready"])
        assert not re.search(r"like new|uncordon going|drop kubernetes.io/hostname", change)
        if change.startswith("lower"):
            for old, new in re.findall(r"from (\w+) to (\w+)", change):
                assert millis(old) <= 2 * millis(new)


def check_works(scene, folder, fix):
    after, patterns = scene.ask(folder, fix["changes"])
    if scene.form == "workload":
        assert after["workload"]["placedCount"] == fix["placedCount"]
        return patterns
    assert after["outcome"] == "fits"
    if scene.form == "gang":
        assert len(after["gang"]["placements"]) == fix["placedCount"] == scene.count
        return patterns

    def fits_there(answer):
        return any(each["feasible"] for each in answer["nodes"] if each["name"] == fix["nodeName"])

    assert fits_there(after)
    for spared in fix["changes"] if len(fix["changes"]) > 1 else []:
        assert not fits_there(scene.ask(folder, set(fix["changes"]) - {spared})[0]), spared
    return patterns


def test_every_fix_works_and_none_is_of_a_barred_sort(tmp_path):
    seen, count = set(), 0
    for seed in range(SEEDS):
        scene = Scene(seed)
        answer, _ = scene.ask(tmp_path)
        fixes = answer["summary"]["fixes"]
        try:
            whole = [fix for fix in fixes if fix.get("placedCount", 0) >= fix["podCount"]]
            ranks = [SORTS.index(fix["sort"]) for fix in whole]
            assert (fixes[: len(whole)], ranks) == (whole, sorted(ranks))
            for fix in fixes:
                check_is_safe(fix)
                seen |= check_works(scene, tmp_path, fix)
                count += 1
        except AssertionError as error:
            raise AssertionError(f"seed {seed}, a {scene.form}: {fixes}") from error
    print(f"{count} fixes of {SEEDS} clusters")
    assert sorted({*TO_CLUSTER, *TO_SPEC} - seen) == []
