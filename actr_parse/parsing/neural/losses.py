"""The two training objectives. Their l2 term is the optimiser's weight decay."""

from collections.abc import Sequence

import torch
from torch import Tensor

from actr_parse.parsing.neural.examples import Example
from actr_parse.parsing.neural.model import NeuralModel
from actr_parse.parsing.neural.network import Network
from actr_parse.trees.score import bracket_counts

OUTLOOK_WEIGHT = 0.3


def _present(batch: Sequence[Example], like: Tensor) -> Tensor:
    """Which (position, sentence) places hold a token and not padding."""
    lengths = like.new_tensor([len(example.words) for example in batch])
    return torch.arange(len(like), device=like.device)[:, None] < lengths


def cross_entropy(parser: NeuralModel, network: Network, batch: Sequence[Example]) -> Tensor:
    """−ln P(words, gold derivation), summed over the batch (equation 15)."""
    tokens = parser.pad([example.tokens for example in batch])
    steps = parser.pad([example.steps for example in batch])
    scores = network(tokens, steps, max(example.depth for example in batch))
    total = scores.words + scores.tags + scores.tops + scores.bottoms
    if network.training:
        total = total + OUTLOOK_WEIGHT * scores.outlook
    return -(total * _present(batch, tokens)).sum()


def reinforce(parser: NeuralModel, network: Network, batch: Sequence[Example]) -> Tensor:
    """−E[(F − b) ln P(parse | words)], summed over the batch (equation 16).

    P(parse | words) is normalised over a beam. The expectation is then a short sum, and is
    taken exactly: that has the gradient of sampling, without its variance.
    """
    settings, width = parser.settings, parser.settings.reinforce_beam
    sentences = [example.words for example in batch]
    steps, found = parser.best_derivations(sentences, width, settings.max_depth, most=width)
    rewards = torch.zeros_like(found)
    for row, place in found.isfinite().nonzero().tolist():
        words = sentences[row]
        guess = parser.inventory.tree(words, steps[: len(words), row, place].tolist())
        matched, gold, guessed = bracket_counts(batch[row].tree, guess)
        rewards[row, place] = 2 * matched / max(gold + guessed, 1)

    tokens = parser.pad([example.tokens for example in batch])
    network.eval()  # dropout would differ between a sentence's parses, and drown their contrast
    scores = network(tokens.repeat_interleave(width, 1), steps.flatten(1, 2), settings.max_depth)
    joint = (scores.words + scores.tops + scores.bottoms).view(len(tokens), -1, width)
    joint = (joint * _present(batch, tokens)[..., None]).sum(0)
    return reinforce_loss(joint.masked_fill(~found.isfinite(), -1e9), rewards)


def reinforce_loss(joint: Tensor, rewards: Tensor) -> Tensor:
    """From ln P(words, parse) and F, both (sentences, parses). The baseline b is F's mean."""
    log_posterior = joint.log_softmax(1)
    posterior = log_posterior.detach().exp()
    baseline = (posterior * rewards).sum(1, keepdim=True)
    return -(posterior * (rewards - baseline) * log_posterior).sum()
