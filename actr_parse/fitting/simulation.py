"""Fitting by real pyactr runs, for models whose schedule cannot be recorded."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from actr_parse.arrays import Floats
from actr_parse.fitting.density import (
    READER_SDS,
    add_pools,
    add_priors,
    add_readers,
    log_multipliers,
)
from actr_parse.fitting.engines import Simulated
from actr_parse.fitting.libraries import INTERPRETED, interpreted, pm, pt, pytensor, quietly
from actr_parse.fitting.likelihood import pointwise
from actr_parse.fitting.modes import rivals
from actr_parse.fitting.observations import DataSet
from actr_parse.fitting.problem import Problem
from actr_parse.fitting.sampling import Sample, SamplerSettings
from actr_parse.jobs import run_parts
from actr_parse.progress import say
from actr_parse.reading.simulation.agent import ImpossibleTime
from actr_parse.reading.task import Task

NOISY_RUNS = 8
PRIOR_DRAWS = 100
CLIMB_RUNS = 30  # for each free parameter
DRAWS, TUNE = 1000, 300
CENTRED = np.zeros((2, 1))


Tables = Sequence[pd.DataFrame]  # of observations, one for each data set


@dataclass(frozen=True)
class SimulatedFit:
    """What a worker process needs to build the posterior again."""

    sets: Sequence[DataSet]
    seeds: range

    def __reduce__(self) -> tuple[Any, ...]:
        return SimulatedFit, (self.sets, self.seeds)

    @cached_property
    def problem(self) -> Problem:
        return Problem(self.sets, simulated=True)

    @cached_property
    def engines(self) -> list[Simulated]:
        return [Simulated(share, self.seeds) for share in self.problem.shares]

    def log_likelihood(self, values: Floats, tables: Tables) -> float:
        rows, total = values[None], 0.0
        for engine, table in zip(self.engines, tables, strict=True):
            rt, se, share = np.array(table["rt"]), np.array(table["se"]), engine.share
            means = engine.observations(rows, table)
            total += pointwise(rt, means, se, share.sigmas(rows), share.observations.trials).sum()
        return total if np.isfinite(total) else -np.inf


class SimulatedLikelihood(pytensor.graph.op.Op):
    def __init__(self, job: SimulatedFit, tables: Tables) -> None:
        self.job, self.tables = job, tables

    def make_node(self, values: Any) -> Any:
        return pytensor.graph.basic.Apply(self, [values], [pt.dscalar()])

    def perform(self, node: Any, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        outputs[0][0] = np.asarray(self.job.log_likelihood(inputs[0], self.tables))


class _Posterior:
    """The PyMC model. `costly` are the variables whose change needs a new simulation."""

    def __init__(self, job: SimulatedFit, tables: Tables) -> None:
        problem, own = job.problem, len(job.problem.own)
        with pm.Model() as self.model:
            parts = [add_priors(problem.priors[:own], "model ")]
            add_pools(problem.pools, problem.names, parts[0])
            self.costly = list(self.model.free_RVs)
            if problem.priors[own:]:
                parts.append(add_priors(problem.priors[own:], "noise "))
            if problem.readers:
                sd = parts[1][problem.names.index(READER_SDS[1]) - own]
                effects = add_readers("readers", sd, np.zeros(problem.readers))
                groups = filter(None, (share.readers for share in problem.shares))
                parts.append(pt.zeros(problem.readers))
                parts += [log_multipliers(effects[rows.start : rows.stop]) for rows in groups]
            pm.Potential("reading times", SimulatedLikelihood(job, tables)(pt.concatenate(parts)))
        self.cheap = self.model.free_RVs[len(self.costly) :]
        variables = self.model.value_vars
        self.names = [variable.name for variable in variables]
        self.ends = np.cumsum([variable.type.shape[0] for variable in variables])[:-1]
        self._density = interpreted(variables, self.model.logp())

    def split(self, point: Floats) -> dict[str, Floats]:
        return dict(zip(self.names, np.split(point, self.ends), strict=True))

    def density(self, point: Floats) -> float:
        return float(self._density(*self.split(point).values()))


def _settle_noise(job: SimulatedFit, point: Floats, tables: Tables) -> Floats:
    """`point`, with the residuals and the readers set to about the best for its predictions."""
    problem, point = job.problem, point.copy()
    values = np.r_[problem.space.constrain(point[None])[0], np.zeros(2 * problem.readers)]
    effects = np.zeros(problem.readers)
    for engine, table in zip(job.engines, tables, strict=True):
        share, means = engine.share, engine.observations(values[None], table)[0]
        errors = np.log(table["rt"] / means) if share.observations.trials else table["rt"] - means
        if share.readers:
            own = errors.groupby(table["reader"]).mean()
            own = own.reindex(range(len(share.readers)), fill_value=0).to_numpy()
            effects[share.readers] = own - own.mean()
            errors = errors - effects[share.readers][table["reader"]]
        if share.residual in share.places:
            point[share.places[share.residual]] = np.log(np.sqrt(np.mean(errors**2)) + 0.01)
    if problem.readers:
        point[problem.names.index(READER_SDS[1])] = np.log(effects.std(ddof=1) + 0.01)
    return np.r_[point, effects]


def _climb(job: SimulatedFit, start: tuple[Floats, Tables]) -> tuple[Floats, float]:
    """Nelder–Mead from the best of some points, over the model's own parameters."""
    (candidates, tables), own = start, len(job.problem.own)
    with quietly():
        posterior = _Posterior(job, tables)

        def complete(x: Floats) -> Floats:
            return _settle_noise(job, np.r_[x, candidates[0, own:]], tables)

        def depth(x: Floats) -> float:
            point = complete(x)
            return -posterior.density(point) if np.isfinite(point).all() else np.inf

        best = min(candidates[:, :own], key=depth)
        simplex = best + np.vstack([np.zeros(own), 0.3 * np.eye(own)])
        options = {
            "initial_simplex": simplex,
            "maxfev": CLIMB_RUNS * own,
            "fatol": 0.05,
            "xatol": 1,
        }
        peak = minimize(depth, best, method="Nelder-Mead", options=options)
        return complete(peak.x), -float(peak.fun)


def _chain(
    job: SimulatedFit, draws: int, tune: int, start: tuple[int, Floats, int]
) -> tuple[Floats, list[dict[bytes, Floats]]]:
    """One chain's values, and the simulated times for them."""
    number, point, seed = start
    done = iter(range(1, draws + tune + 1))

    def show_progress(**_: Any) -> None:
        if (step := next(done)) % ((draws + tune) // 4) == 0:
            say(f"Chain {number}: {step} of {draws + tune} steps.")

    with quietly():
        posterior = _Posterior(job, job.problem.tables)
        common = {"model": posterior.model, "compile_kwargs": {"mode": INTERPRETED}}
        common["initial_point"] = posterior.split(point)
        with posterior.model, pytensor.config.change_flags(mode=INTERPRETED):
            tuning = {"scaling": 0.03, "tune_interval": 25, "tune_drop_fraction": 0.3}
            spread = np.ones(len(job.problem.own))
            steps = [pm.DEMetropolisZ(posterior.costly, S=spread, **tuning, **common)]
            steps += [pm.Slice(posterior.cheap, **common)] if posterior.cheap else []
            trace = pm.sample(
                draws, tune=tune, chains=1, step=steps, initvals=posterior.split(point),
                random_seed=seed, progressbar=False, compute_convergence_checks=False,
                return_inferencedata=False, callback=show_progress,
            )  # fmt: skip
    if len(trace) < draws:  # PyMC swallows Ctrl-C and returns what it has
        raise KeyboardInterrupt
    values = job.problem.values(np.hstack([trace[name] for name in posterior.names]), CENTRED)
    return values, [{e.key(row): e.words(row) for row in values} for e in job.engines]


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.0f} hours"


def _is_noisy(tasks: list[Task], values: dict[str, float]) -> bool:
    runs = [np.concatenate([task.simulate(values, seed) for task in tasks]) for seed in (0, 1)]
    return not np.array_equal(runs[0], runs[1])


def start_simulation(
    sets: Sequence[DataSet], spread: list[dict[str, float]], settings: SamplerSettings, folds: int
) -> SimulatedFit:
    """Find out whether runs are noisy, and say how long the fit will take."""
    tasks, began = [data.task for data in sets], time.perf_counter()
    noisy = _is_noisy(tasks, {})
    seconds = (time.perf_counter() - began) / 2
    for values in spread:
        with suppress(ImpossibleTime):
            noisy = noisy or _is_noisy(tasks, values)
    seeds = range(settings.seed * NOISY_RUNS, (settings.seed + 1) * NOISY_RUNS)
    job = SimulatedFit(sets, seeds if noisy else range(1))
    steps = settings.chains * ((settings.draws or DRAWS) + (settings.tune or TUNE))
    shared = steps + PRIOR_DRAWS + (settings.chains + folds) * CLIMB_RUNS * len(job.problem.own)
    total = len(job.seeds) * seconds * (shared / settings.cores + PRIOR_DRAWS)
    say(
        f"Time estimate: about {_duration(total)}, for {len(job.seeds) * (shared + PRIOR_DRAWS):,} "
        f"runs of {seconds:.2f} s on {settings.cores} cores. Fewer --items take less."
    )
    return job


def simulated_modes(job: SimulatedFit, settings: SamplerSettings) -> list[Floats]:
    """Each chain's worth of prior draws gives one climb; the highest peak comes first."""
    problem, rng = job.problem, np.random.default_rng(settings.seed)
    prior = problem.space.unconstrain(
        problem.prior_values(PRIOR_DRAWS, rng)[:, : len(problem.names)]
    )
    prior[0] = problem.first_guess(prior)
    parts = np.array_split(prior, min(settings.chains, PRIOR_DRAWS))
    starts = [(part, problem.tables) for part in parts]
    peaks = run_parts(partial(_climb, job), starts, settings.cores, "Finding modes")
    return rivals(peaks, lambda *_: False)


def simulated_refits(
    job: SimulatedFit, mode: Floats, folds: list[list[pd.DataFrame]], cores: int
) -> Floats:
    """The values at the mode for each fold's observations."""
    starts = [(mode[None, : len(job.problem.names)], tables) for tables in folds]
    peaks = run_parts(partial(_climb, job), starts, cores, "Cross-validating")
    return job.problem.values(np.array([point for point, _ in peaks]), CENTRED)


def sample_simulated(job: SimulatedFit, modes: list[Floats], settings: SamplerSettings) -> Sample:
    draws, tune = settings.draws or DRAWS, settings.tune or TUNE
    seeds = np.random.SeedSequence(settings.seed).generate_state(settings.chains)
    starts = [(i + 1, modes[i % len(modes)], int(seed)) for i, seed in enumerate(seeds)]
    work = partial(_chain, job, draws, tune)
    chains = run_parts(work, starts, settings.cores, "Sampling")
    for _, known in chains:
        for engine, own in zip(job.engines, known, strict=True):
            engine.known |= own
    return Sample(np.array([values for values, _ in chains]), {}, tune, modes=None)
