"""Which observations a fit uses, and under which likelihood."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from actr_parse.data.observed import ReadingTimes
from actr_parse.errors import InputError
from actr_parse.reading.fitted import SLOWNESS, with_slowness
from actr_parse.reading.model.definition import ReadingModel
from actr_parse.reading.task import Task

MAX_READERS = 3000  # the sampler's preconditioner is a dense matrix over the readers
BASE_DURATIONS = ("rule_firing", "attend_time", "key_press")


@dataclass(frozen=True)
class Observations:
    """`table` is sorted by item and reader. `readers` is 0 unless the fit is hierarchical.

    Its columns are `item` (a number from 0), `reader` (-1 for none), `first_row`, `last_row`,
    `rt`, `se` (0 where it is not used) and `condition`.
    """

    table: pd.DataFrame
    trials: bool
    readers: int
    sigma_ms: float | None
    left_out: dict[str, int]

    def describe(self) -> str:
        if self.trials:
            readers = f", hierarchical over {self.readers} readers" if self.readers else ""
            return f"log-normal single trials{readers}"
        residual = "estimated" if self.sigma_ms is None else f"of {self.sigma_ms:g} ms"
        weights = ", weighted by their standard errors" if self.table["se"].any() else ""
        return f"normal means with a residual SD {residual}{weights}"

    def fingerprint(self, words: pd.DataFrame) -> str:
        """Equal for two fits only if they are of the same times on the same words."""
        times = self.table[["first_row", "last_row", "reader", "rt"]].to_numpy(float).round(6)
        return hashlib.sha256(times.tobytes() + " ".join(words["word"]).encode()).hexdigest()

    def weights_fingerprint(self) -> str:
        return hashlib.sha256(self.table["se"].to_numpy(float).round(6).tobytes()).hexdigest()


def with_base_speed(model: ReadingModel, times: ReadingTimes) -> ReadingModel:
    """Readers vary around an average base speed, so a hierarchical fit must estimate one.

    A model that fits none of its base durations gains `slowness`, a factor on all of them.
    """
    readers = times.observations.get("subject", pd.Series()).nunique()
    if readers < 2 or SLOWNESS in model.parameters or set(model.free) & set(BASE_DURATIONS):
        return model
    return with_slowness(model)


def _exclusions(task: Task) -> dict[str, np.ndarray]:
    """For each of the model's reasons to leave a word out, the words that it applies to."""
    words, likelihood = task.words, task.model.likelihood
    reasons = {}
    if likelihood.skip_sentences:
        number = words.groupby("item", sort=False)["sentence"].rank(method="dense")
        reason = f"in the first {likelihood.skip_sentences} sentences of an item"
        reasons[reason] = (number <= likelihood.skip_sentences).to_numpy()
    if likelihood.skip_sentence_edges:
        edges = words["sentence_start"].astype(bool) | words["sentence_end"].astype(bool)
        reasons["first or last word of a sentence"] = edges.to_numpy()
    return reasons


def choose_observations(task: Task, times: ReadingTimes, all_words: bool = False) -> Observations:
    table = times.observations
    left_out = dict(times.left_out)
    continuous = task.text.continuous
    for reason, words in (_exclusions(task) if continuous and not all_words else {}).items():
        before = np.concatenate([[0], np.cumsum(words)])
        touched = before[table["last_row"].to_numpy() + 1] > before[table["first_row"].to_numpy()]
        left_out[reason] = int(touched.sum())
        table = table[~touched]
    if table.empty:
        raise InputError(
            f"Model '{task.model.name}' leaves out every reading time "
            f"({'; '.join(_exclusions(task))}). Use --all-words."
        )

    place = [column for column in ("first_row", "last_row", "condition") if column in table]
    has_se = "se" in table and bool(table["se"].notna().any())
    trials = "subject" in table or (not has_se and bool(table.duplicated(place).any()))
    readers = table["subject"].nunique() if "subject" in table else 0
    if readers > MAX_READERS:
        raise InputError(f"{readers} readers are more than the limit of {MAX_READERS}: fit means.")
    sigma_ms = None if trials else task.model.likelihood.sigma_ms
    # A fixed SD on a continuous text is the first paper's likelihood, which has no weights.
    weighted = has_se and not trials and not (continuous and sigma_ms is not None)
    chosen = pd.DataFrame(
        {
            "item": pd.factorize(task.words["item"])[0][table["first_row"]],
            "reader": np.unique(table["subject"], return_inverse=True)[1] if readers > 1 else -1,
            "first_row": table["first_row"],
            "last_row": table["last_row"],
            "rt": table["rt"].astype(float),
            # A mean without a standard error is taken to be as uncertain as the worst of the rest.
            "se": table["se"].fillna(table["se"].max()) if weighted else 0.0,
            "condition": table["condition"].fillna("") if "condition" in table else "",
        }
    ).sort_values(["item", "reader", "first_row", "last_row", "rt"], ignore_index=True)
    return Observations(chosen, trials, readers if readers > 1 else 0, sigma_ms, left_out)
