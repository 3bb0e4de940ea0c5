"""A token file that changes as a pod's does."""

import secrets

from harness import objects

NAMESPACE = "kube-public"


class RotatingToken:
    """Keeps a real service account token, with every right, in `path`."""

    def __init__(self, plane, path):
        self.path = path
        self.issued = []
        self._plane = plane
        self._account = None
        if not plane.api.find("ClusterRoleBinding", "rotating-token"):
            plane.api.create(
                objects.resource(
                    "ClusterRoleBinding",
                    "rotating-token",
                    roleRef={"kind": "ClusterRole", "name": "cluster-admin"},
                    subjects=[{"kind": "Group", "name": f"system:serviceaccounts:{NAMESPACE}"}],
                )
            )
        self.rotate()

    def rotate(self):
        """Replaces the token, and revokes the old one. The API server may trust it 10 s more."""
        name = f"account-{secrets.token_hex(4)}"
        self._plane.api.create(objects.resource("ServiceAccount", name, {"namespace": NAMESPACE}))
        self.issued.append(self._plane.service_account_token(name, NAMESPACE))
        fresh = self.path.with_suffix(".new")
        fresh.write_text(self.issued[-1])
        fresh.replace(self.path)
        if self._account:
            self._plane.api.delete("ServiceAccount", self._account, NAMESPACE)
        self._account = name
