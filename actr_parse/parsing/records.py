"""What parsers return about single sentences."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.memory.prototypes import PrototypeTable
from actr_parse.memory.table import ChunkTable, Symbols
from actr_parse.trees.node import Node


class Parsed(NamedTuple):
    """A tree over exactly the sentence's words. If the parser `failed`, it joins fragments."""

    tree: Node
    failed: bool = False


@dataclass(frozen=True)
class RetrievedChunk:
    """Its activation is its base level plus the `spreading` from each cue."""

    step: str
    activation: float
    base_level: float
    count: int
    values: dict[str, str]
    spreading: dict[str, float]


@dataclass(frozen=True)
class Retrieval:
    """The step that was taken, the cues that asked for it, and the chunks that answered."""

    step: str
    activation: float
    cues: dict[str, str]
    chunks: tuple[RetrievedChunk, ...]


@dataclass(frozen=True)
class TokenExplanation:
    """`stack` is the partial parse after the token; `row` is its displayed word."""

    token: str
    row: int
    tag: str
    stack: tuple[Node, ...]
    retrievals: tuple[Retrieval, ...]


UNKNOWN_VALUE = "(unknown)"


def named_cues(
    table: ChunkTable | PrototypeTable, symbols: Symbols, values: Ints
) -> dict[str, str]:
    names = [symbols.names[value] if value >= 0 else UNKNOWN_VALUE for value in values]
    return dict(zip(table.cues, names, strict=True))


def retrieved_chunks(
    table: ChunkTable, symbols: Symbols, query: Ints, chunks: Ints, weights: Floats
) -> tuple[RetrievedChunk, ...]:
    """The `chunks` that `query` retrieved, with their activations term by term."""
    chunks = chunks[chunks >= 0]
    return tuple(
        RetrievedChunk(
            step=table.outcome_names[table.outcomes[chunk]],
            activation=float(table.base[chunk] + np.sum(spreading)),
            base_level=float(table.base[chunk]),
            count=int(table.counts[chunk]),
            values=named_cues(table, symbols, table.values[chunk]),
            spreading=dict(zip(table.cues, spreading.tolist(), strict=True)),
        )
        for chunk, spreading in zip(
            chunks, table.contributions(query, chunks, weights), strict=True
        )
    )
