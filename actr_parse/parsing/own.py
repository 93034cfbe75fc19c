"""A user's own parser object, whose results are checked before anything uses them."""

import hashlib
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.data.text import Sentence
from actr_parse.errors import InputError, suggestion
from actr_parse.memory.provenance import Provenance
from actr_parse.parsing.protocol import TOKEN_MEASURES, Analysis, StatisticalParser
from actr_parse.parsing.settings import ParserSettings
from actr_parse.progress import track
from actr_parse.trees.node import ROOT, Node, from_nltk, tagged_words
from actr_parse.trees.read import parse_trees

OWN = "python:"  # how a fit records such a parser, before its name


class OwnParser(Protocol):
    """All that a parser of your own needs. Pass it as `parser=`.

    A fit is tied to the `name`, so change that whenever the parser changes.
    """

    name: str

    def parse(self, tokens: list[str]) -> tuple[Any, Any]:
        """A sentence's tree, and a table with a row for each token.

        Tokens are as in the Penn Treebank: `did`, `n't`, `-LRB-`.
        The tree is an `nltk.Tree` or Penn brackets, with a Penn tag above each token. The table is
        a DataFrame or a dict of columns: `surprisal` in bits, and any of `syntactic_surprisal`,
        `entropy` and `depth`.
        """


class CheckedParser(StatisticalParser):
    """An `OwnParser` behind the `Parser` protocol. It runs in this process, whatever `jobs` is."""

    takes = ("gold_trees", "gaps")

    def __init__(self, own: OwnParser) -> None:
        name = getattr(own, "name", None)
        if isinstance(own, type) or not isinstance(name, str) or not hasattr(own, "parse"):
            raise InputError(
                "parser= takes a name, a file, a memory, or an object with a `name` and a method "
                f"`parse(tokens)`, not {own!r:.80}."
            )
        self.own, self.name, self.source = own, name, f"{OWN}{name}"
        self.sha256 = hashlib.sha256(self.source.encode()).hexdigest()
        self.provenance = Provenance()

    def __getstate__(self) -> dict[str, Any]:
        # Workers get the finished parse, so the user's object need not pickle.
        return vars(self) | {"own": None}

    def analyse(
        self, sentences: Sequence[Sentence], settings: ParserSettings, jobs: int | None, whole: bool
    ) -> list[Analysis]:
        analyses: list[Analysis] = []
        for number, sentence in enumerate(track(sentences, "Parsing"), 1):
            tokens = sentence.tokens
            result = self.own.parse(list(tokens))
            try:
                if type(result) is not tuple or len(result) != 2:
                    raise InputError(f"parse() must return (tree, table), not {result!r:.60}.")
                tree, table = _checked_tree(result[0], tokens), _checked_table(result[1], tokens)
                if analyses and tuple(table) != self.measures:
                    raise InputError("its table has other columns than the first sentence's.")
            except InputError as error:
                place = f"sentence {number} ('{' '.join(tokens):.40}')"
                raise InputError(f"The parser '{self.name}', {place}: {error}") from None
            self.measures = tuple(table)
            analyses.append(Analysis(tree, np.column_stack(list(table.values()))))
        return analyses


def _checked_tree(given: Any, tokens: Sequence[str]) -> Node:
    if not isinstance(given, str) and not hasattr(given, "leaves"):
        raise InputError(f"the tree must be an nltk.Tree or brackets, not {given!r:.60}.")
    trees = parse_trees(given, "its tree") if isinstance(given, str) else [from_nltk(given)]
    if len(trees) != 1:
        raise InputError(f"it gave {len(trees)} trees for one sentence.")
    leaves = [word for word, _ in tagged_words(trees[0])]
    for number, (leaf, token) in enumerate(zip(leaves, tokens, strict=False), 1):
        if leaf != token:
            raise InputError(f"leaf {number} of its tree is '{leaf}', but the token is '{token}'.")
    if len(leaves) != len(tokens):
        raise InputError(f"its tree has {len(leaves)} leaves for {len(tokens)} tokens.")
    (tree,) = trees
    return Node(ROOT, tree.children if tree.label in ("", ROOT, "TOP") else (tree,))


def _checked_table(given: Any, tokens: Sequence[str]) -> dict[str, Floats]:
    if not isinstance(given, dict | pd.DataFrame) or "surprisal" not in given:
        raise InputError("the table must be a DataFrame or a dict, with a column 'surprisal'.")
    for name in given:
        if name not in TOKEN_MEASURES:
            hint = suggestion(str(name), TOKEN_MEASURES)
            raise InputError(f"'{name}' is not a parser's measure. {hint}")
    return {name: _column(name, given[name], tokens) for name in TOKEN_MEASURES if name in given}


def _column(name: str, given: Any, tokens: Sequence[str]) -> Floats:
    try:
        values = np.array(given, float)
    except (TypeError, ValueError):
        raise InputError(f"'{name}' must hold numbers.") from None
    if values.shape != (len(tokens),):
        found = "×".join(map(str, values.shape or [1]))
        raise InputError(f"'{name}' has {found} values for {len(tokens)} tokens.")
    for place in np.flatnonzero(~np.isfinite(values) | (values < 0))[:1]:
        raise InputError(
            f"'{name}' is {values[place]:g} at '{tokens[place]}', but must be a finite number, 0 "
            "or more. Surprisal is minus the log probability, in bits."
        )
    return values
