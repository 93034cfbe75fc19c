"""The check that a recorded schedule gives the times that pyactr does."""

from collections.abc import Iterable, Mapping

import numpy as np

from actr_parse.reading.model.settings import PYACTR_NUMBERS
from actr_parse.reading.schedule.recorder import NeedsSimulation, ScheduledEvent
from actr_parse.reading.schedule.recording import EventRecording
from actr_parse.reading.schedule.times import Schedule
from actr_parse.reading.simulation.agent import MAX_SECONDS, Agent
from actr_parse.reading.simulation.run import run

TOLERANCE_MS = 0.5
ROUNDING_MS = 0.05  # pyactr rounds each event to 0.1 ms, which adds up in a word of many steps
RELATIVE_TOLERANCE = 5e-4  # a rounded age shows in the seconds-long retrievals of wild prior draws
OPENING_WORDS, CONTEXT_WORDS = 40, 2
SAFE_MARGIN = 2.5  # a chunk loses this much activation only if reading takes 150 times as long
_ACTIVATION = {"retrieval_threshold", "decay", "strength_of_association", "mismatch_penalty"}


def largest_difference_ms(schedule: Schedule, settings: Iterable[Mapping[str, float]]) -> float:
    """Over the given parameter values. More than the tolerance raises `NeedsSimulation`."""
    program = schedule.compiler.program
    sample = Schedule(schedule.compiler, _passages_to_check(schedule))
    shapes = [schedule.compiler.recording.shapes[shape] for shape in sample.shapes]
    tolerance = np.maximum(TOLERANCE_MS, ROUNDING_MS * np.array([len(steps) for steps in shapes]))
    worst = 0.0
    for changed in settings:
        values = program.model.values(changed)
        predicted = sample.predict(sample.theta(PYACTR_NUMBERS | values))
        if not predicted.sum() < 1000 * MAX_SECONDS:
            continue  # pyactr's clock cannot hold it, and no posterior goes there
        agents = [run(Agent(program, rows, values)) for rows in sample.passages]
        errors = np.abs(np.concatenate([agent.reading_times_ms for agent in agents]) - predicted)
        wrong = errors > np.maximum(tolerance, RELATIVE_TOLERANCE * predicted)
        for index in np.flatnonzero(wrong)[:1]:
            agent, position = [(a, p) for a in agents for p in range(len(a.rows))][index]
            raise NeedsSimulation(
                f"what rule '{_culprit(agent, position, shapes[index])}' does depends on the "
                f"parameters: at {program.facts.describe(agent.rows[position])}, the recorded "
                f"schedule is {errors[index]:.1f} ms off"
            )
        worst = max(worst, float(errors.max()))
    return worst


def _culprit(agent: Agent, position: int, steps: tuple[ScheduledEvent, ...]) -> str:
    real = [h.name for h in agent.happenings if (h.position, h.module) == (position, "procedural")]
    recorded = [step.name for step in steps if step.module == "procedural"]
    differing = [name for name in [*real, *recorded] if real.count(name) != recorded.count(name)]
    return next(iter([*differing, *agent.program.searched.values(), *real]))


def _passages_to_check(schedule: Schedule) -> list[range]:
    """Each shape of word once, in context; everything, where a search's outcome may matter."""
    program, passages = schedule.compiler.program, list(schedule.passages)
    if any(_outcome_matters(schedule.compiler.recording, buffer) for buffer in program.searched):
        return passages
    if program.searched:
        return [rows[: 2 * OPENING_WORDS] for rows in passages[:2]]
    _, firsts = np.unique(schedule.shapes, return_index=True)
    starts = np.array([rows.start for rows in passages])
    earliest = starts[np.searchsorted(starts, firsts, "right") - 1]
    windows = map(range, np.maximum(earliest, firsts - CONTEXT_WORDS), firsts + 1)
    return [passages[0][:OPENING_WORDS], *windows]


def _outcome_matters(recording: EventRecording, buffer: str) -> bool:
    """Whether later steps may depend on which chunk wins, if any. Its own time does not."""
    program = recording.program
    conditions = [rule.conditions for rule in program.rules.values()]
    spreading = program.file.pyactr.get("buffer_spreading_activation")
    return (
        program.file.buffers[buffer].rehearse
        or (isinstance(spreading, dict) and buffer in spreading)
        or any(f"={buffer}" in tests for tests in conditions)
        or recording.threshold_margin < SAFE_MARGIN
        or not _ACTIVATION.isdisjoint(program.model.free)
    )
