"""Watching one pyactr run, to learn what each rule waited for and whether rules race."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pyactr.chunks import Chunk
from pyactr.productions import ProductionRules
from pyactr.utilities import Event

from actr_parse.reading.model import formula as fx
from actr_parse.reading.model.formula import Formula
from actr_parse.reading.model.productions import slots
from actr_parse.reading.model.schema import LATENCY
from actr_parse.reading.program import Program
from actr_parse.reading.simulation.agent import Agent, Happening
from actr_parse.reading.simulation.buffers import Candidate, position_of

CLOCK_TOLERANCE_S = 2e-4
Marks = dict[Happening, tuple[int, int]]  # each happening's word, and its place among the steps


class NeedsSimulation(Exception):
    """A recorded schedule would not be exact for this model. The message says why."""


class ScheduledEvent(NamedTuple):
    """A happening with its numbers left out. `about` counts back from the word in hand."""

    module: str
    name: str
    process: str
    seconds: Formula
    about: int
    source: str = "word"
    nth: int = 1
    waits: tuple[str, ...] = ()


class Query(NamedTuple):
    """A look-up in the facts, on whose answer the next rules may depend."""

    buffer: str
    kind: str
    about: int
    nth: int


@dataclass(frozen=True)
class Segment:
    """What happened from one request for a key press to the next, and the state it left."""

    steps: tuple[ScheduledEvent, ...]
    queries: tuple[Query, ...]
    state: Hashable


class Distinctions:
    """Which values rules can tell apart. Words that differ only in others are read alike."""

    def __init__(self, program: Program) -> None:
        productions = program.rules.values()
        tests = [v for p in productions for _, chunk in p.chunks() for v in slots(chunk).values()]
        self._named = {"None", *(v for test in tests for v in (test.values, *test.negvalues))}
        self._exact = any(production.compares for production in productions)
        self._counts = {"next", *(self._carriers(program))}
        self.tested = {buffer: sorted(program.tested(buffer)) for buffer in program.file.buffers}

    @staticmethod
    def _carriers(program: Program) -> set[str]:
        """Slots from which a rule passes a number on as `nth`, or towards it."""
        chunks = [[slots(chunk) for _, chunk in p.chunks()] for p in program.rules.values()]
        carriers = {"nth"}
        for _ in chunks:
            for rule in chunks:
                pairs = [(slot, v.variables) for c in rule for slot, v in c.items() if v.variables]
                passed = {variable for slot, variable in pairs if slot in carriers}
                carriers |= {slot for slot, variable in pairs if variable in passed}
        return carriers

    def blank(self, slot: str, value: Any, position: int) -> Hashable:
        if (about := position_of(value)) is not None:
            return about - position
        if isinstance(value, Chunk):
            return tuple((s, self.blank(s, v.values, position)) for s, v in slots(value).items())
        value = "None" if value is None else str(value)
        return value if self._exact or value in self._named or slot in self._counts else ""


class Recorder:
    """Attach before the agent runs; `segments()` afterwards gives one for each word."""

    def __init__(self, agent: Agent, distinctions: Distinctions) -> None:
        self.agent, self.program, self.distinctions = agent, agent.program, distinctions
        self._matcher = ProductionRules({}, agent.buffers, {}, {})
        self._order = sorted(
            agent.productions, key=lambda name: -agent.productions[name]["utility"]
        )
        self._open = {"visual"}  # buffers whose last request no rule has yet waited for
        self._waits: list[tuple[str, ...]] = []
        self._states: list[Hashable] = []
        agent.on_event = self.observe

    def observe(self, event: Event) -> None:
        kind, _, rule = event.action.partition(": ")
        if kind == "RULE SELECTED" and self.agent.position < len(self.agent.rows):
            self._selected(rule)
        elif kind == "CONFLICT RESOLUTION" and len(self._states) < self.agent.position:
            self._states.append(self._state())

    def matches(self, conditions: dict[str, Any]) -> bool:
        return bool(self._matcher.LHStest(conditions, {}))

    def _awaited(self, rule: str) -> set[str]:
        awaited = self.program.rules[rule].awaits
        return self._open & (awaited | {"manual"} if "visual" in awaited else awaited)

    def _selected(self, rule: str) -> None:
        production, waits = self.program.rules[rule], self._awaited(rule)
        for buffer in sorted(production.interrupts & self._open):
            raise self._race(f"rule '{rule}' fires only if '{buffer}' has not yet finished")
        for rival in self._order:
            if rival != rule and self._could_win(rival, rule, waits):
                raise self._race(f"rules '{rule}' and '{rival}' race")
        self._waits.append(tuple(sorted(waits)))
        self._open -= waits
        for key, chunk in production.actions.items():
            buffer = key[1:]
            if key == "+visual":
                raise self._race(f"rule '{rule}' moves the eyes")
            if buffer in self._open and key[0] != "?":
                raise self._race(f"rule '{rule}' uses '{buffer}' without waiting for it")
            if key[0] in "+*" and self._takes_time(buffer, chunk):
                self._open |= {buffer, "visual"} if buffer == "manual" else {buffer}

    def _could_win(self, rival: str, rule: str, waits: set[str]) -> bool:
        """Whether other durations could make `rival` fire in place of `rule`."""
        if self._order.index(rule) < self._order.index(rival) and waits <= self._awaited(rival):
            return False
        production = self.program.rules[rival]
        unsettled = self._open - (waits - production.interrupts)
        return self.matches(
            {k: v for k, v in production.conditions.items() if k[1:] not in unsettled}
        )

    def _takes_time(self, buffer: str, request: Chunk) -> bool:
        if buffer in self.program.search:
            cost = self.program.latency.get(request.typename, self.program.search[buffer])
        elif buffer in self.program.delay:
            cost = self.program.delay[buffer]
        else:
            return buffer == "manual"
        return cost.seconds != fx.ZERO

    def _race(self, cause: str) -> NeedsSimulation:
        word = self.program.facts.describe(
            self.agent.row_of(self.agent.attended, self.agent.position)
        )
        return NeedsSimulation(f"{cause} at {word}")

    def _state(self) -> Hashable:
        agent, contents = self.agent, []
        for name, tested in self.distinctions.tested.items():
            buffer = agent.buffers[name]
            coming = name in self._open and name in self.program.search
            chunk = buffer.answer if coming else next(iter(buffer), None)
            if name in self._open and not coming:
                return object()  # what a goal buffer is about to hold is unknown: match no state
            held = {} if chunk is None else {s: v.values for s, v in slots(chunk).items()}
            values = [self.distinctions.blank(s, held.get(s), agent.position) for s in tested]
            contents.append((chunk is None, coming or buffer.state, *values))
        seen = "visual" not in self._open and bool(agent.buffers["visual"])
        return (*contents, frozenset(self._open), agent.attended - agent.position, seen)

    def segments(self) -> list[Segment]:
        count = len(self.agent.rows)
        self._states += [self._state()] * (count - len(self._states))
        by_word: list[list[Happening]] = [[] for _ in range(count)]
        for happening in self.agent.happenings:
            if happening.position < count:
                by_word[happening.position].append(happening)
        waits, ends = iter(self._waits), {"procedural": 0.0}
        marks: Marks = {}
        segments = []
        for position, happenings in enumerate(by_word):
            happenings.sort(key=lambda happening: happening.module != "visual")
            steps = []
            for happening in happenings:
                waited = next(waits) if happening.module == "procedural" else ()
                self._check_clock(happening, waited, ends)
                steps.append(self._step(happening, waited, marks))
                ends[happening.module] = happening.start + happening.seconds
                marks[happening] = (position, len(steps) - 1)
            queries = tuple(
                Query(h.module, h.name, h.about - position, h.nth)
                for h in happenings
                if h.module in self.program.search and h.candidates is None
            )
            segments.append(Segment(tuple(steps), queries, self._states[position]))
        return segments

    def _check_clock(
        self, firing: Happening, waits: tuple[str, ...], ends: dict[str, float]
    ) -> None:
        expected = max(ends[module] for module in ("procedural", *waits))
        if firing.module == "procedural" and abs(firing.start - expected) > CLOCK_TOLERANCE_S:
            word = self.program.facts.describe(self.agent.rows[firing.position])
            raise NeedsSimulation(
                f"at {word}, rule '{firing.name}' starts at a time that its conditions do not fix"
            )

    def _step(self, happening: Happening, waits: tuple[str, ...], marks: Marks) -> ScheduledEvent:
        program, module, name = self.program, happening.module, happening.name
        source = "word"
        if module == "procedural":
            seconds = program.firing[name].seconds
        elif module in ("visual", "manual"):
            seconds = (program.encoding if module == "visual" else program.key).seconds
        elif module in program.delay:
            seconds = program.delay[module].seconds
        elif happening.candidates is not None:
            activations = [_activation(c, happening.position, marks) for c in happening.candidates]
            seconds = fx.apply("multiply", program.search[module].seconds, _latency(activations))
        elif happening.chunk is None:
            seconds = fx.ZERO
        else:
            seconds, source = program.latency[name].seconds, program.file.retrievals[name].source
        about = happening.about - happening.position
        return ScheduledEvent(
            module, name, happening.process, seconds, about, source, happening.nth, waits
        )


_BOOST = fx.parse("spreading + sources * strength_of_association - mismatches * mismatch_penalty")
_LATENCY = fx.parse(LATENCY)


def _activation(candidate: Candidate, position: int, marks: Marks) -> Formula:
    """pyactr's activation, with each use tied to the happening that ended at that moment."""
    traces = []
    for use in candidate.uses:
        used_at, index = marks[use]
        age = Formula("age", (used_at - position, index))
        traces.append(fx.apply("power", age, fx.negative(fx.name("decay"))))
    numbers = {
        name: fx.number(getattr(candidate, name)) for name in ("spreading", "sources", "mismatches")
    }
    base_level = fx.apply("log", fx.combine("add", traces))
    return fx.apply("add", base_level, fx.substitute(_BOOST, numbers))


def _latency(activations: list[Formula]) -> Formula:
    """A failure takes as long as a chunk at the threshold, so one formula covers every outcome."""
    best = fx.combine("maximum", [fx.name("retrieval_threshold"), *activations])
    return fx.substitute(_LATENCY, {"activation": best})
