"""Time every command and its Python function at three sizes, and print one Markdown table.

    python experiments/every_command.py [--inputs FOLDER] [COMMAND...]

"Cold" is with every cache empty, as after installing. From Python the caches are full, and the
first call still loads libraries and compiled code. Needs the corpora, the `neural` extra, an
otherwise idle machine and an hour and a half.
"""

import argparse
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmark import cell
from benchmarks.measuring import command, python

REPEATED_BELOW_S = 30  # a longer job is run once, warm, since start-up is the lesser part of it
CACHES = ("NUMBA_CACHE_DIR", "ACTR_PARSE_CACHE", "MPLCONFIGDIR")
WORDS = {"one": "one sentence", "usual": "10,000 words", "large": "100,000 words"}
TRIALS = {"one": "one sentence, 40 readers", "usual": "80,000 trials", "large": "800,000 trials"}
PAIRS = {"one": "one pair", "usual": "100 pairs", "large": "1,000 pairs"}
TREEBANKS = {
    "one.mrg": "one sentence",
    "ptb-sample": "the Penn sample",
    "open": "all open treebanks",
}
CALLS = """
import time, actr_parse
for call in (1, 2):
    start = time.perf_counter()
    actr_parse.{call}
    print("SECONDS", time.perf_counter() - start)
"""


class Job(NamedTuple):
    title: str
    size: str
    inputs: list[str]
    options: dict[str, str]
    settings: tuple[tuple[str, int], ...] = ()

    @property
    def name(self):
        return self.title.split()[0]

    def arguments(self, run):
        """Each run writes to a place of its own, so that none resumes another."""
        options = {f"--{key}": value.format(run=run) for key, value in self.options.items()}
        pairs = [word for pair in options.items() for word in pair]
        settings = [f"--set={key}={value}" for key, value in self.settings]
        return [*self.title.split(), *self.inputs, *pairs, *settings]

    def call(self):
        flags = self.title.split()[1:]
        options = self.options | dict(zip(flags[::2], flags[1::2], strict=True))
        named = [f"{key.strip('-')}={value!r}.format(run=call)" for key, value in options.items()]
        named += [f"settings={dict(self.settings)}"] if self.settings else []
        return f"{self.name.replace('-', '_')}({', '.join([*map(repr, self.inputs), *named])})"


def jobs():
    """Each title's smallest job comes first, and its cold run fills the caches for the rest."""
    yield Job("demo", "", [], {"out": "demo-{run}"})
    for title in ("harvest", "harvest --system shift-reduce"):
        for source, size in TREEBANKS.items():
            yield Job(title, size, [source], {"out": "{run}.memory"})
    for title in ("parse", "evaluate", "read", "read --model paper", "surprisal"):
        for key, size in WORDS.items():
            yield Job(title, size, [f"{key}.mrg" if title == "evaluate" else f"{key}.txt"], {})
    for key, size in PAIRS.items():
        yield Job("garden-path", size, [f"{key}-pairs.csv"], {"out": "pairs-{run}"})
    for key, size in WORDS.items():
        options = {"predictors": f"{key}-words.csv", "out": "comparison-{run}"}
        if key != "one":  # one sentence leaves nothing to hold out
            yield Job("compare", f"means of {size}", [f"{key}-means.csv"], options)
    for key, size in TRIALS.items():
        options = {"predictors": "large-words.csv", "out": "comparison-{run}"}
        if key != "one":
            yield Job("compare", size, [f"{key}-trials.csv"], options)
    for model, sizes in ("reader", ["one", "usual"]), ("paper", WORDS):
        for key in sizes:
            out = {"out": f"{model}-{key}-{{run}}"}
            yield Job(f"fit --model {model}", f"means of {WORDS[key]}", [f"{key}-means.csv"], out)
    for key, size in TRIALS.items():
        yield Job("fit --model paper", size, [f"{key}-trials.csv"], {"out": "trials-{run}"})
    for key in ("one", "usual"):
        fits = [f"{model}-{key}-warm" for model in ("reader", "paper")]
        yield Job("compare-fits", f"two fits of {WORDS[key]}", fits, {})
    for key in ("usual", "large"):
        out, brief = {"out": f"{key}-{{run}}.safetensors"}, (("epochs", 1), ("reinforce_epochs", 0))
        yield Job("train --vectors none", f"an epoch of {WORDS[key]}", [f"{key}.mrg"], out, brief)


def environment(caches):
    places = {name: str(caches / name) for name in CACHES}
    return os.environ | places | {"PYTENSOR_FLAGS": f"base_compiledir={caches / 'pytensor'}"}


def cells(job, folder, filled):
    """`filled` maps each title that has run to the caches that it left."""

    def run(name, caches):
        return command(*job.arguments(name), cwd=folder, env=environment(caches))

    empty = Path(tempfile.mkdtemp(dir=folder))
    cold = None if job.title in filled else run("cold", empty)
    caches = filled.setdefault(job.title, empty)
    warm, calls = run("warm", caches), [None, None]
    if warm.seconds < REPEATED_BELOW_S:
        cold = cold or run("cold", empty)
        output = python("-c", CALLS.format(call=job.call()), cwd=folder, env=environment(caches))
        calls = [float(line[8:]) for line in output.output.splitlines() if line[:8] == "SECONDS "]
    times = ("" if s is None else cell(s) for s in (cold and cold.seconds, warm.seconds, *calls))
    return f"`{job.title}`", job.size, *times, f"{warm.megabytes:,.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", help="by default, all")
    parser.add_argument("--inputs", type=Path, help="a folder that benchmarks/inputs.py has filled")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, filled = Path(name), {}
        if chosen.inputs:
            for path in chosen.inputs.iterdir():
                (folder / path.name).symlink_to(path.resolve())
        else:
            python(Path(__file__).parent / "benchmarks" / "inputs.py", folder)
        print("| Command | Input | Cold | Warm | Python, first call | Second call | Peak MB |")
        print("|---|---|--:|--:|--:|--:|--:|")
        for job in jobs():
            if job.name in (chosen.commands or [job.name]):
                print(f"| {' | '.join(cells(job, folder, filled))} |", flush=True)


if __name__ == "__main__":
    main()
