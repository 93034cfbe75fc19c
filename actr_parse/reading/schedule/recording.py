"""The steps of every word of a text, with pyactr run only where a word is unlike any before it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from actr_parse.reading.facts import slot_value
from actr_parse.reading.model import formula as fx
from actr_parse.reading.model.settings import PYACTR_SWITCHES
from actr_parse.reading.program import Program
from actr_parse.reading.schedule.recorder import (
    Distinctions,
    NeedsSimulation,
    Query,
    Recorder,
    ScheduledEvent,
    Segment,
)
from actr_parse.reading.simulation.agent import Agent, chunk_content
from actr_parse.reading.simulation.run import run

MAX_REPLAY = 12
NOISES = ("instantaneous_noise", "utility_noise")
# A schedule holds for these switches only as a reader has them by default.
_SIMULATED_SWITCHES = (
    *("utility_learning", "emma_noise", "baselevel_learning", "optimized_learning"),
    *("strict_harvesting", "automatic_visual_search"),
)


@dataclass
class _Branch:
    """From one state, the look-ups so far lead either to a further one, or to a known end."""

    query: Query | None = None
    answers: dict[Hashable, "_Branch"] = field(default_factory=dict)
    shape: int = -1
    state: Hashable = None


class EventRecording:
    """`shapes` are the distinct sequences of steps; `walk` gives each word's shape.

    Rules are deterministic, so a word's steps follow from the buffers at the last key press and
    the answers to its look-ups. To record a new case, pyactr first reads again the few words that
    first led to that state. Where that would be long, or where rules search their own memory,
    whose state no key holds, the whole passage is recorded.
    """

    def __init__(self, program: Program, values: Mapping[str, float]) -> None:
        _refuse_unrecordable(program, values)
        self.program, self.values = program, values
        self.distinctions = Distinctions(program)
        self.shapes: list[tuple[ScheduledEvent, ...]] = []
        self.runs: list[Sequence[int]] = []
        self.threshold_margin = float("inf")
        self._numbers: dict[tuple[ScheduledEvent, ...], int] = {}
        self._branches: dict[Hashable, _Branch] = {}
        self._paths: dict[Hashable, tuple[int, ...]] = {None: ()}
        self._walks: dict[int, list[int]] = {}
        self._answers: dict[Hashable, Hashable] = {}
        self._facts: dict[tuple[str, str], list[tuple[str, ...]]] = {}

    def walk(self, rows: range) -> list[int]:
        if len(self._walks.get(rows.start, ())) < len(rows):
            reused = None if self.program.searched else self._reuse(rows)
            self._walks[rows.start] = reused or [self._number(s) for s in self._record(rows)]
        return self._walks[rows.start][: len(rows)]

    def _reuse(self, rows: range) -> list[int] | None:
        state: Hashable = None
        shapes = []
        for row in rows:
            branch = self._branches.get(state)
            while branch is not None and branch.query is not None:
                branch = branch.answers.get(self._answer(branch.query, row))
            if branch is None:
                path = (*self._paths[state], row)
                if len(path) > MAX_REPLAY or type(state) is object:
                    return None
                branch = self._learn(state, path)
            shapes.append(branch.shape)
            state = branch.state
        return shapes

    def _learn(self, state: Hashable, path: tuple[int, ...]) -> _Branch:
        segment = self._record(path)[-1]
        branch = self._branches.setdefault(state, _Branch())
        for query in segment.queries:
            branch.query = query
            branch = branch.answers.setdefault(self._answer(query, path[-1]), _Branch())
        branch.shape, branch.state = self._number(segment), segment.state
        self._paths.setdefault(segment.state, path)
        return branch

    def _answer(self, query: Query, row: int) -> Hashable:
        """The chunk that a look-up gives at a word, as far as rules can tell it from others."""
        source = self.program.file.retrievals[query.kind].source
        entry = self.program.facts.entry(source, row + query.about, query.nth)
        if entry is None:
            return None
        index, more = entry
        key = (query, more, self._tested_facts(source, query.buffer)[index])
        if key not in self._answers:
            tested = self.distinctions.tested[query.buffer]
            content = chunk_content(self.program, query.kind, tested, query.nth, index, more)
            self._answers[key] = tuple(
                self.distinctions.blank(*slot, 0) for slot in content.items()
            )
        return self._answers[key]

    def _tested_facts(self, source: str, buffer: str) -> list[tuple[str, ...]]:
        """For each entry of a table, the facts that rules test in this buffer."""
        if (source, buffer) not in self._facts:
            facts = self.program.facts
            known = {"row", *facts.names(source)}.intersection(self.distinctions.tested[buffer])
            columns = [map(slot_value, facts.column(source, name)) for name in sorted(known)]
            no_facts: list[tuple[str, ...]] = [()] * len(facts.tables[source])
            self._facts[source, buffer] = [*zip(*columns, strict=True)] or no_facts
        return self._facts[source, buffer]

    def _record(self, rows: Sequence[int]) -> list[Segment]:
        recorder = Recorder(Agent(self.program, rows, self.values), self.distinctions)
        run(recorder.agent)
        self.runs.append(rows)
        self.threshold_margin = min(self.threshold_margin, recorder.agent.threshold_margin)
        return recorder.segments()

    def _number(self, segment: Segment) -> int:
        if segment.steps not in self._numbers:
            self._numbers[segment.steps] = len(self.shapes)
            self.shapes.append(segment.steps)
        return self._numbers[segment.steps]


def _refuse_unrecordable(program: Program, values: Mapping[str, float]) -> None:
    for noise in NOISES:
        if values.get(noise) or noise in program.model.free:
            raise NeedsSimulation(f"the model samples {noise}")
    for formula in (*program.utilities.values(), *program.sources.values()):
        for name in [name for name in program.model.free if fx.name(name) in fx.leaves(formula)]:
            raise NeedsSimulation(f"'{name}' decides which rule fires or which chunk wins")
    for switch, value in program.file.pyactr.items():
        if switch in _SIMULATED_SWITCHES and value != PYACTR_SWITCHES[switch]:
            rewarded = [
                name for name, rule in program.file.rules.items() if rule.reward is not None
            ]
            rules = "".join(f", rewarded by rule '{name}'" for name in rewarded[:1])
            raise NeedsSimulation(f"the model {'uses' if value else 'turns off'} {switch}{rules}")
