"""A network with its words and decisions: a batch of sentences in, trees and measures out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from actr_parse.parsing.neural.decisions import Inventory
from actr_parse.parsing.neural.measures import BIT, measures
from actr_parse.parsing.neural.network import Network
from actr_parse.parsing.neural.search import WordBeams, derivations, prefer_finished, search
from actr_parse.parsing.neural.settings import Settings
from actr_parse.parsing.neural.vocabulary import Vocabulary
from actr_parse.trees.node import Node

BATCH_PARSES = 1024  # enough rows to keep the processor busy, and few enough for its cache

Tokens = Sequence[str]


@dataclass(frozen=True)
class NeuralModel:
    """`record` tells how it was trained. The sentences of a batch must come longest first."""

    vocabulary: Vocabulary
    inventory: Inventory
    settings: Settings
    network: Network
    record: dict[str, Any] = field(default_factory=dict)

    def pad(self, rows: Sequence[Any]) -> Tensor:
        """Sentences of numbers as one tensor, (positions, sentences, numbers)."""
        padded = pad_sequence([torch.as_tensor(row) for row in rows])
        return padded.to(self.network.null_tops.device)

    def encode(self, batch: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        tokens = self.pad([list(map(self.vocabulary.encode, sentence)) for sentence in batch])
        return tokens, tokens.new_tensor([len(sentence) for sentence in batch])

    def beams(
        self, batch: Sequence[Tokens], width: int, max_depth: int, extended: bool
    ) -> Iterator[WordBeams]:
        self.network.eval()
        return search(self.network, *self.encode(batch), width, max_depth, extended)

    @torch.no_grad()
    def best_derivations(
        self, batch: Sequence[Tokens], width: int, max_depth: int, most: int
    ) -> tuple[Tensor, Tensor]:
        return derivations(list(self.beams(batch, width, max_depth, extended=True)), most)

    def trees(self, batch: Sequence[Tokens], width: int, max_depth: int) -> list[Node]:
        """By a search that knows where each sentence ends, and glances at the next word."""
        return self._trees(batch, self.best_derivations(batch, width, max_depth, 1)[0])

    @torch.no_grad()
    def read(
        self, batch: Sequence[Tokens], width: int, max_depth: int
    ) -> tuple[list[Node], list[np.ndarray]]:
        """Without look-ahead: trees, perhaps unfinished, and a row of `COLUMNS` for each token."""
        history = list(self.beams(batch, width, max_depth, extended=False))
        found = pad_sequence(list(map(measures, history))).cpu().numpy()
        tables = [found[row, : len(sentence)] for row, sentence in enumerate(batch)]
        for table, sentence in zip(tables, batch, strict=True):
            table[:, 0] -= np.array(list(map(self.vocabulary.log_share, sentence))) / BIT
        steps, _ = derivations(list(map(prefer_finished, history)), 1)
        return self._trees(batch, steps), tables

    def _trees(self, batch: Sequence[Tokens], steps: Tensor) -> list[Node]:
        return [
            self.inventory.tree(sentence, steps[: len(sentence), row, 0].tolist())
            for row, sentence in enumerate(batch)
        ]


def search_batches(sentences: Sequence[Tokens], width: int) -> list[list[int]]:
    """The sentences' numbers, longest first, in batches that suit a beam of this width."""
    order = sorted(range(len(sentences)), key=lambda number: -len(sentences[number]))
    size = min(max(BATCH_PARSES // width, 1), 128)
    return [order[start : start + size] for start in range(0, len(order), size)]


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"
