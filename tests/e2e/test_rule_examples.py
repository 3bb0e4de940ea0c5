"""Runs every example of the rules pages, and holds it to the nodes that its comments name."""

import re

import pytest
import yaml

from harness.process import REPOSITORY

DOCS = REPOSITORY / "docs"


@pytest.mark.parametrize("page", ["kubernetes-rules.md", "rules.md", "cattle.md"])
def test_each_example_fits_the_nodes_it_says(serve, page):
    lodestone = serve("--snapshot", DOCS / "examples" / "cluster.yaml", "--placement", "choose")
    examples = re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert examples
    for example in examples:
        claim = re.match(r"# Fits: ([\w, ]+)\.(?: Goes to: (\w+)\.)?\n", example)
        assert claim, f"an example must start with the nodes that it fits:\n{example}"
        pod = yaml.safe_load(example)
        pod["metadata"] = {"name": "example", **pod.get("metadata", {})}
        nodes = lodestone.explain(pod)["nodes"]
        assert ", ".join(n["name"] for n in nodes if n["feasible"]) == claim[1], example
        if claim[2]:
            chosen = lodestone.filter(pod, [n["name"] for n in nodes])["NodeNames"]
            assert chosen == [claim[2]], example
