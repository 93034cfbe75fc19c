"""Reading times as a function of the parameters, without running pyactr again."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from actr_parse.arrays import Floats, Longs
from actr_parse.reading.schedule.arranging import arranged
from actr_parse.reading.schedule.layout import Compiler, Layout
from actr_parse.reading.schedule.recording import EventRecording
from actr_parse.reading.schedule.tape import Tape, forward, workspace

BATCH_WORDS = 6000  # enough passages for long runs of operations, and few for the cache


def in_batches(passages: Sequence[range]) -> list[list[range]]:
    """The passages in groups, so that time and memory for a word do not grow with the text."""
    numbers = (np.cumsum([*map(len, passages)]) - 1) // BATCH_WORDS
    batches = groupby(zip(numbers, passages, strict=True), itemgetter(0))
    return [[rows for _, rows in batch] for _, batch in batches]


class Schedule:
    """The passages' recorded steps, with the parameters in `names` left open."""

    def __init__(self, compiler: Compiler, passages: Sequence[range]) -> None:
        self.compiler, self.passages = compiler, passages
        self.names = compiler.names
        self.shapes = self._shapes_of(passages)

    @classmethod
    def of(
        cls, recording: EventRecording, names: Iterable[str], passages: Sequence[range]
    ) -> "Schedule":
        return cls(Compiler(recording, tuple(names)), passages)

    def _shapes_of(self, passages: Sequence[range]) -> Longs:
        return np.concatenate([self.compiler.recording.walk(rows) for rows in passages])

    def tape_of(self, passages: Sequence[range]) -> Tape:
        """Its outputs are the reading times of these passages' words."""
        layout = Layout(self.compiler, passages, self._shapes_of(passages), detailed=False)
        return arranged(layout.tape(layout.durations()))

    @cached_property
    def _tapes(self) -> list[Tape]:
        return list(map(self.tape_of, in_batches(self.passages)))

    def theta(self, values: Mapping[str, float]) -> Floats:
        return np.array([values[name] for name in self.names], dtype=float)

    def predict(self, theta: ArrayLike) -> Floats:
        """Milliseconds for each word."""
        return np.concatenate([self._run(tape, theta) for tape in self._tapes])

    def events(self, theta: ArrayLike) -> pd.DataFrame:
        """Every step, with its start and end in milliseconds from its passage's start."""
        shapes = self.compiler.recording.shapes
        steps = pd.DataFrame(
            [(step.module, step.process, step.name) for steps in shapes for step in steps],
            columns=["module", "process", "name"],
        )
        sizes = np.array([*map(len, shapes)])
        counts = sizes[self.shapes]
        shifts = sizes.cumsum()[self.shapes] - counts.cumsum()
        events = steps.iloc[np.arange(counts.sum()) + np.repeat(shifts, counts)]
        events = events.reset_index(drop=True)
        events.insert(0, "row", np.repeat(np.concatenate(self.passages), counts))
        spans = [self._spans(batch, theta) for batch in in_batches(self.passages)]
        events["start_ms"], events["end_ms"] = np.concatenate(spans, axis=1)
        return events

    def _spans(self, passages: Sequence[range], theta: ArrayLike) -> Floats:
        layout = Layout(self.compiler, passages, self._shapes_of(passages), detailed=True)
        tape = layout.tape(np.concatenate([layout.starts(), layout.ends]))
        return self._run(tape, theta).reshape(2, -1)

    def _run(self, tape: Tape, theta: ArrayLike) -> Floats:
        vector = np.ascontiguousarray(theta, dtype=float)
        if vector.shape != (len(self.names),):
            raise ValueError(f"expected one value for each of {self.names}")
        return forward(tape, vector, workspace(tape, 1))
