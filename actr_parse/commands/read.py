"""Predict reading times for a text."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from actr_parse.data.stimuli import load_text
from actr_parse.data.stimuli.predictors import attach_columns
from actr_parse.errors import InputError
from actr_parse.files import StrPath
from actr_parse.jobs import as_long_job
from actr_parse.parsing.registry import MemorySource, ParserSource, chosen_parser
from actr_parse.reading.fitted import model_with_fit, predictions_by_draw, with_intervals
from actr_parse.reading.model.definition import ReadingModel
from actr_parse.reading.simulation.agent import Agent
from actr_parse.reading.task import Reading, Task, parser_of, prepare

ModelSource = ReadingModel | StrPath | None


def reading_task(
    text: Any,
    model: ModelSource = None,
    memory: MemorySource = None,
    params: Any = None,
    *,
    parser: ParserSource = None,
    off: Sequence[str] = (),
    practice: float | None = None,
    predictors: Sequence[Any] = (),
    jobs: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Task:
    """The text, parsed and ready for the model to read."""
    chosen = model_with_fit(model, params)
    loaded = parser_of(chosen, chosen_parser(memory, parser))
    changed = chosen.without(*([off] if isinstance(off, str) else off))
    if practice is not None:
        if not practice >= 0:
            raise InputError(f"practice is a number of words, 0 or more, not {practice:g}.")
        changed = changed.extend(practice=practice)
    is_one = isinstance(predictors, str | PathLike | pd.DataFrame)
    shown = load_text(text, encoding=encoding, sheet=sheet)
    for table in [predictors] if is_one else predictors:
        shown = attach_columns(shown, table, encoding=encoding)
    return prepare(shown, changed, loaded, jobs)


def read_with_events(
    task: Task, engine: str, seed: int, jobs: int | None = None, runs: int | None = None
) -> Reading:
    reading = task.read(engine=engine, seed=seed, jobs=jobs, runs=runs)
    return replace(reading, words=with_intervals(task, reading.words, predictions_by_draw(task)))


@as_long_job
def read(
    text: Any,
    model: ModelSource = None,
    memory: MemorySource = None,
    params: Any = None,
    engine: str = "schedule",
    *,
    parser: ParserSource = None,
    off: Sequence[str] = (),
    practice: float | None = None,
    predictors: Sequence[Any] = (),
    runs: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    cluster: Any = None,
) -> pd.DataFrame:
    """A row for each displayed word, with `predicted_ms` and the parts that add up to it.

    `text` is a sentence, a list of them, a file, a table, trees or a corpus name. `params` is a
    fit or its folder. `off` names processes that take no time, and `practice` is how many words
    the reader has read before each item. `predictors` is a list of tables with further columns for
    each word. `parser` is a parser's name or file, or an object of your own (`OwnParser`), in place
    of the model's memory. A model with noise gives its means over `runs`, 500 by default.
    """
    task = reading_task(
        text, model, memory, params, parser=parser, off=off, practice=practice,
        predictors=predictors, jobs=jobs, encoding=encoding, sheet=sheet,
    )  # fmt: skip
    return read_with_events(task, engine, seed, jobs, runs).words


def trace(
    text: Any,
    model: ModelSource = None,
    memory: MemorySource = None,
    params: Any = None,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Every rule, retrieval and key press of a pyactr run, with the chunks retrieved.

    `options`, such as `parser`, are those of `read`.
    """
    task = reading_task(text, model, memory, params, **options)
    return task.read(engine="pyactr", seed=seed).trace()


def pyactr_model(
    text: Any,
    model: ModelSource = None,
    memory: MemorySource = None,
    params: Any = None,
    **options: Any,
) -> Agent:
    """The live `pyactr.ACTRModel`, in front of the text: change it, then call `.simulation()`."""
    task = reading_task(text, model, memory, params, **options)
    return Agent(task.program, range(len(task.words)), task.model.values())
