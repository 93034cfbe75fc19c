"""Reading times as a function of the parameters, without running pyactr again."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from actr_parse.arrays import Floats
from actr_parse.reading import tape as machine
from actr_parse.reading.layout import Compiler, Layout
from actr_parse.reading.recording import Recording
from actr_parse.reading.tape import Tape


class Schedule:
    """The passages' recorded steps, with the parameters in `names` left open."""

    def __init__(self, compiler: Compiler, passages: Sequence[range]) -> None:
        self.compiler, self.passages = compiler, passages
        self.names = compiler.names
        self.shapes = np.concatenate([compiler.recording.walk(rows) for rows in passages])

    @classmethod
    def of(
        cls, recording: Recording, names: Iterable[str], passages: Sequence[range]
    ) -> "Schedule":
        return cls(Compiler(recording, tuple(names)), passages)

    @cached_property
    def tape(self) -> Tape:
        """Its outputs are the words' reading times."""
        layout = Layout(self.compiler, self.passages, self.shapes, detailed=False)
        return layout.tape(layout.durations())

    @cached_property
    def _work(self) -> Floats:
        return machine.workspace(self.tape)

    def theta(self, values: Mapping[str, float]) -> Floats:
        return np.array([values[name] for name in self.names], dtype=float)

    def predict(self, theta: ArrayLike) -> Floats:
        """Milliseconds for each word."""
        return machine.forward(self.tape, self._checked(theta), self._work)

    def select(self, rows: Iterable[int]) -> "Schedule":
        """The schedule of the passages that hold these rows."""
        wanted = set(rows)
        return Schedule(self.compiler, [p for p in self.passages if not wanted.isdisjoint(p)])

    def events(self, theta: ArrayLike) -> pd.DataFrame:
        """Every step, with its start and end in milliseconds from its passage's start."""
        layout = Layout(self.compiler, self.passages, self.shapes, detailed=True)
        tape = layout.tape(np.concatenate([layout.starts(), layout.ends]))
        ms = machine.forward(tape, self._checked(theta), machine.workspace(tape))
        shapes = self.compiler.recording.shapes
        steps = pd.DataFrame(
            [(step.module, step.process, step.name) for steps in shapes for step in steps],
            columns=["module", "process", "name"],
        )
        first = np.cumsum([0, *map(len, shapes)])[self.shapes]
        counts = np.diff(layout.first_step)
        events = steps.iloc[
            np.arange(counts.sum()) + np.repeat(first - layout.first_step[:-1], counts)
        ]
        events = events.reset_index(drop=True)
        events.insert(0, "row", np.repeat(layout.rows, counts))
        events["start_ms"], events["end_ms"] = np.split(ms, 2)
        return events

    def _checked(self, theta: ArrayLike) -> Floats:
        vector = np.ascontiguousarray(theta, dtype=float)
        if vector.shape != (len(self.names),):
            raise ValueError(f"expected one value for each of {self.names}")
        return vector
