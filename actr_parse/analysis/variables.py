"""The variables that a formula can name, and the table of them that a model is fitted to."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from actr_parse.analysis.formula import RegressionFormula, as_call, variable_of
from actr_parse.data.observed import ReadingTimes
from actr_parse.data.text import KEYS, Text
from actr_parse.errors import InputError, suggestion
from actr_parse.language.features import WordFeatures

Source = Callable[[], pd.Series]  # a value for each word; computed only if a formula asks

PLACES = ("item", "zone", "position", "sentence")  # a region has its first word's, not a sum


def word_variables(text: Text) -> dict[str, Source]:
    """What is known of each word without any model."""
    features = WordFeatures(text.words, (sentence.rows for sentence in text.sentences))
    return {
        "zone": text.words["zone"].copy,
        "item": lambda: pd.Series(pd.Categorical(text.words["item"], text.words["item"].unique())),
        "word": lambda: features["word"],
        "sentence": lambda: features["sentence"],
        "position": lambda: features["position"],
        "length": lambda: features["length"],
        "frequency": lambda: features["zipf_frequency"],
        "rarity": lambda: features["rarity"],
        "punctuated": lambda: features["ends_in_mark"].astype(float),
    }


class OwnColumn(NamedTuple):
    """A value for each word, from the user's table `origin`."""

    name: str
    origin: str
    values: pd.Series

    @property
    def is_numeric(self) -> bool:
        return pd.api.types.is_numeric_dtype(self.values)


def own_columns(text: Text) -> list[OwnColumn]:
    columns = []
    for name, values in text.words.drop(columns=KEYS).items():
        with suppress(ValueError, TypeError):
            values = pd.to_numeric(values)
        columns.append(OwnColumn(name, "the data", values))
    return columns


def one_of_each(columns: Iterable[OwnColumn]) -> list[OwnColumn]:
    """Several tables may hold the same column, but not two columns of one name."""
    found: dict[str, OwnColumn] = {}
    for column in columns:
        first = found.setdefault(column.name, column)
        if first is column:
            continue
        both = pd.concat([first.values, column.values], axis=1).dropna()
        if not (first.is_numeric and np.allclose(both.iloc[:, 0], both.iloc[:, 1], rtol=1e-4)):
            raise InputError(
                f"{first.origin} and {column.origin} have different columns named "
                f"'{column.name}'. Rename one, or take one column of a file with FILE:COLUMN."
            )
    return list(found.values())


class Variables:
    """Gives a formula's factors a value for each observation."""

    def __init__(self, times: ReadingTimes, sources: Mapping[str, Source]) -> None:
        self._observed = times.observations.reset_index(drop=True)
        self._words = times.text.words
        self._sources = {name: cache(source) for name, source in sources.items()}
        self._first = self._observed["first_row"].to_numpy(int)
        self._last = self._observed["last_row"].to_numpy(int)

    def table(self, formula: RegressionFormula, keep: np.ndarray) -> pd.DataFrame:
        """A column per factor, over the kept observations that lack no value.

        Functions apply after the rows are chosen, so that `z` scales what is fitted.
        """
        factors = formula.factors()
        self._require([variable_of(factor) for factor in factors])
        inner = dict.fromkeys(_innermost(factor) for factor in factors)
        raw = pd.DataFrame({name: self._look_up(name) for name in inner})[keep].dropna()
        return pd.DataFrame({factor: self._apply(factor, raw) for factor in factors})

    def _require(self, names: list[str]) -> None:
        known = {*self._sources, *self._observed} - {"first_row", "last_row"}
        for name in names:
            if name in ("subject", "wdelta", "prevwasfix") and name not in known:
                need = "single trials" if name == "subject" else "single trials of eye-tracking"
                raise InputError(
                    f"formula: '{name}' needs {need}, and the data has no such column."
                )
            if name not in known:
                raise InputError(f"formula: no variable '{name}'. {suggestion(name, known)}")

    def _look_up(self, name: str) -> pd.Series:
        call = as_call(name)
        if call is None:
            return self._plain(name)
        if call.argument not in self._sources:
            raise InputError(f"formula: {name} needs a variable that each word has.")
        values = _numeric(self._sources[call.argument](), name)
        if call.function == "lag":
            return self._lagged(values, call.words_back)
        self._require(["wdelta"])
        # Words passed over by a forward saccade count towards the word where it lands.
        passed = np.clip(self._observed["wdelta"].fillna(1).to_numpy(int) - 1, 0, None)
        earlier_words = self._words.groupby("item", sort=False).cumcount().to_numpy()
        return _sums(
            values, self._first - np.minimum(passed, earlier_words[self._first]), self._last
        )

    def _plain(self, name: str) -> pd.Series:
        if name == "subject":
            return self._observed[name].astype("category")
        if name in self._observed:
            return self._observed[name]
        values = self._sources[name]()
        if name in PLACES or not pd.api.types.is_numeric_dtype(values) or self._is_regions(name):
            return values.iloc[self._first].reset_index(drop=True)
        return _sums(values, self._first, self._last)

    def _is_regions(self, name: str) -> bool:
        """Whether the data gave each region one value, which all of its words then carry."""
        if name not in self._words:
            return False
        runs = pd.factorize(self._sources[name]())[0]
        changes = np.cumsum(np.diff(runs, prepend=0) != 0)
        return bool((changes[self._first] == changes[self._last]).all())

    def _lagged(self, values: pd.Series, words_back: int) -> pd.Series:
        """Before an item's first word there is nothing to spill over: the mean stands in."""
        by_item = values.groupby(self._words["item"].to_numpy(), sort=False)
        shifted = by_item.shift(words_back, fill_value=values.mean())
        return shifted.iloc[self._first].reset_index(drop=True)

    def _apply(self, factor: str, raw: pd.DataFrame) -> pd.Series:
        call = as_call(factor)
        if call is None or factor in raw:
            values = raw[factor]
            return values.cat.remove_unused_categories() if values.dtype == "category" else values
        inner = self._apply(call.argument, raw)
        if call.function == "factor":
            return inner.astype("category")
        values = _numeric(inner, factor)
        if call.function == "z":
            return (values - values.mean()) / (values.std() if values.nunique() > 1 else 1.0)
        with np.errstate(all="ignore"):
            result = {"log": np.log, "sqrt": np.sqrt, "square": np.square}[call.function](values)
        if not np.isfinite(result).all():
            at = (~np.isfinite(result)).idxmax()
            word = self._words.iloc[self._first[at]]
            raise InputError(
                f"formula: {factor} has no value at item {word['item']}, zone {word['zone']} "
                f"('{word['word']}'), where {call.argument} is {values[at]:g}."
            )
        return result


def _innermost(factor: str) -> str:
    """The variable, lag or sum to which the factor's other functions apply."""
    call = as_call(factor)
    return _innermost(call.argument) if call and call.function not in ("lag", "cum") else factor


def _numeric(values: pd.Series, factor: str) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(values):
        raise InputError(f"formula: {factor} needs numbers, and its variable holds labels.")
    return values.astype(float)


def _sums(values: pd.Series, first: np.ndarray, last: np.ndarray) -> pd.Series:
    """The sum over each span of words; missing if any word's value is."""
    numbers = values.to_numpy(float)
    total = numbers[first]
    for step in range(1, int((last - first).max(initial=0)) + 1):
        longer = np.flatnonzero(last - first >= step)
        total[longer] += numbers[first[longer] + step]
    return pd.Series(total)
