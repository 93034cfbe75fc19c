"""What a beam says about the effort of reading a word. Scores come in nats and leave in bits."""

import math

import torch
from torch import Tensor

from actr_parse.parsing.neural.search import WordBeams

BIT = math.log(2)


def surprisal(before: Tensor, word: Tensor) -> Tensor:
    """−log P(word | earlier words), summed over the parses on the beam (equation 1)."""
    return (before.logsumexp(1) - (before + word).logsumexp(1)) / BIT


def syntactic_surprisal(before: Tensor, word: Tensor) -> Tensor:
    """KL divergence of the belief in earlier parses after the word from that before it."""
    posterior = (before + word).softmax(1)
    return (surprisal(before, word) + (posterior * word).sum(1) / BIT).clamp(min=0)


def entropy(after: Tensor) -> Tensor:
    return torch.special.entr(after.softmax(1)).sum(1) / BIT


def expected_depth(after: Tensor, depth: Tensor) -> Tensor:
    """Fragments in store, weighted by the probability of each parse (Wu et al. 2010)."""
    return (after.softmax(1) * depth).sum(1)


COLUMNS = ("surprisal", "syntactic_surprisal", "entropy", "depth", "recovered")


def measures(beams: WordBeams) -> Tensor:
    """A row of `COLUMNS` per sentence."""
    columns = [
        surprisal(beams.before, beams.word),
        syntactic_surprisal(beams.before, beams.word),
        entropy(beams.after),
        expected_depth(beams.after, beams.depth),
        beams.recovered,
    ]
    return torch.stack(columns, 1)
