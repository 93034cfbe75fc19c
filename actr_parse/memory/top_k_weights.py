"""Learned attention: the cue weights W and noise s under which memory best recalls its own past.

Each training step is retrieved with its own sentence left out of memory. Its probability is the
Boltzmann share of the chunks that propose it, and W and s maximise the likelihood of the correct
steps. The base level's weight stays 1.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from actr_parse.arrays import Floats, Longs
from actr_parse.compiled import compiled
from actr_parse.memory.activation import MAX_STRENGTH
from actr_parse.memory.table import ChunkTable

NOISE_RANGE = (0.2, 20.0)
# A slight pull towards 0 keeps W finite where a cue never errs, as in a tiny treebank.
_SHRINKAGE = 0.02


class Evidence(NamedTuple):
    """The chunks that compete in some retrievals. A group is chunks that match the same cues."""

    starts: Longs  # [retrieval + 1]: where its groups begin
    log_fans: Floats  # [retrieval, cue]
    matches: Longs  # [group]: a bit for each cue that matches
    base: Floats  # [group]: the base level
    sizes: Floats  # [group]: how many chunks
    correct: NDArray[np.bool_]  # [group]: whether they propose the correct step


class Attention(NamedTuple):
    """W, s and S. `loss` is the mean of −ln P(correct step), where memory holds that step."""

    weights: Floats
    noise: float
    max_strength: float = MAX_STRENGTH
    loss: float = float("nan")


@compiled(fastmath=True)
def _loss(
    evidence: Evidence, gains: Floats, sharpness: float, max_strength: float
) -> tuple[float, Floats, int]:
    """−ln likelihood and its gradient by `gains` (W/s), `sharpness` (1/s) and S; steps scored."""
    cues = len(gains)
    loss, gradient, scored = 0.0, np.zeros(cues + 2), 0
    for step in range(len(evidence.starts) - 1):
        groups = slice(evidence.starts[step], evidence.starts[step + 1])
        matches, base = evidence.matches[groups], evidence.base[groups]
        sizes, correct = evidence.sizes[groups], evidence.correct[groups]
        odds = sharpness * base
        for cue in range(cues):
            spread = gains[cue] * (max_strength - evidence.log_fans[step, cue])
            for g in range(len(odds)):
                odds[g] += spread if matches[g] >> cue & 1 else 0.0
        highest, total, right = -1e300, 0.0, 0.0
        for g in range(len(odds)):
            highest = max(highest, odds[g])
        for g in range(len(odds)):
            odds[g] = sizes[g] * np.exp(max(odds[g] - highest, -600.0))
            total += odds[g]
            right += odds[g] * correct[g]
        if right == 0:
            continue
        loss += np.log(total / right)
        scored += 1
        for g in range(len(odds)):
            odds[g] *= 1 / total - correct[g] / right
            gradient[cues] += odds[g] * base[g]
        for cue in range(cues):
            pull = 0.0
            for g in range(len(odds)):
                pull += odds[g] if matches[g] >> cue & 1 else 0.0
            gradient[cue] += pull * (max_strength - evidence.log_fans[step, cue])
            gradient[cues + 1] += pull * gains[cue]
    return loss, gradient, scored


def fit_attention(
    evidence: Evidence,
    start: Attention,
    strength_range: tuple[float, float] | None = None,
    noise_range: tuple[float, float] = NOISE_RANGE,
    loyalty: float = 0.0,
) -> Attention:
    """The most likely W ≥ 0 and s, from `start`. S is learned too if it is given a range.

    `loyalty` is the precision of a prior that holds W near its start.
    """
    from scipy.optimize import minimize

    low, high = strength_range or (start.max_strength, start.max_strength)
    cues = len(start.weights)
    # The optimiser works in nats of log odds, in which all parameters are of one size.
    units = np.append(np.full(cues, 1 / max(start.max_strength - 5, 1)), [0.3, 3.0])
    bounds = np.array([*[(0, np.inf)] * cues, 1 / np.array(noise_range[::-1]), (low, high)])
    first = np.append(start.weights / start.noise, [1 / start.noise, start.max_strength])
    steps = max(len(evidence.starts) - 1, 1)

    def objective(x: Floats) -> tuple[float, Floats]:
        theta = x * units
        loss, gradient, _ = _loss(evidence, theta[:cues], theta[cues], theta[cues + 1])
        gradient *= units
        gains, drift = x[:cues], (x - first / units)[:cues]
        gradient[:cues] += 2 * _SHRINKAGE * gains + loyalty * drift
        return (
            loss + _SHRINKAGE * gains @ gains + loyalty * drift @ drift / 2
        ) / steps, gradient / steps

    found = minimize(
        objective,
        np.clip(first, *bounds.T) / units,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds / units[:, None],
        options={"maxiter": 100, "ftol": 2e-5},
    )
    theta = found.x * units
    loss, _, scored = _loss(evidence, theta[:cues], theta[cues], theta[cues + 1])
    noise = float(1 / theta[cues])
    return Attention(theta[:cues] * noise, noise, float(theta[-1]), loss / max(scored, 1))


def learn_attention(
    table: ChunkTable,
    queries: ArrayLike,
    outcomes: ArrayLike,
    sources: ArrayLike,
    allowed: ArrayLike | None = None,
    *,
    voters: int = 64,
    rounds: int = 3,
) -> ChunkTable:
    """The table with learned weights and noise, starting from its own.

    `queries` are training steps, with their correct `outcomes`, their sentences (`sources`) and
    the kinds of outcome `allowed`. The `voters` most active chunks compete. Which those are
    depends on the weights, so they are retrieved anew in each round; earlier rounds' chunks keep
    competing, or the weights would swing between rounds.
    """
    rows = np.asarray(queries, np.int32)
    log_fans = MAX_STRENGTH - table.index.strengths[np.arange(len(table.cues)), rows]
    attention = Attention(table.weights, table.noise)
    rivals = np.zeros((len(rows), 0), np.int32)
    for _ in range(rounds):
        found, _ = table.retrieve(rows, voters, attention.weights, allowed, sources)
        rivals = np.sort(np.hstack([rivals, found]), axis=1)
        step, place = np.nonzero((rivals >= 0) & (np.diff(rivals, axis=1, prepend=-1) != 0))
        chunks = rivals[step, place]
        evidence = Evidence(
            starts=np.searchsorted(step, np.arange(len(rows) + 1)),
            log_fans=log_fans,
            matches=_matches(table.values, chunks, rows, step),
            base=table.base[chunks],
            sizes=np.ones(len(chunks)),
            correct=table.outcomes[chunks] == np.asarray(outcomes)[step],
        )
        attention = fit_attention(evidence, attention)
    return replace(table, weights=attention.weights, noise=attention.noise)


@compiled
def _matches(
    values: np.ndarray, chunks: np.ndarray, queries: np.ndarray, steps: np.ndarray
) -> Longs:
    bits = np.zeros(len(chunks), np.int64)
    for i in range(len(chunks)):
        for cue in range(values.shape[1]):
            bits[i] |= np.int64(values[chunks[i], cue] == queries[steps[i], cue]) << cue
    return bits
