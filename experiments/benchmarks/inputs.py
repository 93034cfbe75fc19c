"""Inputs of three sizes, from MASC's sentences, which no setting or speed-up was tuned on.

    python experiments/benchmarks/inputs.py FOLDER

Reading times are simulated from the default model, so that a fit has something to find.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import actr_parse
from actr_parse.analysis.garden_path import PAPER_PAIRS
from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.data.stimuli import load_text
from actr_parse.data.text import KEYS
from actr_parse.trees.node import to_text

WORDS = {"one": 1, "usual": 10_000, "large": 100_000}
TRIALS = {"one": (1, 40), "usual": (2_000, 40), "large": (10_000, 80)}  # words and readers
PAIRS = {"one": 1, "usual": 100, "large": 1_000}


def first_items(words, least):
    return words[words["item"] <= words["item"].iloc[least - 1]]


def lines(words):
    return words.groupby("item")["word"].agg(" ".join)


def garden_paths(openers, count):
    """The paper's pairs, each copy after a sentence of its own."""
    rows = []
    for pair, before in enumerate(openers[:count]):
        for row in PAPER_PAIRS.iloc[pair % 4 * 2 :][:2].itertuples():
            critical = len(before.split()) + row.critical
            rows.append((pair, row.condition, f"{before} {row.sentence}", critical))
    return pd.DataFrame(rows, columns=["pair", "condition", "sentence", "critical"])


def trials(words, readers, rng):
    table = pd.concat(words.assign(subject=reader) for reader in range(readers))
    slowness = rng.normal(0, 0.2, readers)[table["subject"]]
    rt = table["predicted_ms"] * rng.lognormal(slowness, 0.25)
    return table[["subject", *KEYS]].assign(rt=rt.round())


def sentences():
    """Shuffled trees, and the text of as many as the largest size needs."""
    trees = load_treebank("masc").trees
    trees = [trees[number] for number in np.random.default_rng(0).permutation(len(trees))[:9000]]
    return trees, lines(first_items(load_text(trees).words, WORDS["large"]))


def main(folder):
    rng, (trees, every) = np.random.default_rng(1), sentences()
    words = actr_parse.read(every.tolist())
    for size, least in WORDS.items():
        own = first_items(words, least)
        text = lines(own)
        (folder / f"{size}.txt").write_text("\n".join(text), encoding="utf-8")
        brackets = "\n".join(map(to_text, trees[: len(text)]))
        (folder / f"{size}.mrg").write_text(brackets, encoding="utf-8")
        means = own[KEYS].assign(rt=rng.normal(own["predicted_ms"], 25).round(1))
        means.to_csv(folder / f"{size}-means.csv", index=False)
        own[[*KEYS, "memory_surprisal", "depth"]].to_csv(folder / f"{size}-words.csv", index=False)
        shown, readers = TRIALS[size]
        times = trials(first_items(words, shown), readers, rng)
        times.to_csv(folder / f"{size}-trials.csv", index=False)
        pairs = garden_paths(every[every.str.endswith(".")], PAIRS[size])
        pairs.to_csv(folder / f"{size}-pairs.csv", index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
