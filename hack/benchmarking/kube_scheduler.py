"""Runs one kube-scheduler, with or without an extender, and times its drains."""

import dataclasses

from harness import Cluster, Lodestone, Process, Scheduler, SchedulerConfig, free_port, wait_for
from harness.cluster import MODES
from harness.web import Endpoint

from .drain import Contender
from .gate import Gate
from .results import Drain
from .stage import Stage, tool
from .usage import peak_mib


class KubeScheduler(Contender):
    """One process serves all the drains, and a gate holds it while a backlog is queued."""

    scheduler: Scheduler

    def __init__(self, stage: Stage, cluster: Cluster, name: str, patience: float, gate: Gate):
        super().__init__(stage, cluster, name, patience)
        self.expected_rate = 20 if name.startswith("stock") else 250
        self._gate = gate
        self._lodestone: Lodestone | None = None

    def start(self) -> None:
        """Starts its processes one after the other, so that each one's time is its own."""
        kind, _, small_sample = self.run.contender.partition("-")
        config = SchedulerConfig()
        if kind != "stock":
            url = self._start_lodestone() if kind == "offload" else self._start_null_extender()
            config = dataclasses.replace(MODES["offload"].scheduler, extender_url=url)
        config = dataclasses.replace(
            config,
            scheduler_names=["default-scheduler"],
            percentage_of_nodes_to_score=1 if small_sample else 0,
        )
        rendered = config.render(self._stage.kubeconfig)
        rendered["extenders"].insert(0, self._gate.extender())
        self.scheduler = Scheduler(self._stage.folder, rendered, config.command_line())
        self._launch("scheduler", self.scheduler, self.scheduler.ready)

    def drain(self, backlog: int) -> Drain:
        self._stage.begin_round(backlog)
        self._gate.close()
        self._stage.handle_backlog("submit")
        wait_for(
            lambda: self.scheduler.metrics().total("scheduler_pending_pods") == backlog,
            "kube-scheduler to queue the backlog",
        )
        self._wait_for_lodestone(backlog)
        return self._time(self._gate.open)

    def relist(self) -> None:
        """Makes Lodestone list every pod again, and notes its peak. Ends the scheduler.

        Pods are deleted while the API server is down. No watch can tell of that, so
        Lodestone drops them only when a new list is whole.
        """
        stage = self._stage
        self.scheduler.kill()
        stage.begin_round(stage.backlog)
        stage.handle_backlog("submit")
        self._wait_for_lodestone(stage.backlog)
        stage.apiserver.kill()
        stage.handle_backlog("remove")
        stage.start_apiserver()
        self._wait_for_lodestone(0)
        self.run.peak_mib["extender"] = peak_mib(self._processes["extender"])
        self.run.relisted = True

    def _start_lodestone(self) -> str:
        mode = MODES["offload"]
        flags = ["--kubeconfig", str(self._stage.kubeconfig), *mode.flags]
        self._lodestone = Lodestone(self._stage.folder, flags, mode.config)
        self._launch("extender", self._lodestone, self._lodestone.ready)
        return self._lodestone.url

    def _start_null_extender(self) -> str:
        address = f"127.0.0.1:{free_port()}"
        endpoint = Endpoint(f"http://{address}")
        argv = [str(tool("bench_null_extender")), str(self._stage.kubeconfig), address]
        process = Process(argv, self._stage.folder / "null-extender.log")
        self._launch("extender", process, lambda: endpoint.request("GET", "/readyz")[0] == 200)
        return endpoint.url

    def _wait_for_lodestone(self, extra_pods: int) -> None:
        pods = self._stage.scenario.running + extra_pods
        if self._lodestone:
            metric = self._lodestone.metric
            self._lodestone.wait_until(
                lambda: metric("objects", kind="Pod") == pods, f"it has {pods} pods", 300
            )
