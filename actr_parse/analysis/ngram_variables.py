"""The n-gram confounds of both papers' baselines."""

from functools import cache, partial

import numpy as np
import pandas as pd

from actr_parse.analysis.variables import Source
from actr_parse.data.corpora import corpus_path
from actr_parse.data.text import Text
from actr_parse.files import read_text
from actr_parse.language.frequency import word_frequency
from actr_parse.parsing.result import by_word
from actr_parse.predictors import predictor_table
from actr_parse.predictors.ngram import train_kneser_ney
from actr_parse.predictors.training_data import training_sentences

TABLE_4 = {"log_frequency": 1, "log_bigram": 2, "log_trigram": 3}


def ngram_variables(text: Text, natural_stories: bool) -> dict[str, Source]:
    """Table 4 takes its counts from Natural Stories, which supplies them; other texts get ours."""
    training = cache(lambda: training_sentences(""))

    def log_probability(order: int) -> pd.Series:
        if natural_stories:
            return _corpus_counts(text.words, order)
        if order == 1:
            return pd.Series(np.log(word_frequency(text.words["word"])))
        bits = train_kneser_ney(training(), order).surprisals([s.tokens for s in text.sentences])
        return -np.log(2) * by_word(bits, text).sum()

    sources: dict[str, Source] = {"ngram": lambda: predictor_table("ngram", text)["surprisal"]}
    return sources | {name: partial(log_probability, order) for name, order in TABLE_4.items()}


def _corpus_counts(words: pd.DataFrame, order: int) -> pd.Series:
    """ln count for single words, and ln(count / the context's count) for longer n-grams.

    Counts are raised by one, since some are 0. After an unseen context there is no value.
    """
    logs = {}
    for line in read_text(corpus_path("natural-stories") / f"freqs/freqs-{order}.tsv").splitlines():
        code, _, _, count, context = line.split("\t")
        item, zone, part = code.split(".", 2)
        out_of = 1.0 if order == 1 else float(context)
        if part == "word" and out_of:
            logs[int(item), int(zone)] = np.log((float(count) + 1) / out_of)
    return pd.Series([logs.get(p, np.nan) for p in zip(words["item"], words["zone"], strict=True)])
