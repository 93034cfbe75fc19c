"""Rows that agree in some columns, as numbered groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Rows = NDArray[np.int64]


def codes(table: pd.DataFrame, names: Sequence[str]) -> Rows:
    """A number for each combination of the named columns that exist, in order of appearance."""
    combined = np.zeros(len(table), dtype=np.int64)
    for name in names:
        if name in table:
            own, values = pd.factorize(table[name])
            combined = pd.factorize(combined * (len(values) + 1) + own)[0]
    return combined


def firsts(groups: Rows) -> Rows:
    """Where each group, numbered from 0, first appears."""
    return np.unique(groups, return_index=True)[1]


def is_fixed_by(table: pd.DataFrame, name: str, groups: Rows) -> bool:
    """Whether the column has one value in each group."""
    values = codes(table, [name])
    return bool((values == values[firsts(groups)][groups]).all())


def runs(table: pd.DataFrame, names: Sequence[str]) -> Rows:
    """A number for each stretch of neighbouring rows that agree in the named columns."""
    return np.cumsum(np.diff(codes(table, names), prepend=-1) != 0) - 1


def counted(groups: Rows) -> Rows:
    """Each row's place in its group, from 1."""
    return pd.Series(groups).groupby(groups).cumcount().to_numpy() + 1
