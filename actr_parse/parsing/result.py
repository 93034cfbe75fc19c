"""What a parser tells the reading model about a text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from actr_parse.data.text import Text
from actr_parse.transitions.left_corner.relations import Relations
from actr_parse.trees.node import Node

GAP_COLUMNS = {"row": int, "label": str, "filler": int}
RELATION_COLUMNS = ("role", "subject_row", "subject_tag", "subject_conjoined")
STEP_COLUMNS = {"row": int, "step_activation": float, "relative_activation": float}
REBUILT_COLUMNS = {**STEP_COLUMNS, "action": str, "label": str, "retry": bool}


def typed_table(
    columns: dict[str, type], rows: list[tuple] | np.ndarray | None = None
) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def by_word(per_token: np.ndarray, text: Text) -> pd.api.typing.SeriesGroupBy:
    """The tokens' values, grouped by the displayed word that holds them."""
    return pd.Series(per_token).groupby(np.concatenate([s.rows for s in text.sentences]))


def word_tokens(rows: Sequence[int], tags: Sequence[str]) -> dict[int, int]:
    """For each displayed word's row, its first token that is not punctuation."""
    found: dict[int, int] = {}
    for token, row in enumerate(rows):
        if row not in found or tags[token][:1].isalpha() > tags[found[row]][:1].isalpha():
            found[row] = token
    return found


def word_tags(rows: Sequence[int], tags: Sequence[str]) -> dict[int, str]:
    return {row: tags[token] for row, token in word_tokens(rows, tags).items()}


def relation_columns(
    rows: Sequence[int], tags: Sequence[str], relations: Sequence[Relations]
) -> dict[str, list]:
    """`RELATION_COLUMNS` for a sentence's displayed words, from those of its tokens."""
    words = word_tokens(rows, tags)
    subjects = {
        row: found.subject
        for row, found in zip(rows, relations, strict=True)
        if found.subject and rows[found.subject.head] < row
    }
    return {
        "role": [relations[token].role for token in words.values()],
        "subject_row": [rows[subjects[row].head] if row in subjects else -1 for row in words],
        "subject_tag": [subjects[row].head_tag if row in subjects else "" for row in words],
        "subject_conjoined": [row in subjects and subjects[row].coordinated for row in words],
    }


class Repair(NamedTuple):
    """The store of partial trees just before the word that forces a reanalysis, and after it."""

    row: int
    before: tuple[Node, ...]
    after: tuple[Node, ...]


@dataclass(frozen=True)
class Parse:
    """Four tables in reading order, and a tree for each sentence.

    No figure for a word depends on a later word, unless gold trees guide the parser or the
    next word is made visible. But only a left-corner memory gives roles and subjects as it goes;
    for other parsers they come from the final tree, as do tags for a parser without a memory.

    `words`, a row per displayed word:
        tag             of the word's first token that is not punctuation
        role            subject or object, for a word in such a noun phrase; otherwise other
        subject_row     for a finite verb, the row of its subject's head; otherwise −1
        subject_tag     that head's tag in the parse held at the verb
        subject_conjoined   whether that subject is a coordination
        doubt           at a sentence's last word, what is doubtful about its tree, if anything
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
        previous_tag            of the token before the word, in the parse that is now preferred
        repair_share            the chance that one attempt at a repair finds the new parse
        failure_probability     that the reader finds no parse at all

    `gaps`, a row per wh-retrieval: `row` (the word at which it happens), `label`, and `filler`
    (the row of the filler's last word, at most `row`).

    `steps`, a row per step that a left-corner memory retrieves: `row`, `step_activation`, and
    `relative_activation`, which is the log of its share among its rivals.

    `rebuilt`, a row per retrieval in reanalysis: the same, where `row` is the word that forces it,
    with `action`, `label`, and whether it is a `retry` of the row before.

    `token_probabilities` are a left-corner memory's predictions before priming by the passage.
    `failed` has the last row of each sentence for which no whole parse was found.
    """

    words: pd.DataFrame
    gaps: pd.DataFrame = field(default_factory=partial(typed_table, GAP_COLUMNS))
    rebuilt: pd.DataFrame = field(default_factory=partial(typed_table, REBUILT_COLUMNS))
    trees: tuple[Node, ...] = ()
    token_probabilities: np.ndarray | None = None
    repairs: tuple[Repair, ...] = ()
    failed: frozenset[int] = frozenset()
    steps: pd.DataFrame = field(default_factory=partial(typed_table, STEP_COLUMNS))
