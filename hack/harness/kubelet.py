"""A real kubelet, with a generated configuration."""

import json
import os
from pathlib import Path

from .confinement import HOST_ADDRESS, require_confinement
from .containerd import Containerd
from .objects import Labels
from .process import Process, find_program, free_port
from .service_dns import CLUSTER_DOMAIN

# What each node offers, also on a larger machine, so that a test can fill one.
NODE_CPUS = 2


class Kubelet(Process):
    """Registers the node `name`, and keeps its files in `folder`."""

    def __init__(
        self, name: str, labels: Labels, folder: Path, runtime: Containerd, kubeconfig: Path
    ) -> None:
        self.runtime = runtime
        self.pod_logs = folder / "pod-logs"
        config = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "containerRuntimeEndpoint": f"unix://{runtime.socket}",
            "podLogsDir": str(self.pod_logs),
            "volumePluginDir": str(folder / "volume-plugins"),
            "systemReserved": {"cpu": str(max(0, (os.cpu_count() or 0) - NODE_CPUS))},
            "clusterDNS": [HOST_ADDRESS],
            "clusterDomain": CLUSTER_DOMAIN,
            "resolvConf": "",
            # Nothing outside the confinement can reach this port.
            "address": HOST_ADDRESS,
            "port": free_port(),
            "healthzPort": 0,
            "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"},
            # These keep it from trying to change the machine.
            "cgroupsPerQOS": False,
            "enforceNodeAllocatable": [],
            "makeIPTablesUtilChains": False,
            "oomScoreAdj": 0,
            "protectKernelDefaults": True,
            # These keep the machine's swap, memory and disks from upsetting a test.
            "evictionHard": {"memory.available": "1Mi"},
            "failSwapOn": False,
            "imageGCHighThresholdPercent": 100,
            "localStorageCapacityIsolation": False,
        }
        config_file = folder / "kubelet.json"
        config_file.write_text(json.dumps(config))
        super().__init__(
            [
                find_program("kubelet"),
                f"--config={config_file}",
                f"--kubeconfig={kubeconfig}",
                f"--root-dir={folder / 'kubelet'}",
                f"--cert-dir={folder / 'certs'}",
                f"--hostname-override={name}",
                f"--node-ip={HOST_ADDRESS}",
                f"--node-labels={','.join(f'{key}={value}' for key, value in labels.items())}",
            ],
            folder / f"kubelet-{name}.log",
        )

    def start(self) -> None:
        require_confinement()
        super().start()
