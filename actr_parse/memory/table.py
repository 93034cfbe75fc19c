"""Chunks of one type: the cue values that each holds, its outcome, and its number of uses."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from actr_parse.arrays import Floats, Ints
from actr_parse.errors import InputError, suggestion
from actr_parse.memory.activation import base_level

if TYPE_CHECKING:
    from actr_parse.memory.top_k import Index


MAX_WEIGHT = 1e6
MAX_KINDS = 64


class Symbols:
    """Numbers for the strings in a memory's chunks. 0 is the empty slot; −1 matches nothing."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = list(dict.fromkeys(["", *names]))
        self._numbers = {name: number for number, name in enumerate(self.names)}

    def add(self, name: str) -> int:
        number = self._numbers.setdefault(name, len(self.names))
        if number == len(self.names):
            self.names.append(name)
        return number

    def find(self, name: str) -> int:
        return self._numbers.get(name, -1)

    def __len__(self) -> int:
        return len(self.names)


def check_cue_weights(weights: Mapping[str, float], cues: Collection[str]) -> None:
    for cue, weight in weights.items():
        if cue not in cues:
            raise InputError(f"The memory has no cue '{cue}'. {suggestion(cue, cues)}")
        if not isinstance(weight, Real) or not 0 <= float(weight) <= MAX_WEIGHT:
            raise InputError(
                f"The weight of the cue '{cue}' must be a number from 0 to "
                f"{MAX_WEIGHT:,.0f}, not {weight!r}."
            )


@dataclass(frozen=True, eq=False)
class ChunkTable:
    """A chunk is a row of `values`, one symbol for each cue, and the outcome that it proposes.

    A retrieval can be limited to some `outcome_kinds`. `counts` are uses in a treebank of `words`
    words. `sources` gives the one sentence in which a chunk was used, or −1 for several.
    `weights` are the cues' W, and `noise` is the s of the Boltzmann shares, or 0 for votes.
    """

    cues: tuple[str, ...]
    values: Ints
    outcomes: Ints
    outcome_names: tuple[str, ...]
    outcome_kinds: Ints
    counts: Ints
    sources: Ints
    words: int
    weights: Floats
    noise: float

    def __len__(self) -> int:
        return len(self.outcomes)

    @cached_property
    def base(self) -> Floats:
        """Each chunk's base level."""
        counts = np.unique(self.counts)
        return base_level(counts / self.words)[np.searchsorted(counts, self.counts)]

    @cached_property
    def index(self) -> "Index":
        from actr_parse.memory.top_k import build_index  # numba is slow to import

        kinds = self.outcome_kinds[self.outcomes]
        return build_index(self.values, self.base, self.outcomes, kinds, self.sources)

    def weights_with(self, changes: Mapping[str, float]) -> Floats:
        """The stored weights, with some replaced. A weight of 0 hides its cue."""
        check_cue_weights(changes, self.cues)
        return np.array(
            [changes.get(*own) for own in zip(self.cues, self.weights, strict=True)], float
        )

    def retrieve(
        self,
        queries: ArrayLike,
        k: int,
        weights: Floats | None = None,
        allowed: ArrayLike | None = None,
        skip: ArrayLike | None = None,
    ) -> tuple[Ints, Floats]:
        """The k most active chunks for each row of `queries`, best first, and their activations."""
        from actr_parse.memory.top_k import ANY, NO_SOURCE, retrieve_each

        rows = np.ascontiguousarray(queries, np.int32)
        weights = np.ascontiguousarray(self.weights if weights is None else weights, float)
        if k < 1 or not rows.shape[1:] == weights.shape == (len(self.cues),) or weights.min() < 0:
            raise ValueError("A retrieval needs k ≥ 1, and a value and a weight ≥ 0 for each cue.")
        kinds = np.full(len(rows), ANY if allowed is None else allowed, np.int64)
        sources = np.full(len(rows), NO_SOURCE if skip is None else skip, np.int64)
        return retrieve_each(self.index, rows, weights, kinds, sources, k)

    def contributions(self, query: Ints, chunks: Ints, weights: Floats | None = None) -> Floats:
        """What each cue spreads to each of `chunks`: W·(S − ln fan) if they match, or else 0."""
        held = self.values[chunks]
        strengths = self.index.strengths[np.arange(len(self.cues)), held]
        return (held == query) * strengths * (self.weights if weights is None else weights)


def _sorted_runs(rows: np.ndarray, columns: list[int], last: Ints) -> tuple[np.ndarray, np.ndarray]:
    """The order of rows by `columns` and then `last`, and where each run of equals begins."""
    largest = max(rows.max(initial=0), last.max(initial=0))
    # Big-endian numbers sort as their bytes do, which is far quicker than a sort for each cue.
    keys = np.empty((len(rows), len(columns) + 1), ">u2" if largest < 2**16 else ">u4")
    keys[:, np.argsort(columns)], keys[:, -1] = rows, last
    strings = keys.view(f"S{keys.shape[1] * keys.itemsize}").ravel()
    order = np.argsort(strings, kind="stable")
    strings = strings[order]
    return order, np.flatnonzero(np.append(len(rows) > 0, strings[1:] != strings[:-1]))


def make_table(
    cues: Sequence[str],
    values: ArrayLike,
    outcomes: ArrayLike,
    outcome_names: Sequence[str],
    *,
    words: int,
    sort_by: Sequence[str] = (),
    outcome_kinds: ArrayLike | None = None,
    sources: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    noise: float = 1.0,
) -> ChunkTable:
    """Merge equal uses (rows of `values`, with their outcomes) into chunks.

    Chunks are sorted by the cues in `sort_by`, then by the others. Retrieval is fastest if
    heavily weighted cues with few values come first.
    """
    rows = np.asarray(values).reshape(-1, len(cues))
    proposed = np.asarray(outcomes, np.int32)
    columns = [cues.index(cue) for cue in dict.fromkeys([*sort_by, *cues])]
    order, starts = _sorted_runs(rows, columns, proposed)
    used_in = np.full(len(rows), -1 if sources is None else sources, np.int32)[order]
    earliest, latest = np.minimum.reduceat(used_in, starts), np.maximum.reduceat(used_in, starts)
    return ChunkTable(
        cues=tuple(cues),
        values=rows[order[starts]].astype(np.int32, copy=False),
        outcomes=proposed[order[starts]],
        outcome_names=tuple(outcome_names),
        outcome_kinds=np.full(
            len(outcome_names), 0 if outcome_kinds is None else outcome_kinds, np.int32
        ),
        counts=np.diff(starts, append=len(rows)).astype(np.int32),
        sources=np.where(earliest == latest, earliest, np.int32(-1)),
        words=words,
        weights=np.full(len(cues), 1.0 if weights is None else weights, float),
        noise=noise,
    )
