"""Runs the command line as a user would, and checks transcripts of it.

A transcript is lines of "$ COMMAND", each followed by what it prints, and by
"[exit N]" unless N is 0. With UPDATE_GOLDEN=1 the files are written anew.
"""

import difflib
import os
import re
import shlex
import shutil
import subprocess

import yaml

from harness import lodestone_binary
from harness.process import REPOSITORY

SHOP = REPOSITORY / "docs/examples/shop"
GOLDEN = REPOSITORY / "tests/golden"
COMMANDS = ("explain", "simulate", "audit")
_PAGES = "README", "docs/audit", "docs/capacity", "docs/rebalance"
PAGES = [REPOSITORY / f"{name}.md" for name in _PAGES]
TRANSCRIPTS = [GOLDEN / f"{name}.txt" for name in COMMANDS] + PAGES
ENTRY = re.compile(r"^\$ (.*)\n(?:(?!\$ |```).*\n)*", re.MULTILINE)


def lodestone(*arguments, stdin=None, env=None):
    return subprocess.run(
        [lodestone_binary(), *arguments],
        input=stdin,
        env=env,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def shop_objects():
    return list(yaml.safe_load_all((SHOP / "cluster.yaml").read_text()))


class Shell:
    """In a folder with the example manifests. Its `lodestone` always gets `flags`."""

    def __init__(self, folder, *flags, env=None):
        self.folder = folder / "shell"
        self.folder.mkdir()
        for path in [SHOP / "web.yaml", *GOLDEN.glob("*.yaml")]:
            shutil.copy(path, self.folder)
        binary, extra = shlex.quote(str(lodestone_binary())), shlex.join(map(str, flags))
        self._prelude = f'lodestone() {{ {binary} "$@" {extra}; }}\n'
        self._env = {**os.environ, **(env or {})}

    def run(self, command):
        done = subprocess.run(
            ["bash", "-c", self._prelude + command],
            cwd=self.folder,
            env=self._env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
            check=False,
        )
        return done.stdout + (f"[exit {done.returncode}]\n" if done.returncode else "")

    def check(self, path, may_update=False):
        text = path.read_text()
        actual, count = ENTRY.subn(lambda entry: f"$ {entry[1]}\n{self.run(entry[1])}", text)
        assert count > 0, f"{path} has no commands"
        compare(path, actual, may_update)


def compare(path, actual, may_update):
    if may_update and os.environ.get("UPDATE_GOLDEN"):
        path.write_text(actual)
    expected = path.read_text()
    diff = difflib.unified_diff(expected.splitlines(), actual.splitlines(), lineterm="")
    assert actual == expected, "\n".join([str(path), *diff])
