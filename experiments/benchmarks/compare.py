"""The speed of `compare` and of the rivals that need no download."""

from collections.abc import Iterator

import numpy as np
from measuring import cpu_seconds

import actr_parse
from actr_parse.data.stimuli import load_text
from actr_parse.data.stimuli.selection import select_items
from actr_parse.predictors import predictor_table
from actr_parse.predictors.ngram import train_kneser_ney
from actr_parse.predictors.training_data import training_sentences


def measure() -> Iterator[dict]:
    stories = load_text("natural-stories")
    two = select_items(stories, "1,2")
    predictor_table("pcfg", load_text(["Compile the search."]))
    seconds = cpu_seconds(lambda: predictor_table("pcfg", two))
    yield {"job": "pcfg surprisal", "value": len(two.words) / seconds, "unit": "words/s"}

    sentences = training_sentences("open")
    seconds = cpu_seconds(lambda: train_kneser_ney(sentences))
    tokens = sum(map(len, sentences))
    yield {"job": "train a 5-gram", "value": tokens / seconds, "unit": "tokens/s"}

    random = np.random.default_rng(0)
    two_predictors = stories.words[["item", "zone", "word"]].assign(
        first=random.normal(size=len(stories.words)), second=random.normal(size=len(stories.words))
    )
    seconds = cpu_seconds(lambda: actr_parse.compare("natural-stories", two_predictors))
    yield {"job": "compare two predictors on 10,245 means", "value": seconds, "unit": "s"}
