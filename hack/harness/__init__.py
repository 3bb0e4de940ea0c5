"""Runs a real Kubernetes control plane, kube-scheduler and Lodestone on loopback.

    with ControlPlane() as plane, Cluster(plane) as cluster:
        cluster.api.create_all(objects.nodes(3))
        cluster.start("offload")
        cluster.api.create(objects.pod("web"))
        print(cluster.wait_bound(["web"]))

There is no kubelet: a pod counts as running once it is bound. For pods that
really run, see kubelet_cluster.py.
"""

from . import objects
from .api import Api, ApiError, Json
from .cluster import Cluster
from .control_plane import ControlPlane
from .lodestone import Lodestone, lodestone_binary
from .metrics import Metrics
from .pod_watch import PodWatch
from .process import MissingProgram, Process, find_program, free_port
from .scheduler import Scheduler, SchedulerConfig
from .wait import stays, wait_for

__all__ = [
    "Api",
    "ApiError",
    "Cluster",
    "ControlPlane",
    "Json",
    "Lodestone",
    "Metrics",
    "MissingProgram",
    "PodWatch",
    "Process",
    "Scheduler",
    "SchedulerConfig",
    "find_program",
    "free_port",
    "lodestone_binary",
    "objects",
    "stays",
    "wait_for",
]
