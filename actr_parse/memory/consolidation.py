"""Merge a treebank's uses of each step into a few prototypes.

An outcome gets more chunks the more often it was used. Each use then draws the chunks that propose
its outcome towards its own cues, and pushes the others away, as far as each had a chance of being
retrieved: gradient ascent on the log share of the right outcome. The vectors of labels and words
move in the same way, and are shared by all tables.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Ints, Longs, Singles
from actr_parse.compiled import compiled
from actr_parse.memory.prototypes import PrototypeTable, Vectors, in_bytes
from actr_parse.progress import track

_LARGEST_BATCH, _MASKS = 256, 2**16


@dataclass(frozen=True)
class Consolidation:
    """Chosen on development data. Longer or faster learning overfits the rare steps."""

    epochs: int = 6
    learning_rate: float = 0.004
    label_rate: float = 0.15
    word_rate: float = 0.03
    word_inertia: float = 1.0  # the larger, the more uses a word needs to move from its vector
    forgetting: float = 0.05  # the slots' decay towards zero, per unit of learning
    dropout: float = 0.15
    uses_per_chunk: float = 40.0  # an outcome of n uses gets √(n / this) chunks
    least_block: int = 600  # uses; rarer kinds of the first cue share one block
    least_pair: int = 3000  # uses from which a pair of kinds has a block of its own
    telling_uses: float = 2.0  # of a focus, that halve the odds of an outcome which it never had
    rarest_outcome: float = 3e-5  # of its block's uses


class Uses(NamedTuple):
    """Every use of one kind of step. `kinds` is as in `PrototypeTable`."""

    cues: tuple[str, ...]
    word_cues: int
    values: Ints
    outcomes: Ints
    outcome_names: tuple[str, ...]
    kinds: Ints
    always: Sequence[int] = ()  # the outcomes that every block has, used or not
    most_chunks: int = 1000  # for one outcome in one block
    attests: bool = False  # whether an outcome loses by never having had the focus


@compiled(makes_arrays=False, fastmath=True)
def _gather(vectors: Vectors, values: Ints, word_cues: int, mask: Singles, cues: Singles) -> None:
    """Fill `cues` with each use's vectors end to end, times `mask`. The last column is 1."""
    for use in range(len(values)):
        at = 0
        for cue in range(values.shape[1]):
            table = vectors.labels if cue < values.shape[1] - word_cues else vectors.words
            vector = table[values[use, cue]]
            row, factors = cues[use, at : at + len(vector)], mask[use, at : at + len(vector)]
            for i in range(len(vector)):
                row[i] = vector[i] * factors[i]
            at += len(vector)
        cues[use, at] = 1


@compiled(makes_arrays=False, fastmath=True)
def _errors(
    odds: Singles, firsts: Longs, ends: Longs, rows: Longs,
    counts: Singles, best_shares: Singles, best_rows: Longs,
) -> None:  # fmt: skip
    """Turn odds into each chunk's share among the right ones, less its share among all."""
    for use in range(len(odds)):
        row, first = odds[use], firsts[use]
        right, total, own = row[first : ends[use]], np.float32(0), np.float32(0)
        for chunk in range(len(row)):
            total += row[chunk]
        for chunk in range(len(right)):
            own += right[chunk]
        for chunk in range(len(right)):
            counts[first + chunk] += right[chunk] / own
            if right[chunk] > total * best_shares[first + chunk]:
                best_shares[first + chunk] = right[chunk] / total
                best_rows[first + chunk] = rows[use]
            right[chunk] *= 1 - total / own
        for chunk in range(len(row)):
            row[chunk] *= -1 / total


@compiled(makes_arrays=False, fastmath=True)
def _move_chunks(
    chunks: Singles, gradient: Singles, squares: Singles, steps: int, rate: float, decay: float
) -> None:
    """RMSProp, with one running scale for each chunk."""
    single = np.float32
    for chunk in range(len(chunks)):
        own, pull, square = chunks[chunk], gradient[chunk], single(0)
        for i in range(len(pull)):
            square += pull[i] * pull[i]
        squares[chunk] += (square / len(pull) - squares[chunk]) * max(0.01, 1 / steps)
        step, left = single(rate / np.sqrt(squares[chunk] + 1e-4)), single(1 - rate * decay)
        for i in range(len(pull) - 1):
            own[i] = left * own[i] + step * pull[i]
        own[-1] += step * pull[-1]


@compiled(makes_arrays=False, fastmath=True)
def _move_vectors(
    vectors: Singles, squares: Singles, values: Ints, cues: tuple[int, int], first: int,
    gradient: Singles, mask: Singles, rate: float,
) -> None:  # fmt: skip
    """AdaGrad, with one scale for each value, for a range of cues that starts at column `first`."""
    size = vectors.shape[1]
    for use in range(len(values)):
        for cue in range(cues[0], cues[1]):
            value, at = values[use, cue], first + (cue - cues[0]) * size
            if value < 0:
                continue
            pull, factors = gradient[use, at : at + size], mask[use, at : at + size]
            vector, square = vectors[value], np.float32(0)
            for i in range(size):
                square += pull[i] * pull[i]
            squares[value] += square / size
            step = np.float32(rate / np.sqrt(squares[value]))
            for i in range(size):
                vector[i] += step * pull[i] * factors[i]


class _Block:
    """The chunks of one focus while they learn. A chunk's last number is its base level."""

    def __init__(
        self, uses: Uses, rows: Longs, width: int, settings: Consolidation, rng: np.random.Generator
    ) -> None:
        used = np.bincount(uses.outcomes[rows], minlength=len(uses.outcome_names)).astype(float)
        used[used < settings.rarest_outcome * len(rows)] = 0
        used[list(uses.always)] = np.maximum(used[list(uses.always)], 0.02)
        sizes = np.minimum(np.ceil(np.sqrt(used / settings.uses_per_chunk)), uses.most_chunks)
        self.uses, self.rows = uses, rows[used[uses.outcomes[rows]] > 0]
        self.outcomes = np.repeat(np.arange(len(used), dtype=np.int32), sizes.astype(int))
        self.firsts = np.searchsorted(self.outcomes, np.arange(len(used) + 1))
        self.chunks = rng.normal(0, 0.03, (len(self.outcomes), width + 1)).astype(np.float32)
        self.chunks[:, -1] = np.log(used[self.outcomes] / sizes[self.outcomes] / used.sum())
        self.squares, self.counts, self.best_shares = np.zeros((3, len(self.outcomes)), np.float32)
        self.best_rows, self.steps = np.full(len(self.outcomes), -1), 0

    def batches(self, rng: np.random.Generator) -> Iterator[tuple["_Block", Longs]]:
        """One pass over the uses, which also counts them afresh."""
        self.counts[:] = self.best_shares[:] = 0
        size = int(np.clip(len(self.rows) // 40, 16, _LARGEST_BATCH))
        rows = rng.permutation(self.rows)
        return ((self, rows[at : at + size]) for at in range(0, len(rows), size))

    def learn(
        self, rows: Longs, vectors: Vectors, mask: Singles, rate: float, decay: float
    ) -> Singles:
        """Move the chunks. Gives the gradient of the cues' vectors."""
        uses, cues = self.uses, np.empty_like(mask)
        _gather(vectors, uses.values[rows], uses.word_cues, mask, cues)
        errors = cues @ self.chunks.T
        errors -= errors.max(axis=1, keepdims=True)
        np.exp(np.maximum(errors, -30, out=errors), out=errors)
        first, end = self.firsts[uses.outcomes[rows]], self.firsts[uses.outcomes[rows] + 1]
        _errors(errors, first, end, rows, self.counts, self.best_shares, self.best_rows)
        gradient, self.steps = errors @ self.chunks, self.steps + 1
        _move_chunks(self.chunks, errors.T @ cues, self.squares, self.steps, rate, decay)
        return gradient


def _blocks_of(uses: Uses, settings: Consolidation) -> tuple[Ints, Longs]:
    """The block for each pair of kinds, and for each use.

    A common pair has its own. The rest of a common first kind share one, and all others the last.
    """
    first, second = (uses.kinds[cue, uses.values[:, cue]] for cue in range(2))
    used = np.zeros(uses.kinds.max(axis=1) + 1, np.int64)
    np.add.at(used, (first, second), 1)
    names = np.arange(used.size).reshape(used.shape)
    rest = np.where(used < settings.least_pair, used, 0).sum(axis=1, keepdims=True)
    # Too few uses to learn from: they join their first kind's commonest pair, if it has one.
    commonest = np.take_along_axis(names, used.argmax(axis=1, keepdims=True), 1)
    others = np.where(used.max(axis=1, keepdims=True) < settings.least_pair, -1, commonest)
    shared = np.where(rest >= settings.least_block, -2 - names[:, :1], others)
    names = np.where(used >= settings.least_pair, names, shared)
    met, own = np.unique(names[first, second], return_inverse=True)
    return np.searchsorted(met, names).clip(max=max(len(met) - 1, 0)).astype(np.int32), own


def consolidate(
    all_uses: Mapping[str, Uses], vectors: Vectors, settings: Consolidation
) -> dict[str, PrototypeTable]:
    """A table for each kind of step. `vectors` learn too, in place."""
    rng = np.random.default_rng(0)
    focus, blocks = {}, {}
    for name, uses in all_uses.items():
        focus[name], own = _blocks_of(uses, settings)
        width = vectors.edges(len(uses.cues), uses.word_cues)[-1]
        blocks[name] = [
            _Block(uses, np.flatnonzero(own == block), width, settings, rng)
            for block in range(own.max(initial=0) + 1)
        ]
    every = [block for own in blocks.values() for block in own]
    widest = max(block.chunks.shape[1] for block in every)
    # Dropout's masks are stretches of one long random row.
    masks = rng.random(_MASKS + _LARGEST_BATCH * widest) >= settings.dropout
    masks = (masks / (1 - settings.dropout)).astype(np.float32)
    label_squares = np.full(len(vectors.labels), 0.01, np.float32)
    word_squares = np.full(len(vectors.words), settings.word_inertia, np.float32)
    for epoch in track(range(settings.epochs), "Consolidating chunks"):
        batches = [batch for block in every for batch in block.batches(rng)]
        for done, number in enumerate(rng.permutation(len(batches))):
            block, rows = batches[number]
            left = 1 - (epoch + done / len(batches)) / settings.epochs
            start, width = rng.integers(_MASKS), block.chunks.shape[1]
            mask = masks[start : start + len(rows) * width].reshape(-1, width)
            gradient = block.learn(
                rows, vectors, mask, settings.learning_rate * left, settings.forgetting
            )
            values, cues = block.uses.values[rows], len(block.uses.cues)
            labels = cues - block.uses.word_cues
            _move_vectors(
                *(vectors.labels, label_squares, values, (0, labels), 0),
                *(gradient, mask, settings.label_rate * left),
            )
            _move_vectors(
                *(vectors.words, word_squares, values, (labels, cues)),
                *(labels * vectors.labels.shape[1], gradient, mask, settings.word_rate * left),
            )
    return {
        name: _table(uses, focus[name], blocks[name], settings) for name, uses in all_uses.items()
    }


def _losses(uses: Uses, settings: Consolidation) -> tuple[Ints, np.ndarray]:
    """`PrototypeTable.foci` and `losses`: the more uses a focus has, the surer an absence is."""
    pairs = tuple(uses.values[: len(uses.values) * uses.attests, :2].T)
    used = np.zeros((uses.values[:, :2].max(initial=0) * uses.attests + 2,) * 2, np.int64)
    np.add.at(used, pairs, 1)
    loss = np.round(np.log1p(used / settings.telling_uses))
    foci = ((loss > 0).cumsum().reshape(used.shape) * (loss > 0)).astype(np.int32)
    losses = np.tile(np.append(0, loss[loss > 0])[:, None], len(uses.outcome_names))
    losses[foci[pairs], uses.outcomes[: len(pairs[0])]] = 0
    return foci, losses.astype(np.int8)


def _table(
    uses: Uses, focus: Ints, blocks: list[_Block], settings: Consolidation
) -> PrototypeTable:
    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(block, name) for block in blocks])

    chunks = joined("chunks")
    return PrototypeTable(
        *(uses.cues, uses.word_cues, uses.outcome_names, uses.kinds, focus),
        *_losses(uses, settings),
        np.cumsum([0, *(len(block.outcomes) for block in blocks)], dtype=np.int32),
        joined("outcomes"),
        joined("counts").round().astype(np.int32),
        np.pad(uses.values, ((0, 1), (0, 0)))[joined("best_rows")],  # a chunk never used is empty
        chunks[:, -1].copy(),
        *in_bytes(chunks[:, :-1]),
    )


def with_cue_fixed(table: PrototypeTable, vectors: Vectors, cue: str, label: int) -> PrototypeTable:
    """The table for a cue that always has one value: its term becomes part of the base level."""
    place = table.cues.index(cue)
    slot = slice(*vectors.edges(len(table.cues), table.word_cues)[place : place + 2])
    return replace(
        table,
        cues=table.cues[:place] + table.cues[place + 1 :],
        values=np.delete(table.values, place, axis=1),
        base=table.base + table.units * (table.slots[:, slot] @ vectors.labels[label]),
        slots=np.delete(table.slots, slot, axis=1),
    )
