"""Whole commands on two cores against one, in wall-clock time, start-up and output included."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from actr_parse.data.tokens import detokenise
from actr_parse.data.treebanks import load_treebank
from actr_parse.trees.node import tagged_words

WORDS = {"parse": 100_000, "read": 40_000}


def large_text(trees, least):
    lines, words = [], 0
    for tree in trees:
        shown, _ = detokenise([token for token, _ in tagged_words(tree)])
        lines.append(" ".join(shown))
        if (words := words + len(shown)) >= least:
            break
    return "\n".join(lines), words


def _run(command, text, jobs):
    arguments = [sys.executable, "-m", "actr_parse", command, text, "--jobs", str(jobs)]
    start = time.perf_counter()
    output = subprocess.run(arguments, capture_output=True, check=True).stdout
    return time.perf_counter() - start, output


def measure():
    trees = load_treebank("gum").trees
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "text.txt")
        for command, least in WORDS.items():
            text, words = large_text(trees, least)
            path.write_text(text, encoding="utf-8")
            _run(command, "This compiles whatever is not yet in the cache.", 1)
            (one_s, alone), (two_s, shared) = (_run(command, path, jobs) for jobs in (1, 2))
            if shared != alone:
                raise SystemExit(f"{command} --jobs 2 gave another result than --jobs 1.")
            yield {
                "job": f"`{command} --jobs 2` on {words:,} words",
                "value": two_s,
                "unit": "s",
                "floor": "1.7 times one core",
                "baseline": f"`--jobs 1`: {one_s:.1f} s",
                "ratio": one_s / two_s,
            }
