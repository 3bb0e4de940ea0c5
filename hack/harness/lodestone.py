"""A running `lodestone serve`."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .api import Json
from .metrics import Metrics
from .process import REPOSITORY, MissingProgram, Process, free_port
from .web import Endpoint


def lodestone_binary() -> Path:
    """$LODESTONE, or else build/lodestone."""
    path = Path(os.environ.get("LODESTONE") or REPOSITORY / "build" / "lodestone").resolve()
    if not path.is_file():
        raise MissingProgram(f"{path} does not exist; hack/build builds it")
    return path


class Lodestone(Process):
    """Serves plain HTTP at `url`, on the same port after a restart.

    `config` holds the keys of the configuration file, without apiVersion and kind.
    """

    def __init__(
        self,
        folder: Path,
        flags: Sequence[str | Path] = (),
        config: Json | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.endpoint = Endpoint(self.url)
        log_path = folder / f"lodestone-{self.port}.log"
        argv: list[str | Path] = [lodestone_binary(), "serve", f"--http=127.0.0.1:{self.port}"]
        argv += flags
        if config is not None:
            header = {"apiVersion": "lodestone.scheduling/v1", "kind": "LodestoneConfiguration"}
            config_file = log_path.with_suffix(".json")
            config_file.write_text(json.dumps({**header, **config}))
            argv += ["--config", config_file]
        super().__init__(argv, log_path, env)

    def ready(self) -> bool:
        return self.endpoint.request("GET", "/readyz")[0] == 200

    def wait_listening(self) -> None:
        """For one that is not to become ready, or that serves only TLS."""
        self.wait_until(lambda: "serving HTTP" in self.log(), "it listens")

    def wait_ready(self, timeout: float = 600) -> None:
        self.wait_until(self.ready, "Lodestone is ready", timeout)

    def post(self, path: str, body: object) -> Any:
        """Calls a webhook and returns its answer, which must have status 200."""
        headers = {"Content-Type": "application/json"}
        status, reply = self.endpoint.request("POST", path, json.dumps(body).encode(), headers)
        if status != 200:
            raise RuntimeError(f"POST {path}: {status} {reply.decode(errors='replace')}")
        return json.loads(reply)

    def filter(self, pod: Json, nodes: Sequence[str]) -> Any:
        return self.post("/filter", {"Pod": pod, "NodeNames": list(nodes)})

    def prioritize(self, pod: Json, nodes: Sequence[str]) -> Any:
        return self.post("/prioritize", {"Pod": pod, "NodeNames": list(nodes)})

    def bind(self, pod: Json, node: str) -> Any:
        meta = pod["metadata"]
        names = {"PodName": meta["name"], "PodNamespace": meta["namespace"], "PodUID": meta["uid"]}
        return self.post("/bind", {**names, "Node": node})

    def explain(self, pod: Json) -> Any:
        return self.post("/explain", {"Pod": pod})

    def metrics(self) -> Metrics:
        return Metrics(self.endpoint.request("GET", "/metrics")[1].decode())

    def metric(self, name: str, /, **labels: str) -> float:
        """The sum of the series of lodestone_<name> that have `labels`."""
        return self.metrics().total(f"lodestone_{name}", **labels)
