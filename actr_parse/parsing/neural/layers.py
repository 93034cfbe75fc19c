"""The parser's building blocks."""

import numpy as np
import torch
from torch import Tensor, nn

from actr_parse.parsing.neural.settings import Settings
from actr_parse.parsing.neural.spelling import CASES, SUFFIX_BUCKETS
from actr_parse.parsing.neural.vectors import STEPS_PER_SD
from actr_parse.parsing.neural.vocabulary import GROUP_SIZE, TRAINED_WORDS, UNKNOWN, Vocabulary

Memory = tuple[Tensor, ...]
"""An LSTM's cell and hidden vectors, layer by layer. The last is its output."""

NEVER = -1e4  # a logit that no softmax notices, without the NaNs that infinity breeds
MANY_ROWS = 64


def _in_wide_search(x: Tensor) -> bool:
    plain = x.is_cpu and x.dtype == torch.float32 and not torch.is_grad_enabled()
    return plain and x.numel() >= MANY_ROWS * x.shape[-1]


class Linear(nn.Linear):
    """Search goes through oneDNN, which on AMD processors is twice as fast as torch's default."""

    def forward(self, x: Tensor) -> Tensor:
        if _in_wide_search(x) and torch.backends.mkldnn.is_available():
            return super().forward(x.to_mkldnn()).to_dense()
        return super().forward(x)


def tanh(x: Tensor) -> Tensor:
    """In search, by way of the sigmoid, which is several times faster there."""
    return (x + x).sigmoid_().mul_(2).sub_(1) if _in_wide_search(x) else x.tanh()


class CoupledLSTM(nn.Module):
    """One step of an LSTM whose input gate is one minus its forget gate (Greff et al. 2017)."""

    def __init__(self, inputs: int, size: int, layers: int) -> None:
        super().__init__()
        self.size = size
        widths = [inputs] + [size] * (layers - 1)
        self.gates = nn.ModuleList(Linear(width + size, 3 * size) for width in widths)
        for layer in self.gates:
            nn.init.normal_(layer.weight, std=1.5 / layer.in_features**0.5)

    def empty(self, rows: int) -> Memory:
        return (self.gates[0].bias.new_zeros(rows, self.size),) * (2 * len(self.gates))

    def forward(self, x: Tensor, memory: Memory) -> Memory:
        updated = []
        for layer, cell, hidden in zip(self.gates, memory[::2], memory[1::2], strict=True):
            forget, output, candidate = layer(torch.cat([x, hidden], 1)).chunk(3, 1)
            cell = torch.lerp(tanh(candidate), cell, forget.sigmoid())
            x = output.sigmoid() * tanh(cell)
            updated += [cell, x]
        return tuple(updated)


class Dropout(nn.Module):
    """Drops the same units throughout a sentence, which also saves most of the random numbers.

    Input is (sentences, units) or (positions, sentences, units).
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.mask: Tensor | None = None

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        if self.mask is None:
            kept = torch.rand(x.shape[-2:], device=x.device) >= self.rate
            self.mask = kept.to(x.dtype) / (1 - self.rate)
        return x * self.mask


def hidden_layers(inputs: int, size: int, settings: Settings) -> nn.Sequential:
    """A feed-forward network without its last, linear layer. It has at least one other."""
    layers: list[nn.Module] = [Dropout(settings.dropout)]
    for width in [inputs] + [size] * (settings.feed_forward_layers - 2):
        layers += [Linear(width, size), nn.ReLU(inplace=True), Dropout(settings.dropout)]
    return nn.Sequential(*layers)


def feed_forward(inputs: int, size: int, outputs: int, settings: Settings) -> nn.Sequential:
    return hidden_layers(inputs, size, settings).append(Linear(size, outputs))


def log_softmax(logits: Tensor) -> Tensor:
    return logits.log_softmax(-1, dtype=torch.promote_types(logits.dtype, torch.float32))


def pick(values: Tensor, indices: Tensor) -> Tensor:
    """From each vector along the last axis, the value at its index."""
    return values.gather(-1, indices.expand(values.shape[:-1]).unsqueeze(-1)).squeeze(-1)


class Words(nn.Module):
    """Tokens in (the embeddings e and e′ of equation 7) and out (the softmax of equation 4).

    Tokens are rows of numbers in the order of `vocabulary.Token`.
    """

    def __init__(self, vocabulary: Vocabulary, settings: Settings) -> None:
        super().__init__()
        self.dropout = settings.dropout
        self.size = settings.trained_size + settings.pretrained_size
        self.trained_words = min(TRAINED_WORDS, len(vocabulary.groups))
        counts = (self.trained_words, len(CASES), UNKNOWN, SUFFIX_BUCKETS)
        self.trained = nn.ModuleList(nn.Embedding(n, settings.trained_size) for n in counts)
        for table in self.trained:
            nn.init.normal_(table.weight, std=0.1)

        sizes = np.bincount(vocabulary.groups)
        order = np.argsort(vocabulary.groups, kind="stable")
        places = np.empty_like(order)
        places[order] = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
        members = np.zeros((len(sizes), GROUP_SIZE), np.int64)
        members[vocabulary.groups, places] = np.arange(len(order))
        priors = np.full(members.shape, NEVER, np.float32)
        priors[vocabulary.groups, places] = vocabulary.log_frequencies
        for name, array in {
            "pretrained": vocabulary.vectors.astype(np.float32) / STEPS_PER_SD,
            "groups": vocabulary.groups.astype(np.int64),
            "shared": sizes > 1,
            "places": places,
            "members": members,
            "priors": priors,
        }.items():
            self.register_buffer(name, torch.from_numpy(array), persistent=False)

        self.group = Linear(settings.feed_forward_size, len(sizes))
        self.group.bias.data = self.priors.logsumexp(1)
        self.member = Linear(settings.feed_forward_size, settings.pretrained_size)
        self.case_by_context = Linear(settings.feed_forward_size, len(CASES))
        self.case_by_form = Linear(self.size, len(CASES))

    def embed(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's vector, and the logits of its letter case given its form alone."""
        entry, vector, case, spelling, suffix = tokens.unbind(-1)
        own = entry < self.trained_words
        if self.training:  # so that the network learns to manage without, as for rare words
            own &= torch.rand(entry.shape, device=entry.device) >= self.dropout / 2
        by_entry, by_case, by_spelling, by_suffix = self.trained
        trained = by_entry(entry * own) * own[..., None] + by_spelling(spelling) + by_suffix(suffix)
        pretrained = self.pretrained[vector]
        return (
            torch.cat([trained + by_case(case), pretrained], -1),
            self.case_by_form(torch.cat([trained, pretrained], -1)),
        )

    def log_probability(self, contexts: Tensor, tokens: Tensor, cases: Tensor) -> Tensor:
        """ln P of each token in each of its contexts, which are (tokens, contexts, units)."""
        entry, case = tokens[:, 0], tokens[:, 2]
        group = self.groups[entry]
        total = pick(log_softmax(self.group(contexts)), group[:, None])
        total = total + pick(
            log_softmax(self.case_by_context(contexts) + cases[:, None]), case[:, None]
        )
        rare = self.shared[group].nonzero()[:, 0]
        rivals = nn.functional.embedding(self.members[group[rare]], self.pretrained)
        queries = self.member(contexts.index_select(0, rare)) / rivals.shape[-1] ** 0.5
        logits = queries @ rivals.transpose(1, 2) + self.priors[group[rare], None]
        return total.index_add(0, rare, pick(log_softmax(logits), self.places[entry[rare], None]))
