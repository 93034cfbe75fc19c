"""A text, both as readers see it and as parsers do."""

from dataclasses import dataclass

import pandas as pd

from actr_parse.trees.node import Node

KEYS = ["item", "zone", "word"]  # the columns that name a word in every table
PASSAGE_WORDS = 200  # readers speed up within items as long as this


@dataclass(frozen=True)
class Sentence:
    """Treebank tokens, each tied to the row of the displayed word that holds it.

    `rows` never decreases, and every displayed word of the sentence has a token. `tree` is the
    normalised gold tree, whose leaves other than empty elements are the tokens. A user's own
    tree is `binding`: a reader ends on it. A corpus's is there to be compared with.
    """

    tokens: tuple[str, ...]
    rows: tuple[int, ...]
    tags: tuple[str | None, ...] | None = None
    tree: Node | None = None
    binding: bool = False


@dataclass(frozen=True)
class Text:
    """`words` has a row per displayed word, indexed from 0, each item's rows together.

    Its columns are `item`, `zone`, `word`, then any that the user's table had. `continuous`
    says that each item is a passage read in one go, as in Natural Stories.
    """

    words: pd.DataFrame
    sentences: tuple[Sentence, ...]
    continuous: bool = False

    @property
    def has_long_passages(self) -> bool:
        return self.continuous or bool(self.words["item"].value_counts().median() >= PASSAGE_WORDS)
