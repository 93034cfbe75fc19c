"""The two clocks. This imports no library: a child's peak memory starts from its parent's size."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

NOT_CONVERGED = 3


class Run(NamedTuple):
    """`megabytes` is the peak of the largest process."""

    seconds: float
    megabytes: float
    output: str


def cpu_seconds(work, *arguments, repeats=1):
    """The least of so many runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def python(*arguments, **options):
    """A new Python process, by the wall clock."""
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes, **options) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, NOT_CONVERGED):
        raise SystemExit(f"{' '.join(command)} failed.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(time.perf_counter() - start, megabytes, output)


def command(*arguments, **options):
    """One `actr-parse` command, start-up and output included."""
    return python("-m", "actr_parse", *arguments, **options)
