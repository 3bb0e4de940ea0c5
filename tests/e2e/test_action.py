"""The script of the GitHub Action, with the variables that a runner would set."""

import os
import re
import subprocess

import pytest
import yaml

from harness import lodestone_binary
from harness.process import REPOSITORY
from transcripts import SHOP

ACTION = REPOSITORY / ".github/actions/gate"


def run_action(folder, **inputs):
    """Returns the process, the summary and the outputs."""
    action = yaml.safe_load((ACTION / "action.yml").read_text())
    inputs = {name: each.get("default") for name, each in action["inputs"].items()} | inputs
    (step,) = action["runs"]["steps"]
    env = {
        name: inputs[re.findall(r"inputs\.(\w+)", text)[0]] for name, text in step["env"].items()
    }
    summary, outputs = folder / "summary.md", folder / "outputs"
    env |= {"GITHUB_STEP_SUMMARY": summary, "GITHUB_OUTPUT": outputs, "GITHUB_ACTION_PATH": ACTION}
    env["PATH"] = f"{lodestone_binary().parent}:{os.environ['PATH']}"
    argv = ["bash", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(argv, env=env, cwd=folder, capture_output=True, text=True, check=False)
    return done, summary.read_text(), outputs.read_text()


@pytest.mark.parametrize(
    ("edit", "status", "verdict", "words"),
    [
        (("", ""), 0, "passed", "all 6 pods fit"),
        (("replicas: 6", "replicas: 600"), 1, "failed", "of 600 pods"),
        (("replicas: 6", "replica: 6"), 2, "error", "did you mean replicas?"),
    ],
)
def test_the_answer_goes_to_the_summary(tmp_path, edit, status, verdict, words):
    (tmp_path / "my web.yaml").write_text((SHOP / "web.yaml").read_text().replace(*edit))
    flags = f"--snapshot {SHOP / 'cluster.yaml'}\n  --namespace shop"
    done, summary, outputs = run_action(tmp_path, files="my web.yaml\n\n", arguments=flags)
    assert (done.returncode, outputs) == (status, f"verdict={verdict}\n")
    assert summary.startswith(f"### Lodestone: {verdict}\n")
    assert words in summary and words in done.stdout


def test_what_a_manifest_is_called_stays_text(tmp_path):
    name = "$(touch ran) ``` <img src=x>.yaml"
    done, summary, _ = run_action(tmp_path, files=f"{name}\n::error::x", arguments="`touch ran` *")
    assert done.returncode == 2
    assert not (tmp_path / "ran").exists()
    assert all(line.startswith("    ") for line in summary.splitlines()[2:] if line)
    first, *_, last = done.stdout.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"
