"""What the tests of the page show on it."""

from harness import objects
from harness.objects import RACK

SELECTED = ".node[aria-current]"
# As in the API server, a limit without a request is the request.
DEPLOYMENT = """apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 1
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec: {containers: [{name: a, image: api, resources: {limits: {cpu: 3}}}]}"""


def shop(node_count=12, rack_size=2):
    """Of every six racks, two have a database and one is for GPU jobs. Some nodes are full."""
    items = []
    for i, node in enumerate(objects.nodes(node_count, rack_size=rack_size)):
        name, rack = objects.name_of(node), i // rack_size
        items.append(node)
        if rack % 6 == 5:
            node["spec"]["taints"] = [{"key": "gpu", "value": "true", "effect": "NoSchedule"}]
        elif rack % 6 in (0, 4) and i % rack_size == 0:
            items.append(objects.pod(f"db-{i + 1}", {"app": "db"}, namespace="shop", nodeName=name))
        cpu = "30" if i % 7 == 2 else str(i * 5 % 23)
        items.append(objects.pod(f"batch-{i}", requests={"cpu": cpu}, nodeName=name))
    apart = objects.anti_affinity({"app": "db"}, RACK)
    return [
        *items,
        objects.pod("db-0", {"app": "db"}, namespace="shop", requests={"cpu": "4"}, affinity=apart),
        objects.pod("indexer", namespace="shop", requests={"cpu": "64"}),
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}},
    ]
