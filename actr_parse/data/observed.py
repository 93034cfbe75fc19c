"""Reading times, tied to the words that were read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from actr_parse.data.text import Text

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class ReadingTimes:
    """`observations` has a row per mean or single trial.

    Its columns are `first_row` and `last_row` (rows of `text.words`; they differ for a region of
    several words), `rt` in ms, and where known `se` (of a mean), `subject` (a number from 0, never
    the lab's identifier) and `condition`. Rows that share a `cell` are too noisy to fit singly,
    so a fit takes their mean over items. `left_out` counts dropped rows by reason, and `hashes`
    maps each source file's name to its SHA-256. `files` are the paths that were read, and `notes`
    say what was decided or passed over in reading them.

    With `weights`, [observation, word], each `rt` is an effect: a weighted sum of words' times.
    """

    text: Text
    observations: pd.DataFrame
    left_out: dict[str, int] = field(default_factory=dict)
    hashes: dict[str, str] = field(default_factory=dict)
    measure: str = "self-paced"
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    name: str = ""  # that of a named corpus
    weights: "csr_array | None" = None

    @property
    def is_eye_tracking(self) -> bool:
        return self.measure != "self-paced"


def covered(observations: pd.DataFrame, words: int) -> NDArray[np.bool_]:
    """For each of a text's rows, whether it lies in some observation."""
    opened = np.bincount(observations["first_row"], minlength=words + 1)
    closed = np.bincount(observations["last_row"] + 1, minlength=words + 1)
    return np.cumsum(opened - closed)[:-1] > 0


def leave_out(
    rows: pd.DataFrame, unwanted: pd.Series, reason: str, left_out: dict[str, int]
) -> pd.DataFrame:
    """The other rows. Adds the number left out to `left_out`."""
    if not unwanted.any():
        return rows
    left_out[reason] = left_out.get(reason, 0) + int(unwanted.sum())
    return rows[~unwanted.to_numpy()]


def counts(left_out: Mapping[str, int]) -> str:
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    return f"Left out: {reasons or 'none'}."
