"""Whole commands on two cores against one, in wall-clock time, start-up and output included."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from inputs import WORDS, sentences
from measuring import command

COMMANDS = (("read",), ("parse",))


def side_by_side(arguments, alone):
    """What the machine allows: its cores share caches, and perhaps more."""
    with ThreadPoolExecutor() as pool:
        seconds = sum(run.seconds for run in pool.map(lambda _: command(*arguments), (1, 2))) / 4
    job = "Two separate `--jobs 1` runs at once, for each text"
    return {"job": job, "value": seconds, "unit": "s", "ratio": alone / seconds}


def measure():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "text.txt")
        path.write_text("\n".join(sentences()[1]), encoding="utf-8")
        for arguments in COMMANDS:
            command(*arguments, "This compiles whatever is not yet in the cache.")
            alone, shared = (command(*arguments, path, "--jobs", jobs) for jobs in (1, 2))
            job = f"`{' '.join(arguments)} --jobs 2`"
            if shared.output != alone.output:
                raise SystemExit(f"{job} gave another result than one process.")
            yield {
                "job": f"{job} on {WORDS['large']:,} words",
                "value": shared.seconds,
                "unit": "s",
                "floor": "1.7 times one core",
                "baseline": f"`--jobs 1`: {alone.seconds:.1f} s",
                "ratio": alone.seconds / shared.seconds,
            }
            yield side_by_side((*arguments, path, "--jobs", 1), alone.seconds)
