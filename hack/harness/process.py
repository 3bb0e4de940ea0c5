"""Child processes that log to a file and never outlive this one."""

import os
import random
import shutil
import signal
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from .wait import DEFAULT_TIMEOUT, wait_for

T = TypeVar("T")

REPOSITORY = Path(__file__).resolve().parents[2]
DEFAULT_KUBERNETES_VERSION = "1.34.3"

# The kernel sends the parent-death signal when the *thread* that forked ends,
# so one long-lived thread starts every child.
_spawner = ThreadPoolExecutor(max_workers=1)
_port_claims: list[socket.socket] = []


class MissingProgram(Exception):
    """A program that the harness needs is not installed."""


def cache_folder() -> Path:
    """Where hack/test installs programs."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lodestone"


def find_program(name: str) -> Path:
    """Finds a program in $KUBEBUILDER_ASSETS, on PATH or where hack/test installs it.

    With $KUBERNETES_VERSION set, that version's installation comes before PATH.
    """
    version = os.environ.get("KUBERNETES_VERSION")
    cache = cache_folder()
    installed = str(cache / f"kubernetes-{version or DEFAULT_KUBERNETES_VERSION}" / "bin")
    path = os.environ.get("PATH", "")
    folders = [
        os.environ.get("KUBEBUILDER_ASSETS", ""),
        *([installed, path] if version else [path, installed]),
        str(cache / "tools" / "bin"),
    ]
    found = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    if not found:
        raise MissingProgram(f"{name} is not installed; hack/test installs it")
    return Path(found)


def free_port() -> int:
    """Returns a loopback port that stays free, also while its server restarts.

    It lies below the range that the kernel gives to clients, and an abstract
    socket named after it keeps other runs of this harness away.
    """
    for port in random.SystemRandom().sample(range(20000, 32000), 1000):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0lodestone-harness-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        _port_claims.append(claim)
        return port
    raise OSError("no free loopback port")


class Process:
    """A program whose output goes to `log_path`. It can be stopped and started again."""

    def __init__(
        self, argv: Sequence[str | Path], log_path: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.argv = [str(word) for word in argv]
        self.log_path = log_path
        self.env = dict(env or {})
        self._child: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Starts the program, with `env` added to this process's environment."""
        if self.running:
            raise RuntimeError(f"{self.argv[0]} is already running")
        self._child = _spawner.submit(self._spawn).result()

    def _spawn(self) -> "subprocess.Popen[bytes]":
        with self.log_path.open("ab") as log:
            return subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *self.argv],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, **self.env},
            )

    @property
    def pid(self) -> int:
        if self._child is None:
            raise RuntimeError(f"{self.argv[0]} was never started")
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def stop(self, how: signal.Signals = signal.SIGTERM, timeout: float = 60) -> int | None:
        """Signals the program, kills it after `timeout`, and returns its exit status."""
        if self._child is None:
            return None
        self._child.send_signal(how)
        try:
            return self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            self._child.kill()
            return self._child.wait()

    def send(self, how: signal.Signals) -> None:
        """Sends a signal, and does not wait."""
        os.kill(self.pid, how)

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def wait_until(
        self, probe: Callable[[], T | None], what: str, timeout: float = DEFAULT_TIMEOUT
    ) -> T:
        """Like wait_for, but retries connection errors and fails if the program exits."""

        def attempt() -> T | None:
            if not self.running:
                raise RuntimeError(f"{self.argv[0]} exited before {what}:\n{self.log_tail()}")
            try:
                return probe()
            except OSError:
                return None

        return wait_for(attempt, what, timeout)

    def log(self) -> str:
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def log_tail(self, lines: int = 40) -> str:
        return "\n".join(line[:500] for line in self.log().splitlines()[-lines:])
