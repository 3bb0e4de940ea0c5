"""A control plane that holds one scenario's cluster."""

import json
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlencode

from harness import ControlPlane, MissingProgram, lodestone_binary, wait_for

from .results import Scenario

_ROUND_LABEL = "bench.example.com/round"
_RUNNING = f"!{_ROUND_LABEL}"


def tool(name: str) -> Path:
    """A program of tests/bench, which is built beside Lodestone."""
    path = lodestone_binary().with_name(name)
    if not path.is_file():
        raise MissingProgram(f"{path} does not exist; hack/bench builds it unless --no-build")
    return path


def show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        bar = "#" * (40 * done // total)
        print(f"  loading [{bar:40}] {done:,} of {total:,} pods", end="\r", file=sys.stderr)


class Stage(ControlPlane):
    """The cluster is written into etcd before the API server first starts."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__()
        self.scenario = scenario
        # Tells one pass over the backlog from the next.
        self.round = 0
        # How many pods this round has.
        self.backlog = scenario.backlog
        self._loaded = False
        self._running: set[str] = set()

    def start_apiserver(self) -> None:
        if not self._loaded:
            self._load()
            self._loaded = True
        super().start_apiserver()

    def begin_round(self, backlog: int) -> None:
        self.round += 1
        self.backlog = backlog
        if self.scenario.workload == "preemption" and not self._running:
            self._running = set(self.placements(_RUNNING))

    def handle_backlog(self, command: str, stdin: str = "") -> str:
        """Runs a command of bench_cluster on this round's backlog."""
        return subprocess.check_output(self.command(command), input=stdin, text=True)

    def backlog_selector(self) -> str:
        return f"{_ROUND_LABEL}={self.round}"

    def placements(self, selector: str = "") -> dict[str, str]:
        """The node of each of this round's pods, or of those selected: empty for a pending one."""
        selector = selector or self.backlog_selector()
        query = urlencode({"labelSelector": selector, "resourceVersion": "0"})
        # A table is a small part of the size of the pods themselves.
        headers = {**self.api.headers, "Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}
        path = f"/api/v1/pods?{query}&includeObject=None"
        table = json.loads(self.api.endpoint.request("GET", path, None, headers)[1])
        column = [each["name"] for each in table["columnDefinitions"]].index("Node")
        rows = (row["cells"] for row in table["rows"] or ())
        return {cells[0]: cells[column].replace("<none>", "") for cells in rows}

    def evicted(self) -> set[str]:
        """The running pods that are gone."""
        return self._running - self.placements(_RUNNING).keys() if self._running else set()

    def remove_backlog(self, command: str = "remove") -> None:
        self.handle_backlog(command)
        wait_for(lambda: not self.placements(), "the backlog to be gone")
        if evicted := self.evicted():
            self.handle_backlog("restore", "\n".join(evicted))
            wait_for(lambda: not self.evicted(), "the victims to be back")

    def _load(self) -> None:
        started = time.monotonic()
        total = self.scenario.running
        with subprocess.Popen(self.command("load"), stdout=subprocess.PIPE, text=True) as loader:
            for line in loader.stdout or ():
                show_progress(int(line), total)
        if loader.returncode != 0:
            raise subprocess.CalledProcessError(loader.returncode, "bench_cluster load")
        print(f"  loaded in {time.monotonic() - started:.0f} s".ljust(80), file=sys.stderr)

    def command(self, command: str) -> list[str]:
        scenario = self.scenario
        sizes = (scenario.nodes, scenario.running, self.backlog, self.round)
        words = (tool("bench_cluster"), command, scenario.workload, *sizes, self.etcd_url)
        return [str(word) for word in words]
