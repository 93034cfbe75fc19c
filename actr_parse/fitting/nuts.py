"""NUTS, started at the modes and preconditioned by their curvature."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from actr_parse.arrays import Floats
from actr_parse.fitting.density import LogDensity
from actr_parse.fitting.libraries import LOW_RANK, nutpie, quietly
from actr_parse.fitting.modes import Modes
from actr_parse.fitting.problem import Problem
from actr_parse.fitting.sampling import (
    HALFWAY,
    STRICT,
    Sample,
    SamplerSettings,
    convergence_problems,
)
from actr_parse.jobs import report_progress, run_parts
from actr_parse.progress import say

STATS = {"diverging": "diverging", "energy": "energy", "lp": "logp", "n_steps": "n_steps"}
MAX_LOW_RANK = 100  # dimensions; with more, the warm-up is too short to learn correlations from
THREADED_OPERATIONS = 10_000  # below this, threads would mostly wait for Python's lock


class _Attempt(NamedTuple):
    draws: int
    tune: int
    accept: float
    depth: int = 10  # a low limit saves the long, useless trajectories of the first draws
    low_rank: bool = True  # learn the correlations anew, in case those at the mode mislead


FEW_OPERATIONS, MANY_OPERATIONS = 30_000, 1_500_000  # in a gradient
WELL_FIXED_SD = 0.15  # on the sampled scale, which is mostly the logarithm


def _attempts(operations: int, well_fixed: bool) -> list[_Attempt]:
    """How to sample at first, and then each time that fails.

    Few data leave a curved posterior, which needs small steps and can afford them. Data that fix
    every parameter well leave a nearly normal one. Otherwise some tails are steep.
    """
    if operations <= FEW_OPERATIONS:
        return [_Attempt(1000, 500, 0.95), _Attempt(2000, 1000, 0.99), _Attempt(5000, 2000, 0.997)]
    if operations <= MANY_OPERATIONS and well_fixed:
        return [_Attempt(1000, 300, 0.85, 6, False), _Attempt(2000, 800, 0.97)]
    if operations <= MANY_OPERATIONS:
        is_corpus = operations > MANY_OPERATIONS // 4
        first = _Attempt(1000, 200, 0.85, 5) if is_corpus else _Attempt(800, 300, 0.95, 6, False)
        return [first, _Attempt(2000, 800, 0.98)]
    careful = [_Attempt(700, 100, 0.88, 5, False), _Attempt(1200, 200, 0.95, 6, False)]
    return [_Attempt(700, 100, 0.7, 4, False), *careful] if well_fixed else careful


def _as_asked(attempts: list[_Attempt], settings: SamplerSettings) -> list[_Attempt]:
    """A user who asks for more than the first attempt has sets a floor; for less, the length."""

    def length(asked: int | None, planned: int, first: int) -> int:
        return asked if asked and asked < first else max(asked or 0, planned)

    first = attempts[0]
    if settings.draws and settings.chains * settings.draws <= STRICT.ess:
        attempts = [first]  # no step size makes so few draws enough
    return [
        attempt._replace(
            draws=length(settings.draws, attempt.draws, first.draws),
            tune=length(settings.tune, attempt.tune, first.tune),
        )
        for attempt in attempts
    ]


def _chain(
    density: LogDensity, scale: Floats, options: dict, origin: tuple[Floats, int]
) -> dict[str, np.ndarray]:
    """One chain's points and statistics. It moves in z, where point = start + scale @ z."""
    (start, seed), size, drawn = origin, len(scale), 0

    def whitened(z: Floats) -> tuple[float, Floats]:
        height, gradient = density(start + scale @ z)
        return height, gradient @ scale

    def record(z: Floats) -> dict[str, Floats]:
        nonlocal drawn
        drawn += 1
        return {"point": start + scale @ z}

    model = nutpie.compiled_pyfunc.from_pyfunc(
        size,
        lambda: whitened,
        lambda *_: record,
        [np.dtype(float)],
        [(size,)],
        ["point"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).normal(size=size),
    )
    with quietly():
        sampler = nutpie.sample(
            model, chains=1, cores=1, seed=seed, blocking=False, progress_bar=False, **options
        )
        trace = _wait(sampler, lambda: drawn / (options["draws"] + options["tune"]))
    stats = {name: trace["sample_stats"][theirs].to_numpy() for name, theirs in STATS.items()}
    return {"point": trace["posterior"]["point"].to_numpy(), **stats}


def _wait(sampler: Any, share_done: Callable[[], float]) -> Any:
    try:
        while True:
            with suppress(TimeoutError):
                return sampler.wait(timeout=0.05)
            report_progress(share_done())
    except BaseException:
        with suppress(ValueError, RuntimeError):  # it may have ended already
            sampler.cancel()
        raise


def _run(
    problem: Problem, modes: Modes, settings: SamplerSettings, attempt: _Attempt, half: int = 0
) -> Sample:
    density = problem.density(True, modes.pooling)
    draws, tune = attempt.draws, attempt.tune
    options = {"draws": draws, "tune": tune, "target_accept": attempt.accept, "save_warmup": False}
    options["maxdepth"] = attempt.depth
    if attempt.low_rank and len(modes.scale) <= MAX_LOW_RANK:
        options |= {**LOW_RANK, "mass_matrix_eigval_cutoff": 2.0}
    both = np.random.SeedSequence(settings.seed).generate_state(2 * settings.chains)
    seeds = np.split(both, 2)[half]
    # Chains share out the rival peaks, so that R-hat shows it if they cannot cross between them.
    starts = np.resize(modes.points, (settings.chains, modes.points.shape[1]))
    origins = list(zip(starts, map(int, seeds), strict=True))
    work = partial(_chain, density, modes.scale, options)
    with quietly():
        density(starts[0])  # numba compiles on the first call, which threads must not race to make
        chains = run_parts(work, origins, settings.cores, "Sampling", threads=True)
    stats = {name: np.concatenate([chain[name] for chain in chains]) for name in chains[0]}
    values = [problem.values(points, modes.pooling) for points in stats.pop("point")]
    return Sample(np.array(values), stats, tune, len(modes.points))


def sample_nuts(problem: Problem, modes: Modes, settings: SamplerSettings) -> Sample:
    """A run that fails is tried again more carefully."""
    operations = sum(own.design.cost for own in problem.evidence())
    if operations < THREADED_OPERATIONS:
        settings = replace(settings, jobs=1)
    own = [problem.names.index(name) for name in problem.own]
    well_fixed = bool(np.linalg.norm(modes.scale[own], axis=1).max() < WELL_FIXED_SD)
    attempts = _attempts(operations, well_fixed)
    may_grow = settings.draws is None or settings.draws >= attempts[0].draws
    problems: list[str] = []
    for attempt in _as_asked(attempts, settings):
        if problems:
            say(f"{' '.join(problems)} Sampling again, with smaller steps.")
        sample = _run(problem, modes, settings, attempt)
        problems = convergence_problems(sample, problem.names, STRICT)
        if problems and may_grow and not convergence_problems(sample, problem.names, HALFWAY):
            say(f"{' '.join(problems)} Drawing as many again.")
            sample = sample.followed_by(_run(problem, modes, settings, attempt, half=1))
            problems = convergence_problems(sample, problem.names, STRICT)
        if not problems:
            break
    return sample
