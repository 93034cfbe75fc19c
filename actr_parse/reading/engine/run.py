"""Many runs of a compiled model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats, Ints
from actr_parse.memory.activation import LIFETIME_S
from actr_parse.reading.engine import loop
from actr_parse.reading.engine.costs import Clocks, CostCompiler
from actr_parse.reading.engine.memory import Activation, Memory
from actr_parse.reading.engine.procedural import Buffers, Utilities
from actr_parse.reading.engine.rules import ABSENT, Compiler
from actr_parse.reading.model import formula as fx
from actr_parse.reading.model.settings import PYACTR_NUMBERS, PYACTR_SWITCHES
from actr_parse.reading.program import Program
from actr_parse.reading.simulation import run as in_pyactr
from actr_parse.reading.simulation.agent import ImpossibleTime

FURTHEST_BACK = 200  # words at which a retrieved one is still told apart


@dataclass(frozen=True)
class Runs:
    """`ms` is [run, word]. The rest are there if details were asked for.

    `parts_ms` has each process's sum over runs, and `events` are those of the first run.
    `retrieved` counts searches by `buffer`, `row` and `outcome`: a row, FAILED or NO_WORD.
    """

    ms: Floats
    parts_ms: pd.DataFrame | None = None
    retrieved: pd.DataFrame | None = None
    events: pd.DataFrame | None = None


FAILED, NO_WORD = -1, -2


class Engine:
    """It keeps nothing between calls, so threads may share it."""

    def __init__(self, program: Program) -> None:
        self.program, self.tables, self.costs = program, Compiler(program), CostCompiler(program)
        self.switches = PYACTR_SWITCHES | program.file.pyactr
        starts = program.facts.column("word", "sentence_start")
        self.forgets = (starts & program.file.forget_sentences).astype(np.int32)

    def run(
        self,
        values: Mapping[str, float],
        passages: Sequence[range],
        seed: int,
        runs: range,
        details: bool = False,
    ) -> Runs:
        """Words outside the `passages` get NaN."""
        values, facts = PYACTR_NUMBERS | dict(values), self.program.facts
        tables = self.tables.rules, self.tables.lexicon, self.costs.at(values)
        model = loop.Model(*tables, self._activation(values), self.forgets)
        order = np.array(
            [(r.start, len(r), facts.item_number(r.start)) for r in passages], np.int64
        )
        words, room = len(facts.words), 4
        back = min(int(order[:, 1].max()), FURTHEST_BACK)
        searched = details * bool(self.program.searched) * len(self.program.file.buffers)
        while True:
            out = loop.Results(
                np.full((len(runs), words), np.nan),
                np.zeros((details * words, len(self.costs.processes))),
                np.zeros((searched, words, 2 + back), np.int32),
                np.empty(details * 8 * room * words, loop.EVENT),
            )
            place, state = np.zeros(1, loop.PLACE), self._state(values, room * order[:, 1].max())
            last = loop.read_passages(model, state, out, place, order, seed % 2**63, runs.start)
            (at,) = place
            if at["status"] != loop.NO_ROOM and at["logged"] <= len(out.events):
                break
            room *= 4
        if at["status"] == loop.IMPOSSIBLE_TIME and not details:
            raise ImpossibleTime(f"{self.program.model.source}: something would take for ever.")
        if at["status"] != loop.FINE:
            self._explain(values, passages[: last + 1], seed, runs.start + int(at["run"]))
        return self._detailed(out, at["logged"]) if details else Runs(out.ms)

    def _explain(
        self, values: Mapping[str, float], passages: Sequence[range], seed: int, run: int
    ) -> None:
        """pyactr, with the same draws, stops at the same place, and can show its buffers."""
        learns = self.switches["utility_learning"]
        agents = in_pyactr.simulate(
            self.program, passages[0 if learns else -1 :], values, seed, run
        )
        raise agents[-1].failure("a rule asks for a key press while one is under way")

    def _activation(self, values: Mapping[str, float]) -> Activation:
        on, weights = self.switches, self.program.source_weights(values)
        weights = {} if on["association_only_from_chunks"] else weights
        numbers = (
            "decay", "instantaneous_noise", "retrieval_threshold", "latency_factor",
            "latency_exponent", "strength_of_association", "mismatch_penalty",
        )  # fmt: skip
        switches = (
            "baselevel_learning", "optimized_learning", "partial_matching",
            "spreading_activation_restricted",
        )  # fmt: skip
        return Activation._make(
            [float(values[name]) for name in numbers]
            + [bool(on[name]) for name in switches]
            + [int(self.program.file.cue_in_fan)]
            + [np.array([weights.get(name, 0.0) for name in self.tables.buffers])]
        )

    def _state(self, values: Mapping[str, float], uses: int) -> loop.State:
        def whole(*shape: int) -> Ints:
            return np.zeros(shape, np.int32)

        tables, rules = self.tables.rules, list(self.program.file.rules.values())
        (buffers, slots), count, uses = tables.starts.shape, len(rules), uses + 16
        return loop.State(
            Buffers(
                whole(buffers, slots), whole(buffers), whole(buffers), whole(len(tables.tests))
            ),
            np.full((buffers, slots), ABSENT, np.int32),
            np.zeros(buffers + 1, loop.MODULE),
            whole(len(tables.fillings), 3),
            Memory(
                whole(2),
                whole(uses, slots),
                whole(uses),
                np.zeros(uses),
                whole(uses),
                np.zeros(uses),
            ),
            Utilities(
                float(values["utility_noise"]),
                float(values["utility_alpha"] if self.switches["utility_learning"] else -1),
                np.array([self.program.utility(name, values) for name in self.program.rules]),
                np.array([np.nan if rule.reward is None else rule.reward for rule in rules], float),
                *(np.zeros(count), whole(count), np.zeros(count), np.zeros(count)),
            ),
            Clocks(
                np.zeros(4 * fx.MAX_NODES),
                np.full(len(self.program.facts.words), -float(LIFETIME_S)),
                np.zeros((4, len(self.costs.processes))),
            ),
        )

    def _detailed(self, out: loop.Results, logged: int) -> Runs:
        file, modules = self.program.file, np.array([*self.tables.buffers, "procedural"], object)
        parts = pd.DataFrame(1000 * out.parts, columns=self.costs.processes)
        buffer, row, outcome = np.nonzero(out.retrieved)
        retrieved = pd.DataFrame(
            {
                "buffer": modules[buffer],
                "row": row,
                "outcome": np.where(outcome < 2, -1 - outcome, row + 2 - outcome),
                "count": out.retrieved[buffer, row, outcome],
            }
        )
        names = ["encode", "press key", *file.rules]
        names += ["set" if name in self.program.delay else "search" for name in file.buffers]
        log = out.events[:logged]
        events = {
            "row": log["row"],
            "module": modules[log["module"]],
            "process": np.array([cost.process for cost, _ in self.costs.each], object)[log["cost"]],
            "name": np.array([*names, *file.retrievals], object)[log["cost"]],
            "start_ms": 1000 * log["start"],
            "end_ms": 1000 * log["end"],
        }
        return Runs(out.ms, parts[list(self.program.processes)], retrieved, pd.DataFrame(events))
