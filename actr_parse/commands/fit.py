"""Fit a reading model's parameters to reading times."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from actr_parse.commands.calls import current_call, records_call
from actr_parse.commands.data_sets import in_set, load_data_sets, with_predictors
from actr_parse.commands.outputs import Output, input_paths
from actr_parse.data.observed import ReadingTimes
from actr_parse.data.stimuli.selection import listed
from actr_parse.data.times import describe
from actr_parse.errors import InputError
from actr_parse.files import StrPath
from actr_parse.fitting.result import FitRecord
from actr_parse.jobs import as_long_job
from actr_parse.parsing.registry import MemorySource, ParserSource, chosen_parser
from actr_parse.progress import say
from actr_parse.reading.fitted import in_data_set
from actr_parse.reading.model.definition import ReadingModel, load_model
from actr_parse.reading.task import Task, prepare


@dataclass(frozen=True, repr=False)
class Fit(FitRecord):
    """What `fit` returns, and `params=` takes.

    `summary`, `predictions` and `regions` are the files of those names, and `model` has the
    posterior means as its values. `task` is the first fitted text, which a loaded fit lacks.

    `folder` is where `fit` saved it or `load_fit` found it, and `inputs` are the files read.
    """

    task: Task | None = None
    folder: Path | None = None
    inputs: tuple[Path, ...] = ()

    def save(self, out: StrPath) -> Path:
        """Write the fit and its report into the folder `out`, and return where they went.

        A fit that did not converge goes into a subfolder if `out` holds one that did.
        """
        from actr_parse.report.fit import write_fit_report

        output = Output(out, "fit", self.inputs).place(self.converged)
        output.check()
        reading = self.task.read(self._first_values(), runs=100) if self.task else None
        with output.folder() as folder:
            self.write(folder)
            write_fit_report(self, folder, reading, self.task)
        return Path(output.path)

    def _first_values(self) -> dict[str, float]:
        """The posterior means with which the first data set was read."""
        means, first = self.parameters["mean"], next(iter(self.summary.get("data_sets", {})), "")
        return {k: means.get(in_data_set(k, first), means.get(k)) for k in self.model.free}

    def _repr_html_(self) -> str:
        from actr_parse.report.fit import fit_html

        return fit_html(self)


def _refuse_eye_tracking(times: ReadingTimes, model: ReadingModel) -> None:
    if times.is_eye_tracking:
        raise InputError(
            f"These are eye-tracking times ({times.measure}), but model '{model.name}' predicts "
            "the time between key presses in self-paced reading, so it cannot be fitted to them. "
            "Use `actr-parse compare` to test its predictions against eye movements."
        )


@records_call
@as_long_job
def fit(
    data: Any,
    model: ReadingModel | StrPath | None = None,
    memory: MemorySource = None,
    *,
    parser: ParserSource = None,
    free: str | Sequence[str] | None = None,
    predictors: Sequence[StrPath | pd.DataFrame] = (),
    cross_validate: bool = False,
    all_words: bool = False,
    draws: int | None = None,
    tune: int | None = None,
    chains: int = 4,
    seed: int = 0,
    jobs: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    cluster: Any = None,
    out: StrPath | None = None,
    **reading_options: Any,
) -> Fit:
    """Sample the posterior of every parameter of `model` that has a prior, or of those in `free`.

    `data` is a corpus name, a file or a DataFrame; or a list of them, or a dict by name, to fit
    several data sets at once. `reading_options`, such as `items`, `columns` and `min_rt`, are those
    of `actr_parse.data.times.load_times`. `predictors` are tables with further columns for each
    word. Look at `.converged` before using the result.
    """
    model = load_model(model)
    sets = load_data_sets(data, encoding=encoding, sheet=sheet, **reading_options)
    for name, times in sets.items():
        with in_set(name, sets):
            _refuse_eye_tracking(times, model)
    tables = predictors if isinstance(predictors, list | tuple) else [predictors]
    files = [times.files for times in sets.values()]
    inputs = input_paths(data, files, model.paths, memory, parser, tables)
    if out is not None:
        Output(out, "fit", inputs).check()
    sets = with_predictors(sets, tables, encoding)
    for name, times in sets.items():
        say(f"Data set '{name}': " * (len(sets) > 1) + describe(times))

    from actr_parse.fitting.observations import DataSet, model_to_fit
    from actr_parse.fitting.run import run_fit
    from actr_parse.fitting.sampling import SamplerSettings
    from actr_parse.fitting.summary import summarise

    settings = SamplerSettings(draws, tune, chains, seed, jobs)
    model = model_to_fit(model, list(sets.values()), None if free is None else listed(free))
    prepared, source = [], chosen_parser(memory, parser)
    for name, times in sets.items():
        with in_set(name, sets):
            task = prepare(times.text, model, source, jobs)
            prepared.append(DataSet.of(task, times, name, all_words))
        source = task.parser
        for reason, count in prepared[-1].observations.left_out.items():
            if reason not in times.left_out:
                say(f"Model '{model.name}' leaves out {count:,} more: {reason}.")
    run, task = run_fit(prepared, settings, cross_validate), prepared[0].task
    parsed_by = {"name": task.parser.source, "sha256": task.parser.sha256}
    plain = summarise(run, parsed_by, seed, current_call.get())
    plain.summary.update(off=list(task.program.off), notes=[*task.notes, *plain.summary["notes"]])
    fitted = Fit(**vars(plain), task=task, inputs=inputs)
    return fitted if out is None else replace(fitted, folder=fitted.save(out))


def load_fit(folder: StrPath) -> Fit:
    """The fit that `fit(..., out=folder)` saved."""
    return replace(Fit.load(folder), folder=Path(folder), inputs=input_paths(folder))
