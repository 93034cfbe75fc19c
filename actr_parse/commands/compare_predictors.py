"""What `--predictors` and `--control` of `compare` can stand for, and the names that they get."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from actr_parse.analysis.alignment import read_predictors
from actr_parse.analysis.presets import SACCADE_VARIABLES
from actr_parse.analysis.variables import OwnColumn
from actr_parse.data.observed import ReadingTimes
from actr_parse.data.text import KEYS
from actr_parse.errors import InputError
from actr_parse.files import StrPath
from actr_parse.parsing.registry import parser_names
from actr_parse.predictors import is_predictor, predictor_names, predictor_table

Predictor: TypeAlias = StrPath | pd.DataFrame
Predictors: TypeAlias = Predictor | Sequence[Predictor] | Mapping[str, Predictor]

_is_file = os.path.isfile  # pathlib's raises on a very long name
_TAKEN = {
    *(*KEYS, "predictors", "baseline"),
    *("rt", "se", "subject", "condition", "first_row", "last_row", *SACCADE_VARIABLES),
}


class Entry(NamedTuple):
    """`[NAME=]SOURCE[:COLUMN]`, taken apart."""

    name: str
    source: str | pd.DataFrame
    column: str | None = None


def entries(given: Predictors) -> list[Entry]:
    if isinstance(given, str | os.PathLike | pd.DataFrame):
        given = [given]
    named = given.items() if isinstance(given, Mapping) else [("", source) for source in given]
    return [
        Entry(name, source) if isinstance(source, pd.DataFrame) else _split(str(name), str(source))
        for name, source in named
    ]


def _split(name: str, source: str) -> Entry:
    """A file may have `=` or `:` in its name."""
    if not _is_file(source) and (named := re.fullmatch(r"(\w+)=(.+)", source)):
        name, source = name or named[1], named[2]
    path, _, column = source.rpartition(":")
    if not _is_file(source) and (
        _is_file(path) or (path in parser_names() and not is_predictor(source))
    ):
        return Entry(name, path, column)
    return Entry(name, source)


@dataclass
class Loader:
    """Gathers the predictors' `values`, and in `beside` their tables' columns that have the name
    of a `built_in` variable."""

    times: ReadingTimes
    built_in: Collection[str]
    encoding: str | None
    jobs: int | None
    values: dict[str, pd.Series] = field(default_factory=dict)
    beside: list[OwnColumn] = field(default_factory=list)

    def load(self, given: Sequence[Entry]) -> dict[str, str]:
        """Each predictor's name, and where it came from."""
        origins = {}
        for name, source, column in given:
            origin, is_users = "a table", True
            if isinstance(source, str):
                origin, is_users = source, _is_file(source)
                name = name or column or (Path(source).stem if is_users else source)
                if not is_users and source in self.times.text.words.columns.drop(KEYS):
                    origin, column, source = "the data", source, self.times.text.words
                elif not is_users:
                    source = self._computed(source)
            also = self.built_in if is_users and column is None else ()
            label = origin if origin == "the data" else name or "the table"
            chosen, others = read_predictors(source, self.times, label, column, also, self.encoding)
            self.beside += [OwnColumn(found, origin, values) for found, values in others.items()]
            for found, numbers in chosen.items():
                unique = self._unique(name if name and len(chosen) == 1 else found)
                self.values[unique], origins[unique] = numbers, f"column {found} of {origin}"
        return origins

    def _computed(self, name: str) -> pd.DataFrame:
        if not is_predictor(name):
            known = ", ".join(predictor_names())
            raise InputError(
                f"{name}: no such file, nor column of the data. "
                f"Predictors that need neither are: {known}."
            )
        return predictor_table(name, self.times.text, None, self.jobs)

    def _unique(self, name: str) -> str:
        """A name that a formula can hold, and that nothing else has."""
        plain = re.sub(r"\W+", "_", str(name)).strip("_")
        plain = plain if plain[:1].isalpha() else f"x{plain}"
        candidates = (plain, *(f"{plain}_{n}" for n in range(2, len(self.values) + 4)))
        return next(c for c in candidates if c not in self.values and c not in _TAKEN)
