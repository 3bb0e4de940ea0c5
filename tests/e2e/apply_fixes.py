"""Does what a fix says, by its words alone, to a cluster's objects and to pods' specs."""

import copy
import re

from harness import objects
from harness.objects import HOSTNAME

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def _node(items, name):
    return next(item for item in items if item["kind"] == "Node" and objects.name_of(item) == name)


def _pod(items, name):
    return next(item for item in items if item["kind"] == "Pod" and objects.name_of(item) == name)


def _taint(text):
    key, _, value = text.partition(":")[0].partition("=")
    return objects.taint(key, value, text.partition(":")[2])


def _add_nodes(items, count, like):
    for i in range(1, 2 if count == "a" else int(count) + 1):
        made = copy.deepcopy(_node(items, like))
        made["metadata"]["name"] = made["metadata"]["labels"][HOSTNAME] = f"{like}-copy-{i}"
        made["spec"].pop("unschedulable", None)
        items.append(made)


def _come_up(items, name):
    _node(items, name)["spec"]["taints"] = []
    _node(items, name)["status"]["conditions"][0]["status"] = "True"


def _lower(spec, resource, cuts):
    for init, name, old, new in re.findall(
        r"of the (init )?container (\S+) from (\S+) to (\w+)", cuts
    ):
        containers = spec["initContainers" if init else "containers"]
        requests = next(c for c in containers if c["name"] == name)["resources"]["requests"]
        assert requests[resource] == old
        requests[resource] = new


def _correct(spec, old, key, value):
    del spec["nodeSelector"][old]
    spec["nodeSelector"][key] = value


def _prefer(spec):
    [term] = spec["affinity"]["podAntiAffinity"].pop(REQUIRED)
    wish = [{"weight": 100, "podAffinityTerm": term}]
    spec["affinity"]["podAntiAffinity"][REQUIRED.replace("required", "preferred")] = wish


def _spread(spec, **fields):
    spec["topologySpreadConstraints"][0] |= fields


TO_CLUSTER = {
    r"add (\w+) nodes? like (\S+)": _add_nodes,
    r"uncordon (\S+)": lambda items, name: _node(items, name)["spec"].pop("unschedulable"),
    r"remove the taint (\S+) from (\S+), if .*": lambda items, taint, name: _node(items, name)[
        "spec"
    ]["taints"].remove(_taint(taint)),
    r"raise the kubelet's maxPods on (\S+) from \d+ to (\d+)": lambda items, name, pods: _node(
        items, name
    )["status"]["allocatable"].update(pods=pods),
    r"wait for (\S+), which is .* old, to come up": _come_up,
    r"wait for default/(\S+) to leave \S+": lambda items, name: items.remove(_pod(items, name)),
    r"move default/(\S+) from \S+ to (\S+)": lambda items, name, to: _pod(items, name)[
        "spec"
    ].update(nodeName=to),
}
TO_SPEC = {
    r"tolerate (\S+)": lambda spec, text: spec.setdefault("tolerations", []).append(_taint(text)),
    r"drop (\S+)=\S+ from the nodeSelector": lambda spec, key: spec["nodeSelector"].pop(key),
    r"change (\S+)=\S+ to (\S+)=(\S+) in the nodeSelector": _correct,
    r"lower the (\S+) request (?:and limit )?(of .*)": _lower,
    r"give up host port \d+": lambda spec: spec["containers"][0].pop("ports"),
    r"make the anti-affinity to .* preferred, not required": _prefer,
    r"make the spread over \S+ ScheduleAnyway": lambda spec: _spread(
        spec, whenUnsatisfiable="ScheduleAnyway"
    ),
    r"raise maxSkew of the spread over \S+ to (\d+)": lambda spec, skew: _spread(
        spec, maxSkew=int(skew)
    ),
    r"set nodeTaintsPolicy: Honor in .*": lambda spec: _spread(spec, nodeTaintsPolicy="Honor"),
}


def apply(change, items, specs):
    """Returns the pattern that the change matched."""
    for table, targets in ((TO_CLUSTER, [items]), (TO_SPEC, specs)):
        for pattern, action in table.items():
            if match := re.fullmatch(pattern, change):
                for target in targets:
                    action(target, *match.groups())
                return pattern
    raise AssertionError(f"nobody could follow this advice: {change}")
