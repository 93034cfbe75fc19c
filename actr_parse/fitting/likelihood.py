"""The log-likelihood of reading times and its gradient, in one forward and one backward pass.

`values` holds the free parameters, then each reader's log latency factor, then each reader's log
slowness, both relative to the typical reader.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numba
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from actr_parse.reading.tape import Floats, Slots, Tape, backward, forward, workspace

Integers = NDArray[np.int64]
HALF_LOG_TWO_PI = 0.5 * np.log(2 * np.pi)


class Design(NamedTuple):
    """Each item's tape and each observation, as flat arrays that a compiled graph can take.

    `theta` holds the tapes' parameters, then any others, then the residual SD; `free` says which
    of them `values` replaces. A row of `starts` says where an item's constants, operations, outputs
    and passes begin. A pass is one reader's way through one item: (reader, start, stop) in the
    observations, whose `first` and `last` words count from the item's start.
    """

    settings: Integers  # the number of tape parameters, where latency_factor is, log-normal or not
    theta: Floats
    free: Integers
    starts: Integers
    constants: Floats
    operation: NDArray[np.uint8]
    left: Slots
    right: Slots
    outputs: Slots
    passes: Integers
    first: Integers
    last: Integers
    rt: Floats
    se: Floats


@numba.njit(cache=True, error_model="numpy")
def normal(rt: float, mean: float, se: float, sigma: float) -> tuple[float, float, float]:
    """The log density of a mean, and its slopes in `mean` and `sigma`."""
    variance = sigma**2 + se**2
    slope = (rt - mean) / variance
    density = -0.5 * (rt - mean) * slope - 0.5 * np.log(variance) - HALF_LOG_TWO_PI
    return density, slope, sigma * (slope**2 - 1 / variance)


@numba.njit(cache=True, error_model="numpy")
def log_normal(rt: float, mean: float, sigma: float) -> tuple[float, float, float]:
    """The same for a trial. The prediction is the mean, not the median, as it is for `normal`."""
    z = np.log(rt / mean) / sigma + sigma / 2
    density = -0.5 * z**2 - np.log(sigma * rt) - HALF_LOG_TWO_PI
    return density, z / (sigma * mean), (z**2 - 1) / sigma - z


@numba.njit(cache=True, error_model="numpy")
def _score(
    rt: float, mean: float, se: float, sigma: float, trials: bool
) -> tuple[float, float, float]:
    return log_normal(rt, mean, sigma) if trials else normal(rt, mean, se, sigma)


@numba.njit(cache=True, error_model="numpy")
def pointwise(rt: Floats, means: Floats, se: Floats, sigmas: Floats, trials: bool) -> Floats:
    """The log density of each observation, for each row of `means` and entry of `sigmas`."""
    density = np.empty_like(means)
    for draw in range(len(means)):
        for i in range(len(rt)):
            density[draw, i] = _score(rt[i], means[draw, i], se[i], sigmas[draw], trials)[0]
    return density


@numba.njit(cache=True)
def _tape(design: Design, item: int) -> Tape:
    here, after = design.starts[item], design.starts[item + 1]
    return Tape(
        design.settings[0],
        design.constants[here[0] : after[0]],
        design.operation[here[1] : after[1]],
        design.left[here[1] : after[1]],
        design.right[here[1] : after[1]],
        design.outputs[here[2] : after[2]],
    )


@numba.njit(cache=True, nogil=True, error_model="numpy")
def evaluate(values: Floats, design: Design, slopes: bool) -> tuple[float, Floats, Floats]:
    """The log-likelihood, its gradient if `slopes`, and each observation's predicted ms."""
    factor_slot, trials = design.settings[1], design.settings[2] == 1
    free = len(design.free)
    readers = (len(values) - free) // 2
    theta = design.theta.copy()
    for i in range(free):
        theta[design.free[i]] = values[i]
    latency_factor, sigma = theta[factor_slot], theta[-1]
    total, d_theta, gradient = 0.0, np.zeros(len(theta)), np.zeros(len(values))
    means = np.empty(len(design.rt))
    for item in range(len(design.starts) - 1):
        tape = _tape(design, item)
        work = workspace(tape)
        for row in range(design.starts[item, 3], design.starts[item + 1, 3]):
            reader = design.passes[row, 0]
            factor = np.exp(values[free + reader]) if reader >= 0 else 1.0
            slowness = np.exp(values[free + readers + reader]) if reader >= 0 else 1.0
            theta[factor_slot] = latency_factor * factor
            ms = forward(tape, theta, work)
            d_ms, d_slowness = np.zeros(len(ms)), 0.0
            for i in range(design.passes[row, 1], design.passes[row, 2]):
                mean = 0.0
                for word in range(design.first[i], design.last[i] + 1):
                    mean += slowness * ms[word]
                means[i] = mean
                density, d_mean, d_sigma = _score(design.rt[i], mean, design.se[i], sigma, trials)
                total += density
                d_theta[-1] += d_sigma
                d_slowness += d_mean * mean
                for word in range(design.first[i], design.last[i] + 1):
                    d_ms[word] += d_mean * slowness
            if slopes:
                d_own = backward(tape, work, d_ms)
                for i in range(len(d_own)):
                    d_theta[i] += d_own[i] * (factor if i == factor_slot else 1.0)
                if reader >= 0:
                    gradient[free + readers + reader] += d_slowness
                    gradient[free + reader] += d_own[factor_slot] * theta[factor_slot]
    for i in range(free):
        gradient[i] = d_theta[design.free[i]]
    return total, gradient, means


def pack(
    tapes: Mapping[int, tuple[Tape, int]],
    table: pd.DataFrame,
    theta: Mapping[str, float],
    free: Sequence[str],
    trials: bool,
) -> Design:
    """The design for `table`, rows of `Observations.table`. `tapes` has each item's first row."""
    names = list(theta)
    items, item = np.unique(table["item"], return_inverse=True)
    used = [tapes[number][0] for number in items]
    offset = np.array([tapes[number][1] for number in items])[item]
    reader = table["reader"].to_numpy()
    begins = np.flatnonzero(np.r_[True, (np.diff(item) != 0) | (np.diff(reader) != 0)])
    sizes = [(len(tape.constants), len(tape.operation), len(tape.outputs)) for tape in used]
    sizes_and_passes = np.column_stack([sizes, np.bincount(item[begins])])
    return Design(
        np.array([used[0].parameters, names.index("latency_factor"), trials], np.int64),
        np.array(list(theta.values()), float),
        np.array([names.index(name) for name in free], np.int64),
        np.vstack([np.zeros(4, np.int64), sizes_and_passes.cumsum(axis=0)]),
        np.concatenate([tape.constants for tape in used]),
        np.concatenate([tape.operation for tape in used]),
        np.concatenate([tape.left for tape in used]),
        np.concatenate([tape.right for tape in used]),
        np.concatenate([tape.outputs for tape in used]),
        np.column_stack([reader[begins], begins, np.r_[begins[1:], len(table)]]).astype(np.int64),
        table["first_row"].to_numpy(np.int64) - offset,
        table["last_row"].to_numpy(np.int64) - offset,
        np.array(table["rt"], float),
        np.array(table["se"], float),
    )
