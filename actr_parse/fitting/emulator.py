"""A polynomial in the parameters that stands for a simulation, and the likelihood under it.

For single trials it gives the mean and the variance of each region's log time. So the model's own
noise is evidence too, and is told apart from the residual by falling only on some words.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb
from typing import NamedTuple

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats, Longs
from actr_parse.compiled import compiled
from actr_parse.fitting.likelihood import log_normal, normal

MOST_TERMS, HIGHEST_DEGREE = 91, 5
REACH = 3.0  # SDs of the design, beyond which only the linear terms go on growing
# Hardly any point of a design is further out than √parameters + MARGIN. What the polynomial says
# there is not to be believed, so the likelihood falls away.
MARGIN, _WALL = 1.65, 4.0
LEAST_LOG_SD = 0.002  # pyactr's clock, and a table's digits, are not much finer


class Polynomial(NamedTuple):
    """Output = `middle` + `spread`·sinh(coefficients · terms), which tames a prior's wild corners.

    The terms are `powers` of z = `whitening` (x − `centre`), where x is the parameters, or the
    `logs` of those that are positive.
    """

    logs: Longs
    centre: Floats
    whitening: Floats
    powers: Longs  # [term, parameter]
    middle: Floats
    spread: Floats
    coefficients: Floats  # [output, term]

    def scores(self, values: Floats) -> Floats:
        return (_on_scale(values, self.logs) - self.centre) @ self.whitening.T

    def __call__(self, values: Floats) -> Floats:
        """[row of values, output]"""
        terms = np.array([terms_at(z, self.powers)[0] for z in self.scores(values)])
        return self.middle + self.spread * np.sinh((terms @ self.coefficients.T).clip(-30, 30))


def _on_scale(values: Floats, logs: Longs) -> Floats:
    return np.where(logs, np.log(np.where(logs, values, 1)), values)


def powers_for(size: int) -> Longs:
    """All terms up to the highest degree that is affordable, and at least the squares."""
    degrees = [d for d in range(2, HIGHEST_DEGREE + 1) if comb(size + d, d) <= MOST_TERMS]
    chosen = combinations_with_replacement(range(size + 1), max(degrees, default=1))
    powers = np.array([np.bincount(term, minlength=size + 1)[1:] for term in chosen])
    return powers if degrees else np.vstack([powers, 2 * np.eye(size, dtype=np.int64)])


@compiled
def terms_at(z: Floats, powers: Longs) -> tuple[Floats, Floats]:
    """Each term, and its slope in each of z."""
    terms, slopes = np.ones(len(powers)), np.ones(powers.shape)
    for i in range(len(z)):
        beyond = np.tanh(max(abs(z[i]) - REACH, 0.0))
        held, rate = np.sign(z[i]) * (min(abs(z[i]), REACH) + beyond), 1 - beyond**2
        for term in range(len(powers)):
            power, is_linear = powers[term, i], powers[term].sum() == 1
            x, dx = (z[i], 1.0) if is_linear else (held, rate)
            factor, slope = x**power, power * x ** max(power - 1, 0) * dx
            terms[term] *= factor
            for other in range(len(z)):
                slopes[term, other] *= slope if other == i else factor
    return terms, slopes


def _least_squares(terms: Floats, degrees: Longs, targets: Floats) -> Floats:
    """Each output gets the degree that BIC prefers. Terms fitted to noise would swing wildly."""
    count, best = len(terms), np.full(targets.shape[1], np.inf)
    coefficients = np.zeros((len(degrees), targets.shape[1]))
    for degree in range(1, degrees.max() + 1):
        used, own = degrees <= degree, np.zeros_like(coefficients)
        own[used] = np.linalg.lstsq(terms[:, used], targets, rcond=None)[0]
        squares = ((targets - terms @ own) ** 2).mean(axis=0) + 1e-12
        score = count * np.log(squares) + used.sum() * np.log(count)
        coefficients, best = np.where(score < best, own, coefficients), np.minimum(score, best)
    return coefficients


def fit_polynomial(values: Floats, logs: Longs, outputs: Floats) -> tuple[Polynomial, Floats]:
    """From a row of `outputs` for each of `values`. Also gives each output's mean squared miss."""
    points = _on_scale(values, logs)
    whitening = np.linalg.inv(np.linalg.cholesky(np.atleast_2d(np.cov(points.T))))
    low, middle, high = np.percentile(outputs, [16, 50, 84], axis=0)
    spread = np.maximum(2 * (high - low), 0.2 * outputs.std(axis=0)) + 1e-12
    powers, z = powers_for(len(logs)), (points - points.mean(axis=0)) @ whitening.T
    terms = np.array([terms_at(own, powers)[0] for own in z])
    targets = np.arcsinh((outputs - middle) / spread)
    coefficients = _least_squares(terms, powers.sum(axis=1), targets)
    fitted = terms @ coefficients
    misses = ((targets - fitted) * spread * np.cosh(np.median(fitted, axis=0))) ** 2
    squares = misses.sum(axis=0) / (len(terms) - len(powers))
    parts = logs, points.mean(axis=0), whitening, powers, middle, spread, coefficients.T
    return Polynomial._make(map(np.ascontiguousarray, parts)), squares


class EmulatedDesign(NamedTuple):
    """What `evaluate` needs, as flat arrays. The last fields are a `Polynomial`'s."""

    settings: Longs  # whether times are trials, where `values` has σ or −1, and where readers begin
    sigma: Floats  # its fixed value
    places: Longs  # of the model's parameters in `values`
    cell: Longs
    reader: Longs
    rt: Floats
    se: Floats
    weight: Floats
    logs: Longs
    centre: Floats
    whitening: Floats
    powers: Longs
    middle: Floats
    spread: Floats
    coefficients: Floats

    @property
    def cost(self) -> int:
        return self.coefficients.size // 4 + 10 * len(self.rt)

    def for_thread(self) -> "EmulatedDesign":
        return self


@dataclass(frozen=True)
class Emulator:
    """One data set's. An observation's `cell` is its output of `observed`; for trials, as many
    outputs again follow with the variances. `error` and `weight` are by cell.
    """

    observed: Polynomial
    words: Polynomial
    cell: Longs
    error: Floats
    weight: Floats

    def design(
        self, table: pd.DataFrame, trials: bool, places: list[int], sigma: tuple[int, float],
        shared: int,
    ) -> EmulatedDesign:  # fmt: skip
        """`sigma` is its place or −1, and its value if it is fixed."""
        cell = self.cell[table.index.to_numpy()]
        return EmulatedDesign(
            np.array([trials, sigma[0], shared], np.int64),
            np.array([sigma[1]], float),
            np.array(places, np.int64),
            cell,
            np.array(table["reader"], np.int64),
            np.array(table["rt"], float),
            np.hypot(np.array(table["se"], float), self.error[cell]),
            self.weight[cell],
            *self.observed,
        )


@compiled(nogil=True)
def evaluate(values: Floats, design: EmulatedDesign, slopes: bool) -> tuple[float, Floats, Floats]:
    """As `likelihood.evaluate`. Readers differ only in slowness."""
    trials, at_sigma, shared = design.settings
    sigma = design.sigma[0] if at_sigma < 0 else values[at_sigma]
    slowness = shared + (len(values) - shared) // 2
    own = values[design.places]
    x = np.where(design.logs != 0, np.log(np.abs(own)), own)
    z = design.whitening @ (x - design.centre)
    terms, d_terms = terms_at(z, design.powers)
    linked = np.minimum(np.maximum(design.coefficients @ terms, -30.0), 30.0)
    outputs = design.middle + design.spread * np.sinh(linked)

    total, gradient, d_outputs = 0.0, np.zeros(len(values)), np.zeros(len(outputs))
    means, d_sigma = np.empty(len(design.rt)), 0.0
    for i in range(len(design.rt)):
        cell, reader, weight = design.cell[i], design.reader[i], design.weight[i]
        if trials:
            second = len(outputs) // 2 + cell
            variance = max(outputs[second], 0.0) + design.se[i] ** 2
            spread = np.sqrt(variance + sigma**2)
            level = outputs[cell] + (values[slowness + reader] if reader >= 0 else 0.0)
            means[i] = np.exp(level + variance / 2)
            density, by_mean, by_spread = log_normal(design.rt[i], means[i], spread)
            by_level, by_sigma = by_mean * means[i], by_spread * sigma / spread
            if outputs[second] > 0:
                d_outputs[second] += weight * (by_level + by_spread / spread) / 2
            if reader >= 0:
                gradient[slowness + reader] += weight * by_level
        else:
            means[i] = outputs[cell]
            density, by_level, by_sigma = normal(design.rt[i], means[i], design.se[i], sigma)
        total += weight * density
        d_outputs[cell] += weight * by_level
        d_sigma += weight * by_sigma
    if at_sigma >= 0:
        gradient[at_sigma] += d_sigma
    d_linked = d_outputs * design.spread * np.cosh(linked)
    distance = np.sqrt(z @ z) + 1e-12
    excess = max(distance - np.sqrt(len(z)) - MARGIN, 0.0)
    total -= _WALL * excess**2
    d_z = (d_linked @ design.coefficients) @ d_terms - 2 * _WALL * excess / distance * z
    d_x = d_z @ design.whitening
    for i in range(len(own)):
        gradient[design.places[i]] += d_x[i] / own[i] if design.logs[i] else d_x[i]
    return total, gradient, means
