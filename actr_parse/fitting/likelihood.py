"""The log-likelihood of reading times and its gradient, in one forward and one backward pass.

`values` holds the free parameters, then each reader's log latency factor, then each reader's log
slowness, both relative to the average reader.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from actr_parse.arrays import Floats, Longs
from actr_parse.compiled import compiled, inner
from actr_parse.reading.schedule.tape import (
    MS,
    Codes,
    Slots,
    Tape,
    backward,
    compute,
    differentiate,
    forward,
    slot_count,
    workspace,
    workspace_in,
)

LANES = 8  # readers who go through a tape at once
HALF_LOG_TWO_PI = 0.5 * np.log(2 * np.pi)


class Design(NamedTuple):
    """Each batch's tapes and each observation, as flat arrays that a compiled graph can take.

    `theta` holds the model's parameters, then any others, then the residual SD; `free` says which
    of them `values` replaces. A row of `starts` says where a tape's parameters, constants,
    operations, outputs and passes begin. A pass is one reader's way through one batch: (reader,
    start, stop) in the observations. Each is a sum over some `words`, which count within the batch,
    with `weights`; `bounds` says where each observation's begin.

    `room` is to work in, so each thread needs its own. Fresh memory for each gradient would make
    it half as slow again.
    """

    settings: Longs  # where latency_factor is in theta, and whether times are single trials
    theta: Floats
    free: Longs
    starts: Longs
    constants: Floats
    operation: Codes
    left: Slots
    right: Slots
    outputs: Slots
    passes: Longs
    bounds: Longs
    words: Longs
    weights: Floats
    rt: Floats
    se: Floats
    room: Floats

    @property
    def cost(self) -> int:
        """About how many operations a gradient takes."""
        _, _, operations, _, passes = np.diff(self.starts, axis=0).T
        return int(operations @ np.maximum(passes, 1)) + 10 * len(self.rt)

    def for_thread(self) -> "Design":
        return self._replace(room=np.empty_like(self.room))


class Batch(NamedTuple):
    """The words in these `rows`, timed by the two tapes of `sharing.split`."""

    rows: Longs
    common: Tape
    own: Tape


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
    """The log density of each observation, for each row of `means` and `se`, and of `sigmas`."""
    density = np.empty_like(means)
    for draw in range(len(means)):
        for i in range(len(rt)):
            spread = np.hypot(sigmas[draw], se[draw, i])
            density[draw, i] = _score(rt[i], means[draw, i], 0.0, spread, trials)[0]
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


@inner
def _score_pass(
    design: Design, row: int, ms: Floats, slowness: float, sigma: float, means: Floats, d_ms: Floats
) -> tuple[float, float, float]:
    """Fills `means` and `d_ms`. Gives the log-likelihood, and slopes in log slowness and sigma."""
    total, d_slowness, d_sigma = 0.0, 0.0, 0.0
    trials = design.settings[1] == 1
    d_ms[:] = 0
    for i in range(design.passes[row, 1], design.passes[row, 2]):
        mean = 0.0
        for j in range(design.bounds[i], design.bounds[i + 1]):
            mean += slowness * design.weights[j] * ms[design.words[j]]
        means[i] = mean
        density, by_mean, by_sigma = _score(design.rt[i], mean, design.se[i], sigma, trials)
        total += density
        d_slowness += by_mean * mean
        d_sigma += by_sigma
        for j in range(design.bounds[i], design.bounds[i + 1]):
            d_ms[design.words[j]] += by_mean * slowness * design.weights[j]
    return total, d_slowness, d_sigma


@compiled
def _score_readers(
    design: Design,
    batch: int,
    theta: Floats,
    effects: Floats,
    handed: Floats,
    slopes: bool,
    means: Floats,
    d_theta: Floats,
    d_effects: Floats,
    d_handed: Floats,
) -> float:
    """A batch's log-likelihood, from what its common tape has `handed` on. Adds to the slopes."""
    own, latency_factor = _tape(design, 2 * batch + 1), design.settings[0]
    work, ms, d_ms = workspace(own, LANES), np.empty(len(own.outputs)), np.empty(len(own.outputs))
    for i in range(len(handed)):
        work[0, (i + 1) * LANES : (i + 2) * LANES] = handed[i] / MS
    total, end = 0.0, design.starts[2 * batch + 2, 4]
    for first in range(design.starts[2 * batch + 1, 4], end, LANES):
        for lane in range(LANES):
            reader = design.passes[min(first + lane, end - 1), 0]
            work[0, lane] = theta[latency_factor] * np.exp(effects[0, reader])
        compute(own, work, LANES)
        work[1, : slopes * work.shape[1]] = 0
        for lane in range(min(LANES, end - first)):
            reader = design.passes[first + lane, 0]
            for word in range(len(ms)):
                ms[word] = MS * work[0, own.outputs[word] * LANES + lane]
            density, d_slowness, d_sigma = _score_pass(
                design, first + lane, ms, np.exp(effects[1, reader]), theta[-1], means, d_ms
            )
            total += density
            d_effects[1, reader] += d_slowness
            d_theta[-1] += d_sigma
            for word in range(len(ms)):
                work[1, own.outputs[word] * LANES + lane] += MS * d_ms[word]
        if not slopes:
            continue
        differentiate(own, work, LANES)
        for lane in range(min(LANES, end - first)):
            reader = design.passes[first + lane, 0]
            d_theta[latency_factor] += work[1, lane] * np.exp(effects[0, reader])
            d_effects[0, reader] += work[1, lane] * work[0, lane]
            for i in range(len(handed)):
                d_handed[i] += work[1, (i + 1) * LANES + lane] * (1 / MS)
    return total


@compiled(nogil=True)
def evaluate(values: Floats, design: Design, slopes: bool) -> tuple[float, Floats, Floats]:
    """The log-likelihood, its gradient if `slopes`, and each observation's predicted ms."""
    free, theta = len(design.free), design.theta.copy()
    for i in range(free):
        theta[design.free[i]] = values[i]
    total, d_theta, gradient = 0.0, np.zeros(len(theta)), np.zeros(len(values))
    readers, means = (len(values) - free) // 2, np.empty(len(design.rt))
    effects = values[free:].copy().reshape(2, readers)
    for batch in range(len(design.starts) // 2):
        common = _tape(design, 2 * batch)
        work = workspace_in(design.room, common, 1)
        ms = forward(common, theta, work)
        d_ms = np.zeros(len(ms))
        if readers:
            d_effects = gradient[free:].reshape(2, readers)
            total += _score_readers(
                design, batch, theta, effects, ms, slopes, means, d_theta, d_effects, d_ms
            )
        else:
            row = design.starts[2 * batch + 1, 4]
            density, _, d_sigma = _score_pass(design, row, ms, 1.0, theta[-1], means, d_ms)
            total += density
            d_theta[-1] += d_sigma
        if slopes:
            for i, slope in enumerate(backward(common, work, d_ms)):
                d_theta[i] += slope
    for i in range(free):
        gradient[i] = d_theta[design.free[i]]
    return total, gradient, means


def pack(
    batches: Sequence[Batch],
    table: pd.DataFrame,
    weights: csr_array,
    theta: Mapping[str, float],
    free: Sequence[str],
    trials: bool,
) -> Design:
    """The design for `table`, rows of `Observations.table`, from the batches that it touches."""
    names, reader = list(theta), table["reader"].to_numpy()
    first = table["first_row"].to_numpy(np.int64)
    holding = np.searchsorted([batch.rows[0] for batch in batches], first, "right") - 1
    numbers, batch = np.unique(holding, return_inverse=True)
    used = [batches[number] for number in numbers]
    offsets = np.cumsum([0, *(len(own.rows) for own in used)])
    within = np.searchsorted(np.concatenate([own.rows for own in used]), weights.indices)
    within -= np.repeat(offsets[batch], np.diff(weights.indptr))
    tapes = [tape for own in used for tape in (own.common, own.own)]
    begins = np.flatnonzero(np.r_[True, (np.diff(batch) != 0) | (np.diff(reader) != 0)])
    sizes = [(t.parameters, len(t.constants), len(t.operation), len(t.outputs)) for t in tapes]
    sizes_and_passes = np.column_stack([sizes, np.bincount(2 * batch[begins] + 1)])
    return Design(
        np.array([names.index("latency_factor"), trials], np.int64),
        np.array(list(theta.values()), float),
        np.array([names.index(name) for name in free], np.int64),
        np.vstack([np.zeros(5, np.int64), sizes_and_passes.cumsum(axis=0)]),
        np.concatenate([tape.constants for tape in tapes]),
        np.concatenate([tape.operation for tape in tapes]),
        np.concatenate([tape.left for tape in tapes]),
        np.concatenate([tape.right for tape in tapes]),
        np.concatenate([tape.outputs for tape in tapes]),
        np.column_stack([reader[begins], begins, np.r_[begins[1:], len(table)]]).astype(np.int64),
        weights.indptr.astype(np.int64),
        within,
        weights.data,
        np.array(table["rt"], float),
        np.array(table["se"], float),
        np.zeros(2 * max(slot_count(own.common) for own in used)),
    )
