"""Which observations a fit uses, and under which likelihood."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from actr_parse.data.observed import ReadingTimes
from actr_parse.data.stimuli.design import range_sums
from actr_parse.errors import InputError
from actr_parse.fitting.emulator import Emulator
from actr_parse.progress import say
from actr_parse.reading.fitted import SLOWNESS, with_slowness
from actr_parse.reading.model.definition import ReadingModel
from actr_parse.reading.task import Task

MAX_READERS = 3000  # the sampler's preconditioner is a dense matrix over the readers
NO_RESIDUAL_MS = 1e-3  # an effect has only its standard error: words' misfits cancel in it
BASE_DURATIONS = ("rule_firing", "attend_time", "key_press")


@dataclass(frozen=True)
class Observations:
    """`table` is sorted by item and reader. `readers` is 0 unless the fit is hierarchical.

    Its columns are `item` (a number from 0), `reader` (-1 for none), `first_row`, `last_row`,
    `rt`, `se` (0 where it is not used) and `condition`. Their predictions are `weights @ ms`, from
    the words' ms. If they are `averaged` over items, `table` has the place of each in its first.
    """

    table: pd.DataFrame
    weights: csr_array
    averaged: bool
    trials: bool
    readers: int
    sigma_ms: float | None
    left_out: dict[str, int]

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def describe(self) -> str:
        if self.trials:
            readers = f", hierarchical over {self.readers} readers" if self.readers else ""
            return f"log-normal single trials{readers}"
        if self.sigma_ms == NO_RESIDUAL_MS:
            return "normal effects, with their standard errors"
        residual = "estimated" if self.sigma_ms is None else f"of {self.sigma_ms:g} ms"
        weights = ", weighted by their standard errors" if self.table["se"].any() else ""
        over = " over items" * self.averaged
        return f"normal means{over} with a residual SD {residual}{weights}"

    def weights_of(self, table: pd.DataFrame) -> csr_array:
        """For some rows of `self.table`."""
        return self.weights if table is self.table else self.weights[table.index.to_numpy()]

    @cached_property
    def cells(self) -> np.ndarray:
        """For each observation, a number that it shares with those of the same words."""
        if not self.trials:
            return np.arange(len(self.table))
        return self.table.groupby(["first_row", "last_row"]).ngroup().to_numpy(np.int64, copy=True)

    @cached_property
    def cell_weights(self) -> csr_array:
        return self.weights[np.unique(self.cells, return_index=True)[1]]

    @property
    def fitted_words(self) -> np.ndarray:
        return abs(self.weights).sum(axis=0) > 0

    def fingerprint(self, words: pd.DataFrame) -> str:
        """Equal for two fits only if they are of the same times on the same words."""
        times = self.table[["first_row", "last_row", "reader", "rt"]].to_numpy(float).round(6)
        return hashlib.sha256(times.tobytes() + " ".join(words["word"]).encode()).hexdigest()

    def weights_fingerprint(self) -> str:
        return hashlib.sha256(self.table["se"].to_numpy(float).round(6).tobytes()).hexdigest()


@dataclass(frozen=True)
class DataSet:
    """Reading times, and the model in front of their text."""

    name: str
    task: Task
    times: ReadingTimes
    observations: Observations
    emulator: Emulator | None = None

    @classmethod
    def of(cls, task: Task, times: ReadingTimes, name: str = "", all_words: bool = False) -> Self:
        return cls(name, task, times, choose_observations(task, times, all_words))

    @property
    def long_passages(self) -> bool:
        return self.task.model.reads_passages

    def without_readers(self) -> Self:
        """The same trials, as if one reader had made them all."""
        table = self.observations.table.assign(reader=-1)
        return replace(self, observations=replace(self.observations, table=table, readers=0))


def _readers(table: pd.DataFrame) -> int:
    """How many readers get effects of their own."""
    count = table["subject"].nunique() if "subject" in table and "cell" not in table else 0
    return count if count > 1 else 0


def model_to_fit(
    model: ReadingModel, times: Sequence[ReadingTimes], free: Sequence[str] | None = None
) -> ReadingModel:
    """The model with what these data need it to estimate, or with only `free` to estimate.

    Readers vary around an average base speed, and data sets differ in theirs. A model that cannot
    fit that gains `slowness`, a factor on every duration. A residual is one set's own.
    """
    if free is not None and not free:
        raise InputError(f"--free names no parameter. These have priors: {', '.join(model.free)}.")
    if len(times) > 1 and model.likelihood.sigma_ms is not None:
        say(
            f"Each data set gets a residual of its own, in place of the sigma_ms of '{model.name}'."
        )
        model = model.extend(likelihood={"sigma_ms": None})
    if free is None or SLOWNESS in free:
        varying = [p for p in model.parameters.values() if p.varies and not p.is_probability]
        needs_pace = len(times) > 1 and not varying
        has_readers = any(_readers(own.observations) for own in times)
        needs_base = has_readers and not varying and not set(model.free) & set(BASE_DURATIONS)
        if (needs_pace or needs_base or free) and SLOWNESS not in model.parameters:
            model = with_slowness(model)
        if needs_pace and SLOWNESS in model.free:
            model = model.with_parameter(SLOWNESS, varies="data set")
    return model if free is None else model.with_free(free)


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

    averaged = "cell" in table
    is_effects = times.weights is not None
    weights = range_sums(table, len(task.words)) if times.weights is None else times.weights
    if averaged:
        table, weights = _cell_means(table, weights)
    place = [column for column in ("first_row", "last_row", "condition") if column in table]
    has_se = "se" in table and bool(table["se"].notna().any())
    trials = "subject" in table or (not has_se and bool(table.duplicated(place).any()))
    readers = _readers(table)
    if readers > MAX_READERS:
        raise InputError(f"{readers} readers are more than the limit of {MAX_READERS}: fit means.")
    sigma_ms = None if trials else NO_RESIDUAL_MS if is_effects else task.model.likelihood.sigma_ms
    # A fixed SD on a continuous text is the first paper's likelihood, which has no weights.
    weighted = has_se and not trials and not (continuous and sigma_ms is not None)
    table = table.reset_index(drop=True)
    chosen = pd.DataFrame(
        {
            "item": pd.factorize(task.words["item"])[0][table["first_row"]],
            "reader": np.unique(table["subject"], return_inverse=True)[1] if readers else -1,
            "first_row": table["first_row"],
            "last_row": table["last_row"],
            "rt": table["rt"].astype(float),
            # A mean without a standard error is taken to be as uncertain as the worst of the rest.
            "se": table["se"].fillna(table["se"].max()) if weighted else 0.0,
            "condition": table["condition"].fillna("") if "condition" in table else "",
        }
    ).sort_values(["item", "reader", "first_row", "last_row", "rt"])
    weights, chosen = weights[chosen.index.to_numpy()], chosen.reset_index(drop=True)
    return Observations(
        chosen, weights, averaged or is_effects, trials, readers, sigma_ms, left_out
    )


def _cell_means(table: pd.DataFrame, sums: csr_array) -> tuple[pd.DataFrame, csr_array]:
    """Each cell's mean over its items' means, and the weights that predict it.

    Fitted item by item, a model whose effects fall on the wrong items would shrink them all.
    """
    table = table.assign(number=np.arange(len(table)))
    how = {"number": "first", "condition": "first", "rt": "mean", "se": "mean"}
    how = {name: way for name, way in how.items() if name in table}
    items = table.groupby(["cell", "first_row", "last_row"], as_index=False).agg(how)
    groups = items.groupby("cell")
    cells = groups.agg(how | {"first_row": "first", "last_row": "first"})
    shares = 1 / groups["rt"].transform("size")
    means = csr_array((shares, (groups.ngroup(), items["number"])), (len(cells), len(table)))
    return cells if "se" in cells else cells.assign(se=groups["rt"].sem()), means @ sums
