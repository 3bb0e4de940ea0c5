"""What processes cost, read from the kernel."""

import re
import time
from collections.abc import Iterable
from pathlib import Path

from harness import Process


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
