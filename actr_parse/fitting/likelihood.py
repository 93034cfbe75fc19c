"""The log-likelihood of reading times and its gradient, in one forward and one backward pass.

`values` holds the free parameters, then each reader's log latency factor, then each reader's log
slowness, both relative to the average reader.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from actr_parse.arrays import Floats, Longs
from actr_parse.compiled import compiled, inner
from actr_parse.reading.tape import Slots, Tape, backward, forward, workspace

MS = 1000.0  # a tape multiplies its outputs by this
HALF_LOG_TWO_PI = 0.5 * np.log(2 * np.pi)


class Design(NamedTuple):
    """Each item's tapes and each observation, as flat arrays that a compiled graph can take.

    `theta` holds the model's parameters, then any others, then the residual SD; `free` says which
    of them `values` replaces. Each item has the two tapes of `sharing.split`. A row of `starts`
    says where a tape's parameters, constants, operations, outputs and passes begin. A pass is one
    reader's way through one item: (reader, start, stop) in the observations, whose `first` and
    `last` words count from the item's start.
    """

    settings: Longs  # where latency_factor is in theta, and whether times are single trials
    theta: Floats
    free: Longs
    starts: Longs
    constants: Floats
    operation: NDArray[np.uint8]
    left: Slots
    right: Slots
    outputs: Slots
    passes: Longs
    first: Longs
    last: Longs
    rt: Floats
    se: Floats

    @property
    def cost(self) -> int:
        """About how many operations a gradient takes."""
        _, _, operations, _, passes = np.diff(self.starts, axis=0).T
        return int(operations @ np.maximum(passes, 1)) + 10 * len(self.rt)


@inner
def normal(rt: float, mean: float, se: float, sigma: float) -> tuple[float, float, float]:
    """The log density of a mean, and its slopes in `mean` and `sigma`."""
    variance = sigma**2 + se**2
    slope = (rt - mean) / variance
    density = -0.5 * (rt - mean) * slope - 0.5 * np.log(variance) - HALF_LOG_TWO_PI
    return density, slope, sigma * (slope**2 - 1 / variance)


@inner
def log_normal(rt: float, mean: float, sigma: float) -> tuple[float, float, float]:
    """The same for a trial. The prediction is the mean, not the median, as it is for `normal`."""
    z = np.log(rt / mean) / sigma + sigma / 2
    density = -0.5 * z**2 - np.log(sigma * rt) - HALF_LOG_TWO_PI
    return density, z / (sigma * mean), (z**2 - 1) / sigma - z


@inner
def _score(
    rt: float, mean: float, se: float, sigma: float, trials: bool
) -> tuple[float, float, float]:
    return log_normal(rt, mean, sigma) if trials else normal(rt, mean, se, sigma)


@compiled
def pointwise(rt: Floats, means: Floats, se: Floats, sigmas: Floats, trials: bool) -> Floats:
    """The log density of each observation, for each row of `means` and entry of `sigmas`."""
    density = np.empty_like(means)
    for draw in range(len(means)):
        for i in range(len(rt)):
            density[draw, i] = _score(rt[i], means[draw, i], se[i], sigmas[draw], trials)[0]
    return density


@compiled
def _tape(design: Design, number: int) -> Tape:
    here, after = design.starts[number], design.starts[number + 1]
    return Tape(
        after[0] - here[0],
        design.constants[here[1] : after[1]],
        design.operation[here[2] : after[2]],
        design.left[here[2] : after[2]],
        design.right[here[2] : after[2]],
        design.outputs[here[3] : after[3]],
    )


@compiled
def _score_pass(
    design: Design, row: int, ms: Floats, slowness: float, sigma: float, means: Floats
) -> tuple[float, Floats, float, float]:
    """Fills in `means`; gives the log-likelihood and its slopes in ms, log slowness and sigma."""
    total, d_ms, d_slowness, d_sigma = 0.0, np.zeros(len(ms)), 0.0, 0.0
    trials = design.settings[1] == 1
    for i in range(design.passes[row, 1], design.passes[row, 2]):
        mean = 0.0
        for word in range(design.first[i], design.last[i] + 1):
            mean += slowness * ms[word]
        means[i] = mean
        density, by_mean, by_sigma = _score(design.rt[i], mean, design.se[i], sigma, trials)
        total += density
        d_slowness += by_mean * mean
        d_sigma += by_sigma
        for word in range(design.first[i], design.last[i] + 1):
            d_ms[word] += by_mean * slowness
    return total, d_ms, d_slowness, d_sigma


@compiled(nogil=True)
def evaluate(values: Floats, design: Design, slopes: bool) -> tuple[float, Floats, Floats]:
    """The log-likelihood, its gradient if `slopes`, and each observation's predicted ms."""
    free, latency_factor = len(design.free), design.settings[0]
    readers = (len(values) - free) // 2
    theta = design.theta.copy()
    for i in range(free):
        theta[design.free[i]] = values[i]
    total, d_theta, gradient = 0.0, np.zeros(len(theta)), np.zeros(len(values))
    means = np.empty(len(design.rt))
    for number in range(0, len(design.starts) - 1, 2):
        common, own = _tape(design, number), _tape(design, number + 1)
        common_work, own_work = workspace(common), workspace(own)
        outputs = forward(common, theta, common_work)
        handed, d_handed = np.empty(own.parameters), np.zeros(len(outputs))
        for i in range(len(outputs)):
            handed[i + 1] = outputs[i] / MS
        for row in range(design.starts[number + 1, 4], design.starts[number + 2, 4]):
            reader = design.passes[row, 0]
            factor = np.exp(values[free + reader]) if reader >= 0 else 1.0
            slowness = np.exp(values[free + readers + reader]) if reader >= 0 else 1.0
            handed[0] = theta[latency_factor] * factor
            ms = forward(own, handed, own_work)
            density, d_ms, d_slowness, d_sigma = _score_pass(
                design, row, ms, slowness, theta[-1], means
            )
            total += density
            if slopes:
                d_own = backward(own, own_work, d_ms)
                for i in range(len(d_handed)):
                    d_handed[i] += d_own[i + 1] * (1 / MS)
                d_theta[latency_factor] += d_own[0] * factor
                d_theta[-1] += d_sigma
                if reader >= 0:
                    gradient[free + reader] += d_own[0] * handed[0]
                    gradient[free + readers + reader] += d_slowness
        if slopes:
            for i, slope in enumerate(backward(common, common_work, d_handed)):
                d_theta[i] += slope
    for i in range(free):
        gradient[i] = d_theta[design.free[i]]
    return total, gradient, means


def pack(
    tapes: Mapping[int, tuple[tuple[Tape, Tape], int]],
    table: pd.DataFrame,
    theta: Mapping[str, float],
    free: Sequence[str],
    trials: bool,
) -> Design:
    """The design for `table`, rows of `Observations.table`. `tapes` has each item's first row."""
    names = list(theta)
    items, item = np.unique(table["item"], return_inverse=True)
    used = [tape for number in items for tape in tapes[number][0]]
    offset = np.array([tapes[number][1] for number in items])[item]
    reader = table["reader"].to_numpy()
    begins = np.flatnonzero(np.r_[True, (np.diff(item) != 0) | (np.diff(reader) != 0)])
    sizes = [(t.parameters, len(t.constants), len(t.operation), len(t.outputs)) for t in used]
    sizes_and_passes = np.column_stack([sizes, np.bincount(2 * item[begins] + 1)])
    return Design(
        np.array([names.index("latency_factor"), trials], np.int64),
        np.array(list(theta.values()), float),
        np.array([names.index(name) for name in free], np.int64),
        np.vstack([np.zeros(5, np.int64), sizes_and_passes.cumsum(axis=0)]),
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
