"""One node's container runtime: containerd, runc and the CNI plugins."""

import json
import shlex
import signal
import subprocess
from pathlib import Path

from .confinement import require_confinement
from .images import APP_IMAGE
from .process import MissingProgram, Process, cache_folder


def _unpacked(path: str) -> Path:
    """A file of Debian's packages. The machine's own runtime, if it has one, is never used."""
    found = cache_folder() / "container-runtime" / path
    if not found.exists():
        raise MissingProgram(f"{found} does not exist; hack/test nodes unpacks it")
    return found


class Containerd(Process):
    """Keeps its files in `folder`, and gives pods addresses from `subnet` on a new `bridge`.

    It makes no cgroups, so a container's limits are not enforced.
    """

    def __init__(self, folder: Path, bridge: str, subnet: str) -> None:
        self.socket = folder / "containerd.sock"
        config = folder / "containerd.toml"
        super().__init__(
            [_unpacked("usr/bin/containerd"), f"--config={config}"],
            folder / f"containerd-{folder.name}.log",
            # It looks for its shim here.
            {"PATH": f"{_unpacked('usr/bin')}:/usr/sbin:/usr/bin:/sbin:/bin"},
        )

        # Told that it is rootless, runc carries on when it cannot write to cgroups.
        runc = folder / "runc"
        real_runc = shlex.quote(str(_unpacked("usr/sbin/runc")))
        runc.write_text(f'#!/bin/sh\nexec {real_runc} --rootless=true "$@"\n')
        runc.chmod(0o755)

        addresses = {"type": "host-local", "subnet": subnet, "routes": [{"dst": "0.0.0.0/0"}]}
        plugin = {"type": "bridge", "bridge": bridge, "isGateway": True, "ipam": addresses}
        networks = folder / "networks"
        networks.mkdir()
        network = {"cniVersion": "1.0.0", "name": bridge, "plugins": [plugin]}
        (networks / f"{bridge}.conflist").write_text(json.dumps(network))

        cri = 'plugins."io.containerd.grpc.v1.cri"'
        settings = {
            "version": 2,
            "root": str(folder / "containerd-root"),
            "state": str(folder / "containerd-state"),
            "grpc.address": str(self.socket),
            # This plugin would create /opt/containerd.
            "disabled_plugins": ["io.containerd.internal.v1.opt"],
            f"{cri}.disable_apparmor": True,
            f"{cri}.disable_cgroup": True,
            f"{cri}.restrict_oom_score_adj": True,
            f"{cri}.sandbox_image": APP_IMAGE,
            f"{cri}.cni.bin_dir": str(_unpacked("usr/lib/cni")),
            f"{cri}.cni.conf_dir": str(networks),
            f"{cri}.containerd.runtimes.runc.runtime_type": "io.containerd.runc.v2",
            f"{cri}.containerd.runtimes.runc.options.BinaryName": str(runc),
        }
        # These values are spelt the same in JSON and in TOML.
        config.write_text("".join(f"{key} = {json.dumps(v)}\n" for key, v in settings.items()))

    def start(self) -> None:
        require_confinement()
        super().start()

    def load(self, archive: Path) -> None:
        """Imports an image that Image.save wrote."""
        self.wait_until(self.socket.exists, "containerd listens")
        self._ctr("images", "import", str(archive))

    def signal_container(self, container_id: str, how: signal.Signals) -> None:
        self._ctr("tasks", "kill", f"--signal={how.name}", container_id)

    def _ctr(self, *arguments: str) -> None:
        flags = f"--address={self.socket}", "--namespace=k8s.io", "--connect-timeout=2m"
        argv = [str(_unpacked("usr/bin/ctr")), *flags, *arguments]
        subprocess.run(argv, stdout=subprocess.DEVNULL, check=True, timeout=300)
