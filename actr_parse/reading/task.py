"""A model, a parser and a parsed text: what is read, simulated and fitted."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import fields, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.data.text import KEYS, Text
from actr_parse.errors import InputError, suggestion
from actr_parse.parsing.process import process
from actr_parse.parsing.protocol import Parser
from actr_parse.parsing.registry import ParserSource, load_parser
from actr_parse.parsing.result import Parse
from actr_parse.parsing.settings import ParserSettings
from actr_parse.progress import say
from actr_parse.reading.engine.means import Sessions, mean_of_runs
from actr_parse.reading.engine.rules import OnlyInPyactr
from actr_parse.reading.engine.run import Engine, Runs
from actr_parse.reading.facts import gather_facts
from actr_parse.reading.model.definition import ReadingModel, load_model, located
from actr_parse.reading.model.schema import IN_PASSAGES
from actr_parse.reading.model.settings import PYACTR_NUMBERS
from actr_parse.reading.program import Program
from actr_parse.reading.schedule.agreement import largest_difference_ms
from actr_parse.reading.schedule.recorder import NeedsSimulation
from actr_parse.reading.schedule.recording import NOISES, EventRecording
from actr_parse.reading.schedule.times import Schedule
from actr_parse.reading.simulation import run as simulation
from actr_parse.reading.simulation.agent import MAX_SECONDS
from actr_parse.reading.simulation.diagnosis import why_never
from actr_parse.reading.timeline import Reading, time_by_process

__all__ = ["NeedsSimulation", "Reading", "Task", "parser_of", "parser_settings", "prepare"]

RUNS, MAX_RUNS = 500, 1_000_000
ENGINES = ("schedule", "pyactr")
_SHOWN = (
    "activation tag depth memory_surprisal steps_rebuilt reanalysis_probability "
    "failure_probability role doubt"
)
Values = Mapping[str, float]


class Task:
    def __init__(self, text: Text, model: ReadingModel, parser: Parser, parse: Parse) -> None:
        model = replace(model, reads_passages=text.has_long_passages)
        self.text, self.model, self.parser, self.parse = text, model, parser, parse
        self.facts = gather_facts(text, parse, model, parser.memory)
        self.program = Program(model, self.facts)
        self.passages = self.facts.items()
        self._silent_rules_reported = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Task, (self.text, self.model, self.parser, self.parse)

    @property
    def words(self) -> pd.DataFrame:
        return self.facts.words

    @property
    def settings(self) -> ParserSettings:
        return parser_settings(self.model)

    @property
    def notes(self) -> list[str]:
        """What every output must say about the processes that the parser cannot drive."""
        if not self.program.undriven:
            return []
        return [
            f"The parser '{self.parser.name}' retrieves nothing from a memory, so these processes "
            f"are off and take no time: {', '.join(self.program.undriven)}."
        ]

    @cached_property
    def draws(self) -> pd.DataFrame | None:
        """The posterior, if it was fitted with this very model and parser."""
        fitted = self.model.file.fitted
        if fitted is None:
            return None
        if fitted.memory_sha256 != self.parser.sha256:
            cause = f"{self.parser.name} is not the parser that these parameters were fitted with"
        elif fitted.model_sha256 != self.model.file.sha256:
            cause = f"'{self.model.name}' differs from the model that its parameters were fitted in"
        elif self.model.draws is None:
            cause = "the model file has its fit's values, but only --params brings the draws"
        else:
            draws = self.model.draws
            others = draws.filter(like=IN_PASSAGES) if self.model.reads_passages else {}
            return draws.assign(**{name.removesuffix(IN_PASSAGES): draws[name] for name in others})
        say(f"warning: {cause}, so there are no intervals.")
        return None

    def with_model(self, model: ReadingModel) -> "Task":
        """The same parse, read by another model."""
        return Task(self.text, model, self.parser, self.parse)

    def schedule(self) -> Schedule:
        """Open in the model's free parameters, and in `latency_factor`, in which readers differ."""
        return self._schedule

    @cached_property
    def _schedule(self) -> Schedule:
        return self._record(self.model.values())

    def _record(self, values: Values) -> Schedule:
        recording = EventRecording(self.program, values)
        names = dict.fromkeys([*self.model.free, "latency_factor"])
        schedule = Schedule.of(recording, names, self.passages)
        fired = {step.name for steps in recording.shapes for step in steps}
        self._report_silent_rules(fired, recording.runs, values)
        return schedule

    def simulate(self, values: Values | None = None, seed: int = 0) -> Floats:
        """Milliseconds for each word, from pyactr."""
        agents = simulation.simulate(self.program, self.passages, self.model.values(values), seed)
        return np.concatenate([agent.reading_times_ms for agent in agents])

    def check(self, settings: Iterable[Values]) -> float:
        """The most that the schedule differs from pyactr, in ms. Too much is `NeedsSimulation`."""
        return largest_difference_ms(self.schedule(), settings)

    def is_noisy(self, values: Values | None = None) -> bool:
        known = self.model.values(values)
        return any(known.get(noise) for noise in NOISES) or bool(
            self.model.file.pyactr.get("emma_noise")
        )

    @cached_property
    def engine(self) -> Engine:
        """Raises `OnlyInPyactr` for the few things that are not compiled."""
        return Engine(self.program)

    def runs(
        self, values: Values, seed: int, runs: range, passages: Sequence[range] | None = None
    ) -> Floats:
        """[run, word]: milliseconds from the compiled engine."""
        try:
            return self.engine.run(
                self.model.values(values), passages or self.passages, seed, runs
            ).ms
        except OnlyInPyactr as cause:
            raise InputError(f"{self.model.source}: {cause}, which only `read` can run.") from None

    def read(
        self,
        values: Values | None = None,
        engine: str = "schedule",
        seed: int = 0,
        jobs: int | None = 1,
        runs: int | None = None,
        sessions: Sessions | None = None,
    ) -> Reading:
        """By the recorded schedule if the model has one, and else by the compiled engine.

        A model with noise gives its means over `runs`. In pyactr, that is one run by default.
        """
        if engine not in ENGINES:
            raise InputError(f"there is no engine '{engine}'. {suggestion(engine, ENGINES)}")
        if runs is not None and not (isinstance(runs, Integral) and 1 <= runs <= MAX_RUNS):
            raise InputError(f"--runs must be a whole number from 1 to {MAX_RUNS:,}, not {runs}.")
        values = self.model.values(values)
        is_recorded = engine == "schedule" and not self.program.searched
        events = self._scheduled_events(values) if is_recorded else None
        if events is not None:
            times = time_by_process(events, self.passages, self.program.processes)
            return self._reading(times, events)
        runner, usual = partial(_compiled_runs, self), RUNS
        try:
            if engine == "pyactr" or not self.engine:
                runner, usual = partial(_pyactr_runs, self, jobs), 1
        except OnlyInPyactr as cause:
            say(f"Simulating every word in pyactr: {cause}.")
            runner, usual = partial(_pyactr_runs, self, jobs), 1
        count = (runs or usual) if self.is_noisy(values) else 1
        threads = jobs if usual > 1 else 1  # pyactr's runs share out their passages instead
        means = mean_of_runs(runner, values, sessions or [self.passages], seed, count, threads)
        if count == 1:
            self._report_silent_rules(set(means.events["name"]), self.passages, values)
        if self.is_noisy(values):
            means.times.insert(1, "predicted_ms_sd", means.sd_ms)
        reading = self._reading(means.times, means.events)
        return replace(reading, block_ms=means.block_ms, retrieved=means.retrieved)

    def _reading(self, times: pd.DataFrame, events: pd.DataFrame) -> Reading:
        shown = [name for name in (*_SHOWN.split(), *self.facts.own) if name in self.words]
        taken = {*times, "predicted_ms_low", "predicted_ms_high"}
        facts = self.words[shown].rename(
            columns=lambda name: f"my_{name}" if name in taken else name
        )
        facts = facts.round(dict.fromkeys(_SHOWN.split(), 4))
        words = pd.concat([self.words[KEYS], times.round(3) + 0.0, facts], axis=1)
        events.insert(1, "item", self.words["item"].to_numpy()[events["row"]])
        return Reading(words, events)

    def _scheduled_events(self, values: dict[str, float]) -> pd.DataFrame | None:
        changed = {name for name, value in self.model.values().items() if values[name] != value}
        try:
            reusable = changed <= set(self.model.free)
            schedule = self.schedule() if reusable else self._record(values)
        except NeedsSimulation:
            return None
        events = schedule.events(schedule.theta(PYACTR_NUMBERS | values))
        impossible = ~(events["end_ms"] - events["start_ms"]).between(0, 1000 * MAX_SECONDS)
        for event in events[impossible].head(1).itertuples():
            word = self.facts.describe(event.row)
            seconds = (event.end_ms - event.start_ms) / 1000
            raise InputError(
                f"{self.model.source}: at {word}: '{event.name}' would take {seconds:.3g} seconds."
            )
        return events

    def _report_silent_rules(
        self, fired: set[str], runs: Sequence[Sequence[int]], values: Values
    ) -> None:
        for name, rule in self.model.file.rules.items():
            if name not in fired and not rule.optional and not self._silent_rules_reported:
                say(f"warning: {why_never(self.program, name, runs, values)}")
        self._silent_rules_reported = True


def _compiled_runs(task: Task, *arguments: Any) -> Runs:
    return task.engine.run(*arguments)


def _pyactr_runs(
    task: Task, jobs: int | None, values: Values, passages: Sequence[range], seed: int, runs: range,
    _: bool,
) -> Runs:  # fmt: skip
    program, rows = task.program, np.concatenate(passages)
    events = [simulation.simulated_events(program, passages, values, seed, jobs, n) for n in runs]
    times = [time_by_process(own, passages, program.processes).set_axis(rows) for own in events]
    times = [own.reindex(task.words.index) for own in times]
    parts = pd.concat(times).iloc[:, 1:].groupby(level=0).sum().set_axis(program.processes, axis=1)
    none = pd.DataFrame({"buffer": [], "row": [], "outcome": [], "count": []})
    return Runs(np.array([own["predicted_ms"] for own in times]), parts, none, events[0])


def parser_settings(model: ReadingModel) -> ParserSettings:
    known = [field.name for field in fields(ParserSettings)]
    with located(f"{model.source}: [parser]"):
        for key in sorted(model.file.parser.keys() - set(known)):
            raise InputError(f"there is no key '{key}'. {suggestion(key, known)}")
        return ParserSettings(**model.file.parser)


def parser_of(model: ReadingModel, source: ParserSource = None) -> Parser:
    """The given parser, or else the model's own."""
    return load_parser(model.memory if source is None else source)


def prepare(
    text: Text, model: Any = None, source: ParserSource = None, jobs: int | None = 1
) -> Task:
    """Parse the text with the parser that `source` stands for, or else the model's own."""
    model = load_model(model)
    parser, settings = parser_of(model, source), parser_settings(model)
    with located(f"{model.source}: [parser]"):
        if "lookahead" in model.file.parser and not parser.looks_ahead and not model.stored:
            raise InputError(
                f"lookahead would change nothing: '{parser.name}' never sees the next word."
            )
        parser.check(settings)
    with located(f"{model.source}: [parser]") if settings.cue_weights else nullcontext():
        parse = process(text, parser, settings, jobs=jobs)
    task = Task(text, model, parser, parse)
    for note in task.notes:
        say(f"note: {note}")
    # A parameter that only those processes use could be fitted to nothing but its prior.
    idle = {name: {"value": model.values()[name]} for name in task.program.idle_parameters()}
    return task.with_model(model.extend(parameters=idle)) if idle else task
