"""What every parser offers: words in, trees and a word table out."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import fields
from typing import ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.data.text import Sentence, Text
from actr_parse.errors import InputError
from actr_parse.memory.provenance import Provenance
from actr_parse.memory.store import Memory
from actr_parse.parsing.records import Parsed, TokenExplanation
from actr_parse.parsing.result import Parse, by_word
from actr_parse.parsing.settings import MAX_BEAM, ParserSettings
from actr_parse.trees.node import Node

# How the measures of a displayed word follow from those of its tokens.
TOKEN_MEASURES = {
    "surprisal": "sum",
    "syntactic_surprisal": "sum",
    "entropy": "last",
    "depth": "last",
    "recovered": "any",
}


@runtime_checkable
class Parser(Protocol):
    """A parser, as `registry.load_parser` gives it. `parsing.process` puts it to work.

    name         as the user gave it, for messages
    source       what `load_parser` needs to find it again, from any folder
    sha256       ties fitted values to it
    provenance   the trees that it learned from
    memory       the chunks that it retrieves; without any, its steps have no activations
    takes        the settings that it heeds; `tags` if it uses a text's; `gaps` if it builds any
    looks_ahead  whether `process` depends on the setting `lookahead`
    """

    name: str
    source: str
    sha256: str
    provenance: Provenance
    memory: Memory | None = None
    takes: ClassVar[tuple[str, ...]]
    looks_ahead: ClassVar[bool] = False
    widest_beam: ClassVar[int] = MAX_BEAM

    @abstractmethod
    def trees(
        self, sentences: Sequence[Sentence], settings: ParserSettings, jobs: int | None
    ) -> list[Parsed]:
        """The best tree for each whole sentence."""

    @abstractmethod
    def process(self, text: Text, settings: ParserSettings, jobs: int | None) -> Parse:
        """What happens at each displayed word, as the text is read from left to right."""

    def explain(self, sentence: Sentence, settings: ParserSettings) -> list[TokenExplanation]:
        raise InputError(f"The parser '{self.name}' retrieves no chunks, so it has none to show.")

    def lookahead_activation(
        self, text: Text, settings: ParserSettings, jobs: int | None
    ) -> Floats:
        """Each displayed word's mean step activation with the next word in view, as in the paper.

        It depends on later words, so no reading time is made from it.
        """
        raise InputError(f"{self.name}: only a shift-reduce memory looks at the next word.")

    def check(self, settings: ParserSettings) -> None:
        """Refuse a setting that would do nothing, or that asks too much."""
        unset = ParserSettings()
        for name in (field.name for field in fields(settings)):
            if name not in self.takes and getattr(settings, name) != getattr(unset, name):
                raise InputError(f"The parser '{self.name}' has no setting {name}. Leave it out.")
        if (settings.beam or 1) > self.widest_beam:
            raise InputError(
                f"beam must be a whole number from 1 to {self.widest_beam}, not {settings.beam}."
            )


class Analysis(NamedTuple):
    """A sentence's tree, and a row for each token of the measures that the parser names."""

    tree: Node
    measures: Floats


class StatisticalParser(Parser):
    """A parser without a memory. It gives each sentence an `Analysis`, and the rest follows."""

    measures: tuple[str, ...]

    @abstractmethod
    def analyse(
        self, sentences: Sequence[Sentence], settings: ParserSettings, jobs: int | None, whole: bool
    ) -> list[Analysis]:
        """With `whole`, the search may use later words, and the measures count for nothing."""

    def trees(
        self, sentences: Sequence[Sentence], settings: ParserSettings, jobs: int | None
    ) -> list[Parsed]:
        analyses = self.analyse(sentences, settings, jobs, whole=settings.lookahead)
        return [Parsed(analysis.tree) for analysis in analyses]

    def process(self, text: Text, settings: ParserSettings, jobs: int | None) -> Parse:
        analyses = self.analyse(text.sentences, settings, jobs, whole=False)
        tokens = np.vstack([analysis.measures for analysis in analyses])
        words = {
            name: by_word(values, text).agg(TOKEN_MEASURES[name])
            for name, values in zip(self.measures, tokens.T, strict=True)
        }
        trees = [
            (settings.gold_trees and sentence.tree) or analysis.tree
            for sentence, analysis in zip(text.sentences, analyses, strict=True)
        ]
        return Parse(pd.DataFrame(words), trees=tuple(trees))
