"""Stands in for the CRDs of components that are not run."""

import contextlib

from harness import ApiError, wait_for

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


@contextlib.contextmanager
def custom_resource(api, version, kind, has_status=False, namespaced=True):
    """Serves a kind that takes any fields, and gives the path of its objects."""
    group, _, name = version.partition("/")
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    served = {"name": name, "served": True, "storage": True}
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    served |= {"schema": {"openAPIV3Schema": anything}}
    served |= {"subresources": {"status": {}} if has_status else {}}
    spec = {
        "group": group,
        "scope": "Namespaced" if namespaced else "Cluster",
        "versions": [served],
    }
    spec["names"] = {"kind": kind, "plural": plural}
    api.request("POST", CRDS, {"metadata": {"name": f"{plural}.{group}"}, "spec": spec})
    path = f"/apis/{version}/{'namespaces/default/' * namespaced}{plural}"

    def answers(at):
        with contextlib.suppress(ApiError):
            return api.request("GET", at)

    try:
        wait_for(lambda: answers(path), "the CRD to be served")
        yield path
    finally:
        api.request("DELETE", f"{CRDS}/{plural}.{group}")
        wait_for(lambda: not answers(f"{CRDS}/{plural}.{group}"), "the CRD to be gone")
