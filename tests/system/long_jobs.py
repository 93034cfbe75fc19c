"""A small case of every long job, each of several parts. Files are named from the current folder.

Run as a script, it does them all and then fails, which leaves their parts in the cache.
"""

import itertools
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

import actr_parse
from actr_parse.jobs import long_job, resume
from actr_parse.trees.read import parse_trees

NOUNS = ("dog", "banker", "café", "report", "child", "market", "horse")
VERBS = ("saw", "sold", "liked", "found", "advised")
TRIPLES = list(itertools.product(NOUNS, VERBS, NOUNS))
SENTENCES = [f"The {a} {verb} the {b}." for a, verb, b in TRIPLES]
TREES = "\n".join(
    f"(S (NP (DT The) (NN {a})) (VP (VBD {verb}) (NP (DT the) (NN {b}))) (. .))"
    for a, verb, b in TRIPLES
)


def write_inputs():
    Path("trees.mrg").write_text(TREES, encoding="utf-8")
    actr_parse.harvest("trees.mrg", "own.memory", "shift-reduce")
    shutil.copy(Path(__file__).parent / "formats" / "parser-1.safetensors", "own.safetensors")


def _times(sentences, readers=0):
    rows = [(i, z, w) for i, s in enumerate(sentences, 1) for z, w in enumerate(s.split(), 1)]
    table = pd.DataFrame(rows, columns=["item", "zone", "word"])
    if readers:
        table = pd.concat([table.assign(subject=n) for n in range(readers)], ignore_index=True)
    noise = np.random.default_rng(0).normal(0, 20, len(table))
    return table.assign(rt=320 + 8 * table["word"].str.len() + noise)


def _pairs():
    rows = [
        (pair, condition, sentence.replace(" the ", article), 5)
        for pair, sentence in enumerate(SENTENCES[:30])
        for condition, article in (("ambiguous", " the "), ("control", " a "))
    ]
    return pd.DataFrame(rows, columns=["pair", "condition", "sentence", "critical"])


def _harvest(system, copies, **where):
    return actr_parse.harvest(parse_trees(TREES, "") * copies, system=system, **where).sha256


def _fit(model, sentences, **where):
    short = {"draws": 20, "tune": 10, "chains": 2, "cross_validate": True}
    fit = actr_parse.fit(_times(sentences), model, **short, **where)
    return pd.DataFrame({name: draws.ravel() for name, draws in fit.draws.items()}), fit.predictions


def _compare(**where):
    times = _times(SENTENCES[::11], readers=4)
    words = times[times["subject"] == 0][["item", "zone", "word"]]
    a, b = np.random.default_rng(1).normal(size=(2, len(words)))
    found = actr_parse.compare(times, words.assign(a=a, b=b), formula="rt ~ (1 | subject)", **where)
    return found.models, found.coefficients


JOBS = {
    "harvest": lambda **where: _harvest("shift-reduce", 17, **where),
    "harvest left-corner": lambda **where: _harvest("left-corner", 9, **where),
    "parse": lambda **where: actr_parse.parse(SENTENCES[:120], "own.memory", **where),
    "evaluate": lambda **where: actr_parse.evaluate("trees.mrg", **where).drop("words_per_second"),
    "read": lambda **where: actr_parse.read(SENTENCES[:60], **where),
    "read by pyactr": lambda **where: actr_parse.read(SENTENCES[:3], engine="pyactr", **where),
    "garden-path": lambda **where: actr_parse.garden_path(_pairs(), "paper", **where).words,
    "surprisal pcfg": lambda **where: actr_parse.surprisal(SENTENCES[:110], "pcfg", 10, **where),
    "surprisal neural": lambda **where: actr_parse.surprisal(
        SENTENCES[:40], "own.safetensors", 200, **where
    ),
    "chains and folds": lambda **where: _fit("paper", SENTENCES[:30:8], **where),
    "fit by simulation": lambda **where: _fit("race", ["Dogs bark.", "Prices fell."], **where),
    "compare": _compare,
}
if not find_spec("torch"):
    del JOBS["surprisal neural"]

if __name__ == "__main__":
    resume.SAVE_AFTER_S = 0
    with long_job():
        for job in JOBS.values():
            job()
        raise SystemExit(9)
