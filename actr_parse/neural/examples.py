"""A treebank as batches of numbered derivations."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from actr_parse.errors import InputError
from actr_parse.files import StrPath
from actr_parse.neural.decisions import build_inventory
from actr_parse.neural.network import Network
from actr_parse.neural.parser import Parser
from actr_parse.neural.settings import Settings
from actr_parse.neural.vocabulary import build_vocabulary
from actr_parse.transitions.left_corner import NULL, Decision, depths
from actr_parse.trees.node import Node

BATCH_SENTENCES = 256


class Example(NamedTuple):
    tree: Node
    words: list[str]
    tokens: Tensor
    steps: Tensor
    depth: int


def new_parser(
    derivations: Sequence[Sequence[Decision]], vectors: StrPath, settings: Settings
) -> Parser:
    """An untrained parser with the words and decisions of these derivations."""
    inventory = build_inventory(derivations)
    if all(top == NULL for _, top in inventory.tops):
        raise InputError("The treebank has no tree of two or more words, so nothing to learn.")
    steps = [step for derivation in derivations for step in derivation]
    vocabulary = build_vocabulary((step.word for step in steps), vectors, settings)
    torch.manual_seed(settings.seed)
    return Parser(vocabulary, inventory, settings, Network(vocabulary, inventory, settings))


def make_examples(
    parser: Parser, trees: Sequence[Node], derivations: Sequence[Sequence[Decision]]
) -> tuple[list[Example], Counter[str]]:
    """The trees that the parser can derive, and a count of the others by reason."""
    settings = parser.settings
    spellings = {step.word for derivation in derivations for step in derivation}
    encoded = {word: parser.vocabulary.encode(word) for word in spellings}
    examples = []
    left_out: Counter[str] = Counter()
    for tree, derivation in zip(trees, derivations, strict=True):
        depth, steps = max(depths(derivation)), parser.inventory.encode(derivation)
        if len(derivation) > settings.max_tokens:
            left_out[f"longer than {settings.max_tokens} tokens"] += 1
        elif depth > settings.max_depth:
            left_out[f"deeper than {settings.max_depth}"] += 1
        elif steps is None:
            left_out["with a very rare category"] += 1
        else:
            words = [step.word for step in derivation]
            tokens = torch.tensor([encoded[word] for word in words])
            examples.append(Example(tree, words, tokens, torch.tensor(steps), depth))
    return examples, left_out


def make_batches(
    examples: Sequence[Example], tokens: int, random: np.random.Generator
) -> list[list[Example]]:
    """Batches of like length in random order, each with its longest sentence first."""
    shuffled = [examples[number] for number in random.permutation(len(examples))]
    ordered = sorted(shuffled, key=lambda example: -len(example.words))
    batches, start = [], 0
    while start < len(ordered):
        size = min(max(tokens // len(ordered[start].words), 1), BATCH_SENTENCES)
        batches.append(ordered[start : start + size])
        start += size
    return [batches[number] for number in random.permutation(len(batches))]
