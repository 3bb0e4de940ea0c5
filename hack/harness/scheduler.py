"""A real kube-scheduler, with a generated configuration."""

import functools
import json
import re
import ssl
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .api import Json
from .metrics import Metrics
from .objects import SCHEDULER_NAME
from .process import Process, find_program, free_port
from .web import Endpoint

OFFLOADED_PLUGINS = ("InterPodAffinity", "PodTopologySpread")


@functools.cache
def scheduler_version() -> tuple[int, int]:
    """The major and minor version of the installed kube-scheduler."""
    text = subprocess.check_output([find_program("kube-scheduler"), "--version"], text=True)
    major, minor = re.findall(r"\d+", text)[:2]
    return int(major), int(minor)


@dataclass(frozen=True)
class SchedulerConfig:
    """The default is the stock scheduler."""

    extender_url: str | None = None
    verbs: Sequence[str] = ("filter", "bind", "preempt")
    # Overrides keys of the extender's entry, such as nodeCacheCapable or tlsConfig.
    extender: Json | None = None
    disabled_plugins: Sequence[str] = ()
    plugin_config: Sequence[Json] = ()
    # 0 is the scheduler's own choice of sample.
    percentage_of_nodes_to_score: int = 0
    # The feature gate SchedulerPopFromBackoffQ, where the version has it.
    # None turns it off with an extender, and leaves a stock scheduler alone.
    pop_from_backoff_queue: bool | None = None
    scheduler_names: Sequence[str] = (SCHEDULER_NAME,)
    qps: int = 5000
    flags: Sequence[str] = ()
    # Overrides top-level keys, such as podMaxBackoffSeconds.
    overrides: Json | None = None

    def render(self, kubeconfig: Path) -> Json:
        profile = {
            "plugins": {"multiPoint": {"disabled": [{"name": n} for n in self.disabled_plugins]}},
            "pluginConfig": list(self.plugin_config),
        }
        extender = {
            "urlPrefix": self.extender_url,
            "nodeCacheCapable": True,
            "weight": 1,
            "httpTimeout": "30s",
            **{f"{verb}Verb": verb for verb in self.verbs},
            **(self.extender or {}),
        }
        return {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(kubeconfig), "qps": self.qps, "burst": self.qps},
            "leaderElection": {"leaderElect": False},
            "percentageOfNodesToScore": self.percentage_of_nodes_to_score,
            "profiles": [{"schedulerName": name, **profile} for name in self.scheduler_names],
            "extenders": [extender] if self.extender_url else [],
            **(self.overrides or {}),
        }

    def command_line(self) -> list[str]:
        pop = self.pop_from_backoff_queue
        if pop is None and self.extender_url:
            pop = False
        if pop is None or scheduler_version() < (1, 33):
            return list(self.flags)
        return [f"--feature-gates=SchedulerPopFromBackoffQ={str(pop).lower()}", *self.flags]


class Scheduler(Process):
    """Runs the KubeSchedulerConfiguration `config`, keeping its files in `folder`."""

    def __init__(self, folder: Path, config: Json, flags: Sequence[str] = ()) -> None:
        port = free_port()
        config_file = folder / f"kube-scheduler-{port}.json"
        config_file.write_text(json.dumps(config))
        super().__init__(
            [
                find_program("kube-scheduler"),
                f"--config={config_file}",
                "--bind-address=127.0.0.1",
                f"--secure-port={port}",
                "--authorization-always-allow-paths=/metrics,/readyz",
                *flags,
            ],
            config_file.with_suffix(".log"),
        )
        # Its certificate is self-signed and exists only in its memory.
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname = False
        tls.verify_mode = ssl.CERT_NONE
        self.endpoint = Endpoint(f"https://127.0.0.1:{port}", tls)

    def ready(self) -> bool:
        """Whether its caches have synced."""
        return self.endpoint.request("GET", "/readyz")[0] == 200

    def wait_ready(self, timeout: float = 600) -> None:
        self.wait_until(self.ready, "kube-scheduler is ready", timeout)

    def metrics(self) -> Metrics:
        return Metrics(self.endpoint.request("GET", "/metrics")[1].decode())
