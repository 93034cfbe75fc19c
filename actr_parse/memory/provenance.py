"""Where a memory's chunks came from."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from actr_parse.trees.node import Node, tagged_words

if TYPE_CHECKING:
    from actr_parse.data.corpora.treebanks import Treebank


def fingerprints(sentences: Iterable[Sequence[str]]) -> NDArray[np.uint64]:
    """A hash of each sentence's words, so that no change of annotation disguises it."""
    digests = (hashlib.blake2b("".join(s).encode(), digest_size=8).digest() for s in sentences)
    return np.frombuffer(b"".join(digests), "<u8")


def _words(trees: Iterable[Node]) -> list[list[str]]:
    return [[word for word, _ in tagged_words(tree)] for tree in trees]


@dataclass(frozen=True, eq=False)
class Provenance:
    """`harvest` on `corpora` makes the memory again, if their `hashes` have not changed.

    `left_out` counts the trees that gave no chunks, by reason.
    """

    corpora: tuple[str, ...] = ()
    hashes: Mapping[str, str] = field(default_factory=dict)
    trees: int = 0
    words: int = 0
    left_out: Mapping[str, int] = field(default_factory=dict)
    fingerprints: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))

    @classmethod
    def of(
        cls,
        treebank: "Treebank",
        used_trees: Sequence[Node] | None = None,
        left_out: Mapping[str, int] | None = None,
    ) -> "Provenance":
        sentences = _words(treebank.trees if used_trees is None else used_trees)
        reasons = {**treebank.left_out, **(left_out or {})}
        return cls(
            corpora=tuple(treebank.sources),
            hashes=dict(treebank.hashes),
            trees=len(sentences),
            words=sum(map(len, sentences)),
            left_out={reason: count for reason, count in reasons.items() if count},
            fingerprints=np.unique(fingerprints(sentences)),
        )

    def has_seen(self, trees: Iterable[Node]) -> NDArray[np.bool_]:
        """For each tree, whether the memory was harvested from its sentence."""
        return np.isin(fingerprints(_words(trees)), self.fingerprints)
