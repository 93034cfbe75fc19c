"""Learning latent subtypes from a treebank: split every common symbol in two, run EM, repeat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from actr_parse.arrays import Floats, Longs
from actr_parse.compiled import compiled
from actr_parse.errors import InputError
from actr_parse.language.penn.normalise import bare
from actr_parse.parsing.pcfg.grammar import Pcfg, per_parent
from actr_parse.progress import track
from actr_parse.transitions.left_corner.binarise import binarise, to_the_left
from actr_parse.trees.node import Node


@dataclass(frozen=True)
class Training:
    """A symbol is split while each half would keep `uses_per_subtype` uses."""

    splits: int = 3
    iterations: int = 30
    uses_per_subtype: int = 40
    rule_smoothing: float = 0.03
    word_smoothing: float = 0.1
    seed: int = 0


def train_grammar(trees: Sequence[Node], settings: Training = Training()) -> Pcfg:
    grammar, nodes, roots = _count(trees)
    symbols = np.concatenate([grammar.rules[nodes[nodes[:, 1] >= 0, 0], 0],
                              grammar.entries[nodes[nodes[:, 1] < 0, 0], 1]])  # fmt: skip
    uses = np.bincount(symbols)
    random = np.random.default_rng(settings.seed)
    for step in track(range(settings.splits * settings.iterations), "Training the grammar"):
        if step % settings.iterations == 0:
            doubled = uses >= 2 * grammar.sizes * settings.uses_per_subtype
            grammar = _split(grammar, doubled, random)
        grammar = em_step(grammar, nodes, roots, settings)[0]
    return grammar


def _count(trees: Sequence[Node]) -> tuple[Pcfg, Longs, Longs]:
    """The unsplit grammar; the trees' nodes, children first; and where each tree ends.

    A node is (rule, left node, right node, symbol), or (entry, -1, -1, symbol).
    """
    flat: list[tuple[str, str | None, int, int]] = []
    roots = []
    for tree in trees:
        waiting = [(binarise(bare(tree), to_the_left), False)]
        done: list[int] = []
        while waiting:
            node, opened = waiting.pop()
            if node.children and not opened:
                waiting += [(node, True), (node.children[1], False), (node.children[0], False)]
                continue
            right, left = (done.pop(), done.pop()) if node.children else (-1, -1)
            done.append(len(flat))
            flat.append((node.label, node.word, left, right))
        roots.append(len(flat) - 1)
    phrases = sorted({label for label, word, _, _ in flat if word is None})
    if not phrases:
        raise InputError("A grammar cannot be learnt from one-word sentences alone.")
    preterminals = sorted({label for label, word, _, _ in flat if word is not None})
    words = sorted({word for _, word, _, _ in flat if word is not None})
    keys = [(label, True) for label in phrases] + [(label, False) for label in preterminals]
    symbol_of = {key: number for number, key in enumerate(keys)}
    word_of = {word: number for number, word in enumerate(words)}
    symbol = np.array([symbol_of[label, word is None] for label, word, _, _ in flat])
    nodes = np.array([(0, left, right, 0) for _, _, left, right in flat])
    nodes[:, 3] = symbol
    inner = nodes[:, 1] >= 0
    by_left = np.column_stack([symbol[nodes[inner, 1]], symbol[inner], symbol[nodes[inner, 2]]])
    rules, nodes[inner, 0], rule_counts = np.unique(
        by_left, axis=0, return_inverse=True, return_counts=True
    )
    rules = np.ascontiguousarray(rules[:, [1, 0, 2]])
    pairs = np.column_stack([[word_of[w] for _, w, _, _ in flat if w is not None], symbol[~inner]])
    entries, nodes[~inner, 0], entry_counts = np.unique(
        pairs, axis=0, return_inverse=True, return_counts=True
    )
    grammar = Pcfg(
        tuple(phrases),
        tuple(preterminals),
        tuple(words),
        np.ones(len(keys), dtype=np.int64),
        rules,
        per_parent(rule_counts.astype(float)[:, None, None, None], rules),
        np.bincount(symbol[roots], minlength=len(keys))[:, None] / len(roots),
        entries,
        entry_counts.astype(float)[:, None],
    )
    return grammar, nodes, np.array(roots)


def _split(grammar: Pcfg, doubled: np.ndarray, random: np.random.Generator) -> Pcfg:
    """Each half takes half of its subtype's uses. A little noise lets EM tell the halves apart."""
    sizes = grammar.sizes * (1 + doubled)
    new, old = np.arange(sizes.max()), np.arange(grammar.sizes.max())
    parents = new[None, :] // (1 + doubled)[:, None]
    share = (parents[:, :, None] == old) * (new < sizes[:, None])[:, :, None]
    share = share / (1 + doubled)[:, None, None]
    rules = grammar.rule_probabilities
    for symbols in grammar.rules.T:  # each pass widens the first axis and moves it to the end
        rules = np.einsum("rabc,rna->rbcn", rules, share[symbols])
    counts = np.einsum("ea,ena->en", grammar.entry_counts, share[grammar.entries[:, 1]])
    return replace(
        grammar,
        sizes=sizes,
        rule_probabilities=per_parent(rules * random.uniform(0.9, 1.1, rules.shape), grammar.rules),
        root=np.einsum("sa,sna->sn", grammar.root, share),
        entry_counts=counts * random.uniform(0.9, 1.1, counts.shape),
    )


def em_step(grammar: Pcfg, nodes: Longs, roots: Longs, settings: Training) -> tuple[Pcfg, float]:
    """The re-estimated grammar, and the trees' log-likelihood under the old one."""
    tags = grammar.entries[:, 1]
    totals = np.zeros(grammar.root.shape)
    np.add.at(totals, tags, grammar.entry_counts)
    emissions = grammar.entry_counts / np.maximum(totals, 1e-300)[tags]
    emissions = _smooth(emissions, grammar.sizes[tags], settings.word_smoothing)
    rules, words, root, log_likelihood = _expected_counts(
        nodes,
        roots,
        grammar.sizes,
        np.ascontiguousarray(grammar.rule_probabilities),
        emissions,
        grammar.root,
    )
    rules = per_parent(rules, grammar.rules)
    rules = _smooth(rules, grammar.sizes[grammar.rules[:, 0]], settings.rule_smoothing)
    new = replace(grammar, rule_probabilities=rules, entry_counts=words, root=root / len(roots))
    return new, log_likelihood


def _smooth(probabilities: Floats, sizes: Longs, weight: float) -> Floats:
    """Move each subtype's probabilities (axis 1) towards the mean of its symbol's subtypes."""
    exists = np.arange(probabilities.shape[1]) < sizes[:, None]
    share = (exists / sizes[:, None]).reshape(exists.shape + (1,) * (probabilities.ndim - 2))
    return (1 - weight) * probabilities + weight * share * probabilities.sum(axis=1, keepdims=True)


@compiled(fastmath=True)
def _expected_counts(
    nodes: Longs, roots: Longs, sizes: Longs, rules: Floats, emissions: Floats, root: Floats
) -> tuple[Floats, Floats, Floats, float]:
    """Inside-outside over the subtypes of fixed trees. Inside vectors are scaled to sum to 1."""
    inside = np.zeros((len(nodes), root.shape[1]))
    outside = np.zeros_like(inside)
    scales = np.empty(len(nodes))
    for n, (which, left, right, symbol) in enumerate(nodes):
        for a in range(sizes[symbol]):
            if left < 0:
                inside[n, a] = emissions[which, a]
                continue
            for b in range(sizes[nodes[left, 3]]):
                below = 0.0
                for c in range(sizes[nodes[right, 3]]):
                    below += rules[which, a, b, c] * inside[right, c]
                inside[n, a] += below * inside[left, b]
        scales[n] = inside[n].sum()
        inside[n] /= scales[n]
    log_likelihood = np.log(scales).sum()
    rule_counts, word_counts = np.zeros_like(rules), np.zeros_like(emissions)
    root_counts = np.zeros_like(root)
    for n in roots:
        total = (root[nodes[n, 3]] * inside[n]).sum()
        log_likelihood += np.log(total)
        outside[n] = root[nodes[n, 3]] / total
        root_counts[nodes[n, 3]] += outside[n] * inside[n]
    for n in range(len(nodes) - 1, -1, -1):
        which, left, right, symbol = nodes[n]
        for a in range(sizes[symbol]):
            if left < 0:
                word_counts[which, a] += outside[n, a] * inside[n, a]
                continue
            above = outside[n, a] / scales[n]
            for b in range(sizes[nodes[left, 3]]):
                for c in range(sizes[nodes[right, 3]]):
                    weight = above * rules[which, a, b, c]
                    outside[left, b] += weight * inside[right, c]
                    outside[right, c] += weight * inside[left, b]
                    rule_counts[which, a, b, c] += weight * inside[left, b] * inside[right, c]
    return rule_counts, word_counts, root_counts, log_likelihood
