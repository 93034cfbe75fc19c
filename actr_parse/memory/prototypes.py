"""Chunks that each stand for many uses, retrieved by partial matching.

Every label and word has a vector, and each slot of a chunk holds a blend of the values that its
uses had there. A cue matches a slot by degrees, by the product of their vectors:

    A = B + Σ W · similarity(cue, slot)

The first two cues are also the focus. They pick the block of chunks that compete, and within it
an outcome's share is Σ exp(A) over its chunks, divided by the same over all. A chunk loses
activation if the treebank has that very focus, but never with the chunk's outcome.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from actr_parse.arrays import Floats, Ints, Singles


class Vectors(NamedTuple):
    """[symbol, dimension]. Each ends in a row of zeros, for values that memory has never met."""

    labels: Singles
    words: Singles

    def edges(self, cues: int, word_cues: int) -> Ints:
        """Where each slot's vector starts in a chunk, and lastly where they all end."""
        sizes = [self.labels.shape[1]] * (cues - word_cues) + [self.words.shape[1]] * word_cues
        return np.cumsum([0, *sizes], dtype=np.int32)


def in_bytes(rows: Singles) -> tuple[NDArray[np.int8], Singles]:
    """Each row as whole numbers up to 127, and its unit."""
    units = np.maximum(np.abs(rows).max(axis=1, initial=0), 1e-9).astype(np.float32) / 127
    return np.round(rows / units[:, None]).astype(np.int8), units


@dataclass(frozen=True, eq=False)
class PrototypeTable:
    """The last `word_cues` of the cues take words, and the others labels."""

    cues: tuple[str, ...]
    word_cues: int
    outcome_names: tuple[str, ...]
    kinds: Ints  # [cue of the focus, label]: its kind
    blocks: Ints  # [kind of the first cue, kind of the second]: the block that they retrieve from
    foci: Ints  # [first cue, second cue]: their row of `losses`; the last serves all later labels
    losses: NDArray[np.int8]  # [row, outcome], of activation. Row 0 has none
    starts: Ints  # [block]: its first chunk, and lastly the number of chunks
    outcomes: Ints  # [chunk], in order within each block
    counts: Ints  # [chunk]: the uses that it stands for
    values: Ints  # [chunk, cue]: the use that it answers best
    base: Singles
    slots: NDArray[np.int8]  # [chunk, dimension]: the vectors in its slots, end to end
    units: Singles  # [chunk]: what 1 stands for in its slots

    def __len__(self) -> int:
        return len(self.outcomes)

    def block(self, query: Ints) -> slice:
        block = self.blocks[self.kinds[0, query[0]], self.kinds[1, query[1]]]
        return slice(*self.starts[block : block + 2].tolist())

    def similarities(self, vectors: Vectors, query: Ints) -> Floats:
        """[chunk of the block, cue], straight from the definition."""
        edges, block = vectors.edges(len(self.cues), self.word_cues), self.block(query)
        slots = np.split(self.slots[block] * self.units[block, None].astype(float), edges[1:-1], 1)
        kinds = [vectors.labels] * (len(self.cues) - self.word_cues)
        kinds += [vectors.words] * self.word_cues
        return np.column_stack(
            [slot @ kind[value] for slot, kind, value in zip(slots, kinds, query, strict=True)]
        )

    def penalties(self, query: Ints) -> Floats:
        """For each chunk of the block."""
        row = self.foci[tuple(np.minimum(query[:2], len(self.foci) - 1))]
        return -self.losses[row, self.outcomes[self.block(query)]].astype(float)

    def is_consistent(self, vectors: Vectors) -> bool:
        """Compiled code does not check its indices, so they are checked once, here."""
        chunks, cues = len(self), len(self.cues)
        steps_back = np.flatnonzero(np.diff(self.outcomes) < 0) + 1
        return (
            0 <= self.word_cues <= cues - 2
            and self.kinds.shape == (2, len(vectors.labels))
            and self.blocks.ndim == 2
            and self.foci.shape == (len(self.foci),) * 2
            and self.losses.shape[1:] == (len(self.outcome_names),)
            and 0 <= self.foci.min() <= self.foci.max() < len(self.losses)
            and min(self.kinds.min(), self.blocks.min(), self.outcomes.min()) >= 0
            and bool(np.all(self.kinds.max(axis=1) < self.blocks.shape))
            and self.blocks.max() < len(self.starts) - 1
            and (self.starts[0], self.starts[-1]) == (0, chunks)
            and bool(np.all(np.diff(self.starts) > 0) and np.isin(steps_back, self.starts).all())
            and self.outcomes.max() < len(self.outcome_names)
            and self.slots.shape == (chunks, vectors.edges(cues, self.word_cues)[-1])
            and self.values.shape == (chunks, cues)
            and self.counts.shape == self.base.shape == self.units.shape == (chunks,)
            and bool(np.isfinite(self.base + self.units).all())
        )
