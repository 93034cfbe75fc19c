"""Reading texts and tables of single trials, against pandas alone."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import cpu_seconds

from actr_parse.data.stimuli import load_text
from actr_parse.data.times import load_times

READERS = 80


def measure():
    words = load_text("natural-stories").words
    lines = [" ".join(story) for _, story in words.groupby("item")["word"]] * 10
    yield {
        "job": f"Split {10 * len(words):,} words",
        "value": cpu_seconds(load_text, lines),
        "unit": "s",
    }

    trials = pd.concat(words.assign(subject=f"reader{number}") for number in range(READERS))
    trials["rt"] = np.random.default_rng(0).lognormal(5.8, 0.4, len(trials)).round()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trials.csv")
        trials.to_csv(path, index=False)
        ours, baseline = cpu_seconds(load_times, path), cpu_seconds(pd.read_csv, path)
    yield {
        "job": f"Load, check and trim {len(trials):,} trials",
        "value": ours,
        "unit": "s",
        "baseline": f"pandas.read_csv alone: {baseline:.2f} s",
        "ratio": ours / baseline,
    }
