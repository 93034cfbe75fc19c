"""NUTS on the recorded schedule, started at the modes and preconditioned by their curvature."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from actr_parse.fitting.density import LogDensity
from actr_parse.fitting.libraries import LOW_RANK, nutpie, quietly
from actr_parse.fitting.modes import Modes
from actr_parse.fitting.problem import Problem
from actr_parse.fitting.sampling import STRICT, Sample, SamplerSettings, convergence_problems
from actr_parse.progress import say, track
from actr_parse.reading.tape import Floats

STATS = {"diverging": "diverging", "energy": "energy", "lp": "logp", "n_steps": "n_steps"}
MAX_LOW_RANK = 100  # dimensions; with more, the warm-up is too short to learn correlations from
THREADED_OPERATIONS = 10_000  # below this, threads would mostly wait for Python's lock


class _Attempt(NamedTuple):
    draws: int
    tune: int
    accept: float


# By the operations in a gradient. Few data leave a curved posterior, which needs small steps and
# can afford them; many data leave a nearly normal one.
ATTEMPTS = (
    (30_000, (_Attempt(1000, 500, 0.95), _Attempt(2000, 1000, 0.99), _Attempt(5000, 2000, 0.997))),
    (1_000_000, (_Attempt(1000, 400, 0.85), _Attempt(2000, 800, 0.97))),
    (np.inf, (_Attempt(700, 250, 0.8), _Attempt(1500, 500, 0.9))),
)


class _Chain:
    """One chain in one of nutpie's threads. It moves in z, where point = start + scale @ z."""

    def __init__(self, density: LogDensity, start: Floats, scale: Floats, options: dict) -> None:
        self.density, self.start, self.scale, self.options = density, start, scale, options
        self.drawn = 0
        self.sampler: Any = None
        self.trace: Any = None

    def _density(self, z: Floats) -> tuple[float, Floats]:
        height, gradient = self.density(self.start + self.scale @ z)
        return height, gradient @ self.scale

    def _record(self, z: Floats) -> dict[str, Floats]:
        self.drawn += 1
        return {"point": self.start + self.scale @ z}

    def begin(self) -> None:
        size = len(self.start)
        model = nutpie.compiled_pyfunc.from_pyfunc(
            size,
            lambda: self._density,
            lambda *_: self._record,
            [np.dtype(float)],
            [(size,)],
            ["point"],
            make_initial_point_fn=lambda seed: np.random.default_rng(seed).normal(size=size),
        )
        self.sampler = nutpie.sample(
            model, chains=1, cores=1, blocking=False, progress_bar=False, **self.options
        )


def _advance(chains: list[_Chain], cores: int) -> Iterator[int]:
    """Run the chains, `cores` at a time; yields once for each draw."""
    waiting, running, shown = list(chains), [], 0
    try:
        while waiting or running:
            while waiting and len(running) < cores:
                running.append(waiting.pop(0))
                running[-1].begin()
            for chain in list(running):
                with suppress(TimeoutError):
                    chain.trace = chain.sampler.wait(timeout=0.02)
                    running.remove(chain)
            drawn = sum(chain.drawn for chain in chains)
            yield from range(shown, drawn)
            shown = drawn
    finally:
        for chain in running:
            chain.sampler.cancel()


def _run(problem: Problem, modes: Modes, settings: SamplerSettings, attempt: _Attempt) -> Sample:
    density = problem.density(True, modes.pooling)
    draws, tune = settings.draws or attempt.draws, settings.tune or attempt.tune
    options = {"draws": draws, "tune": tune, "target_accept": attempt.accept, "save_warmup": False}
    if len(modes.scale) <= MAX_LOW_RANK:
        options |= {**LOW_RANK, "mass_matrix_eigval_cutoff": 2.0}
    seeds = np.random.SeedSequence(settings.seed).generate_state(settings.chains)
    # Chains share out the rival peaks, so that R-hat shows it if they cannot cross between them.
    starts = np.resize(modes.points, (settings.chains, modes.points.shape[1]))
    chains = [
        _Chain(density, start, modes.scale, options | {"seed": int(seed)})
        for start, seed in zip(starts, seeds, strict=True)
    ]
    with quietly():
        density(starts[0])  # numba compiles on the first call, which threads must not race to make
        for _ in track(_advance(chains, settings.cores), "Sampling", len(chains) * (draws + tune)):
            pass

    def gather(group: str, name: str) -> np.ndarray:
        return np.concatenate([chain.trace[group][name].to_numpy() for chain in chains])

    values = [problem.values(points, modes.pooling) for points in gather("posterior", "point")]
    stats = {name: gather("sample_stats", theirs) for name, theirs in STATS.items()}
    return Sample(np.array(values), stats, tune, len(modes.points))


def sample_nuts(problem: Problem, modes: Modes, settings: SamplerSettings) -> Sample:
    """Unless the user chose the number of draws, a run that fails is tried again more carefully."""
    operations = problem.design().cost
    if operations < THREADED_OPERATIONS:
        settings = replace(settings, jobs=1)
    first, *retries = next(attempts for most, attempts in ATTEMPTS if operations <= most)
    sample = _run(problem, modes, settings, first)
    for attempt in retries if settings.draws is None else ():
        problems = convergence_problems(sample, problem.names, STRICT)
        if not problems:
            break
        say(f"{' '.join(problems)} Sampling again, for longer and with smaller steps.")
        sample = _run(problem, modes, settings, attempt)
    return sample
