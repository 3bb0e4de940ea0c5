"""Follows a page of the manual in one shell, as its reader would.

Each command of an `sh` block must succeed, and each of a `console` block must
print what stands under it. A `yaml` block that starts with "# NAME" is saved
under that name. With UPDATE_GOLDEN=1, the output on the page is written anew.
"""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from chart import Replica
from harness import find_program, free_port, lodestone_binary
from harness.process import REPOSITORY
from node_agents import losing_races, run_pod
from transcripts import ENTRY, compare

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_DONE = "the command ended with"
_PATIENCE = 600


class Reader:
    """A shell in a copy of the repository. The manual's port stands for a free one."""

    def __init__(self, folder, kubeconfig=None):
        root = folder / "lodestone"
        for part in ("charts", "deploy", "docs/examples"):
            shutil.copytree(REPOSITORY / part, root / part)
        (root / "build").mkdir()
        (root / "build/lodestone").symlink_to(lodestone_binary())
        env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        # The tutorial finds the program by itself.
        if kubeconfig:
            tools = [root / "build", find_program("kubectl").parent, find_program("helm").parent]
            env |= {"PATH": os.pathsep.join(map(str, [*tools, env["PATH"]]))}
            env |= {"KUBECONFIG": str(kubeconfig)}
        self._port = str(free_port())
        self._shell = subprocess.Popen(
            ["timeout", str(_PATIENCE), "bash"],
            cwd=root,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def close(self):
        with self._shell:
            os.killpg(self._shell.pid, signal.SIGKILL)

    def run(self, command):
        """Returns what it printed, and "[exit N]" unless N is 0."""
        command = command.replace("8888", self._port)
        print(f"{{ {command}\n}} </dev/null; echo {_DONE} $?", file=self._shell.stdin, flush=True)
        output = ""
        for line in self._shell.stdout:
            text, ended, status = line.partition(_DONE)
            output += text
            if ended:
                return output + (f"[exit {int(status)}]\n" if int(status) else "")
        raise TimeoutError(f"{command}\n{output}")

    def follow(self, page, section=None):
        """With the title of a `section`, only that part of the page."""
        text = part = page.read_text()
        if section:
            part = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
        compare(page, text.replace(part, _BLOCK.sub(self._follow_block, part)), may_update=True)

    def _follow_block(self, block):
        language, text = block.groups()
        if language == "console":
            return ENTRY.sub(lambda entry: f"$ {entry[1]}\n{self.run(entry[1])}", block[0])
        if language == "sh":
            commands = text.replace("\\\n", "").splitlines()
        else:
            assert language == "yaml", f"no test would run this block:\n{block[0]}"
            name = re.match(r"# (\S+)\n", text)
            commands = [f"printf %s {shlex.quote(text)} >{name[1]}"] if name else []
        for command in commands:
            output = self.run(command)
            assert "[exit " not in output, f"{command}\n{output}"
        return block[0]


@contextlib.contextmanager
def kubelets(cluster, namespace="lodestone-system"):
    """Starts and ends pods. Those of the release are ready once a Replica of theirs runs."""
    stop = threading.Event()

    def work():
        running, replica = None, None
        while not stop.wait(0.2):
            pods = cluster.api.list("Pod")
            deployment = cluster.api.find("Deployment", "lodestone", namespace)
            template = deployment and deployment["spec"]["template"]
            if template != running:
                successor = template and Replica(cluster, namespace, "lodestone")
                if replica:
                    replica.stop()
                running, replica = template, successor
            for pod in pods:
                with losing_races():
                    run_pod(cluster.api, pod)
        # It gives up its Lease, which the next test would otherwise wait for.
        if replica:
            replica.stop()

    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        try:
            yield
        finally:
            stop.set()
            working.result()
