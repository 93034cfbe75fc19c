"""A model's formulas as short programs. What no clock or noise bears on is worked out before."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.compiled import inner
from actr_parse.memory.activation import LIFETIME_S
from actr_parse.reading.model import formula as fx
from actr_parse.reading.model.formula import Formula
from actr_parse.reading.program import NOISE, Cost, Program
from actr_parse.reading.schedule.tape import OPERATIONS, result

# Beside the tape's operations, each of which takes two numbers off the stack.
COLUMN, NOISY, SINCE, SPENT, SPENT_BEFORE, SUM, COPY = range(len(OPERATIONS), len(OPERATIONS) + 7)
ENCODING, KEY, FIRST_RULE = range(3)  # then come the buffers, and then the look-ups
_CLOCKS = {"spent": SPENT, "spent_before": SPENT_BEFORE}


class Costs(NamedTuple):
    code: Ints  # [instruction]: its operation, and a process or where its column starts
    spans: Ints  # [cost]: its range of `code`, that of its sum's term, and that sum's table
    process: Ints  # [cost]
    noisy: Ints  # [cost]
    entries: Ints  # [table, row]: as `Facts.starts`
    columns: Floats


class Clocks(NamedTuple):
    """What a formula may ask of the run."""

    stack: Floats
    onsets: Floats  # [row]: when the word was shown in this passage
    spent: Floats  # [position % 4, process]


class CostCompiler:
    """`each` has every `Cost` with the table that it is about, in the order of their numbers."""

    def __init__(self, program: Program) -> None:
        self.program, file = program, program.file
        timed = [program.encoding, program.key, *program.firing.values()]
        timed += [(program.delay | program.search)[name] for name in file.buffers]
        self.each: list[tuple[Cost, str]] = [(cost, "word") for cost in timed]
        self.each += [(program.latency[kind], own.source) for kind, own in file.retrievals.items()]
        self.processes = list(
            dict.fromkeys([*program.processes, *(c.process for c, _ in self.each)])
        )
        self._compiled: dict[bool, tuple[Costs, list[tuple[Formula, str]]]] = {}

    def at(self, values: Mapping[str, float]) -> Costs:
        is_noisy = values["instantaneous_noise"] > 0
        if is_noisy not in self._compiled:
            self._compiled[is_noisy] = self._compile(is_noisy)
        costs, columns = self._compiled[is_noisy]
        with np.errstate(all="ignore"):
            parts = [self._column(formula, table, values) for formula, table in columns]
        return costs._replace(columns=np.concatenate(parts, dtype=float))

    def _column(self, formula: Formula, table: str, values: Mapping[str, float]) -> Floats:
        facts = self.program.facts

        def look_up(leaf: Formula) -> Any:
            if leaf.operation == "sum":
                (inside,), term = leaf.operands[0].operands, leaf.operands[1]
                terms = self._column(term, inside, values)
                return np.bincount(facts.column(inside, "row"), terms, len(facts.words))
            (name,) = leaf.operands
            if leaf.operation == "since":  # the rows that it points to
                return facts.column(table, name)
            return values[name] if name in values else self.program.numbers[table, name]

        return np.broadcast_to(fx.evaluate(formula, look_up), len(facts.tables[table]))

    def _compile(self, is_noisy: bool) -> tuple[Costs, list[tuple[Formula, str]]]:
        facts, tables = self.program.facts, list(self.program.facts.tables)
        code: list[tuple[int, int]] = []
        columns: dict[tuple[Formula, str], int] = {}
        sums: list[Formula] = []

        def column(formula: Formula, table: str) -> int:
            start = sum(len(facts.tables[own]) for _, own in columns)
            return columns.setdefault((formula, table), start)

        def emit(formula: Formula, table: str) -> None:
            leaves = fx.leaves(formula)
            if fx.name(NOISE) not in leaves and not any(f.operation in fx.CLOCKS for f in leaves):
                code.append((COLUMN, column(formula, table)))
            elif formula.operation == "name":
                code.append((NOISY, 0))
            elif formula.operation == "since":
                code.append((SINCE, column(formula, table)))
            elif formula.operation in _CLOCKS:
                code.append((_CLOCKS[formula.operation], self.processes.index(formula.operands[0])))
            elif formula.operation == "sum":
                code.append((SUM, 0))
                sums.append(formula)
            else:
                for operand in formula.operands:
                    emit(operand, table)
                code.extend([(COPY, 0)] * (len(formula.operands) == 1))
                code.append((OPERATIONS.index(formula.operation), 0))

        spans = []
        for cost, table in self.each:
            first = len(code)
            emit(cost.seconds if is_noisy else fx.substitute(cost.seconds, {NOISE: fx.ZERO}), table)
            end, inside = len(code), "word"
            if sums:  # a cost has one at most
                (inside,), term = sums[0].operands[0].operands, sums.pop().operands[1]
                emit(term, inside)
            spans.append((first, end, end, len(code), tables.index(inside)))
        process = [self.processes.index(cost.process) for cost, _ in self.each]
        noisy = [is_noisy and fx.name(NOISE) in fx.leaves(cost.seconds) for cost, _ in self.each]
        arrays = code, spans, process, noisy, [facts.starts(table) for table in tables]
        return Costs._make([*(np.array(a, np.int32) for a in arrays), np.empty(0)]), list(columns)


@inner
def _run(
    code: Ints, columns: Floats, clocks: Clocks, first: int, end: int, entry: int, position: int,
    now: float, noise: float, total: float,
) -> float:  # fmt: skip
    stack, top = clocks.stack, -1
    for at in range(first, end):
        operation, operand = code[at, 0], code[at, 1]
        if operation < COLUMN:
            top -= 1
            stack[top] = result(operation, stack[top], stack[top + 1])
            continue
        top += 1
        if operation == COLUMN:
            stack[top] = columns[operand + entry]
        elif operation == SINCE:
            row = int(columns[operand + entry])
            stack[top] = now - (clocks.onsets[row] if row >= 0 else -LIFETIME_S)
        elif operation in (SPENT, SPENT_BEFORE):
            stack[top] = clocks.spent[(position - (operation == SPENT_BEFORE)) & 3, operand]
        else:
            stack[top] = (
                noise if operation == NOISY else total if operation == SUM else stack[top - 1]
            )
    return stack[0]


@inner(forceinline=True)
def seconds(
    costs: Costs, clocks: Clocks, cost: int, entry: int, position: int, now: float, noise: float
) -> float:
    """What a cost comes to, for one entry of its table."""
    code, columns, spans = costs.code, costs.columns, costs.spans
    first, end, total = spans[cost, 0], spans[cost, 1], 0.0
    if end - first == 1 and code[first, 0] == COLUMN:
        return columns[code[first, 1] + entry]
    if spans[cost, 2] < spans[cost, 3]:
        table = spans[cost, 4]
        for own in range(costs.entries[table, entry], costs.entries[table, entry + 1]):
            total += _run(
                code, columns, clocks, end, spans[cost, 3], own, position, now, noise, 0.0
            )
    return _run(code, columns, clocks, first, end, entry, position, now, noise, total)
