"""Whole commands with warm caches, in wall-clock time, start-up and output included."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cores import large_text

from actr_parse.data.treebanks import load_treebank

SENTENCE = "The pilot who the crew trusted landed the plane on a frozen lake."
NOT_CONVERGED = 3


def timed(*arguments):
    """Seconds and peak megabytes of one `actr-parse` command."""
    command = [sys.executable, "-m", "actr_parse", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, NOT_CONVERGED):
        raise SystemExit(f"{command} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 2 ** (
        20 if sys.platform == "darwin" else 10
    )


def measure():
    with tempfile.TemporaryDirectory() as folder:
        text, words = large_text(load_treebank("gum").trees, 10_000)
        path = Path(folder, "text.txt")
        path.write_text(text, encoding="utf-8")
        small = {
            "`--help`": (0.4, ["--help"]),
            "`read`, one sentence": (3, ["read", SENTENCE]),
            "`read --model paper`, one sentence": (3, ["read", SENTENCE, "--model", "paper"]),
            "`parse`, one sentence": (None, ["parse", SENTENCE]),
            "`demo`": (None, ["demo", "--out", Path(folder, "demo")]),
        }
        large = {
            f"`read`, {words:,} words": (30, ["read", path]),
            f"`read --model paper`, {words:,} words": (None, ["read", path, "--model", "paper"]),
        }
        for job, (floor, arguments) in (small | large).items():
            if job in small:
                timed(*arguments)  # fills the caches
            seconds, megabytes = timed(*arguments)
            yield {"job": job, "value": seconds, "unit": f"s, {megabytes:.0f} MB", "floor": floor}
