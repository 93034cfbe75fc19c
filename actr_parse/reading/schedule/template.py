"""One shape of word, as operations whose operands are relative to the word."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from actr_parse.arrays import Longs
from actr_parse.reading.model import formula as fx
from actr_parse.reading.model.formula import Formula
from actr_parse.reading.schedule.recorder import ScheduledEvent
from actr_parse.reading.schedule.tape import OPERATIONS

PRESS = "manual"


class Operand(NamedTuple):
    """Where a value comes from.

    local: an earlier operation of this word.  shared: a formula that is the same for all words.
    column: a formula of facts.  sum: a formula, added up over a word's entries in a table.
    register: when a module's last step for an earlier word ended.
    onset: when the word that a fact points to was shown.  mark: when an earlier word's step ended.
    """

    kind: str
    key: Any


_NOTHING = Operand("shared", fx.ZERO)


class Moment(NamedTuple):
    """A time, with shared durations that are not yet added, so that one addition serves all."""

    base: Operand
    later: tuple[Formula, ...] = ()


class Template:
    """`classify` tells whether a formula is `shared`, a `column`, or neither. The time of each
    `tallied` process is added up, and handed on to the next word."""

    def __init__(
        self,
        steps: Sequence[ScheduledEvent],
        classify: Callable[[Formula], str | None],
        tallied: set[str],
        detailed: bool,
    ) -> None:
        self.operations: list[tuple[int, Operand, Operand]] = []
        self._classify = classify
        self._pruned: dict[frozenset[str], Template] = {}
        self._known: dict[tuple[int, Operand, Operand], Operand] = {}
        self._ends: dict[str, Moment] = {}
        self._spans: list[tuple[Moment, Moment]] = []
        self._spent = dict.fromkeys(sorted(tallied), _NOTHING)
        just_asked: set[str] = set()
        onset = self._end(PRESS)
        for step in steps:
            start = onset if step.module == "visual" else self._end("procedural")
            if step.module == "procedural":
                start = self._after(start, set(step.waits), just_asked)
                just_asked = set()
            elif step.module != "visual":
                just_asked.add(step.module)
            self._ends[step.module] = self._add(start, step)
            self._spans.append((start, self._ends[step.module]))
        self.registers = {module: self._local(end) for module, end in self._ends.items()}
        for process, seconds in self._spent.items():
            self.registers[f"spent {process}"] = self._local(Moment(seconds))
        self.duration = self._emit("subtract", self.registers[PRESS], onset.base)
        spans = self._spans if detailed else []
        self.starts = [self._settle(start) for start, _ in spans]
        self.ends = [self._settle(end) for _, end in spans]

    def pruned(self, wanted: frozenset[str]) -> "Template":
        """Without the operations that only serve registers which no word reads."""
        if wanted not in self._pruned:
            self._pruned[wanted] = copy(self)
            self._pruned[wanted]._prune(wanted)
        return self._pruned[wanted]

    def _prune(self, wanted: frozenset[str]) -> None:
        self.registers = {m: end for m, end in self.registers.items() if m in wanted}
        live = {self.duration, *self.registers.values(), *self.starts, *self.ends}
        for index in reversed(range(len(self.operations))):
            if Operand("local", index) in live:
                live.update(self.operations[index][1:])
        needed = [i for i in range(len(self.operations)) if Operand("local", i) in live]
        moved = {Operand("local", old): Operand("local", new) for new, old in enumerate(needed)}

        def move(operand: Operand) -> Operand:
            return moved.get(operand, operand)

        operations = (self.operations[index] for index in needed)
        self.operations = [(code, move(a), move(b)) for code, a, b in operations]
        self.registers = {module: move(end) for module, end in self.registers.items()}
        self.duration = move(self.duration)
        self.starts, self.ends = list(map(move, self.starts)), list(map(move, self.ends))

    @cached_property
    def table(self) -> tuple[Longs, Longs, list[Operand]]:
        """The operations' codes, their two sides, and the operands from outside the word.

        A side is an operation's number or, counting on from the last, an outside operand's.
        """
        codes, *sides = zip(*self.operations, strict=True)
        outside = list(dict.fromkeys(o for side in sides for o in side if o.kind != "local"))
        places = {operand: place for place, operand in enumerate(outside, len(codes))}
        numbered = [[places.get(operand, operand.key) for operand in side] for side in sides]
        return np.array(codes), np.array(numbered), outside

    @cached_property
    def reads(self) -> set[str]:
        operands = [operand for _, *pair in self.operations for operand in pair]
        return {key for kind, key in [*operands, *self.starts, *self.ends] if kind == "register"}

    def _end(self, module: str) -> Moment:
        return self._ends.get(module) or Moment(Operand("register", module))

    def _after(self, last_rule: Moment, waits: set[str], just_asked: set[str]) -> Moment:
        """When a rule can start. A time that another must follow needs no comparing."""
        if "visual" in waits:
            waits.discard(PRESS)
        moments = [self._end(module) for module in sorted(waits)]
        if not waits & just_asked:
            moments.append(last_rule)
        latest = moments[0]
        for moment in moments[1:]:
            latest = Moment(self._emit("maximum", self._settle(latest), self._settle(moment)))
        return latest

    def _add(self, start: Moment, step: ScheduledEvent) -> Moment:
        seconds = self._value(step.seconds, step, start)
        if step.process in self._spent and seconds != _NOTHING:
            so_far = self._spent[step.process]
            total = seconds if so_far == _NOTHING else self._emit("add", so_far, seconds)
            self._spent[step.process] = total
        if seconds.kind == "shared":
            return Moment(start.base, (*start.later, seconds.key))
        return Moment(self._emit("add", start.base, seconds), start.later)

    def _settle(self, moment: Moment) -> Operand:
        delay = fx.combine("add", [fx.ZERO, *moment.later])
        if delay == fx.ZERO:
            return moment.base
        return self._emit("add", moment.base, Operand("shared", delay))

    def _local(self, moment: Moment) -> Operand:
        """The time as a result of this word's own, which later words can point to."""
        settled = self._settle(moment)
        is_local = settled.kind == "local"
        return settled if is_local else self._emit("add", settled, _NOTHING)

    def _value(self, formula: Formula, step: ScheduledEvent, now: Moment) -> Operand:
        entry = (step.source, step.about, step.nth)
        kind = self._classify(formula)
        if kind == "shared":
            return Operand("shared", formula)
        if kind == "column":
            return Operand("column", (formula, *entry))
        if formula.operation == "sum":
            return Operand("sum", (formula.operands[1], *formula.operands[0].operands, step.about))
        if formula.operation == "spent":
            return self._spent[formula.operands[0]]
        if formula.operation == "spent_before":
            return Operand("register", f"spent {formula.operands[0]}")
        if formula.operation == "since":
            then = Operand("onset", (formula.operands[0], *entry))
        elif formula.operation == "age":
            back, index = formula.operands
            then = Operand("mark", (back, index)) if back else self._settle(self._spans[index][1])
        else:
            values = [self._value(part, step, now) for part in formula.operands]
            if formula.operation == "add" and _NOTHING in values:
                return values[values[0] == _NOTHING]
            return self._emit(formula.operation, values[0], values[-1])
        return self._emit("subtract", self._settle(now), then)

    def _emit(self, operation: str, left: Operand, right: Operand) -> Operand:
        key = (OPERATIONS.index(operation), left, right)
        if key not in self._known:
            self._known[key] = Operand("local", len(self.operations))
            self.operations.append(key)
        return self._known[key]
