"""Waiting on conditions."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Generous, so that a loaded machine is slow rather than flaky.
DEFAULT_TIMEOUT = 120.0


def wait_for(probe: Callable[[], T | None], what: str, timeout: float = DEFAULT_TIMEOUT) -> T:
    """Returns the first true result of `probe`, or raises TimeoutError naming `what`."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.3, 0.5)
    return result


def stays(probe: Callable[[], object], what: str, seconds: float) -> None:
    """Raises AssertionError if `probe` turns false within `seconds`."""
    deadline = time.monotonic() + seconds
    while probe():
        if time.monotonic() > deadline:
            return
        time.sleep(0.2)
    raise AssertionError(f"no longer true: {what}")
