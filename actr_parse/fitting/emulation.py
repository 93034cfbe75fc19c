"""Fitting a model that must be simulated: emulate it, close in on the posterior, and sample.

Each round runs the model at a few hundred parameter values, with fresh noise at each, and fits a
polynomial to what comes out. The next round's values are drawn around the posterior under it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.stats import norm, qmc

from actr_parse.arrays import Floats
from actr_parse.errors import InputError
from actr_parse.fitting.emulator import (
    LEAST_LOG_SD,
    MARGIN,
    REACH,
    Emulator,
    fit_polynomial,
    powers_for,
)
from actr_parse.fitting.engines import outcome
from actr_parse.fitting.libraries import quietly
from actr_parse.fitting.modes import Modes, climb, find_modes, whiten
from actr_parse.fitting.nuts import sample_nuts
from actr_parse.fitting.observations import DataSet
from actr_parse.fitting.problem import Problem, Share
from actr_parse.fitting.sampling import Sample, SamplerSettings
from actr_parse.jobs import run_parts
from actr_parse.progress import say

POINTS_PER_TERM, LEAST_POINTS = 3, 96
WITHOUT_NOISE = 2  # times as many points, since each needs one run only
WORDS_PER_ROUND = 4_000_000  # simulated while closing in; the last rounds have four times as many
RUNS = (8, 500)  # at one point: the least and the most
MOST_ROUNDS, MOST_SAMPLINGS = 10, 6
WIDER = 1.5  # than the posterior, a design should be
_PARTS = 16


class Region(NamedTuple):
    """Where the parameters are simulated: `centre` + `scale` z, on the sampled scale."""

    centre: Floats
    scale: Floats

    def scores(self, points: Floats) -> Floats:
        return np.asarray(np.linalg.solve(self.scale, (points - self.centre).T).T, float)

    def around(self, z: Floats, covariance: Floats, least: float) -> tuple["Region", Floats]:
        """One for a posterior with this mean and covariance in z, and its widths in this one."""
        variances, directions = np.linalg.eigh(covariance)
        widths = WIDER * np.sqrt(np.abs(variances))
        scale = self.scale @ directions * widths.clip(least, 2)
        return Region(self.centre + self.scale @ z, scale), widths


class Emulation(NamedTuple):
    """`problems` says if the posterior was never found to lie where the model was simulated."""

    problem: Problem
    modes: Modes
    sample: Sample
    runs: int
    problems: list[str]


def _simulate(
    sets: Sequence[DataSet], seed: int, runs: int, points: list[tuple[int, list[dict[str, float]]]]
) -> list[list[tuple[Floats, ...]]]:
    return [
        [
            tuple(outcome(data, own, seed, range(number * runs, (number + 1) * runs)))
            for data, own in zip(sets, values, strict=True)
        ]
        for number, values in points
    ]


def _emulator(share: Share, values: Floats, outcomes: list, runs: int, sigma: float) -> Emulator:
    """The emulator's own error is the Monte Carlo error that its fit leaves, and any misfit."""
    observed, words, variance, kurtosis = map(np.array, zip(*outcomes, strict=True))
    own = values[:, [share.places[name] for name in share.task.model.free]]
    usable = np.isfinite(observed).all(axis=1)
    logs = [share.task.model.parameters[name].never_negative for name in share.task.model.free]
    terms = len(powers_for(len(logs)))
    if usable.sum() < 1.5 * terms:
        raise InputError(
            f"Model '{share.task.model.name}' would take for ever at most of the values that its "
            "priors allow. Narrow the priors."
        )
    scale, trials = np.array(logs, np.int64), share.observations.trials
    outputs = np.hstack([observed, variance]) if trials else observed
    polynomial, misses = fit_polynomial(own[usable], scale, outputs[usable])
    variance, kurtosis = (np.median(part[usable], axis=0) for part in (variance, kurtosis))
    chance = variance / runs
    error = chance * terms / usable.sum() + np.maximum(misses[: len(chance)] - chance, 0)
    cell, weight = share.observations.cells, np.ones(len(error))
    if trials:
        # A cell's trials all share its error, and heavy tails make their variance say less.
        total = variance + sigma**2 + LEAST_LOG_SD**2
        weight /= 1 + np.bincount(cell) * error / total
        weight /= 1 + np.maximum(kurtosis, 0) * (variance / total) ** 2 / 2
        error = np.full(len(error), LEAST_LOG_SD**2)
    by_word, _ = fit_polynomial(own[usable], scale, words[usable])
    return Emulator(polynomial, by_word, cell, np.sqrt(error), weight)


class _Rounds:
    """`point` is the best guess so far, without readers, and `region` holds its `own` places."""

    def __init__(self, sets: Sequence[DataSet], settings: SamplerSettings) -> None:
        self.sets, self.settings, self.done, self.runs = sets, settings, 0, 0
        self.rng = np.random.default_rng(settings.seed)
        self.pooled = Problem([data.without_readers() for data in sets], simulated=True)
        self.own = [self.pooled.names.index(name) for name in self.pooled.own]
        prior = self.pooled.space.unconstrain(self.pooled.prior_values(400, self.rng))
        low, self.point, high = np.percentile(prior, [16, 50, 84], axis=0)
        self.region = Region(self.point[self.own], np.diag((high - low)[self.own] / 2))
        self.scale = np.diag((high - low) / 20)
        self.sigmas = [0.1] * len(sets)
        typical = self.pooled.values(self.point[None])[0]
        self.is_noisy = sets[0].task.is_noisy(self.pooled.shares[0].model_values(typical))

    def emulate(self, budget: int) -> list[DataSet]:
        model, self.done = self.pooled.model, self.done + 1
        count = max(LEAST_POINTS, POINTS_PER_TERM * len(powers_for(len(model.free))))
        count *= 1 if self.is_noisy else WITHOUT_NOISE
        points = np.tile(self.point, (count, 1))
        z = norm.ppf(qmc.Halton(len(self.own), seed=self.rng).random(count))
        points[:, self.own] = self.region.centre + z @ self.region.scale.T
        values = self.pooled.values(points)
        named = [[share.model_values(row) for share in self.pooled.shares] for row in values]
        words = sum(len(data.task.words) for data in self.sets)
        runs = int(np.clip(budget // (count * words), *RUNS)) if self.is_noisy else 1
        work = partial(_simulate, self.sets, self.settings.seed * 1000 + self.done, runs)
        parts = [list(enumerate(named))[start::_PARTS] for start in range(_PARTS)]
        title = f"Simulating, round {self.done}"
        found = run_parts(work, parts, self.settings.jobs, title, threads=True)
        order = [number for part in parts for number, _ in part]
        by_set = zip(*(own for part in found for own in part), strict=True)
        self.runs += count * runs
        return [
            replace(data, emulator=_emulator(share, values[order], list(outcomes), runs, sigma))
            for data, share, outcomes, sigma in zip(
                self.sets, self.pooled.shares, by_set, self.sigmas, strict=True
            )
        ]

    def close_in(self) -> bool:
        """Move the region to the emulated posterior's peak. True if it hardly had to."""
        sets = [data.without_readers() for data in self.emulate(WORDS_PER_ROUND)]
        problem, region = Problem(sets, simulated=True), self.region
        density, inverse = problem.density(False), np.linalg.inv(region.scale)

        def trusted(point: Floats) -> tuple[float, Floats]:
            height, gradient = density(point)
            z = region.scores(point[self.own])
            excess, gradient = z - z.clip(-REACH + 1, REACH - 1), gradient.copy()
            gradient[self.own] -= 2000 * excess @ inverse
            return height - 1000 * excess @ excess, gradient

        for _ in range(2):
            self.point, _ = climb(trusted, self.point, self.scale)
            self.scale = whiten(density, self.point, whiten(density, self.point, self.scale))
        z, spread = region.scores(self.point[self.own]), inverse @ self.scale[self.own]
        is_at_edge = np.abs(z).max() > REACH - 1.01
        self.region, widths = region.around(z, spread @ spread.T, 0.7 if is_at_edge else 0.25)
        values = problem.values(self.point[None])
        self.sigmas = [float(share.sigmas(values)[0]) for share in problem.shares]
        return not is_at_edge and widths.min() > 0.3


def fit_by_emulation(sets: Sequence[DataSet], settings: SamplerSettings) -> Emulation:
    rounds = _Rounds(sets, settings)
    with quietly():
        while not rounds.close_in() and rounds.done < MOST_ROUNDS:
            pass
        for _ in range(MOST_SAMPLINGS):
            problem = Problem(rounds.emulate(4 * WORDS_PER_ROUND), simulated=True)
            modes = find_modes(problem, rounds.rng, True, start=(rounds.point, rounds.scale))
            sample = sample_nuts(problem, modes, settings)
            values = sample.thinned(2000)
            points = problem.space.unconstrain(values[:, : len(problem.names)])
            z = rounds.region.scores(points[:, [problem.names.index(n) for n in problem.own]])
            is_inside = (np.linalg.norm(z, axis=1) > np.sqrt(z.shape[1]) + MARGIN).mean() < 0.02
            if not is_inside:  # draws at the edge are the least sure, so keep the old ground too
                z = np.vstack([z, rounds.rng.normal(size=z.shape) / WIDER])
            region, widths = rounds.region.around(z.mean(axis=0), np.atleast_2d(np.cov(z.T)), 0.1)
            if is_inside and widths.min() > 0.25:
                break
            say("The posterior is not yet where the model was simulated. Simulating again.")
            rounds.region, rounds.point[rounds.own] = region, region.centre
            rounds.sigmas = [float(share.sigmas(values).mean()) for share in problem.shares]
    outside = "Part of the posterior lies beyond the values at which the model was simulated."
    return Emulation(problem, modes, sample, rounds.runs, [] if is_inside else [outside])
