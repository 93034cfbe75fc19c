"""A left-corner memory made ready to parse with, whichever kind of chunk it holds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.data.text import Sentence
from actr_parse.memory.matching import Prototypes
from actr_parse.memory.shares import Focused
from actr_parse.memory.store import Memory
from actr_parse.parsing.left_corner import beam, lexicon
from actr_parse.parsing.left_corner.reanalysis import Noticed
from actr_parse.transitions.left_corner import state
from actr_parse.transitions.left_corner.decisions import MAX_DEPTH
from actr_parse.transitions.left_corner.grammar import RESERVED, make_grammar
from actr_parse.transitions.left_corner.steps import Steps, derivation, plain_tag
from actr_parse.trees.node import Node

SYSTEM = "left-corner"
_TAG_FLOOR = 1e-4  # a word's tag is tried if it has this share of its likeliest tag's probability


class Competition(NamedTuple):
    """The chunks that compete in one retrieval, and what each adds to its base level."""

    chunks: np.ndarray
    names: tuple[str, ...]
    terms: Floats  # [chunk, name]


class PreparedMemory(ABC):
    """Holds the memory's tables in retrieval order, and what it has looked up so far."""

    width: int  # of the beam, unless a user sets it
    floor: float
    least_guess: float = 0.0
    noticed: Noticed
    weakest: float  # the activation of a step that no chunk proposes

    def __init__(
        self, memory: Memory, chunks: Mapping[str, Focused | Prototypes], width: int | None
    ) -> None:
        self.memory, self.symbols, self.tables = memory, memory.symbols, memory.all_tables
        self.labels = memory.symbols.names[: memory.meta["labels"]]
        self.grammar = make_grammar(self.labels, memory.meta["heads"], memory.arrays["lemma_uses"])
        self.deciders = tuple(self._decider(name, chunks[name]) for name in state.STEPS)
        lexicon_size = float(memory.meta["lexicon_size"])
        self.limits = beam.Limits(
            width or self.width, self.floor, MAX_DEPTH, lexicon_size, self.least_guess
        )
        self.work = beam.make_workspace(self.deciders, self.limits.width)
        self.outcome_of = [
            {symbol: n for n, symbol in enumerate(decider.outcomes.tolist())}
            for decider in self.deciders
        ]
        self.tags = self.tables["tag"].outcome_names
        self.plain_tags = tuple(map(plain_tag, self.tags))
        self.readings = lru_cache(maxsize=2**16)(self._readings)

    @abstractmethod
    def _readings(self, token: str, opening: str, given: str | None) -> beam.Readings:
        """What the lexicon knows of a token, for each tag that it may have."""

    @abstractmethod
    def word_symbol(self, word: str) -> int:
        """How cues name a word or a lemma in lower case."""

    @abstractmethod
    def activations(self, step: int, queries: Ints, taken: Ints) -> tuple[Floats, ...]:
        """The activation of each step taken: as it is, on words' scale, and less its rivals'."""

    @abstractmethod
    def competition(self, step: int, query: Ints) -> Competition:
        """One retrieval, term by term."""

    @abstractmethod
    def options(self, name: str) -> np.ndarray:
        """The outcome behind each of a `Decider`'s options."""

    def outcome_name(self, step: int, taken: str) -> str:
        """What the chunks that stand for this step propose."""
        return taken

    def is_consistent(self) -> bool:
        """Compiled code does not check its indices, so they are checked once, here."""
        outcomes = [d.outcomes for step, d in enumerate(self.deciders) if step != state.WORD_STEP]
        return (
            tuple(self.labels[: len(RESERVED)]) == RESERVED
            and all(len(own) and 0 <= own.min() <= own.max() < len(self.labels) for own in outcomes)
            and self.tables["lexicon"].outcome_names == self.tags
        )

    def _decider(self, name: str, chunks: Focused | Prototypes) -> beam.Decider:
        table = self.tables[name]
        slots = np.array([state.SLOTS.index(cue) for cue in table.cues])
        outcomes = np.array([self.symbols.find(name) for name in table.outcome_names], np.int32)
        return beam.Decider(chunks, slots, outcomes, outcomes[self.options(name)])

    def outcomes(self, step: int, taken: Ints) -> Ints:
        """Each symbol's number among the step's outcomes, or −1."""
        return np.array([self.outcome_of[step].get(n, -1) for n in taken.tolist()], np.int32)

    def _tags_to_try(self, shares: Floats, given: str | None) -> np.ndarray:
        if given in self.plain_tags:
            return np.flatnonzero(np.array(self.plain_tags) == given)
        return np.flatnonzero(shares > _TAG_FLOOR * shares.max())

    def search(self, sentence: Sentence) -> beam.Beams:
        tags = sentence.tags or (None,) * len(sentence.tokens)
        tokens = [
            self.readings(token, lexicon.opens(sentence.tokens, place), tags[place])
            for place, token in enumerate(sentence.tokens)
        ]
        return beam.search(self.grammar, self.deciders, self.work, self.limits, tokens)

    def states_of(self, tree: Node, first: int) -> Ints:
        """The states around the words of a given tree, to stand in a table from row `first` on."""
        taken = [self._numbered(step.names) for step in derivation(tree)]
        states = state.follow(self.grammar, np.array(taken, np.int32))
        states[:, [state.HOLDER, state.BELOW, state.PREVIOUS]] += first
        return states

    def _numbered(self, names: Sequence[str]) -> list[int]:
        tag, word, *structure, lemma = names
        found = [self.symbols.find(name) for name in (tag, *structure)]
        labels = [n if n < len(self.labels) else -1 for n in found]  # some are only words to memory
        return [labels[0], self.word_symbol(word), *labels[1:], self.word_symbol(lemma)]

    def label(self, symbol: int) -> str:
        return self.labels[symbol] if symbol >= 0 else "X"

    def category(self, symbol: int) -> str:
        """A label as treebanks write it: NP for @NP, and S for S+VP."""
        return self.label(self.grammar.plain[symbol])

    def steps(self, taken: list[int], sentence: Sentence, place: int) -> Steps:
        tag = sentence.tags[place] if sentence.tags else None
        return Steps(
            sentence.tokens[place],
            tag or plain_tag(self.label(taken[0])),
            *map(self.label, taken[2:6]),
        )

    def named(self, rows: Ints, sentence: Sentence) -> list[Steps]:
        """The steps that led to a sentence's successive states."""
        taken = state.steps_taken(rows).tolist()
        return [self.steps(steps, sentence, place) for place, steps in enumerate(taken)]

    def last_steps(self, rows: Ints, sentence: Sentence, place: int) -> list[tuple[int, Steps]]:
        """For each state after one token, the row that it came from and the steps taken."""
        steps = [self.steps(taken, sentence, place) for taken in state.steps_taken(rows).tolist()]
        return list(zip(rows[:, state.PREVIOUS].tolist(), steps, strict=True))
