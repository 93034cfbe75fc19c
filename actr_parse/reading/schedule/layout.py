"""Laying each word's template end to end, to make one tape."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from actr_parse.arrays import Floats
from actr_parse.memory.activation import LIFETIME_S
from actr_parse.reading.model import formula as fx
from actr_parse.reading.model.formula import Formula
from actr_parse.reading.model.settings import PYACTR_NUMBERS
from actr_parse.reading.program import NOISE
from actr_parse.reading.schedule.recording import EventRecording
from actr_parse.reading.schedule.tape import OPERATIONS, Tape
from actr_parse.reading.schedule.template import PRESS, Operand, Template

Places = NDArray[np.int64]

# Until the tape is complete, a place is a count within one of three regions.
_CONSTANT, _SHARED, _WORD = 1 << 40, 2 << 40, 3 << 40


class Compiler:
    """Templates for a recording's shapes, with fixed parameters and facts worked in."""

    def __init__(self, recording: EventRecording, names: tuple[str, ...]) -> None:
        self.recording, self.names, self.program = recording, names, recording.program
        values = PYACTR_NUMBERS | dict(recording.values) | {NOISE: 0}
        self._fixed = {name: fx.number(v) for name, v in values.items() if name not in names}
        self._open = frozenset(map(fx.name, names))
        self._settled: dict[Formula, Formula] = {}
        self._columns: dict[tuple[Formula, str], Floats] = {}
        self._templates: dict[tuple[int, bool], Template] = {}

    def templates(self, shapes: Sequence[int], detailed: bool) -> tuple[list[Template], set[str]]:
        """One for each shape, and the registers that any of them reads."""
        detailed = detailed or bool(self.program.searched)
        whole = [self._template(shape, detailed) for shape in shapes]
        read = {PRESS}.union(*(template.reads for template in whole))
        return [template.pruned(frozenset(read)) for template in whole], read

    def _template(self, shape: int, detailed: bool) -> Template:
        if (shape, detailed) not in self._templates:
            steps = self.recording.shapes[shape]
            settled = [step._replace(seconds=self._settle(step.seconds)) for step in steps]
            template = Template(settled, self.classify, self.program.tallied, detailed)
            self._templates[shape, detailed] = template
        return self._templates[shape, detailed]

    def column(self, formula: Formula, source: str) -> Floats:
        if (formula, source) not in self._columns:
            numbers = self.program.numbers
            with np.errstate(all="ignore"):
                values = fx.evaluate(formula, lambda leaf: numbers[source, leaf.operands[0]])
            self._columns[formula, source] = values
        return self._columns[formula, source]

    def _settle(self, formula: Formula) -> Formula:
        if formula not in self._settled:
            self._settled[formula] = fx.substitute(formula, self._fixed)
        return self._settled[formula]

    def classify(self, formula: Formula) -> str | None:
        leaves = fx.leaves(formula)
        if leaves <= self._open:
            return "shared"
        facts_only = all(leaf.operation == "name" for leaf in leaves) and not leaves & self._open
        return "column" if facts_only else None


class Layout:
    """All the words of one shape are placed at once, so the cost goes by shapes, not words."""

    def __init__(
        self, compiler: Compiler, passages: Sequence[range], shapes: Places, detailed: bool
    ) -> None:
        self.compiler, self.facts = compiler, compiler.program.facts
        self.rows = np.concatenate([np.arange(rows.start, rows.stop) for rows in passages])
        lengths = [len(rows) for rows in passages]
        self._passage_start = np.repeat(np.cumsum([0, *lengths[:-1]]), lengths)
        self._constants: list[Floats] = []
        self._constant_count = 0
        self._shared: dict[Formula, int] = {fx.name(n): i for i, n in enumerate(compiler.names)}
        self._preamble = [np.empty((3, 0), np.int64)]  # operations that words' templates refer to
        self._preamble_count = 0
        self._sums: dict[tuple[Formula, str], Places] = {}

        distinct, which = np.unique(shapes, return_inverse=True)
        templates, read = compiler.templates(distinct.tolist(), detailed)
        words = np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])
        self._groups = list(zip(templates, words, strict=True))
        self._first = np.cumsum([0, *np.array([len(t.operations) for t in templates])[which]])
        self.first_step = np.cumsum([0, *np.array([len(t.ends) for t in templates])[which]])
        self._registers = {module: self._register(module) for module in sorted(read)}
        self.ends = self._per_step(lambda template: template.ends)

    def durations(self) -> Places:
        places = np.empty(len(self.rows), dtype=np.int64)
        for template, words in self._groups:
            places[words] = self._place(template.duration, words)
        return places

    def starts(self) -> Places:
        return self._per_step(lambda template: template.starts)

    def tape(self, outputs: Places) -> Tape:
        body = np.empty((3, self._first[-1]), dtype=np.int64)
        for template, words in self._groups:
            codes, sides, outside = template.table
            at = np.arange(len(codes))[:, None] + self._first[words]
            places = np.empty((len(codes) + len(outside), len(words)), np.int64)
            places[: len(codes)] = _WORD + at
            for row, operand in enumerate(outside, len(codes)):
                places[row] = self._place(operand, words)
            body[0, at], body[1:, at] = codes[:, None], places[sides]
        codes, left, right = np.concatenate([*self._preamble, body], axis=1)
        count = len(self.compiler.names)
        region_starts = np.cumsum([0, count, self._constant_count, self._preamble_count])

        def slot(places: Places) -> NDArray[np.uint32]:
            return (region_starts[places >> 40] + places % _CONSTANT).astype(np.uint32)

        constants = np.concatenate(self._constants)
        return Tape(
            count, constants, codes.astype(np.uint8), slot(left), slot(right), slot(outputs)
        )

    def _per_step(self, operands: Callable[[Template], list[Operand]]) -> Places:
        places = np.empty(self.first_step[-1], dtype=np.int64)
        for template, words in self._groups:
            for index, operand in enumerate(operands(template)):
                places[self.first_step[words] + index] = self._place(operand, words)
        return places

    def _register(self, module: str) -> Places:
        """For each word, where the module's last end before that word is held."""
        count = len(self.rows)
        written = np.full(count + 1, -1)
        for template, words in self._groups:
            if (end := template.registers.get(module)) is not None:
                written[words + 1] = _WORD + self._first[words] + end.key
        written = written[:count]
        written[self._passage_start] = self._share(fx.ZERO)
        return written[np.maximum.accumulate(np.where(written >= 0, np.arange(count), 0))]

    def _place(self, operand: Operand, words: Places) -> Places | int:
        kind, key = operand
        if kind == "local":
            return _WORD + self._first[words] + key
        if kind == "shared":
            return self._share(key)
        if kind == "register":
            return self._registers[key][words]
        if kind == "mark":
            return self.ends[self.first_step[words + key[0]] + key[1]]
        if kind == "sum":
            return self._sum(*key[:2])[words + key[2]]
        what, source, about, nth = key
        entries = self.facts.starts(source)[self.rows[words] + about] + nth - 1
        if kind == "column":
            return self._add_constants(self.compiler.column(what, source)[entries])
        linked = words + self.facts.column(source, what)[entries].astype(int) - self.rows[words]
        shown = (self._passage_start[words] <= linked) & (linked <= words)
        onsets = self._registers[PRESS][np.where(shown, linked, 0)]
        return np.where(shown, onsets, self._share(fx.number(-LIFETIME_S)))

    def _add_constants(self, values: Floats) -> Places:
        self._constants.append(values)
        self._constant_count += len(values)
        return _CONSTANT + np.arange(self._constant_count - len(values), self._constant_count)

    def _share(self, formula: Formula) -> int:
        if formula not in self._shared:
            if formula.operation == "number":
                self._shared[formula] = int(self._add_constants(np.array(formula.operands))[0])
            else:
                places = [self._share(part) for part in formula.operands]
                self._shared[formula] = int(self._ahead(formula.operation, places)[0])
        return self._shared[formula]

    def _ahead(self, operation: str, sides: Sequence[Places | int]) -> Places:
        """Operations that no clock bears on, so that they can come before every word's."""
        block = np.vstack(np.broadcast_arrays(OPERATIONS.index(operation), sides[0], sides[-1]))
        self._preamble.append(block)
        self._preamble_count += block.shape[1]
        return _SHARED + np.arange(self._preamble_count - block.shape[1], self._preamble_count)

    def _sum(self, formula: Formula, table: str) -> Places:
        """For each word, the place of the formula's sum over its entries."""
        if (formula, table) not in self._sums:
            starts = self.facts.starts(table)
            firsts, counts = starts[self.rows], starts[self.rows + 1] - starts[self.rows]
            sums = self._sums[formula, table] = np.full(len(self.rows), self._share(fx.ZERO))
            for nth in range(counts.max()):
                own = counts > nth
                each = self._each(formula, table, firsts[own] + nth)
                sums[own] = self._ahead("add", [sums[own], each]) if nth else each
        return self._sums[formula, table]

    def _each(self, formula: Formula, table: str, entries: Places) -> Places:
        kind = self.compiler.classify(formula)
        if kind == "shared":
            return np.full(len(entries), self._share(formula))
        if kind == "column":
            return self._add_constants(self.compiler.column(formula, table)[entries])
        return self._ahead(
            formula.operation, [self._each(part, table, entries) for part in formula.operands]
        )
