"""Judges a chaos run, with nothing of Lodestone's own reasoning.

It knows only the rules that chaos_workload.py uses. `notes` is its Workload.
"""

import collections
import dataclasses
import re

from chaos_workload import CLAIM_APPS, CPUS, GANG_SIZE, GPU_APPS, GPU_COUNT
from devices import claims_of, results_of
from harness.objects import RACK, ZONE, condition, name_of, node_of

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_DECISION = re.compile(rb"\] (reserved|released) \S+ (\S+)(?: on (\S+))?$", re.M)


def _uid(pod):
    return pod["metadata"]["uid"]


def _app(pod):
    return pod["metadata"]["labels"]["app"]


def _terms(pod, kind):
    """The app and the topology key of each required term of this kind."""
    terms = pod["spec"].get("affinity", {}).get(kind, {}).get(_REQUIRED, [])
    return [(term["labelSelector"]["matchLabels"]["app"], term["topologyKey"]) for term in terms]


def _spreads(pod):
    return "topologySpreadConstraints" in pod["spec"]


def _in_gang(pod):
    return _app(pod).startswith("gang")


def _uses_gpu(pod):
    return _app(pod) in GPU_APPS or _in_gang(pod)


def _broken_rule(pod, node, others, labels):
    """Why `pod` may not run on `node` beside the bound pods `others`, spread aside."""

    def beside(other, key):
        return labels[node_of(other)][key] == labels[node][key]

    uses_gpu = _uses_gpu(pod)
    if not pod["spec"].get("nodeSelector", {}).items() <= labels[node].items():
        return "its node selector"
    rivals = [o for o in others if node_of(o) == node and _uses_gpu(o) == uses_gpu]
    # The anchor alone requests nothing.
    if sum(_app(other) != "anchor" for other in rivals) >= (1 if uses_gpu else CPUS):
        return "the node's room"
    if _app(pod) in CLAIM_APPS and any(_app(other) in CLAIM_APPS for other in rivals):
        return "the node's one device"
    if _in_gang(pod) and any(_app(o) == _app(pod) and not beside(o, RACK) for o in others):
        return "its gang's rack"
    for app, key in _terms(pod, "podAffinity"):
        if not any(_app(other) == app and beside(other, key) for other in others):
            return f"its affinity to {app}"
    for other in others:
        for owner, target in ((pod, other), (other, pod)):
            for app, key in _terms(owner, "podAntiAffinity"):
                if _app(target) == app and beside(other, key):
                    return f"anti-affinity with {name_of(other)} ({_uid(other)})"
    return None


def bindings(events):
    """By UID, each pod that was ever bound, as it was just then."""
    found = {}
    for _, pod in events:
        if node_of(pod):
            found.setdefault(_uid(pod), pod)
    return found


def history_violations(events, notes):
    """Replays the API server's pod events, and checks each pod at the moment it is bound."""
    running = {}
    for kind, pod in events:
        if kind == "DELETED":
            running.pop(_uid(pod), None)
        elif node_of(pod) and _uid(pod) not in running:
            now = int(pod["metadata"]["resourceVersion"])
            gone = {node for node, revision in notes.node_gone_after.items() if revision < now}
            others = [other for other in running.values() if node_of(other) not in gone]
            rule = _broken_rule(pod, node_of(pod), others, notes.labels)
            if rule and node_of(pod) not in gone:
                yield f"{name_of(pod)} ({_uid(pod)}) was bound to {node_of(pod)} against {rule}"
            running[_uid(pod)] = pod


@dataclasses.dataclass(frozen=True)
class Decision:
    offset: int
    # "reserved", "released", or "killed" for the end of a process.
    verb: str
    uid: str = ""
    node: str = ""


def decisions(log, kills):
    """What Lodestone logged, with a mark at each offset in `kills`."""
    logged = [
        Decision(match.start(), *(part.decode() for part in match.groups(b"")))
        for match in _DECISION.finditer(log)
    ]
    return sorted([*(Decision(at, "killed") for at in kills), *logged], key=lambda d: d.offset)


def spread_violations(decided, events, notes):
    """Replays Lodestone's decisions, and checks the skew at each.

    The log does not say when Lodestone heard of a deletion, nor whether a Binding
    outlived its process. Such a pod is counted in whichever way favours the decision.
    """
    pods = {_uid(pod): pod for _, pod in events if _spreads(pod)}
    bound = {uid: node_of(pod) for uid, pod in bindings(events).items() if uid in pods}
    last = {d.uid: d for d in decided if d.node and d.uid in pods}
    zones = {labels[ZONE] for labels in notes.labels.values()}
    # For each app, by UID, the node of each pod that may count; and which surely do.
    placed = collections.defaultdict(dict)
    sure, reserved, logged = set(), {}, set()

    def drop_reservation(uid):
        made = reserved.pop(uid)
        group = placed[_app(pods[uid])]
        if (uid, bound.get(uid)) not in logged:
            del group[uid]
        elif made is not last[uid] or made.node != bound[uid]:
            group[uid] = bound[uid]
            sure.discard(uid)

    for decision in decided:
        uid, node = decision.uid, decision.node
        if decision.verb == "killed":
            for open_uid in list(reserved):
                drop_reservation(open_uid)
        elif decision.verb == "released" and uid in reserved:
            drop_reservation(uid)
        elif node and uid in pods:
            group = placed[_app(pods[uid])]
            least, most = collections.Counter(), collections.Counter()
            for other in group.keys() - {uid}:
                zone = notes.labels[group[other]][ZONE]
                alive = decision.offset < notes.pod_gone_after.get(other, float("inf"))
                least[zone] += other in sure and alive
                most[zone] += 1
            zone = notes.labels[node][ZONE]
            if least[zone] > min(most[z] for z in zones):
                yield f"{name_of(pods[uid])} ({uid}) was put in {zone} beside {most}"
            group[uid] = node
            sure.add(uid)
            reserved[uid] = decision
            logged.add((uid, node))

    for uid, node in bound.items():
        if (uid, node) not in logged:
            yield f"{name_of(pods[uid])} ({uid}) was bound to {node} with no decision"


def placeable(pods, labels):
    """Each pending pod for which there is a node among `labels`, and that node."""
    running = [pod for pod in pods if node_of(pod) in labels]
    zones = {node[ZONE] for node in labels.values()}
    found = {}
    for pod in (pod for pod in pods if not node_of(pod) and not _in_gang(pod)):
        peers = [labels[node_of(other)][ZONE] for other in running if _app(other) == _app(pod)]
        fewest = min(map(peers.count, zones))
        for node in labels:
            skewed = _spreads(pod) and peers.count(labels[node][ZONE]) > fewest
            if not skewed and not _broken_rule(pod, node, running, labels):
                found[name_of(pod)] = node
                break
    return found


def unfinished_gangs(pods, labels, started_only=False):
    """Each gang with all its members, or some bound, for whose pending ones a rack has room."""
    running = [pod for pod in pods if node_of(pod) in labels]
    found = []
    for app in {_app(pod) for pod in pods if _in_gang(pod)}:
        pending = [pod for pod in pods if _app(pod) == app and not node_of(pod)]
        started = any(_app(pod) == app for pod in running)
        if not pending or not (started or (len(pending) == GANG_SIZE and not started_only)):
            continue
        free = [labels[n][RACK] for n in labels if not _broken_rule(pending[0], n, running, labels)]
        if any(free.count(rack) >= len(pending) for rack in free):
            found.append(app)
    return found


def _is_victim(pod):
    return "deletionTimestamp" in pod["metadata"] and condition(pod, "DisruptionTarget")


def victims(events):
    return {_uid(pod) for _, pod in events if _is_victim(pod)}


def needless_evictions(events):
    """Each victim needs an urgent pod of its own, which at some time before had no GPU left."""
    alive, evicted, lacking, served = {}, set(), [], set()
    for kind, pod in events:
        if _app(pod) not in GPU_APPS:
            continue
        if _is_victim(pod) and _uid(pod) not in evicted:
            evicted.add(_uid(pod))
            if _app(pod) == "urgent" or not lacking:
                yield f"{name_of(pod)} ({_uid(pod)}) was evicted for nobody"
            else:
                served.add(lacking.pop(0))
        alive[_uid(pod)] = pod
        if kind == "DELETED":
            del alive[_uid(pod)]
        waiting = [uid for uid, p in alive.items() if _app(p) == "urgent" and not node_of(p)]
        taken = sum(1 for p in alive.values() if node_of(p))
        # A batch pod may have been given a free GPU that no Binding shows yet.
        taken += sum(1 for p in alive.values() if _app(p) == "batch" and not node_of(p))
        if taken + len(waiting) > GPU_COUNT:
            lacking += [uid for uid in waiting if uid not in served and uid not in lacking]
        # One that is bound or gone can still excuse the eviction that was sent just before.
        settled = [uid for uid in lacking if uid not in waiting]
        lacking = [uid for uid in lacking if uid in waiting] + settled[-1:]


def could_preempt(pods):
    """The urgent pods that are pending while a batch pod runs."""
    if not any(_app(pod) == "batch" and node_of(pod) for pod in pods):
        return []
    return [name_of(pod) for pod in pods if _app(pod) == "urgent" and not node_of(pod)]


def leaked_devices(pods, claims):
    """The claims that have a device which no bound pod uses."""
    used = {name for pod in pods if node_of(pod) for name in claims_of(pod)}
    pools = {name_of(each): {result["pool"] for result in results_of(each)} for each in claims}
    busy = {pool for name in used for pool in pools.get(name, ())}
    return [name for name, held in pools.items() if held - busy]
