"""Other people's predictors of reading time, by name. Each loads only when it is used."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from actr_parse.data.text import KEYS, Sentence, Text
from actr_parse.errors import InputError
from actr_parse.language.case import ordinary_case
from actr_parse.language.tokens import word_length
from actr_parse.parsing.neural import GPT2
from actr_parse.trees.node import Node

RIVALS = ("length", "frequency", "ngram", "gpt2", "pcfg", "boston")
WITH_ARGUMENT = {
    "ngram": "TEXT",
    "kenlm": "FILE",
    "hf": "MODEL",
    "pcfg": "TREEBANK",
    "boston": "K",
}


def is_rival(name: str) -> bool:
    return name in RIVALS or name.partition(":")[0] in WITH_ARGUMENT


def _kind_and_argument(name: str) -> tuple[str, str]:
    kind, _, argument = name.partition(":")
    if name not in RIVALS and not argument:
        raise InputError(f"'{name}' is incomplete. Write {kind}:{WITH_ARGUMENT[kind]}.")
    return kind, argument


def rival_table(
    name: str, text: Text, beam: int | None = None, jobs: int | None = 1
) -> pd.DataFrame:
    """`item`, `zone`, `word`, and the rival's own columns."""
    kind, argument = _kind_and_argument(name)
    if beam is not None and kind not in ("pcfg", "boston"):
        raise InputError(f"'{name}' searches no beam, so it takes no --beam.")
    words = text.words[KEYS]
    if kind == "length":
        return words.assign(length=words["word"].map(word_length))
    if kind == "frequency":
        from actr_parse.language.frequency import word_frequency, zipf

        bits = -np.log2(word_frequency(words["word"]))
        return words.assign(frequency=zipf(words["word"]), surprisal=bits)
    if kind in ("ngram", "kenlm"):
        return words.assign(surprisal=_ngram_surprisal(kind, argument, text))
    if kind in ("gpt2", "hf"):
        return words.assign(surprisal=_causal_surprisal(argument or GPT2, words))
    if kind == "boston":
        from actr_parse.predictors.boston import parallel_parses, retrieval_costs

        costs = retrieval_costs(text.sentences, parallel_parses(argument, beam), jobs)
        return words.assign(predicted_ms=by_word(costs, text).sum())
    return words.join(_pcfg_measures(argument, text, beam, jobs))


def rival_trees(
    name: str, sentences: Sequence[Sentence], beam: int | None = None, jobs: int | None = 1
) -> list[Node]:
    kind, argument = _kind_and_argument(name)
    if kind != "pcfg":
        raise InputError(f"'{name}' builds no trees. Of the rivals, only pcfg does.")
    from actr_parse.parsing.pcfg.parser import analyse_sentences

    analyses = analyse_sentences(sentences, _grammar_file(argument), beam, jobs, to_the_end=True)
    return [analysis.tree for analysis in analyses]


def rival_training_hashes(name: str) -> set[str]:
    """The SHA-256 of each treebank file that a rival parser learnt from."""
    from actr_parse.parsing.pcfg.grammar import training_hashes

    kind, argument = _kind_and_argument(name)
    return training_hashes(_grammar_file(argument)) if kind == "pcfg" else set()


def by_word(per_token: np.ndarray, text: Text) -> pd.api.typing.SeriesGroupBy:
    """The tokens' values, grouped by the displayed word that holds them."""
    return pd.Series(per_token).groupby(np.concatenate([s.rows for s in text.sentences]))


def _ngram_surprisal(kind: str, argument: str, text: Text) -> pd.Series:
    from actr_parse.predictors import ngram, training_data

    tokens = [sentence.tokens for sentence in text.sentences]
    if kind == "kenlm":
        return by_word(ngram.kenlm_surprisals(Path(argument), tokens), text).sum()
    model = ngram.train_kneser_ney(training_data.training_sentences(argument))
    return by_word(model.surprisals(tokens), text).sum()


def _causal_surprisal(model_name: str, words: pd.DataFrame) -> np.ndarray:
    from actr_parse.parsing.neural import require_extra

    require_extra()
    from actr_parse.predictors.language_models import load_causal_model, word_surprisals

    passages = [ordinary_case(list(item)) for _, item in words.groupby("item", sort=False)["word"]]
    return np.concatenate(word_surprisals(*load_causal_model(model_name), passages))


def _grammar_file(treebank: str) -> Path:
    from actr_parse.parsing.pcfg import parser as pcfg
    from actr_parse.predictors import training_data

    return training_data.trained_grammar(treebank) if treebank else pcfg.SHIPPED


def _pcfg_measures(treebank: str, text: Text, beam: int | None, jobs: int | None) -> pd.DataFrame:
    from actr_parse.parsing.pcfg.parser import analyse_sentences

    grammar = _grammar_file(treebank)
    analyses = analyse_sentences(text.sentences, grammar, beam, jobs, to_the_end=False)
    surprisal, depth, entropy, recovered = np.vstack([a.measures for a in analyses]).T
    return pd.DataFrame(
        {
            "surprisal": by_word(surprisal, text).sum(),
            "entropy": by_word(entropy, text).last(),
            "depth": by_word(depth, text).last(),
            "recovered": by_word(recovered, text).max() > 0,
        }
    )
