"""What a posterior predicts: words, regions, replicated data sets and left-out observations."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from actr_parse.arrays import Floats
from actr_parse.data.text import KEYS
from actr_parse.fitting.engines import Engine
from actr_parse.fitting.libraries import arviz_data, az, quietly
from actr_parse.fitting.likelihood import pointwise
from actr_parse.fitting.problem import Share
from actr_parse.fitting.sampling import Sample

INTERVAL = (2.5, 97.5)
PERCENTILES = np.arange(1, 100)
LOO_DRAWS = 1000
MAX_DENSITIES = 6_000_000  # draws × observations that are held, or saved, at once
MAX_SAVED_TIMES, MIN_SAVED_SETS = 500_000, 5  # of replicated data, in each predictive group
REGION = ["first_row", "last_row", "condition"]

Replicates = Iterator[tuple[Floats, Floats]]


def replicate(engine: Engine, values: Floats, rng: np.random.Generator) -> Replicates:
    """For each row of `values` in turn, the expected times and a data set drawn around them."""
    share = engine.share
    table = share.observations.table
    step = max(1, MAX_DENSITIES // len(table))
    for some in np.split(values, range(step, len(values), step)):
        for means, se, own in zip(
            *engine.observations(some, table), share.sigmas(some), strict=True
        ):
            noise, sigma = rng.normal(size=len(table)), np.hypot(own, se)
            if share.observations.trials:
                yield means, means * np.exp(sigma * noise - sigma**2 / 2)
            else:
                yield means, means + sigma * noise


def word_table(share: Share, ms: Floats) -> pd.DataFrame:
    """A row per word, from `ms` (draws, words). A word inside a longer region has no own time."""
    words = share.task.words[KEYS].reset_index(drop=True)
    alone = share.data.times.observations.query("first_row == last_row")
    alone = alone if share.data.times.weights is None else alone[:0]
    low, high = np.percentile(ms, INTERVAL, axis=0)
    return words.assign(
        observed_ms=alone.groupby("first_row")["rt"].mean(),
        predicted_ms=ms.mean(axis=0),
        low_ms=low,
        high_ms=high,
        fitted=share.observations.fitted_words,
    )


def region_table(share: Share, replicates: Replicates) -> pd.DataFrame:
    """A row per fitted word or region: means over the readers who read it."""
    groups = share.observations.table.groupby(REGION)
    regions = groups["rt"].agg(n="size", observed_ms="mean").reset_index()
    number, n = groups.ngroup().to_numpy(), regions["n"].to_numpy()
    total, drawn = np.zeros(len(number)), []
    for means, times in replicates:
        total += means
        drawn.append(np.bincount(number, times) / n)
    low, high = np.percentile(drawn, INTERVAL, axis=0)
    words = share.task.words
    spelling = words["word"].tolist()
    spans = zip(regions["first_row"], regions["last_row"], strict=True)
    table = words[["item", "zone"]].iloc[regions["first_row"]].reset_index(drop=True)
    table["word"] = [" ".join(spelling[first : last + 1]) for first, last in spans]
    if (regions["condition"] != "").any():
        table["condition"] = regions["condition"].astype(str)
    predicted = np.bincount(number, total / len(drawn)) / n
    return table.join(regions[["n", "observed_ms"]]).assign(
        predicted_ms=predicted, low_ms=low, high_ms=high
    )


def accuracy(share: Share, predicted_ms: Floats) -> dict[str, float]:
    """Of the words' predictions against the fitted means. No reader's own effect is used."""
    table = share.observations.table.assign(predicted=share.observations.weights @ predicted_ms)
    observed, predicted = table.groupby(REGION)[["rt", "predicted"]].mean().to_numpy().T
    square = np.mean((observed - predicted) ** 2)
    with quietly():
        return {
            "r2": 1 - square / observed.var(),
            "correlation": np.corrcoef(observed, predicted)[0, 1],
            "rmse_ms": np.sqrt(square),
        }


def predictive_groups(
    observed: Floats, prior: Replicates, posterior: Replicates, observations: int
) -> tuple[xr.Dataset, dict[str, xr.Dataset]]:
    """The mean, SD and percentiles of the data and of each replicated data set; and ArviZ's
    predictive groups, which hold as many of those data sets as there is room for in a fit
    of so many `observations`.
    """
    checks = xr.Dataset(coords={"statistic": ["mean", "sd", *(f"{p}%" for p in PERCENTILES)]})
    kinds = {"observed": iter([(observed, observed)]), "prior": prior, "posterior": posterior}
    room, groups = max(MIN_SAVED_SETS, MAX_SAVED_TIMES // observations), {}
    for name, sets in kinds.items():
        rows, kept = [], []
        with np.errstate(all="ignore"):
            for _, ms in sets:
                rows.append([ms.mean(), ms.std(), *np.percentile(ms, PERCENTILES)])
                if len(rows) <= room:
                    kept.append(ms.astype(np.float32))
        checks[name] = ((f"{name}_set", "statistic"), rows)
        if name != "observed":
            times = (("chain", "draw", "observation"), np.array([kept]))
            groups[f"{name}_predictive"] = xr.Dataset({"rt": times})
    return checks, groups


def _densities(engine: Engine, values: Floats, table: pd.DataFrame) -> Floats:
    means, se = (np.array(part, order="C") for part in engine.observations(values, table))
    rt, sigmas = np.array(table["rt"]), engine.share.sigmas(values)
    return pointwise(rt, means, se, sigmas, engine.share.observations.trials)


def log_likelihood(engines: Sequence[Engine], sample: Sample) -> xr.Dataset | None:
    """Every observation's log density at every draw, unless that is too much to keep."""
    tables, (chains, draws, _) = [e.share.observations.table for e in engines], sample.values.shape
    if chains * draws * sum(map(len, tables)) > MAX_DENSITIES:
        return None
    values = sample.thinned(chains * draws)
    parts = [_densities(e, values, table) for e, table in zip(engines, tables, strict=True)]
    shaped = np.hstack(parts).reshape(chains, draws, -1).astype(np.float32)
    return xr.Dataset({"rt": (("chain", "draw", "observation"), shaped)})


def leave_one_out(densities: Floats, efficiency: float) -> Floats:
    """Each column's leave-one-out log density and Pareto k, from its log density at each draw.

    A tail of under five draws, or of one value, cannot be smoothed, and ArviZ 1 refuses it. Such
    weights are used as they are: exact if no draw differs, and otherwise flagged.
    """
    draws = len(densities)
    tail = int(min(draws / 5, 3 * np.sqrt(draws / efficiency)))
    tied = (densities < densities.min(axis=0) + 1e-12).sum(axis=0)
    smoothed = (tied < tail) & (tail >= 5)
    found = np.empty((2, len(tied)))
    found[0, ~smoothed] = np.log(draws) - np.logaddexp.reduce(-densities[:, ~smoothed])
    found[1] = np.where(tied == draws, 0, np.inf)
    if smoothed.any():
        group = xr.Dataset({"rt": (("chain", "draw", "observation"), densities[None, :, smoothed])})
        with quietly():
            loo = az.loo(arviz_data({"log_likelihood": group}), pointwise=True, reff=efficiency)
        found[:, smoothed] = loo.elpd_i if hasattr(loo, "elpd_i") else loo.loo_i, loo.pareto_k
    return found


def psis_loo(engine: Engine, sample: Sample, efficiency: float) -> xr.Dataset:
    """`leave_one_out` for every observation, a slice of the data at a time."""
    table, values = engine.share.observations.table, sample.thinned(LOO_DRAWS)
    step = MAX_DENSITIES // LOO_DRAWS
    slices = (table.iloc[start : start + step] for start in range(0, len(table), step))
    parts = [leave_one_out(_densities(engine, values, own), efficiency) for own in slices]
    elpd, pareto_k = np.concatenate(parts, axis=1)
    return xr.Dataset({"elpd": ("observation", elpd), "pareto_k": ("observation", pareto_k)})
