import numpy as np
import pandas as pd
import pytest

from actr_parse.data.observed import ReadingTimes
from actr_parse.data.stimuli import load_text
from actr_parse.reading.task import prepare

SENTENCES = [
    "The company said that its profits rose sharply last year.",
    "Investors who the banks advised sold their shares on Monday.",
    "A spokesman declined to comment on the unusual agreement.",
    "Prices fell, and the government bought more wheat.",
]


@pytest.fixture(scope="session")
def task():
    return prepare(load_text(SENTENCES), "paper")


@pytest.fixture(scope="session")
def truth():
    return {"latency_factor": 0.05, "latency_exponent": 0.2}


@pytest.fixture(scope="session")
def timed():
    """Reading times with one observation for each word, or for the given rows."""

    def make(task, rt, **columns):
        rows = np.resize(np.arange(len(task.words)), len(rt))
        table = {"first_row": rows, "last_row": rows, "rt": rt} | columns
        return ReadingTimes(task.text, pd.DataFrame(table))

    return make


@pytest.fixture(scope="session")
def means(task, truth, timed):
    ms = task.simulate(truth)
    return timed(task, ms + np.random.default_rng(0).normal(0, 20, len(ms)))
