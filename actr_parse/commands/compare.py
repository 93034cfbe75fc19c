"""`compare`: does a predictor explain anything in reading times that the others do not?"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from actr_parse.analysis import presets
from actr_parse.analysis.alignment import read_predictors
from actr_parse.analysis.diamond import Diamond, diamond
from actr_parse.analysis.formula import Formula, variables_of
from actr_parse.analysis.ngram_variables import ngram_variables
from actr_parse.analysis.rivals import RIVALS, is_rival
from actr_parse.analysis.variables import Variables, sentence_of, word_variables
from actr_parse.data.observed import ReadingTimes
from actr_parse.data.tables import write_table
from actr_parse.data.times import describe, load_times
from actr_parse.errors import InputError
from actr_parse.files import StrPath, atomic_folder
from actr_parse.jobs import as_long_job
from actr_parse.progress import say

Predictor: TypeAlias = StrPath | pd.DataFrame
Predictors: TypeAlias = Predictor | Sequence[Predictor] | Mapping[str, Predictor]

MAX_PREDICTORS = 30
PARSERS = ("neural", "left-corner")
_is_file = os.path.isfile  # pathlib's raises on a very long name
_TAKEN = {
    *("item", "zone", "word", "sentence", "position", "predictors", "baseline"),
    *("rt", "se", "subject", "condition", "first_row", "last_row", *presets.SACCADE_VARIABLES),
}


@dataclass(frozen=True)
class Comparison(Diamond):
    """`facts` says what was fitted to what; `table` is the data, a column for each term."""

    facts: dict[str, str]
    table: pd.DataFrame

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

    def save(self, out: StrPath) -> None:
        from actr_parse.report.predictors import predictors_page

        with atomic_folder(out) as folder:
            for name in (field.name for field in fields(Diamond)):
                write_table(getattr(self, name), folder / f"{name}.csv")
            predictors_page(self, self.facts).write(folder)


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
    **data_options: Any,
) -> Comparison:
    """Test each predictor over a baseline, and over the baseline and all the others.

    A predictor is a word table, its file (`[NAME=]FILE[:COLUMN]`), or the name of a parser or
    rival. `controls` join the baseline. `formula` is a preset or an lme4-style formula.
    `data_options` go to `load_times`. docs/compare.md has the rest.
    """
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {seed}.")
    times = load_times(data, **data_options)
    say(describe(times))
    has_readers = "subject" in times.observations and times.observations["subject"].nunique() > 1
    preset = presets.choose_preset(formula, has_readers)
    if spillover is not None:
        preset = replace(preset, spillover=spillover)
    if sentence_edges is not None:
        preset = replace(preset, sentence_edges=sentence_edges)
    presets.full_formula(preset, (), ())  # a slip in the formula is found before any slow work

    values: dict[str, pd.Series] = {}
    tested = _load(predictors, times, values, jobs)
    held = _load(controls, times, values, jobs)
    if not 1 <= len(tested) <= MAX_PREDICTORS:
        raise InputError(f"Give 1 to {MAX_PREDICTORS} predictors, not {len(tested)}.")
    full = presets.full_formula(preset, list(tested), list(held))
    if formula in presets.PRESETS and not has_readers:
        full = presets.for_means(full)

    is_stories = isinstance(data, str) and data.startswith("natural-stories")
    sources = ngram_variables(times.text, is_stories) | word_variables(times.text)
    sources |= {name: column.copy for name, column in values.items()}
    keep, left_out = _exclusions(times, preset)
    variables = Variables(times, sources)
    table = variables.table(full, keep)
    if missing := int(keep.sum()) - len(table):
        left_out.append(f"{missing:,} for which a variable has no value")
    rows = f"{len(table):,}" + (f". Left out: {'; '.join(left_out)}" if left_out else "")
    say(f"Observations compared: {rows}.")
    _refuse_constant(full, table, tested)
    places = variables.table(Formula("item", (("sentence",),)), keep).loc[table.index]

    found = diamond(full, list(tested), table, places, seed, jobs)
    facts = {
        "Data": describe(times),
        "Observations compared": rows,
        "Method": "Mixed models, maximum likelihood" if full.random else "Least squares",
        "Full model": full.text(),
        **{f"Predictor {name}": source for name, source in tested.items()},
        **{f"Control {name}": source for name, source in held.items()},
    }
    result = Comparison(**vars(found), facts=facts, table=table)
    for note, models in result.models.groupby("notes", sort=False)["model"]:
        if note:
            which = "every model" if len(models) == len(result.models) else ", ".join(models)
            say(f"warning: {which}: {note}.")
    if out is not None:
        result.save(out)
    return result


def _load(
    given: Predictors, times: ReadingTimes, values: dict[str, pd.Series], jobs: int | None
) -> dict[str, str]:
    """Add each predictor to `values`, and say where it came from."""
    if isinstance(given, str | os.PathLike | pd.DataFrame):
        given = [given]
    entries = given.items() if isinstance(given, Mapping) else [("", source) for source in given]
    origins = {}
    for name, source in entries:
        column, origin = None, "a table"
        if not isinstance(source, pd.DataFrame):
            name, origin, column = _split(str(name), str(source))
            source = origin if _is_file(origin) else _computed(origin, times, jobs)
            name = name or column or (Path(origin).stem if _is_file(origin) else origin)
        columns = read_predictors(source, times, name or "the table", column)
        for found, numbers in columns.items():
            unique = _unique(name if name and len(columns) == 1 else found, values)
            values[unique], origins[unique] = numbers, f"column {found} of {origin}"
    return origins


def _split(name: str, source: str) -> tuple[str, str, str | None]:
    """`[NAME=]SOURCE[:COLUMN]`, unless a file has just that name."""
    if not _is_file(source) and (named := re.fullmatch(r"(\w+)=(.+)", source)):
        name, source = name or named[1], named[2]
    path, _, column = source.rpartition(":")
    if not _is_file(source) and (_is_file(path) or path in PARSERS):
        return name, path, column
    return name, source, None


def _computed(name: str, times: ReadingTimes, jobs: int | None) -> pd.DataFrame:
    from actr_parse.commands.parsers import predictor_table

    if name not in PARSERS and not is_rival(name):
        known = ", ".join((*PARSERS, *RIVALS))
        raise InputError(f"{name}: no such file. Predictors that need none are: {known}.")
    return predictor_table(name, times.text, None, jobs)


def _unique(name: str, values: Mapping[str, pd.Series]) -> str:
    """A name that a formula can hold, and that nothing else has."""
    plain = re.sub(r"\W+", "_", str(name)).strip("_")
    plain = plain if plain[:1].isalpha() else f"x{plain}"
    candidates = (plain, *(f"{plain}_{n}" for n in range(2, len(values) + 4)))
    return next(c for c in candidates if c not in values and c not in _TAKEN)


def _exclusions(times: ReadingTimes, preset: presets.Preset) -> tuple[np.ndarray, list[str]]:
    sentence = sentence_of(times.text)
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


def _refuse_constant(full: Formula, table: pd.DataFrame, tested: Mapping[str, str]) -> None:
    if table.empty:
        raise InputError("No observation is left to compare the predictors on.")
    for name, origin in tested.items():
        own = [factor for factor in full.factors() if variables_of([(factor,)]) == {name}]
        if (table[own].nunique() < 2).all():
            raise InputError(f"The predictor {name} ({origin}) is the same for every word.")
