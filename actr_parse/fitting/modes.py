"""Posterior modes, and the Laplace approximation that preconditions the sampler."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from actr_parse.arrays import Floats
from actr_parse.errors import InputError
from actr_parse.fitting.density import reader_sds
from actr_parse.fitting.problem import NO_READERS, Problem

STARTS = 8
RIVAL_NATS = 10.0  # a peak this close in height to the highest may hold posterior mass
DISTINCT_SDS = 5.0

Density = Callable[[Floats], tuple[float, Floats]]


@dataclass(frozen=True)
class Modes:
    """`points` has a row per peak, the highest first.

    Near the first, the posterior is about `points[0] + scale @ z`, with z standard normal.
    """

    points: Floats
    scale: Floats
    pooling: Floats


def climb(density: Density, start: Floats, scale: Floats) -> tuple[Floats, float]:
    """The peak that L-BFGS reaches by moving along the columns of `scale`, and its height."""

    def depth(z: Floats) -> tuple[float, Floats]:
        height, gradient = density(start + scale @ z)
        if not np.isfinite(height) or not np.isfinite(gradient).all():
            return 1e30, np.zeros_like(z)
        return -height, -gradient @ scale

    options = {"maxcor": 40, "maxfun": 2000, "ftol": 1e-11, "gtol": 1e-3}
    best = minimize(depth, np.zeros(scale.shape[1]), jac=True, method="L-BFGS-B", options=options)
    return start + scale @ best.x, -float(best.fun)


def whiten(density: Density, point: Floats, scale: Floats) -> Floats:
    """A better `scale`, from the change in the gradient half an SD to each side of `point`.

    Steps so long average over the kinks that a schedule's maxima leave, on which a true Hessian
    is meaningless, and on which optimisers like to stop.
    """
    change = np.array([density(point - s / 2)[1] - density(point + s / 2)[1] for s in scale.T])
    curvature = change @ scale
    if not np.isfinite(curvature).all():
        return scale / 4
    strengths, directions = np.linalg.eigh((curvature + curvature.T) / 2)
    return scale @ directions / np.sqrt(np.maximum(abs(strengths), 0.02))


def rivals(
    peaks: list[tuple[Floats, float]], same: Callable[[Floats, Floats], bool]
) -> list[Floats]:
    """The distinct peaks that are nearly as high as the highest, which comes first."""
    kept: list[Floats] = []
    highest = max(height for _, height in peaks)
    for point, height in sorted(peaks, key=lambda peak: -peak[1]):
        if height > highest - RIVAL_NATS and not any(same(point, other) for other in kept):
            kept.append(point)
    return kept


def _shared_modes(problem: Problem, rng: np.random.Generator, compiled: bool, starts: int) -> Modes:
    density = problem.density(compiled)
    prior = problem.space.unconstrain(problem.prior_values(200, rng))
    spread = np.diag(np.subtract(*np.percentile(prior, [75, 25], axis=0)))
    guesses = [problem.first_guess(prior), *prior[: starts - 1]]
    peaks = [climb(density, guess, spread / 2) for guess in guesses]
    best, height = max(peaks, key=lambda peak: peak[1])
    if height <= -1e30:
        raise InputError(
            f"Model '{problem.model.name}' predicts times that are not finite and positive, "
            "at its own values and at draws from its priors. Narrow the priors."
        )
    scale = spread / 100
    for _ in range(4):
        scale = whiten(density, best, scale)
        best, height = climb(density, best, scale)
    # A climb that stalled on a ridge is no peak of its own.
    peaks = [climb(density, p, scale) for p, h in peaks if h > height - 3 * RIVAL_NATS]

    def same(one: Floats, other: Floats) -> bool:
        if np.linalg.norm(np.linalg.solve(scale, one - other)) < DISTINCT_SDS:
            return True
        path = [density(one + share * (other - one))[0] for share in np.linspace(0, 1, 11)]
        return min(path) > min(path[0], path[-1]) - 1  # no valley lies between them

    return Modes(np.array(rivals([(best, height), *peaks], same)), scale, NO_READERS)


def _reader_modes(problem: Problem, pooled: Problem, start: Modes, compiled: bool) -> Modes:
    """The mode given the readers' SDs, which are set by MacKay's evidence updates.

    The joint mode is no guide: it has each SD at zero or far too high, by the parametrisation.
    """
    count, readers = len(problem.names), problem.readers
    shared = [problem.names.index(name) for name in pooled.names]
    log_sds = [problem.names.index(name) for name in reader_sds(problem.names)]
    kinds = len(log_sds)
    point = np.zeros(count + kinds * readers)
    point[shared], point[log_sds] = start.points[0], np.log(0.3)
    scale = np.zeros((len(point), len(point) - kinds))
    scale[shared, : len(shared)] = start.scale
    scale[count:, len(shared) :] = 0.03 * np.eye(kinds * readers)

    density = problem.density(compiled, np.zeros((kinds, readers)))
    for _ in range(3):
        scale = whiten(density, point, scale)
        point, _ = climb(density, point, scale)
        unknown = (scale[count:] ** 2).sum(axis=1).reshape(kinds, -1) / np.exp(
            2 * point[log_sds, None]
        )
        measured = np.clip(1 - unknown, 0, 1).sum(axis=1)
        squares = readers * point[count:].reshape(kinds, -1).var(axis=1)
        point[log_sds] = 0.5 * np.log((squares + 0.3**2) / (measured + 1))

    # A shift common to all readers is always unknown, and says nothing about any one of them.
    pooling = np.clip((readers * unknown - 1) / (readers - 1), 0, 1)
    stretch = np.exp(-pooling * point[log_sds, None]).ravel()
    point[count:] *= stretch
    scale[count:] *= stretch[:, None]
    density = problem.density(compiled, pooling)
    point, _ = climb(density, point, scale)
    scale = np.hstack([whiten(density, point, scale), np.zeros((len(point), kinds))])
    scale[log_sds, range(-kinds, 0)] = 1 / np.sqrt(2 * measured + 2)
    points = np.tile(point, (len(start.points), 1))
    points[1:, shared] = start.points[1:]
    return Modes(points, scale, pooling)


def _mode_near(problem: Problem, point: Floats, scale: Floats) -> Modes:
    density = problem.density(False)
    point, _ = climb(density, point, scale)
    return Modes(point[None], whiten(density, point, scale), NO_READERS)


def find_modes(
    problem: Problem,
    rng: np.random.Generator,
    compiled: bool,
    starts: int = STARTS,
    start: tuple[Floats, Floats] | None = None,
) -> Modes:
    """Climb from the model file's values and from draws of the priors.

    Or climb only from `start`, a point and a scale for the problem without its readers.
    """
    pooled = problem
    if problem.readers:
        pooled = Problem([data.without_readers() for data in problem.sets], problem.simulated)
    if start is None:
        modes = _shared_modes(pooled, rng, compiled and not problem.readers, starts)
    else:
        modes = _mode_near(pooled, *start)
    return _reader_modes(problem, pooled, modes, compiled) if problem.readers else modes
