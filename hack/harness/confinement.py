"""Usage: confinement.py COMMAND...

Runs a command, as root, where a kubelet can do the machine no harm. Unconfined,
a kubelet rewrites kernel settings, makes cgroups and leaves mounts behind.

The command gets its own network, mounts, process IDs, host name and IPC, so it
has no route out, and all that it starts ends with it. Cgroups and the kernel's
settings are read-only, except for the settings of its own network.

This file is run as a script, so it imports nothing from its package.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

# The first address of the Service range, where pods look for the API server.
HOST_ADDRESS = "10.96.0.1"

# Each namespace's name in /proc, and unshare's flag for it.
_NAMESPACES = {"ipc": "--ipc", "mnt": "--mount", "net": "--net", "pid": "--pid", "uts": "--uts"}
# The kubelet, containerd and the CNI plugins have fixed paths under the last three.
_SCRATCH = ("/dev/shm", "/run", "/var/lib", "/var/log")
# A kubelet will not start unless it reads these values.
_KUBELET_SETTINGS = {
    "kernel/keys/root_maxbytes": 25_000_000,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
}
_STATE = Path("/run/lodestone-confinement")
# Names the namespaces that were left. It is written last, when all else is in place.
_RECORD = _STATE / "outer-namespaces.json"
_INSIDE = "--inside"


class NotConfined(Exception):
    """Going on could change the machine."""


def require_confinement() -> None:
    """Raises NotConfined unless this process runs under this script."""
    if not _RECORD.exists():
        raise NotConfined("kubelets run only in confinement; use hack/test nodes")
    _require_own_namespaces(json.loads(_RECORD.read_text()))
    for place in [*_sys_mounts(), "/proc/sys/kernel", "/proc/sys/vm"]:
        if not os.statvfs(place).f_flag & os.ST_RDONLY:
            raise NotConfined(f"{place} is writable")


def _namespaces() -> dict[str, str]:
    return {name: os.readlink(f"/proc/self/ns/{name}") for name in _NAMESPACES}


def _require_own_namespaces(outer: dict[str, str]) -> None:
    if shared := [name for name, own in _namespaces().items() if own == outer[name]]:
        raise NotConfined(f"these namespaces are the machine's: {', '.join(shared)}")


def _sys_mounts() -> list[str]:
    """/sys and every cgroup hierarchy, of either version."""
    places = {line.split()[1] for line in Path("/proc/self/mounts").read_text().splitlines()}
    return ["/sys", *sorted(p for p in places if Path(p).is_relative_to("/sys/fs/cgroup"))]


def _run(*argv: str | Path) -> None:
    subprocess.run(argv, check=True)


def _mount(*arguments: str | Path) -> None:
    # Without this flag, mount would create a folder in the machine's /run.
    _run("mount", "--no-mtab", *arguments)


def _confine_files() -> None:
    for place in _SCRATCH:
        _mount("-t", "tmpfs", "scratch", place)
    _STATE.mkdir()
    # The network's settings get a mount of their own, which stays writable.
    _mount("--bind", "/proc/sys/net", "/proc/sys/net")
    _mount("--rbind", "/proc/sys", "/proc/sys")
    for place in [*_sys_mounts(), "/proc/sys"]:
        # With "bind" this changes our view alone, and not the file system.
        _mount("-o", "remount,bind,ro", place)
    for setting, value in _KUBELET_SETTINGS.items():
        stand_in = _STATE / setting.replace("/", ".")
        stand_in.write_text(f"{value}\n")
        _mount("--bind", stand_in, f"/proc/sys/{setting}")
    # Containers need shared mounts. unshare has already cut these off from the machine's.
    _mount("--make-rshared", "/")


def _set_up_network() -> None:
    _run("ip", "link", "set", "lo", "up")
    _run("ip", "address", "add", f"{HOST_ADDRESS}/32", "dev", "lo")
    # Each node's pods have a bridge of their own, and this namespace routes between them.
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")


def _supervise(command: list[str]) -> int:
    """Acts as init, which must collect orphans such as containerd's shims."""
    env = {name: text for name, text in os.environ.items() if not name.lower().endswith("_proxy")}
    # Ctrl-C reaches the command too, which may want to report before it ends.
    signal.signal(signal.SIGINT, lambda *_: None)
    child = os.posix_spawnp(command[0], command, env)
    while True:
        pid, status = os.wait()
        if pid == child:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code


def main(arguments: list[str]) -> int:
    if not arguments:
        sys.exit(__doc__)
    if arguments[0] != _INSIDE:
        if any(Path(__file__).resolve().is_relative_to(place) for place in _SCRATCH):
            sys.exit(f"the repository must lie outside {', '.join(_SCRATCH)}, which get covered")
        # If the caller dies, so does unshare, then init, and with init every process.
        argv = ["setpriv", "--pdeathsig", "KILL", "unshare", *_NAMESPACES.values()]
        argv += ["--propagation=private", "--mount-proc", "--fork", "--kill-child"]
        argv += [sys.executable, __file__, _INSIDE, json.dumps(_namespaces()), *arguments]
        os.execvp(argv[0], argv)
    _, outer, *command = arguments
    if os.getpid() != 1:
        raise NotConfined(f"{_INSIDE} is for this script's own use")
    _require_own_namespaces(json.loads(outer))
    _confine_files()
    _set_up_network()
    _RECORD.write_text(outer)
    require_confinement()
    return _supervise(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
