"""`compare`: does a predictor explain anything in reading times that the others do not?"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from actr_parse.analysis import presets
from actr_parse.analysis.diamond import Diamond, diamond
from actr_parse.analysis.formula import RegressionFormula, variable_of, variables_of
from actr_parse.analysis.ngram_variables import ngram_variables
from actr_parse.analysis.variables import (
    Source,
    Variables,
    one_of_each,
    own_columns,
    word_variables,
)
from actr_parse.commands.compare_predictors import Loader, Predictors, entries
from actr_parse.commands.outputs import Output, input_paths
from actr_parse.data.corpora import CORPORA
from actr_parse.data.observed import ReadingTimes
from actr_parse.data.tables import write_table
from actr_parse.data.times import describe, load_times
from actr_parse.errors import InputError
from actr_parse.files import StrPath
from actr_parse.jobs import as_long_job
from actr_parse.progress import say

MAX_PREDICTORS = 30
_STORIES = [name for name in CORPORA if name.startswith("natural-stories")]


@dataclass(frozen=True)
class Comparison(Diamond):
    """What `compare` returns: `tests`, `pairs`, `models`, `coefficients` and `random_effects`.

    `facts` says what was fitted to what, and `table` is the data, with a column for each term.

    `inputs` are the files that it was made from, and `folder` is where `compare` saved it.
    """

    facts: dict[str, str]
    table: pd.DataFrame
    inputs: tuple[Path, ...] = ()
    folder: Path | None = None

    @property
    def converged(self) -> bool:
        return bool(self.models["converged"].all())

    def __str__(self) -> str:
        least_squares = "held_out_gain" in self.tests
        shown = self.tests.drop(columns=["chi_squared", *["converged", "singular"] * least_squares])
        gains = dict.fromkeys(("gain", "held_out_gain"), "{:.1f}".format)
        return shown.to_string(index=False, formatters=gains, float_format="{:.2g}".format)

    def _repr_html_(self) -> str:
        from actr_parse.report.predictors import predictors_page

        return predictors_page(self, self.facts).fragment()

    def save(self, out: StrPath) -> Path:
        """Gives the folder, which is a new one inside `out` if only the earlier run converged."""
        from actr_parse.report.predictors import predictors_page

        output = Output(out, "compare", self.inputs).place(self.converged)
        with output.folder() as folder:
            for name in (field.name for field in fields(Diamond)):
                write_table(getattr(self, name), folder / f"{name}.csv")
            predictors_page(self, self.facts).write(folder)
        return Path(output.path)


@as_long_job
def compare(
    data: Any,
    predictors: Predictors,
    *,
    controls: Predictors = (),
    formula: str = "lexical",
    spillover: int | None = None,
    sentence_edges: bool | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    out: StrPath | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    **data_options: Any,
) -> Comparison:
    """Test each predictor over a baseline, and over the baseline and all the others.

    A predictor is a word table, its file (`[NAME=]FILE[:COLUMN]`), or the name of a column of
    the data, a parser or a rival. `controls` join the baseline. `formula` is a preset or an
    lme4-style formula. `encoding` is that of every text file, and `sheet` is the data's.
    `data_options` go to `load_times`.
    """
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {seed}.")
    times = load_times(data, encoding=encoding, sheet=sheet, **data_options)
    given = entries(predictors), entries(controls)
    inputs = input_paths(data, times.files, given)
    if out is not None:
        Output(out, "compare", inputs).check()
    say(describe(times))
    has_readers = "subject" in times.observations and times.observations["subject"].nunique() > 1
    preset = presets.choose_preset(formula, has_readers)
    if spillover is not None:
        preset = replace(preset, spillover=spillover)
    if sentence_edges is not None:
        preset = replace(preset, sentence_edges=sentence_edges)
    presets.full_formula(preset, (), ())  # a slip in the formula is found before any slow work

    is_stories = isinstance(data, str) and data.partition(":")[0] in _STORIES
    built_in = ngram_variables(times.text, is_stories) | word_variables(times.text)
    loader = Loader(times, built_in, encoding, jobs)
    tested, held = map(loader.load, given)
    if not 1 <= len(tested) <= MAX_PREDICTORS:
        raise InputError(f"Give 1 to {MAX_PREDICTORS} predictors, not {len(tested)}.")
    full = presets.full_formula(preset, list(tested), list(held))
    if formula in presets.PRESETS and not has_readers:
        full = presets.for_means(full)

    sources, replaced = _variables(full, loader, built_in, formula in presets.PRESETS)
    if replaced:
        say(f"Your columns take the place of the built-in variables: {replaced}.")
    keep, left_out = _exclusions(times, preset)
    table = Variables(times, sources).table(full, keep)
    if missing := int(keep.sum()) - len(table):
        left_out.append(f"{missing:,} for which a variable has no value")
    rows = f"{len(table):,}" + (f". Left out: {'; '.join(left_out)}" if left_out else "")
    say(f"Observations compared: {rows}.")
    _refuse_constant(full, table, tested)
    places = Variables(times, built_in).table(RegressionFormula("item", (("sentence",),)), keep)

    found = diamond(full, list(tested), table, places.loc[table.index], seed, jobs)
    facts = {
        "Data": describe(times),
        "Observations compared": rows,
        "Method": "Mixed models, maximum likelihood" if full.random else "Least squares",
        "Full model": full.text(),
        **{f"Predictor {name}": source for name, source in tested.items()},
        **{f"Control {name}": source for name, source in held.items()},
        **({"In place of built-in variables": replaced} if replaced else {}),
    }
    result = Comparison(**vars(found), facts=facts, table=table, inputs=inputs)
    for note, models in result.models.groupby("notes", sort=False)["model"]:
        if note:
            which = "every model" if len(models) == len(result.models) else ", ".join(models)
            say(f"warning: {which}: {note}.")
    if untested := result.tests.query("df == 0")["predictor"].unique().tolist():
        say(
            f"warning: the other terms determine {', '.join(untested)}, so a test with df 0 says "
            "nothing. Give more words, or a shorter --formula such as 'rt ~ 1' and --spillover 0."
        )
    return result if out is None else replace(result, folder=result.save(out))


def _variables(
    full: RegressionFormula, loader: Loader, built_in: dict[str, Source], is_preset: bool
) -> tuple[dict[str, Source], str]:
    """The user's columns over our variables, and the predictors over both. Also says which of
    ours gave way."""
    wanted = {variable_of(factor) for factor in full.factors()} - set(loader.values)
    columns = [*own_columns(loader.times.text), *loader.beside]
    # A design's `length` may be "long" or "short", which is not what a preset means by it.
    columns = [c for c in columns if c.name in wanted and (c.is_numeric or not is_preset)]
    own = one_of_each(columns)
    replaced = ", ".join(f"{c.name} of {c.origin}" for c in own if c.name in built_in)
    values = {column.name: column.values for column in own} | loader.values
    return built_in | {name: column.copy for name, column in values.items()}, replaced


def _exclusions(times: ReadingTimes, preset: presets.Baseline) -> tuple[np.ndarray, list[str]]:
    sentence = word_variables(times.text)["sentence"]()
    first, last = (times.observations[end].to_numpy() for end in ("first_row", "last_row"))
    starts, ends = (~sentence.duplicated(end).to_numpy() for end in ("first", "last"))
    earlier = sentence - sentence.groupby(times.text.words["item"]).transform("min")
    reasons = {}
    if times.text.continuous:
        early = earlier.to_numpy()[first] < preset.skip_sentences
        reasons[f"in the first {preset.skip_sentences} sentences of a passage"] = early
    if not preset.sentence_edges:
        reasons["at the first or last word of a sentence"] = starts[first] | ends[last]
    keep, left_out = np.ones(len(first), dtype=bool), []
    for reason, gone in reasons.items():
        if count := int((keep & gone).sum()):
            left_out.append(f"{count:,} {reason}")
        keep &= ~gone
    return keep, left_out


def _refuse_constant(
    full: RegressionFormula, table: pd.DataFrame, tested: Mapping[str, str]
) -> None:
    if table.empty:
        raise InputError("No observation is left to compare the predictors on.")
    for name, origin in tested.items():
        own = [factor for factor in full.factors() if variables_of([(factor,)]) == {name}]
        if (table[own].nunique() < 2).all():
            raise InputError(f"The predictor {name} ({origin}) is the same for every word.")
