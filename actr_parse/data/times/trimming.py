"""Which reading times are left out, and the count for each reason."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from actr_parse.data.observed import leave_out
from actr_parse.errors import InputError

SELF_PACED_LIMITS_MS = (100.0, 3000.0)  # those of the Natural Stories corpus


@dataclass(frozen=True)
class Trimming:
    """None means no limit, but single self-paced trials have `SELF_PACED_LIMITS_MS`."""

    min_rt: float | None = None
    max_rt: float | None = None
    max_sd: float | None = None
    min_accuracy: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not value >= 0:
                raise InputError(f"{name} must be 0 or more, not {value}.")
        if (self.min_accuracy or 0) > 1:
            raise InputError(f"min_accuracy is a share from 0 to 1, not {self.min_accuracy}.")

    def limits_ms(self, self_paced_trials: bool) -> tuple[float, float]:
        low, high = SELF_PACED_LIMITS_MS if self_paced_trials else (0.0, np.inf)
        low = low if self.min_rt is None else self.min_rt
        high = high if self.max_rt is None else self.max_rt
        if low >= high:
            raise InputError(f"min_rt ({low:g} ms) must be less than max_rt ({high:g} ms).")
        return low, high


def trim(
    rows: pd.DataFrame, trimming: Trimming, self_paced: bool, left_out: dict[str, int]
) -> pd.DataFrame:
    """Apply each rule in turn. A row counts under the first that it fails."""
    if "excluded" in rows:
        for reason in filter(None, rows["excluded"].unique()):
            rows = leave_out(rows, rows["excluded"] == reason, str(reason), left_out)
    rows = leave_out(rows, rows["rt"].isna(), "no time recorded", left_out)
    rows = leave_out(rows, rows["rt"] <= 0, "a time of zero or less", left_out)
    if trimming.min_accuracy:
        if "accuracy" not in rows:
            raise InputError("min_accuracy needs readers' answers, and these data have none.")
        reason = f"reader's accuracy below {trimming.min_accuracy:g}"
        rows = leave_out(rows, rows["accuracy"] < trimming.min_accuracy, reason, left_out)
    are_trials = "subject" in rows or rows["first_row"].duplicated().any()
    low, high = trimming.limits_ms(self_paced and are_trials)
    rows = leave_out(rows, rows["rt"] < low, f"faster than {low:g} ms", left_out)
    # A region of several words takes longer, and a flat limit would cut its slow tail.
    words = rows["last_row"] - rows["first_row"] + 1
    reason = f"slower than {high:g} ms" + " a word" * bool((words > 1).any())
    rows = leave_out(rows, rows["rt"] > high * words, reason, left_out)
    if trimming.max_sd:
        log_rt = np.log(rows["rt"])
        words = rows["last_row"] - rows["first_row"]
        alike = log_rt.groupby([rows["subject"], words] if "subject" in rows else words)
        far = (log_rt - alike.transform("mean")).abs() > trimming.max_sd * alike.transform("std")
        rows = leave_out(rows, far, f"over {trimming.max_sd:g} SD from the mean", left_out)
    return rows
