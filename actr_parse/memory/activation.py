"""ACT-R's equations for declarative memory, as Dotlačil & de Haan (2021) set them."""

import numpy as np
from numpy.typing import ArrayLike

from actr_parse.arrays import Floats

DECAY = 0.5
MAX_STRENGTH = 20.0
LIFETIME_S = 15 * 365 * 24 * 3600
LIFETIME_WORDS = 112.5e6

_SUMMED_TERMS = 16


def base_level(relative_frequency: ArrayLike, decay: float = DECAY) -> Floats:
    """B = ln Σ t^(−d), for uses spread evenly over a reader's fifteen years.

    `relative_frequency` is uses per word read. Whatever is in memory was used at least once.
    """
    uses = np.maximum(np.asarray(relative_frequency, dtype=float) * LIFETIME_WORDS, 1.0)
    return np.log(_power_sum(uses, decay)) - decay * np.log(LIFETIME_S / uses)


def _power_sum(n: Floats, d: float) -> Floats:
    """Σ k^(−d) for k = 1..n, without listing the terms; smooth between whole numbers.

    It is the difference of the tails from 1 and from n + 1. Each tail is a few terms and the
    Euler–Maclaurin formula for the rest.
    """

    def tail(start: Floats) -> Floats:
        x = start + _SUMMED_TERMS
        integral = np.log(x) if d == 1 else x ** (1 - d) / (1 - d)
        rest = x**-d * (1 / 2 + d / (12 * x) - d * (d + 1) * (d + 2) / (720 * x**3)) - integral
        return rest + sum((start + k) ** -d for k in range(_SUMMED_TERMS))

    return tail(np.ones(())) - tail(n + 1)


def associative_strength(fan: ArrayLike) -> Floats:
    """S − ln fan: what a cue of weight 1 spreads to each of the `fan` chunks that hold it."""
    return MAX_STRENGTH - np.log(fan)


def lexical_scale(activation: Floats, base: Floats, total_weight: float | Floats) -> Floats:
    """Activation with W divided among the cues, so that it compares with a word's."""
    return base + (activation - base) / np.where(total_weight > 0, total_weight, 1.0)


def boltzmann_shares(activations: Floats, noise: float) -> Floats:
    """Each chunk's chance of being the one retrieved: exp(A/s) / Σ exp(A/s), by the last axis."""
    odds = np.exp((activations - activations.max(axis=-1, keepdims=True)) / noise)
    return odds / odds.sum(axis=-1, keepdims=True)


def retrieval_time(activation: Floats, factor: float, exponent: float) -> Floats:
    """Seconds to retrieve a chunk: F·exp(−f·A)."""
    return factor * np.exp(-exponent * activation)
