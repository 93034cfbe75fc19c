"""An experiment's tables: its conditions' means and its contrasts, with intervals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import t as student

from actr_parse.arrays import Floats
from actr_parse.data import tables
from actr_parse.data.sources import source_name
from actr_parse.data.stimuli.contrasts import span_weights
from actr_parse.data.stimuli.design import Design
from actr_parse.data.tables.columns import TIME_NAMES, every_name, lacking, with_our_names
from actr_parse.files import StrPath
from actr_parse.reading.engine.run import FAILED, NO_WORD
from actr_parse.reading.task import Reading, Task

ESTIMATE = ["mean_ms", "low_ms", "high_ms"]
_OBSERVED = {name: TIME_NAMES[name] for name in ("item", "condition", "se")} | {
    "rt": (*TIME_NAMES["rt"], "mean_ms", "mean"),
    "offset": (),
    "region": ("roi",),
    "zone": TIME_NAMES["zone"][: TIME_NAMES["zone"].index("region")],
}


@dataclass(frozen=True)
class Simulated:
    """A design as a model read it. `draws_ms` is [posterior draw, word], and may be empty."""

    design: Design
    task: Task
    reading: Reading
    draws_ms: Floats

    @cached_property
    def _spans_ms(self) -> tuple[Floats, Floats, Floats]:
        """Each span's time: on average, in each block of runs, and at each posterior draw."""
        mean = self.reading.words["predicted_ms"].to_numpy()
        blocks = mean[None] if self.reading.block_ms is None else self.reading.block_ms
        sums = self.design.span_sums
        return sums @ mean, sums @ blocks.T, sums @ self.draws_ms.T

    def estimate(self, weights: Floats) -> tuple[float, float, float]:
        """A weighted sum of spans, and its 95% interval.

        The interval is over items and runs, and over the posterior if the model has one. Each item
        has noise of its own, so the items' spread already holds the Monte Carlo error.
        """
        (mean, blocks, draws), used = self._spans_ms, np.flatnonzero(weights)
        spans = self.design.spans.iloc[used].assign(part=weights[used] * mean[used])
        items = spans.groupby("item").agg(part=("part", "sum"), kind=("condition", frozenset))
        alike = items.groupby("kind", sort=False)["part"]
        variance, freedom = (alike.var() * alike.size()).sum(), (alike.size() - 1).sum()
        if blocks.shape[1] > 1:
            by_runs = np.var(weights[used] @ blocks[used], ddof=1) / blocks.shape[1]
            variance, freedom = max((variance, freedom), (by_runs, blocks.shape[1] - 1))
        square = variance * student.ppf(0.975, max(freedom, 1)) ** 2
        if draws.shape[1]:
            square += np.var(weights[used] @ draws[used]) * 1.96**2
        centre = float(spans["part"].sum())
        return centre, centre - np.sqrt(square), centre + np.sqrt(square)

    def bounds(self, measure: Callable[[Floats], Floats]) -> tuple[Floats, Floats] | None:
        """95% intervals, over the posterior and runs, for figures made of single items' words."""
        blocks, centre = (
            self.reading.block_ms,
            measure(self.reading.words["predicted_ms"].to_numpy()),
        )
        by_runs = 0.0
        if blocks is not None and len(blocks) > 1:
            error = np.std([*map(measure, blocks)], axis=0, ddof=1) / np.sqrt(len(blocks))
            by_runs = error * student.ppf(0.975, len(blocks) - 1)
        elif not len(self.draws_ms):
            return None
        low = high = centre
        if len(self.draws_ms):
            draws = np.array([*map(measure, self.draws_ms)])
            # The draws of a model with noise have few runs each, so only their spread counts.
            draws += (centre - draws.mean(axis=0)) * np.any(by_runs)
            low, high = np.percentile(draws, [2.5, 97.5], axis=0)
        return low - by_runs, high + by_runs

    def by_place(self, weights: pd.Series) -> pd.DataFrame:
        """A contrast's estimate at each offset or region."""
        own, places = span_weights(self.design, weights).to_numpy(), self.design.spans["place"]
        found = {
            p: self.estimate(own * (places == p).to_numpy()) for p in sorted(set(places[own != 0]))
        }
        table = pd.DataFrame(list(found.values()), list(found), ESTIMATE)
        return table.rename_axis(self.design.place).reset_index()


def conditions_table(simulated: Simulated) -> pd.DataFrame:
    """`words` are those of the condition's first item."""
    design, spelt = simulated.design, simulated.design.text.words["word"].tolist()
    parts = {
        name: simulated.by_place(pd.Series(design.conditions, design.conditions).eq(name) * 1.0)
        for name in design.conditions
    }
    table = pd.concat(parts, names=["condition"]).reset_index("condition")
    spans = design.spans.rename(columns={"place": design.place})
    about = spans.groupby(["condition", design.place]).agg(
        items=("item", "size"), first=("first_row", "first"), last=("last_row", "first")
    )
    about["words"] = [" ".join(spelt[a : b + 1]) for a, b in about[["first", "last"]].to_numpy()]
    factors = design.stimuli.drop(columns="item").drop_duplicates("condition")
    factors = factors.drop(columns=[*ESTIMATE, "items", "words", design.place], errors="ignore")
    table = table.join(about[["items", "words"]], on=["condition", design.place])
    return table.merge(factors, on="condition")


def contrasts_table(simulated: Simulated, contrasts: Mapping[str, pd.Series]) -> pd.DataFrame:
    parts = [simulated.by_place(w).assign(contrast=name) for name, w in contrasts.items()]
    columns = ["contrast", simulated.design.place, *ESTIMATE]
    return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)


def retrievals_table(simulated: Simulated, words: pd.DataFrame) -> pd.DataFrame:
    """For each word at which the model searches its memory, the share of runs with each outcome."""
    found = simulated.reading.retrieved
    if found is None:
        found = pd.DataFrame({"row": [], "buffer": [], "outcome": [], "share": []})
    rows, outcome = (found[name].to_numpy(int) for name in ("row", "outcome"))
    at = words.iloc[rows][["item", "condition", simulated.design.place, "zone", "word"]]
    retrieved = np.select(
        [outcome == FAILED, outcome == NO_WORD],
        ["(failure)", "(no word)"],
        words["word"].to_numpy(object)[outcome.clip(0)],
    )
    zone = pd.Series(words["zone"].to_numpy()[outcome.clip(0)], dtype="Int64").where(outcome >= 0)
    return at.reset_index(drop=True).assign(
        buffer=found["buffer"].to_numpy(),
        retrieved=retrieved,
        retrieved_zone=zone,
        failed=outcome == FAILED,
        share=found["share"].to_numpy(),
    )


def trials_table(
    simulated: Simulated, words: pd.DataFrame, readers: int, seed: int
) -> pd.DataFrame:
    """Simulated readers, dealt to the lists in turn. Each is one run, with no residual added."""
    design, task, parts = simulated.design, simulated.task, []
    lists = list(design.latin_square().groupby("list", sort=False)["stimulus"])
    shown = words[["zone", "word"]].assign(
        **{name: design.stimuli[name].to_numpy()[design.stimulus] for name in design.stimuli}
    )
    for reader in range(readers):
        name, stimuli = lists[reader % len(lists)]
        passages = [task.passages[stimulus] for stimulus in stimuli]
        rows = np.concatenate(passages)
        (ms,) = task.runs({}, seed, range(reader, reader + 1), passages)
        parts.append(shown.iloc[rows].assign(subject=reader + 1, list=name, rt=ms[rows].round(1)))
    first = ["subject", "list", "item", "condition", "zone", "word", "rt"]
    table = pd.concat(parts, ignore_index=True)
    return table[[*first, *table.columns.drop(first)]]


def observed_means(
    source: StrPath | pd.DataFrame, design: Design, encoding: str | None = None
) -> pd.DataFrame:
    """Readers' means by condition and place, from such means or from single trials."""
    name = source_name(source)
    table = tables.read_table(source, every_name(_OBSERVED), False, encoding=encoding)
    table = with_our_names(table, _OBSERVED, name)
    tables.require(table, ["condition", "rt"], name)
    unknown = ~table["condition"].isin(design.conditions)
    tables.refuse_rows(unknown, table["condition"], name, "the items have no condition {}.")
    table = table.assign(rt=tables.numbers(table, "rt", name))
    if design.place in table:
        table[design.place] = tables.numbers(table, design.place, name, whole=True)
    elif {"item", "zone"} <= set(table):
        words = design.stimuli.iloc[design.stimulus][["item", "condition"]]
        words = words.assign(zone=design.text.words["zone"].to_numpy(), place=design.places)
        words["size"] = words.groupby(["item", "condition", "place"])["zone"].transform("size")
        table = table.assign(zone=tables.numbers(table, "zone", name, whole=True))
        table = table.join(
            words.set_index(["item", "condition", "zone"]), on=["item", "condition", "zone"]
        )
        tables.refuse_rows(table["place"].isna(), table["zone"], name, "its item has no word {}.")
        table = table.assign(
            **{design.place: table["place"].astype(int)}, rt=table["rt"] * table["size"]
        )
    else:
        raise lacking(table, name, f"needs a column '{design.place}', or 'item' and 'zone'")
    cells = table.groupby(["condition", design.place])
    means = cells["rt"].agg(observed_ms="mean", observed_se="sem")
    if "se" in table and cells.size().max() == 1:
        means["observed_se"] = (
            tables.numbers(table, "se", name).groupby(cells.ngroup()).first().to_numpy()
        )
    return means.reset_index()
