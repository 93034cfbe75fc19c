"""A treebank as batches of numbered derivations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from actr_parse.errors import InputError
from actr_parse.files import StrPath
from actr_parse.parsing.neural.decisions import build_inventory
from actr_parse.parsing.neural.model import NeuralModel
from actr_parse.parsing.neural.network import Network
from actr_parse.parsing.neural.settings import Settings
from actr_parse.parsing.neural.vocabulary import build_vocabulary
from actr_parse.transitions.left_corner.decisions import NULL, Decision, depths
from actr_parse.trees.node import Node

BATCH_SENTENCES = 256


class Example(NamedTuple):
    tree: Node
    words: list[str]
    tokens: Tensor
    steps: Tensor
    depth: int


def new_parser(
    derivations: Sequence[Sequence[Decision]], start: NeuralModel | StrPath, settings: Settings
) -> NeuralModel:
    """A parser with the decisions of these derivations.

    `start` is the source of its pretrained vectors, or a parser whose words and weights it takes.
    """
    inventory = build_inventory(derivations)
    if all(top == NULL for _, top in inventory.tops):
        raise InputError("The treebank has no tree of two or more words, so nothing to learn.")
    if isinstance(start, NeuralModel):
        vocabulary = start.vocabulary
    else:
        words = (step.word for derivation in derivations for step in derivation)
        vocabulary = build_vocabulary(words, start, settings)
    torch.manual_seed(settings.seed)
    parser = NeuralModel(vocabulary, inventory, settings, Network(vocabulary, inventory, settings))
    if isinstance(start, NeuralModel):
        _inherit_weights(parser, start)
    return parser


def _inherit_weights(parser: NeuralModel, earlier: NeuralModel) -> None:
    """Decisions are matched by name. Those that `earlier` lacks keep their random weights."""
    for name, size in asdict(earlier.settings).items():
        if name.endswith(("_size", "_layers")) and getattr(parser.settings, name) != size:
            raise InputError(f"The parser to start from has {name}={size}. Set the same.")
    old = earlier.network.state_dict()
    for name, weights in parser.network.state_dict().items():
        places: list[Sequence[int]] = [range(length) for length in weights.shape]
        sources = list(places)
        for axis, kind in enumerate(parser.network.decision_axes(name)[: weights.dim()]):
            if kind:
                ours, theirs = getattr(parser.inventory, kind), getattr(earlier.inventory, kind)
                places[axis] = [n for n, choice in enumerate(ours) if choice in theirs]
                sources[axis] = [theirs.index(ours[n]) for n in places[axis]]
        weights.numpy()[np.ix_(*places)] = old[name].numpy()[np.ix_(*sources)]


def make_examples(
    parser: NeuralModel, trees: Sequence[Node], derivations: Sequence[Sequence[Decision]]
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
