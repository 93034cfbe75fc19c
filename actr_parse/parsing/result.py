"""What a parser tells the reading model about a text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from actr_parse.data.text import Text
from actr_parse.trees.node import Node

GAP_COLUMNS = {"row": int, "label": str, "filler": int}
REBUILT_COLUMNS = {"row": int, "action": str, "label": str, "step_activation": float}


def typed_table(columns: dict[str, type], rows: list[tuple] | None = None) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def by_word(per_token: np.ndarray, text: Text) -> pd.api.typing.SeriesGroupBy:
    """The tokens' values, grouped by the displayed word that holds them."""
    return pd.Series(per_token).groupby(np.concatenate([s.rows for s in text.sentences]))


def word_tags(rows: Sequence[int], tags: Sequence[str]) -> dict[int, str]:
    """For each displayed word's row, the tag of its first token that is not punctuation."""
    found: dict[int, str] = {}
    for row, tag in zip(rows, tags, strict=True):
        if row not in found or (tag[:1].isalpha() and not found[row][:1].isalpha()):
            found[row] = tag
    return found


@dataclass(frozen=True)
class Parse:
    """Three tables in reading order, and a tree for each sentence.

    No figure for a word depends on a later word, unless gold trees guide the parser or the
    next word is made visible. A parser without a memory takes its tags from its final tree.

    `words`, a row per displayed word:
        tag             of the word's first token that is not punctuation
      from a memory:
        action, label   of the last step retrieved at the word that builds structure
        activation      mean activation A of the steps retrieved at the word
        step_activation the same on the scale of lexical activations (W divided among the cues)
        steps           how many steps were retrieved
        depth           unfinished trees or fragments held after the word
        closed          phrases completed at the word
        carrying        whether a filler still waits for its gap after the word
      from a parser that predicts words, those that it has of `depth` and:
        surprisal, syntactic_surprisal, entropy     in bits
        recovered       whether no parse could take the word, so that the search began afresh
      from a left-corner memory:
        reanalysis_probability  share of belief that the word overturns
        steps_rebuilt           steps that reanalysis retrieves again
        failure_probability     that the reader finds no parse at all

    `gaps`, a row per wh-retrieval: `row` (the word at which it happens), `label`, and `filler`
    (the row of the filler's last word, at most `row`).

    `rebuilt`, a row per retrieval in reanalysis: `row` (the word that forces it), `action`,
    `label` and `step_activation`.

    `token_probabilities` are a left-corner memory's predictions before priming by the passage.
    """

    words: pd.DataFrame
    gaps: pd.DataFrame = field(default_factory=partial(typed_table, GAP_COLUMNS))
    rebuilt: pd.DataFrame = field(default_factory=partial(typed_table, REBUILT_COLUMNS))
    trees: tuple[Node, ...] = ()
    token_probabilities: np.ndarray | None = None
