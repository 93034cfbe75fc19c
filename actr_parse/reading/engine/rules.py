"""A model's rules and chunks as tables of whole numbers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pyactr.chunks import Chunk

from actr_parse.arrays import Ints
from actr_parse.reading.facts import CHUNK_SLOTS, slot_value
from actr_parse.reading.model.productions import Production, parse_chunk, slots
from actr_parse.reading.program import Program

# A slot that the chunk's type lacks, one never filled, and one that holds None. pyactr's rules can
# tell them apart. Other values follow, and words' ids start at WORD_ID.
ABSENT, UNSET, NONE, YES, NO, WORD_ID = -1, 0, 1, 2, 3, 1 << 30
ID, KIND, NTH, NEXT, MORE, VALUE = range(6)  # slots that every model has
FREE, BUSY, ERROR = range(3)
IS_FULL, IS_EMPTY, IN_STATE, NEVER, EQUALS, DIFFERS, BINDS, SAME_AS, OTHER_THAN = range(9)
FREES, MODIFIES, OVERWRITES, MODIFIES_LATER, CREATES, LOOKS_UP, SEARCHES, PRESSES, CLEARS = range(9)

_STATES = ("free", "busy", "error")
_SIGNS = "?=@*+~"  # the order in which pyactr acts
_SWITCHES = ("emma_noise", "automatic_visual_search", "strict_harvesting")


class OnlyInPyactr(Exception):
    """The model uses a part of pyactr that is not compiled. The message says which."""


class Rules(NamedTuple):
    """Buffers are the model's own, then `visual`, then `manual`."""

    tests: Ints  # [test]: kind, buffer, slot, and a value, a variable or a state
    actions: Ints  # [action]: kind, buffer, chunk type, and the range of its `fillings`
    fillings: Ints  # [filling]: slot, value or variable, whether a variable, whether negated
    spans: Ints  # [rule]: the range of its tests, that of its actions, and whether it attends
    blanks: Ints  # [chunk type, slot]
    starts: Ints  # [buffer, slot]
    filled: Ints  # [buffer]: whether it starts with a chunk
    is_goal: Ints  # [buffer]
    rehearses: Ints  # [buffer]


class Lexicon(NamedTuple):
    """The chunks that look-ups give. They are the first of the chunk types."""

    entries: Ints  # [chunk type, row]: its first entry there, and lastly the number of entries
    first: Ints  # [chunk type]: where its entries start in `chunks`
    chunks: Ints  # [entry, slot]
    numbers: Ints  # [value]: the whole number that it spells, or −1


class Compiler:
    """Numbers every buffer, chunk type, slot and value, and makes `rules` and `lexicon`."""

    def __init__(self, program: Program) -> None:
        self.program, file = program, program.file
        for switch in filter(file.pyactr.get, _SWITCHES):
            raise OnlyInPyactr(f"the model uses {switch}")
        self.buffers = [*file.buffers, "visual", "manual"]
        self.types = list(dict.fromkeys([*file.retrievals, *program.chunk_types]))
        carried = program.carried_slots(rule.sides() for rule in program.rules.values())
        named = [slot for names in carried.values() for slot in names]
        named += [s for rule in program.rules.values() for _, c in rule.chunks() for s in slots(c)]
        self.slots = list(dict.fromkeys([*CHUNK_SLOTS, "value", *named]))
        self._values = {"None": NONE, "yes": YES, "no": NO}
        self._blanks = [self._blank(carried[name]) for name in self.types]
        self._fillings: list[tuple[int, ...]] = []
        self.rules = self._rules()
        self.lexicon = self._lexicon(carried)

    def _value(self, text: Any) -> int:
        return self._values.setdefault(str(text), len(self._values) + 1)

    def _blank(self, names: Any) -> list[int]:
        return [UNSET if slot in names else ABSENT for slot in self.slots]

    def _type(self, chunk: Chunk) -> int:
        if chunk.typename not in self.types:  # it has no `isa`, or is built in
            self.types.append(chunk.typename)
            self._blanks.append(self._blank(chunk._asdict()))
        return self.types.index(chunk.typename)

    def _rules(self) -> Rules:
        tests: list[tuple[int, ...]] = []
        actions: list[tuple[int, ...]] = []
        spans = []
        for name, rule in self.program.rules.items():
            _refuse_uncompiled(name, rule, self.program)
            variables: dict[str, int] = {}
            first = len(tests), len(actions)
            tests += sorted(self._tests(rule, variables), key=lambda test: max(test[0], EQUALS + 1))
            for key in sorted(rule.actions, key=lambda key: _SIGNS.index(key[0])):
                if key[1:] in self.buffers:  # no rule sees visual_location
                    actions.append(self._action(key, rule.actions[key], variables))
            attends = "=visual" in rule.conditions
            spans.append((first[0], len(tests), first[1], len(actions), attends))
        own = list(self.program.file.buffers.values())
        starts = np.full((len(self.buffers), len(self.slots)), ABSENT, np.int32)
        for number, buffer in enumerate(own):
            if buffer.start:
                chunk = parse_chunk(buffer.start)
                starts[number] = self._blanks[self._type(chunk)]
                for slot, value in slots(chunk).items():
                    starts[number, self.slots.index(slot)] = self._value(value.values)
        flags = [(bool(b.start), b.kind == "goal", b.rehearse) for b in own] + [(0, 0, 0)] * 2
        tables = (tests, 4), (actions, 5), (self._fillings, 4), (spans, 5)
        return Rules(
            *(np.array(rows, np.int32).reshape(-1, width) for rows, width in tables),
            *(np.array(self._blanks, np.int32), starts, *np.array(flags, np.int32).T.copy()),
        )

    def _tests(self, rule: Production, variables: dict[str, int]) -> Iterator[tuple[int, ...]]:
        unlike = []
        for key, condition in rule.conditions.items():
            buffer = self.buffers.index(key[1:])
            if key[0] == "?":
                yield from (_query(key[1:], buffer, *asked) for asked in condition.items())
                continue
            yield IS_FULL, buffer, 0, 0
            for name, test in slots(condition).items():
                slot = self.slots.index(name)
                if test.values:
                    yield EQUALS, buffer, slot, self._value(test.values)
                yield from ((DIFFERS, buffer, slot, self._value(v)) for v in test.negvalues)
                if test.variables:
                    kind = SAME_AS if test.variables in variables else BINDS
                    yield kind, buffer, slot, variables.setdefault(test.variables, len(variables))
                unlike += [(buffer, slot, variable) for variable in test.negvariables]
        yield from ((OTHER_THAN, b, s, variables[v]) for b, s, v in unlike if v in variables)

    def _action(self, key: str, chunk: Any, variables: dict[str, int]) -> tuple[int, ...]:
        sign, name, first = key[0], key[1:], len(self._fillings)
        kinds = {"?": FREES, "=": MODIFIES, "@": OVERWRITES, "*": MODIFIES_LATER, "~": CLEARS}
        if sign in "?~" or name == "manual":
            return kinds.get(sign, PRESSES), self.buffers.index(name), 0, first, first
        request = LOOKS_UP if chunk.typename in self.program.file.retrievals else SEARCHES
        kind = kinds.get(sign, CREATES if name in self.program.delay else request)
        for slot, given in slots(chunk).items():
            parts = [(self._value(given.values), 0, 0)] if given.values else []
            parts += [(variables[given.variables], 1, 0)] if given.variables else []
            parts += [(self._value(value), 0, 1) for value in given.negvalues]
            parts += [(variables[variable], 1, 1) for variable in given.negvariables]
            self._fillings += [(self.slots.index(slot), *part) for part in parts]
        return kind, self.buffers.index(name), self._type(chunk), first, len(self._fillings)

    def _lexicon(self, carried: dict[str, tuple[str, ...]]) -> Lexicon:
        facts, tables, entries = self.program.facts, [], []
        for number, (kind, retrieval) in enumerate(self.program.file.retrievals.items()):
            starts, rows = facts.starts(retrieval.source), facts.column(retrieval.source, "row")
            nth = np.arange(len(rows)) - starts[rows] + 1
            own = {"kind": np.full(len(rows), kind), "nth": nth, "next": nth + 1}
            own["more"] = starts[rows] + nth < starts[rows + 1]
            chunks = np.tile(np.array(self._blanks[number], np.int32), (len(rows), 1))
            for slot in carried[kind]:
                if slot in own or slot in facts.names(retrieval.source):
                    column = own[slot] if slot in own else facts.column(retrieval.source, slot)
                    codes, distinct = pd.factorize(column, use_na_sentinel=False)
                    values = [self._value(slot_value(value)) for value in distinct]
                    chunks[:, self.slots.index(slot)] = np.array(values, np.int32)[codes]
            tables.append(chunks)
            entries.append(starts)
        numbers = [-1, *(int(v) if v.isdecimal() and len(v) < 9 else -1 for v in self._values)]
        return Lexicon(
            np.array(entries, np.int32).reshape(-1, len(facts.words) + 1),
            np.cumsum([0, *map(len, tables)], dtype=np.int32),
            np.vstack([np.empty((0, len(self.slots)), np.int32), *tables]),
            np.array(numbers, np.int32),
        )


def _query(name: str, buffer: int, question: str, answer: str) -> tuple[int, ...]:
    if question == "buffer":
        return IS_FULL if answer == "full" else IS_EMPTY, buffer, 0, 0
    if question == "state" or (name, question) == ("manual", "execution"):
        return IN_STATE, buffer, 0, _STATES.index(answer)
    return NEVER, buffer, 0, answer != "free"  # a resting finger or eye prepares nothing


def _refuse_uncompiled(name: str, rule: Production, program: Program) -> None:
    moves_eyes = any(key in rule.actions for key in ("+visual", "*visual", "@visual"))
    seen = [slot for key, chunk in rule.chunks() if key[1:] == "visual" for slot in slots(chunk)]
    if (
        moves_eyes
        or set(seen) - {"value"}
        or {"=visual_location", "?visual_location"} & rule.conditions.keys()
    ):
        raise OnlyInPyactr(f"rule '{name}' moves the eyes, or asks where a word is")
    passed = {value.variables for _, chunk in rule.chunks() for value in slots(chunk).values()}
    if passed & {key[1:] for key in rule.conditions if key[0] == "="}:
        raise OnlyInPyactr(f"rule '{name}' puts a whole chunk in a slot")
    for key in rule.actions:
        if key[0] in "@*" and key[1:] not in program.delay:
            raise OnlyInPyactr(f"rule '{name}' uses {key}> on a buffer that is not a goal")
