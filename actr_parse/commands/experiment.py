"""`experiment`: a model's predictions for the conditions and contrasts of any design."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from actr_parse.analysis import experiment as analysis
from actr_parse.analysis.experiment import ESTIMATE, Simulated
from actr_parse.commands.outputs import Output, input_paths
from actr_parse.commands.read import ModelSource, reading_task
from actr_parse.data.stimuli.contrasts import contrast_weights, default_contrasts
from actr_parse.data.stimuli.design import Design, load_design
from actr_parse.data.tables import numbers, write_table
from actr_parse.data.times.effects import effect_spans, findings
from actr_parse.errors import InputError
from actr_parse.files import StrPath
from actr_parse.jobs import as_long_job
from actr_parse.parsing.registry import MemorySource, ParserSource
from actr_parse.reading.fitted import predictions_by_draw, with_intervals
from actr_parse.reading.task import Task

MAX_READERS = 10_000
UNCONVERGED = "NOT CONVERGED. The parameters come from a fit that did not converge."
_TABLES = ("words", "conditions", "contrasts", "retrievals", "trials", "benchmark")


@dataclass(frozen=True, repr=False)
class Experiment:
    """What `experiment` returns. Each table is the file of its name.

    `trials` is there if readers were asked for, and `benchmark` for the benchmark.
    """

    words: pd.DataFrame
    conditions: pd.DataFrame
    contrasts: pd.DataFrame
    retrievals: pd.DataFrame
    trials: pd.DataFrame | None
    benchmark: pd.DataFrame | None
    simulated: Simulated
    inputs: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        table = self.contrasts if len(self.contrasts) else self.conditions.loc[:, :"high_ms"]
        if self.benchmark is not None:
            table = self.benchmark.drop(columns=["contrast", "source"])
        elif "offset" in table:
            table = table[table["offset"].between(0, 2)]
        shown = [table.to_string(index=False, float_format="{:z.1f}".format)]
        if doubtful := int((self.words["doubt"] != "").sum()):
            shown.append(
                f"{doubtful} sentence(s) have a doubtful parse; `doubt` in words says why."
            )
        return "\n\n".join(shown + [UNCONVERGED] * (not self.simulated.task.model.converged))

    def _repr_html_(self) -> str:
        from actr_parse.report.experiment import experiment_page

        return experiment_page(self.simulated, self._tables(), brief=True).fragment()

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in _TABLES if getattr(self, name) is not None}

    def save(self, out: StrPath) -> None:
        """Write the tables, `report.html` and `figures/` into the folder `out`."""
        from actr_parse.report.experiment import experiment_page

        with Output(out, "experiment", self.inputs).folder() as folder:
            for name, table in self._tables().items():
                write_table(table.round(4), folder / f"{name}.csv")
            experiment_page(self.simulated, self._tables()).write(folder)


def simulate(
    design: Design, task: Task, seed: int, runs: int | None, jobs: int | None
) -> Simulated:
    """A model that learns from item to item reads the design list by list."""
    sessions = None
    if task.model.file.pyactr.get("utility_learning"):
        lists = design.latin_square().groupby("list", sort=False)["stimulus"]
        sessions = [[task.passages[stimulus] for stimulus in own] for _, own in lists]
    reading = task.read(seed=seed, jobs=jobs, runs=runs, sessions=sessions)
    draws_ms = np.reshape(list(predictions_by_draw(task)), (-1, len(task.words)))
    words = with_intervals(task, reading.words, draws_ms)
    return Simulated(design, task, replace(reading, words=words), draws_ms)


def labelled_words(simulated: Simulated, **labels: Any) -> pd.DataFrame:
    """`read`'s table, with these columns and each word's condition and place after its name."""
    design, words = simulated.design, simulated.reading.words
    labels |= {"condition": design.stimuli["condition"].to_numpy()[design.stimulus]}
    labels |= {design.place: design.places}
    rest = words.iloc[:, 3:].drop(columns=list(labels), errors="ignore")
    return pd.concat([words.iloc[:, :3].assign(**labels), rest], axis=1)


def _benchmark(simulated: Simulated, published: pd.DataFrame) -> pd.DataFrame:
    fitted = simulated.task.model.file.fitted
    estimates = map(simulated.estimate, effect_spans(published, simulated.design, "benchmark"))
    table = published[["finding"]].join(pd.DataFrame(estimates, published.index, ESTIMATE))
    table["readers_ms"], table["readers_se"] = (
        numbers(published, k, "") for k in ("effect_ms", "se")
    )
    table["within_2_se"] = (table["mean_ms"] - table["readers_ms"]).abs() <= 2 * table["readers_se"]
    data = set(fitted.data if fitted else ())
    table["fitted_to"] = [not data.isdisjoint(names.split()) for names in published["data_set"]]
    return table.join(published[["contrast", "source"]]).reset_index(drop=True)


@as_long_job
def experiment(
    items: StrPath | pd.DataFrame,
    model: ModelSource = None,
    memory: MemorySource = None,
    params: Any = None,
    *,
    parser: ParserSource = None,
    contrast: str | Sequence[str] = (),
    runs: int | None = None,
    readers: int | None = None,
    observed: StrPath | pd.DataFrame | None = None,
    predictors: Sequence[Any] = (),
    seed: int = 0,
    jobs: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    cluster: Any = None,
    out: StrPath | None = None,
) -> Experiment:
    """Read every item in every condition, and give the conditions' means and their contrasts.

    `items` is a table with `item`, `condition`, `sentence`, and either `critical` or regions marked
    with `|`; or "benchmark", for the classic findings. A `contrast` is a formula over conditions,
    such as "(a - b) - (c - d)". A model with noise is run `runs` times, 500 by default. `readers`
    asks for a table of so many simulated readers' trials, and `observed` is real readers' times,
    to show beside the model's.
    """
    is_benchmark = isinstance(items, str) and items == "benchmark"
    inputs = input_paths(None if is_benchmark else items, model, memory, parser, params)
    inputs += input_paths(observed, predictors)
    if out is not None:
        unwritten = ["benchmark"] * (not is_benchmark) + ["trials"] * (readers is None)
        Output(out, "experiment", inputs).check(*unwritten)
    if readers is not None and not 1 <= readers <= MAX_READERS:
        raise InputError(f"--readers must be from 1 to {MAX_READERS:,}, not {readers}.")
    published = None
    if is_benchmark:
        published, design = findings()
    else:
        design = load_design(items, encoding=encoding, sheet=sheet)
    formulas = [contrast] if isinstance(contrast, str) else list(contrast)
    formulas = formulas or ([] if published is None else published["contrast"].tolist())
    contrasts = {formula: contrast_weights(formula, design.conditions) for formula in formulas}
    means = None if observed is None else analysis.observed_means(observed, design, encoding)
    task = reading_task(
        design.text, model, memory, params, parser=parser, predictors=predictors, jobs=jobs
    )
    simulated = simulate(design, task, seed, runs, jobs)
    words, conditions = labelled_words(simulated), analysis.conditions_table(simulated)
    result = Experiment(
        words,
        conditions if means is None else conditions.merge(means, how="left"),
        analysis.contrasts_table(simulated, contrasts or default_contrasts(design)),
        analysis.retrievals_table(simulated, words),
        None if readers is None else analysis.trials_table(simulated, words, readers, seed),
        None if published is None else _benchmark(simulated, published),
        simulated,
        inputs,
    )
    if out is not None:
        result.save(out)
    return result
