"""A left-corner memory made ready to parse with."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.data.text import Sentence
from actr_parse.errors import InputError, suggestion
from actr_parse.language.lemmas import lemma
from actr_parse.memory.shares import (
    MAX_LOG_ODDS,
    Focused,
    boltzmann_shares,
    focus_table,
    most_log_odds,
)
from actr_parse.memory.store import Memory
from actr_parse.memory.table import ChunkTable, Symbols
from actr_parse.parsing.left_corner import beam, lexicon
from actr_parse.parsing.settings import ParserSettings
from actr_parse.transitions.left_corner import state
from actr_parse.transitions.left_corner.decisions import MAX_DEPTH
from actr_parse.transitions.left_corner.grammar import RESERVED, make_grammar
from actr_parse.transitions.left_corner.steps import Steps, derivation, plain_tag

SYSTEM = "left-corner"
LAYOUT = 1  # of the tables and their cues; a memory of another must be harvested again
WIDTH = 300
FLOOR = 1e-5
_TAG_FLOOR = 1e-4


def focused(
    table: ChunkTable,
    about: Mapping[str, Any],
    symbols: int,
    cue_weights: Mapping[str, float] | None = None,
    strict: bool = False,
) -> Focused:
    """The table ready for retrieval. A user's weight for a cue replaces it in every attention."""
    changes = {cue: weight for cue, weight in (cue_weights or {}).items() if cue in table.cues}
    special = {
        value: replace(table, weights=np.array(weights)).weights_with(changes)
        for value, weights in about["special"]
    }
    table, focus = replace(table, weights=table.weights_with(changes)), about["focus"]
    strength = about["max_strength"]
    for weights in (table.weights, *special.values()):
        if most_log_odds(weights, table.noise, strength) > MAX_LOG_ODDS:
            raise InputError(
                f"The weights of the cues {', '.join(changes or table.cues)} are too large: those "
                f"of one step may add up to {MAX_LOG_ODDS * table.noise / strength:.1f}."
            )
    return focus_table(table, focus, focus * strict, strength, special, symbols)


def shares_of(
    view: Focused, table: ChunkTable, symbols: Symbols, cues: Iterable[Sequence[str]]
) -> Floats:
    """For each set of cues' values, the probability of each of the table's outcomes."""
    queries = np.array([[*map(symbols.find, values)] for values in cues], np.int32)
    shares = np.empty((len(queries), len(table.outcome_names)))
    boltzmann_shares(view, queries, shares)
    return shares + beam.GUESS


class Parser:
    """Holds the memory's tables in retrieval order, and what it has looked up so far."""

    def __init__(self, memory: Memory, width: int, cue_weights: dict[str, float]) -> None:
        self.memory, self.symbols, self.tables = memory, memory.symbols, memory.tables
        self.weakest = float(self.tables["tag"].base.min())
        self.labels = memory.symbols.names[: memory.meta["labels"]]
        self.grammar = make_grammar(self.labels, memory.meta["heads"], memory.arrays["lemma_uses"])
        self.views = {
            name: focused(
                table, memory.meta["tables"][name], len(self.symbols), cue_weights, name == "word"
            )
            for name, table in self.tables.items()
        }
        self.deciders = tuple(self._decider(name) for name in state.STEPS)
        self.limits = beam.Limits(width, FLOOR, MAX_DEPTH, float(memory.meta["lexicon_size"]))
        self.room = beam.make_room(self.deciders, width)
        words = self.tables["word"]
        counts = np.bincount(words.outcomes, words.counts)
        self._uses = dict(zip(words.outcome_names, counts.tolist(), strict=True))
        self._treebank = dict(zip(words.outcome_names, counts / counts.sum(), strict=True))
        self.outcome_of = [
            {symbol: n for n, symbol in enumerate(decider.outcomes.tolist())}
            for decider in self.deciders
        ]
        self.plain_tags = tuple(map(plain_tag, self.tables["tag"].outcome_names))
        self.readings = lru_cache(maxsize=2**16)(self._readings)

    def _decider(self, name: str) -> beam.Decider:
        table = self.tables[name]
        slots = np.array([state.SLOTS.index(cue) for cue in table.cues])
        outcomes = np.array([self.symbols.find(name) for name in table.outcome_names], np.int32)
        return beam.Decider(self.views[name], slots, outcomes)

    def _shares(self, name: str, cues: Iterable[Sequence[str]]) -> Floats:
        return shares_of(self.views[name], self.tables[name], self.symbols, cues)

    def _readings(self, token: str, opening: str, given: str | None) -> beam.Readings:
        word, names = token.lower(), self.tables["tag"].outcome_names
        (recalled,) = self._shares("lexicon", [lexicon.lexical_cues(word)])
        shares = lexicon.with_dictionary(word, self._uses.get(word, 0), recalled, names)
        masses = self.memory.arrays["tag_masses"]
        priors = np.minimum(lexicon.frequency(word, self._treebank) * shares / masses, 1.0)
        if given in self.plain_tags:
            tags = np.flatnonzero(np.array(self.plain_tags) == given)
        else:
            tags = np.flatnonzero(shares > _TAG_FLOOR * shares.max())
        case = self.tables["capitals"].outcome_names.index(lexicon.capitals(token))
        found = np.empty(len(tags), beam.READING)
        found["tag"], found["word"], found["prior"] = tags, self.symbols.find(word), priors[tags]
        found["outcome"] = self.outcome_of[state.WORD_STEP].get(self.symbols.find(word), -1)
        found["lemma"] = [self.symbols.find(lemma(word, self.plain_tags[tag])) for tag in tags]
        cases = self._shares("capitals", [(names[tag], opening, word) for tag in tags])
        found["spelling"] = cases[:, case]
        return found

    def search(self, sentence: Sentence) -> beam.Beams:
        tags = sentence.tags or (None,) * len(sentence.tokens)
        tokens = [
            self.readings(token, lexicon.opens(sentence.tokens, place), tags[place])
            for place, token in enumerate(sentence.tokens)
        ]
        return beam.search(self.grammar, self.deciders, self.room, self.limits, tokens)

    def gold_states(self, sentence: Sentence, settings: ParserSettings) -> Ints | None:
        """The states between the words of the sentence's own tree, if that is to guide."""
        if not settings.gold_trees or sentence.tree is None:
            return None
        find, labels = self.symbols.find, len(self.labels)
        taken = np.array([[*map(find, step.names)] for step in derivation(sentence.tree)], np.int32)
        for step in (state.TAG_STEP, *range(state.GAP_STEP, len(state.STEPS))):
            taken[taken[:, step] >= labels, step] = -1  # a label that memory knows only as a word
        return state.follow(self.grammar, taken)

    def label(self, symbol: int) -> str:
        return self.labels[symbol] if symbol >= 0 else "X"

    def category(self, symbol: int) -> str:
        """A label as treebanks write it: NP for @NP, and S for S+VP."""
        return self.label(self.grammar.plain[symbol])

    def _steps(self, taken: list[int], sentence: Sentence, place: int) -> Steps:
        tag = sentence.tags[place] if sentence.tags else None
        return Steps(
            sentence.tokens[place],
            tag or plain_tag(self.label(taken[0])),
            *map(self.label, taken[2:6]),
        )

    def named(self, rows: Ints, sentence: Sentence) -> list[Steps]:
        """The steps that led to a sentence's successive states."""
        taken = state.steps_taken(rows).tolist()
        return [self._steps(steps, sentence, place) for place, steps in enumerate(taken)]

    def last_steps(self, rows: Ints, sentence: Sentence, place: int) -> list[tuple[int, Steps]]:
        """For each state after one token, the row that it came from and the steps taken."""
        steps = [self._steps(taken, sentence, place) for taken in state.steps_taken(rows).tolist()]
        return list(zip(rows[:, state.PREVIOUS].tolist(), steps, strict=True))


def parser_for(memory: Memory, settings: ParserSettings) -> Parser:
    if settings.voters is not None:
        raise InputError(
            f"{memory.name}: in a left-corner memory every chunk votes; drop `voters`."
        )
    known = {cue for table in memory.tables.values() for cue in table.cues}
    for cue, weight in settings.cue_weights.items():
        if cue not in known:
            raise InputError(f"The memory has no cue '{cue}'. {suggestion(cue, known)}")
        next(t for t in memory.tables.values() if cue in t.cues).weights_with({cue: weight})
    return _parser(memory, settings.beam or WIDTH, tuple(sorted(settings.cue_weights.items())))


@lru_cache(maxsize=2)
def _parser(memory: Memory, width: int, cue_weights: tuple[tuple[str, float], ...]) -> Parser:
    try:
        parser = Parser(memory, width, dict(cue_weights))
        if memory.meta["layout"] == LAYOUT and _consistent(parser):
            return parser
    except InputError:
        raise
    except (LookupError, TypeError, ValueError):
        pass
    raise InputError(
        f"{memory.name}: not a left-corner memory that this release can use. Harvest it again."
    )


def _consistent(parser: Parser) -> bool:
    """Compiled code does not check its indices, so they are checked once, here."""
    outcomes = [d.outcomes for step, d in enumerate(parser.deciders) if step != state.WORD_STEP]
    tables, tags = parser.tables, parser.tables["tag"].outcome_names
    return (
        tuple(parser.labels[: len(RESERVED)]) == RESERVED
        and all(len(own) and 0 <= own.min() <= own.max() < len(parser.labels) for own in outcomes)
        and all(0 <= view.focus <= len(view.columns) for view in parser.views.values())
        and tables["lexicon"].outcome_names == tags
        and parser.memory.arrays["tag_masses"].shape == (len(tags),)
        and (tables["lexicon"].cues, tables["capitals"].cues)
        == (lexicon.LEXICAL_CUES, lexicon.CAPITAL_CUES)
    )
