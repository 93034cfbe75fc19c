"""Fitting by real pyactr runs, for models whose schedule cannot be recorded."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from actr_parse.arrays import Floats
from actr_parse.fitting.density import READER_SDS, add_priors, add_readers
from actr_parse.fitting.engines import Simulated
from actr_parse.fitting.libraries import INTERPRETED, interpreted, pm, pt, pytensor, quietly
from actr_parse.fitting.likelihood import pointwise
from actr_parse.fitting.modes import rivals
from actr_parse.fitting.observations import Observations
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


@dataclass(frozen=True)
class _Job:
    """What a worker process needs to build the posterior again."""

    task: Task
    observations: Observations
    seeds: range

    def engine(self) -> Simulated:
        return Simulated(Problem(self.task, self.observations, simulated=True), self.seeds)


def log_likelihood(engine: Simulated, values: Floats, table: pd.DataFrame) -> float:
    rows, problem = values[None], engine.problem
    rt, se = np.array(table["rt"]), np.array(table["se"])
    means = engine.observations(rows, table)
    total = pointwise(rt, means, se, problem.sigmas(rows), problem.observations.trials).sum()
    return total if np.isfinite(total) else -np.inf


class SimulatedLikelihood(pytensor.graph.op.Op):
    def __init__(self, engine: Simulated, table: pd.DataFrame) -> None:
        self.engine, self.table = engine, table

    def make_node(self, values: Any) -> Any:
        return pytensor.graph.basic.Apply(self, [values], [pt.dscalar()])

    def perform(self, node: Any, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        outputs[0][0] = np.asarray(log_likelihood(self.engine, inputs[0], self.table))


class _Posterior:
    """The PyMC model. `costly` are the variables whose change needs a new simulation."""

    def __init__(self, engine: Simulated, table: pd.DataFrame) -> None:
        problem, own = engine.problem, len(engine.problem.task.model.free)
        with pm.Model() as self.model:
            parts = [add_priors(problem.priors[:own], "model ")]
            self.costly = list(self.model.free_RVs)
            if problem.priors[own:]:
                parts.append(add_priors(problem.priors[own:], "noise "))
            if problem.readers:
                sd = parts[1][problem.names.index(READER_SDS[1]) - own]
                effects = add_readers("readers", sd, np.zeros(problem.readers))
                parts += [pt.zeros(problem.readers), effects]
            pm.Potential("reading times", SimulatedLikelihood(engine, table)(pt.concatenate(parts)))
        self.cheap = self.model.free_RVs[len(self.costly) :]
        variables = self.model.value_vars
        self.names = [variable.name for variable in variables]
        self.ends = np.cumsum([variable.type.shape[0] for variable in variables])[:-1]
        self._density = interpreted(variables, self.model.logp())

    def split(self, point: Floats) -> dict[str, Floats]:
        return dict(zip(self.names, np.split(point, self.ends), strict=True))

    def density(self, point: Floats) -> float:
        return float(self._density(*self.split(point).values()))


def _settle_noise(engine: Simulated, point: Floats, table: pd.DataFrame) -> Floats:
    """`point`, with the residual and the readers set to about the best for its predictions."""
    problem, own = engine.problem, len(engine.problem.task.model.free)
    values = problem.space.constrain(point[None, : len(problem.names)])[0]
    means = engine.observations(np.r_[values, np.zeros(2 * problem.readers)][None], table)[0]
    errors = np.log(table["rt"] / means) if problem.observations.trials else table["rt"] - means
    effects = pd.Series(np.zeros(problem.readers))
    if problem.readers:
        effects = errors.groupby(table["reader"]).mean().reindex(effects.index, fill_value=0)
        effects -= effects.mean()
        errors = errors - effects.to_numpy()[table["reader"]]
    sds = {problem.residual.name: np.sqrt(np.mean(errors**2)), READER_SDS[1]: effects.std()}
    return np.r_[point[:own], [np.log(sds[name] + 0.01) for name in problem.names[own:]], effects]


def _climb(job: _Job, start: tuple[Floats, pd.DataFrame]) -> tuple[Floats, float]:
    """Nelder–Mead from the best of some points, over the model's own parameters."""
    candidates, table = start
    engine = job.engine()
    own = len(job.task.model.free)
    with quietly():
        posterior = _Posterior(engine, table)

        def complete(x: Floats) -> Floats:
            return _settle_noise(engine, np.r_[x, candidates[0, own:]], table)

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
    job: _Job, draws: int, tune: int, start: tuple[int, Floats, int]
) -> tuple[Floats, dict[bytes, Floats]]:
    """One chain's values, and the simulated times for them."""
    number, point, seed = start
    engine = job.engine()
    done = iter(range(1, draws + tune + 1))

    def show_progress(**_: Any) -> None:
        if (step := next(done)) % ((draws + tune) // 4) == 0:
            say(f"Chain {number}: {step} of {draws + tune} steps.")

    with quietly():
        posterior = _Posterior(engine, job.observations.table)
        common = {"model": posterior.model, "compile_kwargs": {"mode": INTERPRETED}}
        common["initial_point"] = posterior.split(point)
        with posterior.model, pytensor.config.change_flags(mode=INTERPRETED):
            tuning = {"scaling": 0.03, "tune_interval": 25, "tune_drop_fraction": 0.3}
            spread = np.ones(len(job.task.model.free))
            steps = [pm.DEMetropolisZ(posterior.costly, S=spread, **tuning, **common)]
            steps += [pm.Slice(posterior.cheap, **common)] if posterior.cheap else []
            trace = pm.sample(
                draws, tune=tune, chains=1, step=steps, initvals=posterior.split(point),
                random_seed=seed, progressbar=False, compute_convergence_checks=False,
                return_inferencedata=False, callback=show_progress,
            )  # fmt: skip
    if len(trace) < draws:  # PyMC swallows Ctrl-C and returns what it has
        raise KeyboardInterrupt
    values = engine.problem.values(np.hstack([trace[name] for name in posterior.names]), CENTRED)
    return values, {engine.key(row): engine.words(row) for row in values}


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.0f} hours"


def _is_noisy(task: Task, values: dict[str, float]) -> bool:
    return not np.array_equal(task.simulate(values, seed=0), task.simulate(values, seed=1))


def start_simulation(
    problem: Problem, spread: list[dict[str, float]], settings: SamplerSettings, folds: int
) -> Simulated:
    """Find out whether runs are noisy, and say how long the fit will take."""
    task, began = problem.task, time.perf_counter()
    noisy = _is_noisy(task, {})
    seconds = (time.perf_counter() - began) / 2
    for values in spread:
        with suppress(ImpossibleTime):
            noisy = noisy or _is_noisy(task, values)
    seeds = range(settings.seed * NOISY_RUNS, (settings.seed + 1) * NOISY_RUNS)
    seeds = seeds if noisy else range(1)
    steps = settings.chains * ((settings.draws or DRAWS) + (settings.tune or TUNE))
    shared = steps + PRIOR_DRAWS + (settings.chains + folds) * CLIMB_RUNS * len(task.model.free)
    total = len(seeds) * seconds * (shared / settings.cores + PRIOR_DRAWS)
    say(
        f"Time estimate: about {_duration(total)}, for {len(seeds) * (shared + PRIOR_DRAWS):,} "
        f"runs of {seconds:.2f} s on {settings.cores} cores. Fewer --items take less."
    )
    return Simulated(problem, seeds)


def _job(engine: Simulated) -> _Job:
    return _Job(engine.problem.task, engine.problem.observations, engine.seeds)


def simulated_modes(engine: Simulated, settings: SamplerSettings) -> list[Floats]:
    """Each chain's worth of prior draws gives one climb; the highest peak comes first."""
    problem, rng = engine.problem, np.random.default_rng(settings.seed)
    prior = problem.space.unconstrain(
        problem.prior_values(PRIOR_DRAWS, rng)[:, : len(problem.names)]
    )
    prior[0] = problem.first_guess(prior)
    table = problem.observations.table
    starts = [(part, table) for part in np.array_split(prior, min(settings.chains, PRIOR_DRAWS))]
    peaks = run_parts(partial(_climb, _job(engine)), starts, settings.cores, "Finding modes")
    return rivals(peaks, lambda *_: False)


def simulated_refits(
    engine: Simulated, mode: Floats, tables: list[pd.DataFrame], cores: int
) -> Floats:
    """The values at the mode for each table of observations."""
    starts = [(mode[None, : len(engine.problem.names)], table) for table in tables]
    peaks = run_parts(partial(_climb, _job(engine)), starts, cores, "Cross-validating")
    return engine.problem.values(np.array([point for point, _ in peaks]), CENTRED)


def sample_simulated(engine: Simulated, modes: list[Floats], settings: SamplerSettings) -> Sample:
    draws, tune = settings.draws or DRAWS, settings.tune or TUNE
    seeds = np.random.SeedSequence(settings.seed).generate_state(settings.chains)
    starts = [(i + 1, modes[i % len(modes)], int(seed)) for i, seed in enumerate(seeds)]
    work = partial(_chain, _job(engine), draws, tune)
    chains = run_parts(work, starts, settings.cores, "Sampling")
    for _, known in chains:
        engine.known |= known
    return Sample(np.array([values for values, _ in chains]), {}, tune, modes=None)
