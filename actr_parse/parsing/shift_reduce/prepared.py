"""A shift-reduce memory at work on a sentence."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from actr_parse.arrays import Ints
from actr_parse.data.text import Sentence
from actr_parse.errors import InputError
from actr_parse.language.lemmas import lemma
from actr_parse.memory.store import Memory
from actr_parse.parsing.settings import MAX_BEAM, ParserSettings
from actr_parse.parsing.shift_reduce import lexicon
from actr_parse.parsing.shift_reduce.harvest import gold_steps
from actr_parse.parsing.shift_reduce.presets import Preset
from actr_parse.parsing.shift_reduce.search import Chooser, history, search
from actr_parse.transitions.shift_reduce import state
from actr_parse.transitions.shift_reduce import steps as sr
from actr_parse.trees.node import Node, tagged_words

_MAX_READINGS = 3  # tags of one word that a beam considers


@dataclass(frozen=True)
class Derivation:
    """A sentence's states, as `rows`.

    `best` is the preferred state at the start, just after each token's shift, and at the end.
    A row's STEP is a place in `steps`, and `tags` has the tag of each reading, by its row.
    """

    tokens: tuple[str, ...]
    rows: Ints
    best: Ints
    steps: list[sr.Step]
    tags: list[str]
    failed: bool = False

    def path(self, end: int) -> tuple[list[sr.Step], list[tuple[str, str]]]:
        """The steps that led to a state, and the words that they shifted, with their tags."""
        states = history(self.rows, end)
        steps = [self.steps[step] for step in self.rows[states, state.STEP].tolist()]
        ahead = self.rows[self.rows[states, state.BEFORE], state.NEXT].tolist()
        tags = [self.tags[r] for r, step in zip(ahead, steps, strict=True) if step[0] == sr.SHIFT]
        return steps, list(zip(self.tokens, tags, strict=False))

    def tree(self) -> Node:
        return sr.build_tree(*self.path(self.best[-1]))


class PreparedMemory:
    """`seeing` chooses steps as the settings say; `blind` chooses them without the next word."""

    def __init__(self, memory: Memory, settings: ParserSettings) -> None:
        self.preset, self.steps, encoded, self.lexicon = _prepared(memory)
        self.table, self.symbols, self.settings = memory.tables["steps"], memory.symbols, settings
        self.beam = settings.beam or self.preset.beam
        weights = self.table.weights_with(settings.cue_weights)
        hidden = np.where([state.sees_ahead(cue) for cue in self.table.cues], 0.0, weights)
        voters, paths = settings.voters or self.preset.voters, state.cue_paths(self.table.cues)
        noise, tolerance = float(self.table.noise), float(self.preset.tolerance)
        self.blind = Chooser(encoded, paths, hidden, voters, noise, tolerance)
        self.seeing = self.blind._replace(weights=weights) if settings.lookahead else self.blind
        self._reading = lru_cache(maxsize=2**17)(self._encode)

    def _encode(self, word: str, tag: str) -> list[int]:
        return state.encode_token(word, tag, lemma(word, tag), self.symbols.find)

    def derive(self, sentence: Sentence) -> Derivation:
        if self.settings.gold_trees and sentence.tree is not None:
            return self._follow(sentence.tokens, sentence.tree)
        choices = self.lexicon.readings(
            sentence.tokens, sentence.tags, min(self.beam, _MAX_READINGS)
        )
        words = zip(sentence.tokens, choices, strict=True)
        readings = np.array(
            [self._reading(w, tag) for w, tags in words for tag, _ in tags], np.int32
        )
        tags, shares = zip(*(choice for tags in choices for choice in tags), strict=True)
        starts = np.cumsum([0, *map(len, choices)])
        found = search(self.table.index, self.seeing, readings, np.log(shares), starts, self.beam)
        rows, best, failed = found
        return Derivation(sentence.tokens, rows, best, self.steps, ["", *tags], failed)

    def _follow(self, tokens: tuple[str, ...], tree: Node) -> Derivation:
        """The gold tree's states. Its steps are numbered after the memory's own."""
        gold, tags = gold_steps(tree, self.preset), [tag for _, tag in tagged_words(tree)]
        steps = sr.as_remembered(gold)
        encoded = np.array([state.encode_step(step, self.symbols.find) for step in steps], np.int32)
        for gap, filler in sr.fillers(gold).items():
            encoded[gap, state.FILLER_BACK] = gap - filler
        readings = np.array([self._reading(*t) for t in zip(tokens, tags, strict=True)], np.int32)
        rows = state.follow(readings, encoded)
        rows[-len(steps) :, state.STEP] += len(self.steps)
        shifts = np.flatnonzero(encoded[:, state.KIND] == state.SHIFT)
        best = (len(rows) - len(steps) + np.r_[-1, shifts, len(steps) - 1]).astype(np.int32)
        return Derivation(tokens, rows, best, self.steps + steps, ["", *tags])


@lru_cache(maxsize=3)
def _prepared(memory: Memory) -> tuple[Preset, list[sr.Step], Ints, lexicon.Lexicon]:
    """The parts of a parser that no setting changes, once the memory is known to have them."""
    try:
        table, words = memory.tables["steps"], memory.tables["words"]
        weights = dict(zip(table.cues, table.weights.tolist(), strict=True))
        preset = Preset(weights, table.noise, **memory.meta)
        ParserSettings(beam=preset.beam, voters=preset.voters)
        steps = [sr.Step.named(name) for name in table.outcome_names]
        whole = (
            preset.beam <= MAX_BEAM
            and set(table.cues) <= set(state.CUES)
            and (words.cues, len(words) > 0) == (lexicon.CUES, True)
            and [state.step_kind(step) for step in steps] == table.outcome_kinds.tolist()
            and state.SHIFT in table.outcome_kinds[table.outcomes]
        )
    except (KeyError, TypeError, InputError):
        whole = False
    if not whole:
        raise InputError(f"{memory.name}: not a whole shift-reduce memory. Harvest it again.")
    encoded = np.array([state.encode_step(step, memory.symbols.find) for step in steps], np.int32)
    return preset, steps, encoded, lexicon.Lexicon(words, memory.symbols)
