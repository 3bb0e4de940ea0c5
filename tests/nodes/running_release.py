"""A Helm release whose replicas run on real kubelets."""

import contextlib

from harness import Metrics, images, objects, wait_for
from harness.web import Endpoint
from release import Release

IMAGES = {
    "image": {"repository": images.LODESTONE_REPOSITORY},
    "scheduler": {"image": {"repository": images.SCHEDULER_REPOSITORY}},
}


class RunningRelease(Release):
    def roll_out(self, mode, **values):
        """Installs or upgrades, and returns once only the new replicas are left, and one leads."""
        values = {**values, **{key: {**values.get(key, {}), **IMAGES[key]} for key in IMAGES}}
        self.apply("--wait", "--timeout=5m", mode=mode, **values)
        self.wait_settled()

    def wait_settled(self):
        """Waits until every replica is ready, no other is left, and one of them leads."""
        wanted = self.get("Deployment")["spec"]["replicas"]

        def settled():
            ready = [objects.is_ready(pod) for pod in self.replicas()]
            return ready == [True] * wanted and self.leading_replica()

        wait_for(settled, f"{wanted} ready replicas and a leader")

    def replicas(self):
        selector = "app.kubernetes.io/component=scheduler"
        return self.cluster.api.list("Pod", self.namespace, labelSelector=selector)

    def leading_replica(self):
        """The pod that holds the Lease, or None. A holder's name starts with its pod's."""
        holder = self.leader() or ""
        return next((p for p in self.replicas() if holder.startswith(objects.name_of(p))), None)

    def metric(self, name):
        """The sum of lodestone_<name> over the replicas, which must all be up."""
        total = 0
        for pod in self.replicas():
            with contextlib.closing(Endpoint(f"http://{pod['status']['podIP']}:8081")) as health:
                text = health.request("GET", "/metrics")[1].decode()
            total += Metrics(text).total(f"lodestone_{name}")
        return total
