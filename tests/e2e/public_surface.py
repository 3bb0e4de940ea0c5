"""Finds the names that users may rely on, each as one line that starts with its sort."""

import functools
import json
import re
import subprocess
from typing import NamedTuple

from harness import lodestone_binary, objects
from harness.process import REPOSITORY


def output_of(*words):
    argv = [lodestone_binary(), *words]
    return subprocess.run(argv, capture_output=True, text=True, check=True, timeout=120).stdout


def sources(pattern):
    """The text of the files that match, without the lines that are comments."""
    paths = [path for path in sorted(REPOSITORY.glob(pattern)) if path.is_file()]
    return [re.sub(r"(?m)^\s*(//|#).*", "", path.read_text()) for path in paths]


def flags():
    listing = output_of("--help").partition("Subcommands:")[2]
    for command in [[], *([name] for name in re.findall(r"(?m)^  (\w+)", listing))]:
        options = output_of(*command, "--help").partition("Options:")[2].partition("\n\n")[0]
        for names, choices in re.findall(r"(?m)^  (-\S+)(?: ([a-z]+(?:\|[a-z]+)+))?", options):
            for name in names.split(","):
                yield " ".join(["flag lodestone", *command, name])
            for choice in filter(None, choices.split("|")):
                yield " ".join(["flag lodestone", *command, f"{name}={choice}"])


def routes(lodestone):
    table = re.findall(r'\{"([A-Z]+)", "(/\w+)"', *sources("src/server/http/routes.cc"))
    for method, path in [("GET", "/"), *table]:
        if lodestone.endpoint.request(method, path)[0] not in (404, 405):
            yield f"route {method} {path}"


def keys_in(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys_in(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, member in value.items():
            yield f"{path}.{key}"
            yield from keys_in(member, f"{path}.{key}")


def webhook_keys(lodestone):
    """Needs a node called NODE that the pod with the UID "victim" fills."""
    pod = objects.pod("web", requests={"cpu": "1"}, priority=9)
    pod["metadata"]["uid"] = "web"
    victims = {"NODE": {"Pods": [{"UID": "victim"}]}}
    for path, body in [
        ("/filter", {"Pod": pod, "NodeNames": ["NODE"]}),
        ("/filter", {"Pod": pod, "Nodes": {"items": [objects.node("NODE")]}}),
        ("/prioritize", {"Pod": pod, "NodeNames": ["NODE"]}),
        ("/preempt", {"Pod": pod, "NodeNameToMetaVictims": victims}),
        ("/bind", {"PodName": "ghost", "Node": "NODE"}),
    ]:
        yield from keys_in(lodestone.post(path, body), f"json {path} ")


def metrics(lodestone):
    text = lodestone.endpoint.request("GET", "/metrics")[1].decode()
    for name, kind in re.findall(r"(?m)^# TYPE (\S+) (\w+)", text):
        labels = "".join(re.findall(rf"(?m)^{name}(?:_count)?\{{(.*)\}}", text))
        yield " ".join([f"metric {name} {kind}", *sorted(set(re.findall(r'(\w+)="', labels)))])


class Field(NamedTuple):
    message: str
    name: str
    number: str
    type: str


def proto_fields(pattern):
    token = r"(?:message|enum|service) (\w+) \{|(\})|([\w.<>, ]+?) (\w+) = (\d+)"
    for text in sources(f"proto/{pattern}"):
        scope = re.findall(r"package ([\w.]+);", text)
        for opened, closed, kind, name, number in re.findall(token, " ".join(text.split())):
            if opened:
                scope.append(opened)
            elif closed:
                scope.pop()
            else:
                yield Field(".".join(scope), name, number, kind.strip().removeprefix("optional "))


def protos():
    """Also the JSON of the questions, the configuration file and the rules annotation."""
    for field in [*proto_fields("lodestone/v1/*"), *proto_fields("k8s/*")]:
        yield f"field {field.message}.{field.name} = {field.number} {field.type}"
    for text in sources("proto/lodestone/v1/*"):
        for name, request, reply in re.findall(r"rpc (\w+)\((.*?)\)\s+returns \((.*?)\)", text):
            service = re.search(r"service (\w+)", text)[1]
            yield f"rpc lodestone.v1.{service}/{name} {request} {reply}"


def names_on_objects():
    """Annotations, labels, conditions and the configuration's apiVersion."""
    own = r"lodestone\.scheduling/[\w-]+"
    for text in sources("src/**/*"):
        # What is only compared as a prefix is no name.
        text = re.sub(r"StartsWith\(.*?\)", "", text)
        found = re.findall(rf'"({own}|io\.rancher\.(?:scheduler|stack)[\w./]*)"', text)
        yield from (f"name {name}" for name in found)
    for text in sources("charts/lodestone/templates/*.yaml"):
        yield from (f"name {name}" for name in re.findall(own, text))


def rules():
    for text in sources("src/rules/*.cc"):
        yield from (f"rule {name}" for name in re.findall(r'\.name = "(\w+)"', text))


def helm_values():
    schema = json.loads((REPOSITORY / "charts/lodestone/values.schema.json").read_text())

    def walk(node, path):
        if "$ref" in node:
            node = functools.reduce(dict.get, node["$ref"].split("/")[1:], schema)
        yield from (f"helm {path}={choice}" for choice in node.get("enum", ()))
        if "items" in node:
            yield from walk(node["items"], f"{path}[]")
        for key, child in node.get("properties", {}).items():
            yield f"helm {path}.{key}"
            yield from walk(child, f"{path}.{key}")

    return walk(schema, "")
