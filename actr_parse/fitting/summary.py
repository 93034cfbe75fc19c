"""From a sampler's run to the tables and the summary that a fit keeps."""

import hashlib
from importlib.metadata import version
from platform import python_version
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from actr_parse import __version__
from actr_parse.arrays import Floats
from actr_parse.fitting import predictive
from actr_parse.fitting.density import READER_SDS
from actr_parse.fitting.engines import Engine
from actr_parse.fitting.problem import Problem
from actr_parse.fitting.quick import held_out_ms
from actr_parse.fitting.result import HIGH_PARETO_K, SAVED_DRAWS, FitRecord, total_and_se
from actr_parse.fitting.run import Run
from actr_parse.fitting.sampling import STRICT, convergence_problems, diagnostics, precision
from actr_parse.reading.fitted import FORMAT_VERSION, at_means, reading_draws

LIBRARIES = ("pyactr", "pymc", "pytensor", "nutpie", "arviz", "numba", "numpy", "wordfreq")
REPLICATES = 100
PRIOR_DRAWS = 2000
# A posterior shares this much with its prior if it has 2/3 of its SD, or is half an SD away.
PRIOR_ONLY_OVERLAP = 0.8


def _named(problem: Problem, values: Floats) -> xr.Dataset:
    """Values (chain, draw, value) by name. Readers' effects become multipliers."""
    dims, count = ("chain", "draw"), len(problem.names)
    named = {name: (dims, values[..., problem.names.index(name)]) for name in problem.reported}
    effects = np.split(np.exp(values[..., count:]), 2, axis=-1)
    for sd, multipliers in zip(READER_SDS, effects, strict=True):
        if sd in problem.names:
            named[sd.replace("_sd", "")] = ((*dims, "reader"), multipliers)  # type: ignore[assignment]
    return xr.Dataset(named)


def _numbered(group: xr.Dataset) -> xr.Dataset:
    return group.assign_coords({dim: np.arange(size) for dim, size in group.sizes.items()})


def prior_overlap(prior: Floats, posterior: Floats) -> float:
    """The probability that two samples have in common, over the tenths of the first."""
    tenths = np.searchsorted(np.quantile(prior, np.arange(1, 10) / 10), posterior.ravel())
    return float(np.minimum(np.bincount(tenths) / tenths.size, 0.1).sum())


def _parameters(run: Run, prior: Floats) -> dict[str, dict[str, Any]]:
    problem = run.problem
    values = run.sample.values[..., : len(problem.names)]
    r_hat, ess = diagnostics(values)
    low, high = np.percentile(values, predictive.INTERVAL, axis=(0, 1))
    columns = {"mean": values.mean(axis=(0, 1)), "sd": values.std(axis=(0, 1), ddof=1)}
    columns |= {"low": low, "high": high, "r_hat": r_hat, "ess_bulk": ess} | precision(values)
    overlaps = [prior_overlap(prior[:, i], values[..., i]) for i in range(len(problem.names))]
    pools = {name: pool for pool in problem.pools for name in pool.members}
    priors = [str(pools.get(own.name, own)) for own in problem.priors]
    table = pd.DataFrame(columns, problem.names).assign(prior_overlap=overlaps, prior=priors)
    return table.loc[problem.reported].to_dict("index")


class _Outcome(NamedTuple):
    """For one data set: its entry in the summary, its tables, and its ArviZ groups."""

    summary: dict[str, Any]
    predictions: pd.DataFrame
    regions: pd.DataFrame
    groups: dict[str, xr.Dataset]


def _loo(group: xr.Dataset) -> dict[str, float]:
    elpd, se = total_and_se(group["elpd"].to_numpy())
    return {"elpd": elpd, "se": se, "high_pareto_k": int((group["pareto_k"] > HIGH_PARETO_K).sum())}


def _outcome(
    run: Run, engine: Engine, prior: Floats, efficiency: float, rng: np.random.Generator
) -> _Outcome:
    share, draws = engine.share, run.sample.thinned(SAVED_DRAWS)
    observations, words = share.observations, share.task.words
    observed = observations.table["rt"].to_numpy()
    checks, groups = predictive.predictive_groups(
        observed,
        predictive.replicate(engine, prior[:REPLICATES], rng),
        predictive.replicate(engine, draws[:: max(1, len(draws) // REPLICATES)], rng),
        sum(map(len, run.problem.tables)),
    )
    groups["observed_data"] = xr.Dataset({"rt": ("observation", observed)})
    groups |= {"checks": checks, "loo": predictive.psis_loo(engine, run.sample, efficiency)}
    regions = predictive.region_table(share, predictive.replicate(engine, draws, rng))

    ms = np.array([engine.words(values) for values in draws])
    predictions = predictive.word_table(share, ms)
    held_out = held_out_ms(run.problem, engine, run.refits, ms.mean(axis=0))
    if held_out is not None:
        predictions = predictions.assign(predicted_ms=held_out, low_ms=np.nan, high_ms=np.nan)
    summary = {
        "long_passages": share.data.long_passages,
        "likelihood": observations.describe(),
        "observations": len(observed),
        "items": words["item"][observations.fitted_words].unique().tolist(),
        "readers": observations.readers,
        "left_out": observations.left_out,
        "accuracy": predictive.accuracy(share, predictions["predicted_ms"].to_numpy())
        | {"cross_validated": held_out is not None},
        "loo": _loo(groups["loo"]),
        "data": share.data.times.hashes,
        "observations_sha256": observations.fingerprint(words),
        "se_sha256": observations.weights_fingerprint(),
    }
    return _Outcome(summary, predictions, regions, groups)


def _joined(outcomes: dict[str, _Outcome]) -> _Outcome:
    """Several data sets as one. Accuracy is the first's: R² over all would show their paces."""
    sets = {name: own.summary for name, own in outcomes.items()}
    first = next(iter(outcomes))
    groups = {
        name: xr.concat(
            [own.groups[name] for own in outcomes.values()],
            pd.Index(list(sets), name="data_set", dtype=object)
            if name == "checks"
            else "observation",
        )
        for name in outcomes[first].groups
    }
    ordered = sorted(sets.values(), key=lambda own: own["observations_sha256"])
    summary = {
        "likelihood": "; ".join(sorted({own["likelihood"] for own in ordered})),
        **{key: sum(own[key] for own in ordered) for key in ("observations", "readers")},
        "accuracy": sets[first]["accuracy"] | {"data_set": first},
        "loo": _loo(groups["loo"]),
        **{key: {name: own[key] for name, own in sets.items()} for key in ("items", "left_out")},
        "data": {f"{name}: {k}": v for name, own in sets.items() for k, v in own["data"].items()},
        **{
            key: hashlib.sha256("".join(own[key] for own in ordered).encode()).hexdigest()
            for key in ("observations_sha256", "se_sha256")
        },
        "data_sets": sets,
    }

    def stacked(table: str) -> pd.DataFrame:
        parts = {name: getattr(own, table).astype({"item": str}) for name, own in outcomes.items()}
        rows = pd.concat(parts, names=["data_set"]).reset_index("data_set").reset_index(drop=True)
        return rows.fillna({"condition": ""})

    return _Outcome(summary, stacked("predictions"), stacked("regions"), groups)


def summarise(run: Run, memory: dict[str, str], seed: int, command: str) -> FitRecord:
    problem, sample, rng = run.problem, run.sample, np.random.default_rng(seed)
    prior = problem.prior_values(PRIOR_DRAWS, rng)
    parameters = _parameters(run, prior)
    ess = np.nan_to_num(np.mean([row["ess_bulk"] for row in parameters.values()]))
    efficiency = float(np.clip(ess / len(sample.thinned(predictive.LOO_DRAWS)), 0.05, 1))
    outcomes = {e.share.data.name: _outcome(run, e, prior, efficiency, rng) for e in run.engines}
    whole = _joined(outcomes) if len(outcomes) > 1 else next(iter(outcomes.values()))

    groups = whole.groups | {
        "posterior": _named(problem, sample.values),
        "prior": _named(problem, prior[None])[problem.reported],
    }
    if sample.stats:
        stats = {name: (("chain", "draw"), stat) for name, stat in sample.stats.items()}
        groups["sample_stats"] = xr.Dataset(stats)
    if (densities := predictive.log_likelihood(run.engines, sample)) is not None:
        groups["log_likelihood"] = densities
    groups |= {
        name: _numbered(own) for name, own in groups.items() if name not in ("checks", "loo")
    }

    problems = [*convergence_problems(sample, problem.names, STRICT), *run.problems]
    idle = [name for name, row in parameters.items() if row["prior_overlap"] >= PRIOR_ONLY_OVERLAP]
    only_priors = (
        f"These posteriors are little more than their priors, with which they share "
        f"{PRIOR_ONLY_OVERLAP:.0%} or more of their probability: {', '.join(idle)}."
    )
    chains, draws, _ = sample.values.shape
    summary = {
        "format_version": FORMAT_VERSION if len(outcomes) > 1 else 1,
        "converged": not problems,
        "problems": problems,
        "notes": run.notes + [only_priors] * bool(idle),
        "command": command,
        "model": problem.model.name,
        "memory": memory,
        "named_data": [data.times.name for data in problem.sets if data.times.name],
        "method": run.method,
        "parameters": parameters,
        "prior_only": idle,
        **whole.summary,
        "agreement_ms": run.agreement_ms,
        "sampler": {
            "chains": chains,
            "draws": draws,
            "tune": sample.tune,
            "divergences": sample.divergences,
        },
        "seed": seed,
        "versions": {"actr-parse": __version__, "python": python_version()}
        | {name: version(name) for name in LIBRARIES},
    }
    named = {name: groups["posterior"][name].to_numpy() for name in parameters}
    model = at_means(problem.model, reading_draws(named, summary)).as_fitted(summary)
    return FitRecord(summary, model, whole.predictions, whole.regions, groups)
