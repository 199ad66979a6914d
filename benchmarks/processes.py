"""Timing whole processes, start-up and imports included."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

PROBMODELS = (Path(sys.executable).with_name("probmodels"),)


class Finished(NamedTuple):
    seconds: float
    #: Peak memory. It is never reported below this process's own, so keep this one small.
    megabytes: float
    output: str


def finish(command: Sequence[str | Path]) -> Finished:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    unit = 1 if sys.platform == "darwin" else 1024
    return Finished(seconds, usage.ru_maxrss * unit / 1e6, output)


def quickest(command: Sequence[str | Path], runs: int = 3) -> Finished:
    """The best run after a first, which fills the caches of kernels and files."""
    finish(command)
    return min(finish(command) for _ in range(runs))
