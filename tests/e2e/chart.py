"""Runs Helm on the chart, and stands in for the kubelet that would run its pods."""

import base64
import json
import re
import ssl
import subprocess
import tempfile
from pathlib import Path

import yaml

from harness import Metrics, Process, find_program, free_port, lodestone_binary
from harness.process import DEFAULT_KUBERNETES_VERSION, REPOSITORY
from harness.web import Endpoint

CHART = REPOSITORY / "charts" / "lodestone"
DEPLOY = REPOSITORY / "deploy"
IMAGE = "example.com/lodestone"


class CommandError(Exception):
    """Its text is all that the command printed."""


def run(program, *arguments, stdin=""):
    argv = [find_program(program), *map(str, arguments)]
    result = subprocess.run(argv, input=stdin, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise CommandError(result.stdout + result.stderr)
    return result.stdout


def helm(*arguments, values=None, chart=CHART):
    """Runs a Helm command on the chart, with an image named unless `values` say otherwise."""
    values = {"image": {"repository": IMAGE}, **(values or {})}
    return run("helm", *arguments, chart, "--values=-", stdin=json.dumps(values))


def documents(text):
    return [obj for obj in yaml.load_all(text, yaml.CSafeLoader) if obj]


def render(values=None, release="lodestone", namespace="ops", version=DEFAULT_KUBERNETES_VERSION):
    flags = f"--namespace={namespace}", f"--kube-version={version}"
    return documents(helm("template", release, *flags, values=values))


def containers(pod_spec):
    """Sidecars and containers by name, in the order that they start."""
    return {c["name"]: c for c in pod_spec.get("initContainers", []) + pod_spec["containers"]}


class Replica:
    """One pod of an installed Deployment, with each container as a process.

    Arguments and mounted files are the API server's, but for what sharing a host
    needs: mounts move into a folder, every listener goes to a free port on
    loopback, and the ServiceAccount's token comes in a kubeconfig. `binary` stands
    for Lodestone's image.
    """

    def __init__(self, cluster, namespace, deployment, binary=None):
        self._binary = binary or lodestone_binary()
        self._cluster = cluster
        self._namespace = namespace
        spec = cluster.api.get("Deployment", deployment, namespace)["spec"]["template"]["spec"]
        self._containers = containers(spec)
        self._volumes = {volume["name"]: volume for volume in spec["volumes"]}
        self._folder = Path(tempfile.mkdtemp(dir=cluster.plane.folder))
        self.ports = {port: free_port() for port in (8888, 8081, 10259)}
        token = cluster.plane.service_account_token(spec["serviceAccountName"], namespace)
        self._kubeconfig = cluster.plane.write_kubeconfig(self._folder.name, {"token": token})
        self.processes = {}
        for name, container in self._containers.items():
            log = self._folder / f"{name}-{self._folder.name}.log"
            self.processes[name] = cluster.run(Process(self._command(container), log))
            self.wait_ready(name)
        self.extender = self.processes["lodestone"]
        self.scheduler = self.processes.get("kube-scheduler")

    def wait_ready(self, name):
        def ready():
            kinds = [kind for kind in self._containers[name] if kind.endswith("Probe")]
            return all(self.probe(name, kind) for kind in kinds)

        self.processes[name].wait_until(ready, f"{name} passes its probes")

    def probe(self, name, kind):
        """Whether a container passes one of its probes, such as "livenessProbe"."""
        container = self._containers[name]
        get = container[kind]["httpGet"]
        named = {port["name"]: port["containerPort"] for port in container["ports"]}
        port = self.ports[named.get(get["port"], get["port"])]
        tls = None
        if get["scheme"] == "HTTPS":
            # As the kubelet does.
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            tls.check_hostname = False
            tls.verify_mode = ssl.CERT_NONE
        try:
            return request(port, "GET", get["path"], tls=tls)[0] == 200
        except OSError:
            return False

    def metric(self, name):
        text = request(self.ports[8081], "GET", "/metrics")[1].decode()
        return Metrics(text).total(f"lodestone_{name}")

    def stop(self):
        """Ends the containers gracefully, sidecars last, and returns their exit statuses."""
        return [process.stop() for process in reversed(self.processes.values())]

    def mount(self, name):
        """Gives a container's files what their ConfigMaps and Secrets hold now."""
        for mount in self._containers[name]["volumeMounts"]:
            self._mount(self._volumes[mount["name"]], Path(self._localize(mount["mountPath"])))

    def _command(self, container):
        self.mount(container["name"])
        args = [self._localize(arg) for arg in container["args"]]
        if "command" not in container:
            return [self._binary, *args, f"--kubeconfig={self._kubeconfig}"]
        config_file = Path(args[0].removeprefix("--config="))
        config = yaml.safe_load(config_file.read_text())
        config["clientConnection"]["kubeconfig"] = str(self._kubeconfig)
        config_file.write_text(json.dumps(config))
        delegated = [
            f"--authentication-kubeconfig={self._kubeconfig}",
            f"--authorization-kubeconfig={self._kubeconfig}",
        ]
        return [find_program(*container["command"]), *args, *delegated]

    def _mount(self, volume, folder):
        api = self._cluster.api
        folder.mkdir(parents=True, exist_ok=True)
        if "secret" in volume:
            write_secret(api.get("Secret", volume["secret"]["secretName"], self._namespace), folder)
            return
        config_map = api.get("ConfigMap", volume["configMap"]["name"], self._namespace)
        for name, text in config_map["data"].items():
            (folder / name).write_text(self._localize(text))

    def _localize(self, text):
        text = re.sub(r"\b(8888|8081|10259)\b", lambda port: str(self.ports[int(port[0])]), text)
        return text.replace("0.0.0.0", "127.0.0.1").replace("/etc/lodestone", str(self._folder))


def write_secret(secret, folder):
    for name, data in secret["data"].items():
        (folder / name).write_bytes(base64.b64decode(data))


def request(port, method, path, body=None, tls=None):
    """One call to a port on loopback. Returns the status and the body."""
    endpoint = Endpoint(f"{'https' if tls else 'http'}://127.0.0.1:{port}", tls)
    data = None if body is None else json.dumps(body).encode()
    try:
        return endpoint.request(method, path, data, {"Content-Type": "application/json"})
    finally:
        endpoint.close()
