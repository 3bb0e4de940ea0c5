"""Checks the allocations of the workload "devices". tests/bench/devices.h describes it."""

from collections.abc import Iterator, Mapping

from harness import Api, objects

_LARGE_PAIRS = ({"gpu-0", "gpu-1"}, {"gpu-4", "gpu-5"})


def allocation_faults(api: Api, placed: Mapping[str, str]) -> Iterator[str]:
    """`placed` has the node of each bound pod, whose claim has its name."""
    holders: dict[tuple[str, str], str] = {}
    statuses = {objects.name_of(claim): claim["status"] for claim in api.items("ResourceClaim")}
    for pod, node in placed.items():
        status = statuses[pod]
        results = status.get("allocation", {}).get("devices", {}).get("results", [])
        names = {each["device"] for each in results if each["pool"] == node}
        consumers = [each["name"] for each in status.get("reservedFor", [])]
        if names not in _LARGE_PAIRS or consumers != [pod]:
            yield f"{pod} on {node} has no pair of large devices on one root"
        elif (other := holders.setdefault((node, min(names)), pod)) != pod:
            yield f"{pod} and {other} share devices"
