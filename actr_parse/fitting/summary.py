"""From a sampler's run to the tables and the summary that a fit keeps."""

from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from actr_parse import __version__
from actr_parse.arrays import Floats
from actr_parse.data.observed import ReadingTimes
from actr_parse.fitting import predictive
from actr_parse.fitting.density import READER_SDS
from actr_parse.fitting.problem import Problem
from actr_parse.fitting.quick import held_out_ms
from actr_parse.fitting.result import HIGH_PARETO_K, SAVED_DRAWS, Fit, total_and_se
from actr_parse.fitting.run import Run
from actr_parse.fitting.sampling import convergence_problems, diagnostics, precision
from actr_parse.reading.fitted import FORMAT_VERSION

LIBRARIES = ("pyactr", "pymc", "pytensor", "nutpie", "arviz", "numba", "numpy", "wordfreq")
REPLICATES = 100
PRIOR_DRAWS = 2000


def _named(problem: Problem, values: Floats) -> xr.Dataset:
    """Values (chain, draw, value) by name. Readers' effects become multipliers."""
    dims, count = ("chain", "draw"), len(problem.names)
    named = {name: (dims, values[..., problem.names.index(name)]) for name in problem.reported}
    effects = np.split(np.exp(values[..., count:]), 2, axis=-1)
    for sd, multipliers in zip(READER_SDS, effects, strict=True):
        if sd in problem.names:
            named[sd.replace("_sd", "")] = ((*dims, "reader"), multipliers)  # type: ignore[assignment]
    return _numbered(xr.Dataset(named))


def _numbered(group: xr.Dataset) -> xr.Dataset:
    return group.assign_coords({dim: np.arange(size) for dim, size in group.sizes.items()})


def _parameters(run: Run) -> dict[str, dict[str, Any]]:
    problem = run.problem
    values = run.sample.values[..., : len(problem.names)]
    r_hat, ess = diagnostics(values)
    low, high = np.percentile(values, predictive.INTERVAL, axis=(0, 1))
    columns = {"mean": values.mean(axis=(0, 1)), "sd": values.std(axis=(0, 1), ddof=1)}
    columns |= {"low": low, "high": high, "r_hat": r_hat, "ess_bulk": ess} | precision(values)
    table = pd.DataFrame(columns, problem.names).assign(prior=list(map(str, problem.priors)))
    return table.loc[problem.reported].to_dict("index")


def _groups(run: Run, efficiency: float, rng: np.random.Generator) -> tuple[dict, pd.DataFrame]:
    """The fit's ArviZ groups, and its table of regions."""
    problem, engine, sample = run.problem, run.engine, run.sample
    table = problem.observations.table
    prior, draws = problem.prior_values(PRIOR_DRAWS, rng), sample.thinned(SAVED_DRAWS)
    observed = table["rt"].to_numpy()
    spaced = draws[:: max(1, len(draws) // REPLICATES)]
    checks, replicated = predictive.predictive_groups(
        observed,
        predictive.replicate(problem, engine, prior[:REPLICATES], rng),
        predictive.replicate(problem, engine, spaced, rng),
    )
    groups = {
        "posterior": _named(problem, sample.values),
        "prior": _named(problem, prior[None])[problem.reported],
        "observed_data": _numbered(xr.Dataset({"rt": ("observation", observed)})),
        **{name: _numbered(group) for name, group in replicated.items()},
        "checks": checks,
        "loo": predictive.psis_loo(problem, engine, sample, efficiency),
    }
    if sample.stats:
        stats = {name: (("chain", "draw"), stat) for name, stat in sample.stats.items()}
        groups["sample_stats"] = _numbered(xr.Dataset(stats))
    if (densities := predictive.log_likelihood(problem, engine, sample)) is not None:
        groups["log_likelihood"] = _numbered(densities)
    return groups, predictive.region_table(
        problem, predictive.replicate(problem, engine, draws, rng)
    )


def summarise(
    run: Run, times: ReadingTimes, memory: dict[str, str], seed: int, command: str
) -> Fit:
    problem, sample, observations = run.problem, run.sample, run.problem.observations
    model, parameters = problem.task.model, _parameters(run)
    ess = np.nan_to_num(np.mean([row["ess_bulk"] for row in parameters.values()]))
    efficiency = float(np.clip(ess / len(sample.thinned(predictive.LOO_DRAWS)), 0.05, 1))
    groups, regions = _groups(run, efficiency, np.random.default_rng(seed))

    ms = np.array([run.engine.words(values) for values in sample.thinned(SAVED_DRAWS)])
    predictions = predictive.word_table(problem, times, ms)
    if run.refits is not None:
        held_out = held_out_ms(problem, run.engine, run.refits, ms.mean(axis=0))
        predictions = predictions.assign(predicted_ms=held_out, low_ms=np.nan, high_ms=np.nan)

    problems = convergence_problems(sample, problem.names, run.standard)
    elpd, se = total_and_se(groups["loo"]["elpd"].to_numpy())
    chains, draws, _ = sample.values.shape
    summary = {
        "format_version": FORMAT_VERSION,
        "converged": not problems,
        "problems": problems,
        "notes": run.notes,
        "command": command,
        "model": model.name,
        "memory": memory,
        "method": run.method,
        "likelihood": observations.describe(),
        "observations": len(observations.table),
        "items": problem.task.words["item"].iloc[observations.table["first_row"]].unique().tolist(),
        "readers": observations.readers,
        "left_out": observations.left_out,
        "parameters": parameters,
        "accuracy": predictive.accuracy(problem, predictions["predicted_ms"].to_numpy())
        | {"cross_validated": run.refits is not None},
        "loo": {
            "elpd": elpd,
            "se": se,
            "high_pareto_k": int((groups["loo"]["pareto_k"] > HIGH_PARETO_K).sum()),
        },
        "agreement_ms": run.agreement_ms,
        "sampler": {
            "chains": chains,
            "draws": draws,
            "tune": sample.tune,
            "divergences": sample.divergences,
        },
        "data": times.hashes,
        "observations_sha256": observations.fingerprint(problem.task.words),
        "se_sha256": observations.weights_fingerprint(),
        "seed": seed,
        "versions": {"actr-parse": __version__, "python": python_version()}
        | {name: version(name) for name in LIBRARIES},
    }
    fitted = model.with_values({name: parameters[name]["mean"] for name in model.free})
    return Fit(summary, fitted.as_fitted(memory, not problems), predictions, regions, groups)
