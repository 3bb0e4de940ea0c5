"""What processes cost, read from the kernel."""

import os
import re
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from harness import Process, lodestone_binary


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    cpu_seconds: float
    peak_mib: float


def run_command(arguments: list[str]) -> Finished:
    """Runs lodestone to its end, which must be an answer and not a fault."""
    argv = [str(lodestone_binary()), *arguments]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, ending, usage = os.wait4(process.pid, 0)
    if (status := os.waitstatus_to_exitcode(ending)) not in (0, 1):
        raise RuntimeError(f"lodestone {' '.join(arguments)} failed")
    return Finished(status, output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def cpu_seconds(process: Process) -> float:
    # The id that clock_getcpuclockid(3) gives. /proc counts only in hundredths.
    return time.clock_gettime(~process.pid << 3 | 2)


def peak_mib(process: Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) / 1024


def wait_for_quiet(processes: Iterable[Process]) -> None:
    """Waits, for at most 10 s, until together they use under a fifth of a core."""
    watched = list(processes)
    pause = 0.15
    for _ in range(int(10 / pause)):
        before = sum(map(cpu_seconds, watched))
        time.sleep(pause)
        if sum(map(cpu_seconds, watched)) - before < pause / 5:
            return
