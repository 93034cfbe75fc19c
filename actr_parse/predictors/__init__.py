"""Predictors of reading time, by name: any parser's measures, and other people's rivals."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from actr_parse.data.text import KEYS, Text
from actr_parse.errors import InputError, suggestion
from actr_parse.language.case import ordinary_case
from actr_parse.language.tokens import word_length
from actr_parse.parsing.neural import GPT2, require_extra
from actr_parse.parsing.process import process
from actr_parse.parsing.registry import ParserSource, is_parser_name, load_parser, parser_names
from actr_parse.parsing.result import by_word
from actr_parse.parsing.settings import ParserSettings

RIVALS = ("length", "frequency", "ngram", "gpt2", "boston")
WITH_ARGUMENT = {"ngram": "TEXT", "kenlm": "FILE", "hf": "MODEL", "boston": "K"}
_MEASURES = "surprisal syntactic_surprisal lexical_surprisal entropy depth recovered"


def _is_rival(name: object) -> bool:
    return isinstance(name, str) and (name in RIVALS or name.partition(":")[0] in WITH_ARGUMENT)


def is_predictor(name: str) -> bool:
    return _is_rival(name) or is_parser_name(name)


def predictor_names() -> list[str]:
    return [*parser_names(), *RIVALS]


def predictor_table(
    source: ParserSource,
    text: Text,
    beam: int | None = None,
    jobs: int | None = 1,
    max_depth: int | None = None,
) -> pd.DataFrame:
    """`item`, `zone` and `word`, then the predictor's measures of each displayed word."""
    if isinstance(source, str) and _is_rival(source):
        if max_depth is not None:
            raise InputError(f"--max-depth is for neural parsers, not for '{source}'.")
        return text.words[KEYS].assign(**_rival_measures(source, text, beam, jobs))
    if isinstance(source, str) and not (is_parser_name(source) or os.path.exists(source)):  # noqa: PTH110
        hint = suggestion(source, predictor_names())
        raise InputError(f"{source}: no such parser file or name. {hint}")
    parser = load_parser(source)
    words = process(text, parser, ParserSettings(beam=beam, max_depth=max_depth), jobs).words
    if "surprisal" not in words:
        raise InputError(f"{parser.name}: this parser predicts no words, so it has no surprisal.")
    if "syntactic_surprisal" in words:
        # Belief in the parses moves by the parser's own prediction, which priming does not enter.
        # So a repeated word can move it by more bits than the word still costs. Priming is
        # knowledge of words: it takes from the lexical part, and then from the syntactic one.
        words["syntactic_surprisal"] = words.syntactic_surprisal.clip(upper=words.surprisal)
        words["lexical_surprisal"] = words.surprisal - words.syntactic_surprisal
    return text.words[KEYS].join(words[[name for name in _MEASURES.split() if name in words]])


def _rival_measures(
    name: str, text: Text, beam: int | None, jobs: int | None
) -> dict[str, pd.Series | np.ndarray]:
    kind, _, argument = name.partition(":")
    if name not in RIVALS and not argument:
        raise InputError(f"'{name}' is incomplete. Write {kind}:{WITH_ARGUMENT[kind]}.")
    if kind == "boston":
        from actr_parse.predictors.boston import parallel_parses, retrieval_costs

        costs = retrieval_costs(text.sentences, parallel_parses(argument, beam), jobs)
        return {"predicted_ms": by_word(costs, text).sum()}
    if beam is not None:
        raise InputError(f"'{name}' searches no beam, so it takes no --beam.")
    shown = text.words["word"]
    if kind == "length":
        return {"length": shown.map(word_length)}
    if kind == "frequency":
        from actr_parse.language.frequency import word_frequency, zipf

        return {"frequency": zipf(shown), "surprisal": -np.log2(word_frequency(shown))}
    if kind in ("ngram", "kenlm"):
        return {"surprisal": _ngram_surprisal(kind, argument, text)}
    return {"surprisal": _causal_surprisal(argument or GPT2, text.words)}


def _ngram_surprisal(kind: str, argument: str, text: Text) -> pd.Series:
    from actr_parse.predictors import ngram, training_data

    tokens = [sentence.tokens for sentence in text.sentences]
    if kind == "kenlm":
        return by_word(ngram.kenlm_surprisals(Path(argument), tokens), text).sum()
    model = ngram.train_kneser_ney(training_data.training_sentences(argument))
    return by_word(model.surprisals(tokens), text).sum()


def _causal_surprisal(model_name: str, words: pd.DataFrame) -> np.ndarray:
    require_extra()
    from actr_parse.predictors.language_models import load_causal_model, word_surprisals

    passages = [ordinary_case(list(item)) for _, item in words.groupby("item", sort=False)["word"]]
    return np.concatenate(word_surprisals(*load_causal_model(model_name), passages))
