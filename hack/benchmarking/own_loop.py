"""The contenders that need no kube-scheduler."""

import uuid

from harness import Lodestone, Process

from .drain import Contender
from .results import Drain
from .stage import tool


class OwnLoop(Contender):
    """Each drain has a new process, which finds the backlog in its first list."""

    expected_rate = 1100
    submission, removal = "bulk-submit", "bulk-remove"

    def drain(self, backlog: int) -> Drain:
        self._stage.begin_round(backlog)
        self._stage.handle_backlog(self.submission)
        return self._time(self._start_lodestone)

    def measure_latency(self) -> None:
        self._start_lodestone().wait_ready()
        super().measure_latency()
        self._finish()

    def _start_lodestone(self) -> Lodestone:
        stage = self._stage
        flags = ["--kubeconfig", str(stage.kubeconfig), "--schedule", "default-scheduler"]
        flags += ["--lease", f"bench-{uuid.uuid4()}"]
        if self.run.contender == "loop-events":
            flags.append("--every-event")
        lodestone = self._cluster.run(Lodestone(stage.folder, flags))
        self._processes["scheduler"] = lodestone
        return lodestone

    def _finish(self) -> None:
        self._processes.pop("scheduler").kill()


class BindingLimit(Contender):
    """Writes that were decided beforehand, for 128 pods at a time, with no watch and no Events."""

    expected_rate = 1100
    removal = "bulk-remove"

    def drain(self, backlog: int) -> Drain:
        stage = self._stage
        stage.begin_round(backlog)
        stage.handle_backlog("bulk-submit")
        pods = stage.folder / "bindings.txt"
        pods.write_text(stage.handle_backlog("deal"))
        binder = Process(
            [tool("bench_binder"), stage.kubeconfig, pods], stage.folder / "binder.log"
        )

        def release() -> None:
            self._processes["scheduler"] = self._cluster.run(binder)

        return self._time(release, judge=False)

    def _finish(self) -> None:
        self._processes.pop("scheduler").kill()
