"""The parsers that retrieve each step from a memory: one for each transition system."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import ClassVar, TypeVar

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.data.text import Sentence, Text
from actr_parse.errors import InputError, suggestion
from actr_parse.jobs import run_parts
from actr_parse.memory.store import Memory
from actr_parse.parsing.protocol import Parser
from actr_parse.parsing.records import Parsed, TokenExplanation
from actr_parse.parsing.result import Parse
from actr_parse.parsing.settings import ParserSettings

R = TypeVar("R")

# Many parts keep every core busy to the end, and each costs a few milliseconds.
_PARTS, _FEWEST_SENTENCES, _MOST_SENTENCES = 64, 25, 200


def _as_seen(sentence: Sentence, settings: ParserSettings) -> Sentence:
    """A parser that works for itself sees neither a gold tree nor the tags that came with it."""
    if sentence.tree is None or settings.gold_trees:
        return sentence
    return Sentence(
        sentence.tokens, sentence.rows, None, sentence.tree if sentence.binding else None
    )


def in_parts(
    work: Callable[..., R],
    sentences: Sequence[Sentence],
    memory: Memory,
    settings: ParserSettings,
    jobs: int | None,
) -> list[R]:
    sentences = [_as_seen(sentence, settings) for sentence in sentences]
    size = min(max(len(sentences) // _PARTS, _FEWEST_SENTENCES), _MOST_SENTENCES)
    parts = [sentences[start : start + size] for start in range(0, max(len(sentences), 1), size)]
    return run_parts(partial(work, memory=memory, settings=settings), parts, jobs, "Parsing")


class MemoryParser(Parser):
    """`module` has the system's `parse_sentences`, `process_sentences` and `explain`."""

    memory: Memory
    module: ClassVar[str]
    takes: ClassVar[tuple[str, ...]] = (
        "beam",
        "gold_trees",
        "lookahead",
        "cue_weights",
        "tags",
        "gaps",
    )

    def __init__(self, memory: Memory, source: str) -> None:
        self.memory, self.name, self.source = memory, memory.name, source
        self.sha256, self.provenance = memory.sha256, memory.provenance

    @classmethod
    def code(cls) -> ModuleType:
        return import_module(cls.module)

    def trees(
        self, sentences: Sequence[Sentence], settings: ParserSettings, jobs: int | None
    ) -> list[Parsed]:
        parts = in_parts(self.code().parse_sentences, sentences, self.memory, settings, jobs)
        return [parsed for part in parts for parsed in part]

    def process(self, text: Text, settings: ParserSettings, jobs: int | None) -> Parse:
        parts = in_parts(self.code().process_sentences, text.sentences, self.memory, settings, jobs)
        predicted = [p.token_probabilities for p in parts if p.token_probabilities is not None]
        return Parse(
            pd.concat([part.words for part in parts]),
            pd.concat([part.gaps for part in parts], ignore_index=True),
            pd.concat([part.rebuilt for part in parts], ignore_index=True),
            tuple(tree for part in parts for tree in part.trees),
            np.concatenate(predicted) if predicted else None,
            tuple(repair for part in parts for repair in part.repairs),
            frozenset().union(*(part.failed for part in parts)),
            pd.concat([part.steps for part in parts], ignore_index=True),
        )

    def explain(self, sentence: Sentence, settings: ParserSettings) -> list[TokenExplanation]:
        return self.code().explain(_as_seen(sentence, settings), self.memory, settings)


class ShiftReduceParser(MemoryParser):
    module = "actr_parse.parsing.shift_reduce.parser"
    takes = (*MemoryParser.takes, "voters")
    looks_ahead = True

    def lookahead_activation(
        self, text: Text, settings: ParserSettings, jobs: int | None
    ) -> Floats:
        work = self.code().lookahead_activations
        return np.concatenate(in_parts(work, text.sentences, self.memory, settings, jobs))


class LeftCornerParser(MemoryParser):
    module = "actr_parse.parsing.left_corner.parser"

    def process(self, text: Text, settings: ParserSettings, jobs: int | None) -> Parse:
        from actr_parse.parsing.left_corner.priming import primed_surprisal

        parse = super().process(text, settings, jobs)
        assert parse.token_probabilities is not None
        # Priming reaches across sentences, and so across parts.
        surprisal = primed_surprisal(text, parse.token_probabilities)
        return replace(parse, words=parse.words.assign(surprisal=surprisal))


SYSTEMS = {"shift-reduce": ShiftReduceParser, "left-corner": LeftCornerParser}


def system_parser(system: str) -> type[MemoryParser]:
    if system not in SYSTEMS:
        raise InputError(f"There is no transition system '{system}'. {suggestion(system, SYSTEMS)}")
    return SYSTEMS[system]
