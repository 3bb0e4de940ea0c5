"""Pod Security refuses the same random pods in Lodestone as in the real API server."""

import itertools
import random

from harness import ApiError, objects, wait_for
from reports import Answer, manifest, pod

PODS = 500
VERSIONS = ["latest", "v1.21", "v1.24", "v1.28", "v1.33"]
PROFILES = [{"type": "RuntimeDefault"}, {"type": "Unconfined"}]
SHARED = {
    "runAsNonRoot": [True, False, None],
    "runAsUser": [0, 1000],
    "seccompProfile": [*PROFILES, None],
    "appArmorProfile": PROFILES,
    "seLinuxOptions": [
        {"type": "container_t", "level": "s0"},
        {"type": "container_engine_t"},
        {"type": "spc_t"},
        {"user": "u"},
    ],
}
SYSCTLS = ["net.ipv4.tcp_syncookies", "net.ipv4.tcp_rmem", "net.ipv4.tcp_fin_timeout", "vm.x"]
OF_POD = SHARED | {"sysctls": [[{"name": name, "value": "1"}] for name in SYSCTLS]}
OF_CONTAINER = SHARED | {
    "allowPrivilegeEscalation": [True, None],
    "privileged": [True, False],
    "procMount": ["Default"],
    "capabilities": [
        None,
        {"drop": ["NET_RAW"]},
        *({"drop": ["ALL"], "add": [name]} for name in ("NET_BIND_SERVICE", "CHOWN", "NET_ADMIN")),
    ],
}
IN_CONTAINER = {
    "ports": [[{"containerPort": 80}], [{"containerPort": 80, "hostPort": 80}]],
    "livenessProbe": [{"tcpSocket": {"port": 80}}, {"httpGet": {"port": 80, "host": "a"}}],
}
SOURCES = [{"hostPath": {"path": "/"}}, {"nfs": {"server": "a", "path": "/"}}, {"emptyDir": {}}]
IN_SPEC = {
    "hostNetwork": [True, False],
    "hostPID": [True],
    "hostIPC": [True],
    "volumes": [[{"name": "v", **source}] for source in SOURCES],
}


def random_pod(dice, name, namespace):
    """It starts from one that the level restricted allows."""
    made = pod(name, namespace=namespace)
    spec, container = made["spec"], made["spec"]["containers"][0]
    spec["securityContext"] = {"runAsNonRoot": True, "seccompProfile": PROFILES[0]}
    context = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    container["securityContext"] = dict(context)
    spec["initContainers"] = [{"name": "first", "image": "a", "securityContext": context}]
    parts = [(spec, IN_SPEC), (spec["securityContext"], OF_POD), (container, IN_CONTAINER)]
    parts += [(container["securityContext"], OF_CONTAINER), (context, OF_CONTAINER)]
    for part, choices in dice.choices(parts, k=dice.randint(1, 2)):
        key = dice.choice(list(choices))
        part[key] = dice.choice(choices[key])
        if part.get("privileged"):
            part["allowPrivilegeEscalation"] = True
    return made


def test_a_pod_is_blocked_just_if_the_api_server_refuses_it(cluster, tmp_path):
    api, dice, namespaces = cluster.api, random.Random(1), []
    api.create(objects.node("n1", allocatable={"pods": str(PODS)}))
    for i, (level, version) in enumerate(itertools.product(["baseline", "restricted"], VERSIONS)):
        key = "pod-security.kubernetes.io/enforce"
        labels = {key: level, f"{key}-version": version}
        api.create(objects.resource("Namespace", f"guarded{i}", {"labels": labels}))
        namespaces.append(f"guarded{i}")

    def refuses(made):
        try:
            api.create(made, dryRun="All")
        except ApiError as error:
            return "violates PodSecurity" in str(error) or None
        return False

    wait_for(lambda: refuses(pod("p", namespace=namespaces[-1])), "admission to see the labels")
    pods = [random_pod(dice, f"p{i}", dice.choice(namespaces)) for i in range(PODS)]
    # The rest are invalid, whatever the level.
    seen = [(made, refused) for made in pods if (refused := refuses(made)) is not None]
    file = manifest(tmp_path, *(made for made, _ in seen))
    results = Answer("simulate", "-f", file, "--kubeconfig", cluster.plane.kubeconfig).json[
        "results"
    ]
    for (made, refused), result in zip(seen, results, strict=True):
        assert (result["outcome"] == "blocked", result["notJudged"]) == (refused, []), made
    refusals = sum(refused for _, refused in seen)
    print(f"{refusals} of {len(seen)} pods were refused")
    assert PODS / 4 < refusals < len(seen) - PODS / 4
