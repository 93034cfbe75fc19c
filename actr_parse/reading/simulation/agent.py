"""The live pyactr model: a reader in front of a screen that shows one word at a time."""

import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pyactr
from pyactr import utilities
from pyactr.chunks import Chunk
from pyactr.simulation import Simulation
from pyactr.utilities import Event

from actr_parse.errors import InputError
from actr_parse.memory.activation import LIFETIME_S
from actr_parse.reading.draws import ACTIVATION, UTILITY, draw
from actr_parse.reading.facts import CHUNK_SLOTS, slot_value
from actr_parse.reading.model import formula as fx
from actr_parse.reading.model.productions import Production, make_chunk, parse_chunk, slots
from actr_parse.reading.model.settings import PYACTR_NUMBERS, PYACTR_SWITCHES
from actr_parse.reading.program import NOISE, Cost, Program
from actr_parse.reading.simulation.buffers import (
    Candidate,
    DiscardingMemory,
    ObservedMemory,
    RetrievalBuffer,
    position_of,
    word_id,
)

MAX_FIRINGS_PER_WORD = 1000
MAX_SECONDS = 1e7
_NEVER = 1e13


class ImpossibleTime(InputError):
    """At these parameter values, something would take for ever."""


@dataclass(eq=False)
class Happening:
    """Something that took time. It belongs to the `position` whose key press it leads up to.

    `about` is the position of the word that its formula was worked out for.
    """

    position: int
    module: str
    name: str
    process: str
    start: float
    seconds: float
    about: int
    nth: int = 1
    chunk: Chunk | None = None
    candidates: list[Candidate] | None = field(default=None, repr=False)


class Screen(pyactr.Environment):
    def output(self, stimulus: dict[int, dict[str, Any]]) -> None:
        self.stimulus = stimulus  # pyactr's own would print it


@cache
def _chunk_class(name: str, names: tuple[str, ...]) -> type:
    pyactr.chunktype(name, names)
    return Chunk._chunktypes[name]


class Agent(pyactr.ACTRModel):
    """A `pyactr.ACTRModel` that reads the given rows. `simulation()` needs no arguments.

    `happenings` and `presses` (seconds) fill as it runs. `on_event` sees each pyactr event.
    """

    def __init__(self, program: Program, rows: Sequence[int], values: Mapping[str, float]) -> None:
        self.program, self.rows = program, rows
        self.values = PYACTR_NUMBERS | dict(values)
        self.screen = Screen()
        numbers = {name: self.values[name] for name in PYACTR_NUMBERS}
        settings = deepcopy(PYACTR_SWITCHES | program.file.pyactr)
        settings["buffer_spreading_activation"] = program.source_weights(self.values)
        super().__init__(self.screen, **settings, **numbers)
        self.happenings: list[Happening] = []
        self.presses: list[float] = []
        self.on_event: Callable[[Event], None] = lambda event: None
        self.position = self.attended = 0
        self.now = 0.0
        self.threshold_margin = math.inf  # the least activation by which any search succeeded
        self._requester = 0
        self._onsets: dict[int, float] = {}
        self._spent: dict[tuple[int, str], float] = defaultdict(float)
        self._rounded_off: dict[tuple[int, str], float] = defaultdict(float)
        self._fired: list[str] = []
        self._firing: Happening | None = None
        self._chosen = self._drawn = self._unranked = 0
        self._types: dict[str, type] = {}
        self.buffers: dict[str, Any] = self._ACTRModel__buffers  # pyactr has no other way in
        self._install_buffers()
        for name, rule in program.file.rules.items():
            sides, utility = program.rules[name].sides, program.utility(name, self.values)
            self.productions[name] = {"rule": sides, "utility": utility, "reward": rule.reward}

    @property
    def reading_times_ms(self) -> np.ndarray:
        """From each key press to the next, for the words read so far."""
        return 1000 * np.diff(self.presses, prepend=0)

    def productionstring(self, *arguments: Any, **keywords: Any) -> Any:
        """As in pyactr. The rule is parsed here, once, and may name any fact."""
        with warnings.catch_warnings(action="ignore"):  # about facts that chunks do not carry yet
            rule = super().productionstring(*arguments, **keywords)
            rule["rule"] = Production(*rule["rule"]()).sides
        return rule

    def _install_buffers(self) -> None:
        self._declare_types()
        self.decmems["decmem"] = ObservedMemory(self.program.file.cue_in_fan)
        self.visualBuffer("visual", "visual_location", DiscardingMemory())
        for name, buffer in self.program.file.buffers.items():
            if buffer.kind == "goal":
                self.set_goal(name)
            else:
                look_up, searched = partial(self._look_up, name), partial(self._searched, name)
                retrieval = RetrievalBuffer(look_up, searched, buffer.rehearse)
                self.buffers[name] = self.retrievals[name] = retrieval
            if buffer.start:
                self.buffers[name].add(parse_chunk(buffer.start))

    def _declare_types(self) -> None:
        self._slots = self.program.carried_slots(r["rule"]() for r in self.productions.values())
        self._types = {name: _chunk_class(name, names) for name, names in self._slots.items()}
        Chunk._chunktypes.update(self._types)

    def simulation(self, trace: bool = False, gui: bool = False, **options: Any) -> Simulation:
        self._declare_types()
        self.values |= {name: self.model_parameters[name] for name in PYACTR_NUMBERS}
        simulation = super().simulation(
            trace=trace, gui=gui, environment_process=self._show_words, **options
        )
        announce = simulation.__printevent__

        def observe(event: Event) -> None:
            announce(event)
            self._observe(event)
            if self.model_parameters["utility_learning"] and event.action.startswith("RULE FIRED"):
                # pyactr ranks the rules only once, so without noise it would ignore what it learns.
                simulation._Simulation__pr.ordered_rulenames = sorted(
                    self.productions, key=lambda name: -self.productions[name]["utility"]
                )

        simulation.__printevent__ = observe
        return simulation

    def _show_words(self) -> Iterator[Event]:
        self.screen.trigger = {"SPACE"}
        yield Event(0, "ENVIRONMENT", "STARTING ENVIRONMENT")
        for position, row in enumerate(self.rows):
            self._onsets[row] = self.now
            # At the point of gaze, EMMA's encoding time is this parameter itself.
            encoding = self._spend("visual", "encode", self.program.encoding, position)
            self.model_parameters["eye_mvt_scaling_parameter"] = encoding.seconds
            centre = tuple(map(int, self.screen.current_focus))
            self.screen.output({1: {"text": word_id(position), "position": centre}})
            yield Event(_NEVER, "ENVIRONMENT", "UNKNOWN")
            if len(self.presses) <= position:
                last = f"after rule '{self._fired[-1]}'" if self._fired else "at the start"
                cause = f"deadlock: no rule matches {last}, and no key is pressed"
                for name in [n for n in self.program.search if self.buffers[n].state == "error"]:
                    cause += (
                        f". The last request to '{name}' failed, so it is not free: add a rule "
                        f"that tests `?{name}> state error` and ends with `~{name}>`"
                    )
                raise self.failure(cause)

    def _observe(self, event: Event) -> None:
        # Chunk types are process-wide in pyactr, and another model may have run meanwhile.
        Chunk._chunktypes.update(self._types)
        self.now = event.time
        kind, _, rule = event.action.partition(": ")
        if kind == "CONFLICT RESOLUTION":
            self._unranked = len(self.productions) * bool(self.model_parameters["utility_noise"])
        elif kind == "RULE SELECTED":
            self._chosen += 1
            self._select(rule)
        elif kind == "RULE FIRED":
            self._fire(rule)
        elif kind == "KEY PRESSED":
            self.presses.append(event.time)
        self.on_event(event)

    def _select(self, rule: str) -> None:
        self._fired.append(rule)
        if len(self._fired) > MAX_FIRINGS_PER_WORD:
            loop = ", ".join(f"'{name}'" for name in Counter(self._fired[-100:]))
            raise self.failure(f"endless loop: {loop} fired {MAX_FIRINGS_PER_WORD} times")
        if "=visual" in next(self.productions[rule]["rule"]()):
            self.attended = min(len(self.presses), len(self.rows) - 1)
            starts = self.program.facts.column("word", "sentence_start")[self.rows[self.attended]]
            if starts and self.program.file.forget_sentences:
                self.decmem.forget()
        cost = self.program.firing.get(rule) or Cost(fx.name("rule_firing"), "rules")
        firing = self._spend("procedural", rule, cost, self.attended)
        self.model_parameters["rule_firing"] = firing.seconds
        self._firing = firing

    def _fire(self, rule: str) -> None:
        _, actions = self.productions[rule]["rule"]()
        self._requester = self.position
        self.decmem.cause = self._firing
        for key in actions:
            buffer = key[1:]
            if key[0] in "+*@" and buffer in self.program.delay:
                setting = self._spend(buffer, "set", self.program.delay[buffer], self.attended)
                self.buffers[buffer].delay = setting.seconds
        if "+manual" in actions:
            press = self._spend("manual", "press key", self.program.key, self.attended)
            # Preparation, initiation, execution, return: the finger rests on the key.
            self.buffers["manual"].TIME_PRESSES = {(): (0, 0, press.seconds, 0)}
            self.position += 1
            self._fired, self._chosen, self._drawn = [rule], 0, 0

    def noise(self, key: int, scale: float) -> float:
        """The draw that the compiled engine has here. pyactr asks for every rule's in turn."""
        if not scale:
            return 0.0
        if self._unranked:
            number = (self._chosen + 1) * len(self.productions) - self._unranked
            self._unranked -= 1
            return scale * draw(key, UTILITY, self.position, number)
        self._drawn += 1
        return scale * draw(key, ACTIVATION, self.position, self._drawn - 1)

    def _look_up(self, buffer: str, request: Chunk) -> tuple[Chunk | None, float] | None:
        kind = request.typename
        if kind not in self.program.file.retrievals:
            return None
        given = {slot: value.values for slot, value in slots(request).items()}
        about, nth = position_of(given.get("id")), str(given.get("nth", 1))
        if about is None or not nth.isdigit():
            raise self.failure(
                f"rule '{self._fired[-1]}' asks for {request}, but `id` must be a word's id "
                "and `nth` a number"
            )
        source = self.program.file.retrievals[kind].source
        entry = self.program.facts.entry(source, self.row_of(about), int(nth))
        cost = self.program.latency[kind] if entry else Cost(fx.ZERO, "rules")
        happening = self._spend(buffer, kind, cost, about, source, entry[0] if entry else 0)
        happening.nth = int(nth)
        if entry:
            content = chunk_content(self.program, kind, self._slots[kind], int(nth), *entry)
            happening.chunk = make_chunk(kind, content | {"id": word_id(about)})
        return happening.chunk, self._on_the_clock(happening)

    def _on_the_clock(self, retrieval: Happening) -> float:
        """pyactr rounds each event to 0.1 ms. Over a word's many short retrievals that would add
        up, so what one loses or gains is handed on to the next."""
        key = retrieval.position, retrieval.module
        due = retrieval.seconds + self._rounded_off[key]
        seconds = max(round(due, 4), 0.0)
        self._rounded_off[key] = due - seconds
        return seconds

    def _searched(
        self, buffer: str, chunk: Chunk | None, seconds: float, candidates: list[Candidate]
    ) -> Happening:
        factor = self.program.search[buffer]
        cost = Cost(fx.apply("multiply", factor.seconds, fx.number(seconds)), factor.process)
        happening = self._spend(buffer, "search", cost, self.attended)
        happening.chunk, happening.candidates = chunk, candidates
        if candidates:
            margin = (
                self.buffers[buffer].activation - self.values["retrieval_threshold"] if chunk else 0
            )
            self.threshold_margin = min(self.threshold_margin, margin)
        return happening

    def row_of(self, about: int, position: int | None = None) -> int:
        """A word's row, counted back from the word in hand, so that rows need not be adjacent."""
        here = min(self._requester if position is None else position, len(self.rows) - 1)
        return max(self.rows[here] + about - here, 0)

    def _spend(
        self, module: str, name: str, cost: Cost, about: int, source: str = "word", index: int = -1
    ) -> Happening:
        position = {"visual": about, "procedural": self.position}.get(module, self._requester)
        index = self.row_of(about, position) if index < 0 else index

        def look_up(leaf: fx.Formula, source: str = source, index: Any = index) -> Any:
            if leaf.operation == "sum":
                (table,), each = leaf.operands[0].operands, leaf.operands[1]
                entries = np.arange(*self.program.facts.starts(table)[index : index + 2])
                values = fx.evaluate(each, partial(look_up, source=table, index=entries))
                return np.broadcast_to(values, entries.shape).sum()
            (key,) = leaf.operands
            if leaf.operation == "since":
                linked = self.program.facts.column(source, key)[index]
                return self.now - self._onsets.get(linked, -LIFETIME_S)
            if leaf.operation in fx.SPENT:
                return self._spent[position - (leaf.operation == "spent_before"), key]
            if key == NOISE:
                return noise
            return (
                self.values[key] if key in self.values else self.program.numbers[source, key][index]
            )

        noisy = fx.name(NOISE) in fx.leaves(cost.seconds)
        noise = (
            utilities.calculate_instantaneous_noise(self.model_parameters["instantaneous_noise"])
            if noisy
            else 0
        )
        with np.errstate(all="ignore"):
            seconds = float(fx.evaluate(cost.seconds, look_up))
        if not math.isfinite(seconds) or not 0 <= seconds <= MAX_SECONDS:
            raise self.failure(f"'{name}' would take {seconds:.3g} seconds", ImpossibleTime)
        happening = Happening(position, module, name, cost.process, self.now, seconds, about)
        self.happenings.append(happening)
        self._spent[position, cost.process] += seconds
        return happening

    def describe_buffers(self) -> str:
        return "\n".join(
            f"  {name} ({buffer.state}): {next(iter(buffer), 'empty')}"
            for name, buffer in self.buffers.items()
            if name != "visual_location"
        )

    def failure(self, cause: str, kind: type[InputError] = InputError) -> InputError:
        word = self.program.facts.describe(self.rows[min(len(self.presses), len(self.rows) - 1)])
        place = f"{self.program.model.source}: at {word}"
        return kind(f"{place}: {cause}. Buffers:\n{self.describe_buffers()}")


def chunk_content(
    program: Program, kind: str, names: Sequence[str], nth: int, index: int, more: bool
) -> dict[str, str]:
    """The named slots of the chunk for one entry of a table. Others stay empty."""
    source = program.file.retrievals[kind].source
    own = dict(zip(CHUNK_SLOTS, (None, kind, nth, nth + 1, more), strict=True))
    facts = program.facts.tables[source].columns, program.facts.words.columns
    return {
        name: slot_value(own[name] if name in own else program.facts.column(source, name)[index])
        for name in names
        if name in own or name in facts[0] or name in facts[1]
    }
