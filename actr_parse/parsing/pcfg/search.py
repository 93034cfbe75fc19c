"""Left-corner beam search under a latent-annotated PCFG, with the subtypes summed out exactly.

The search alternates between two kinds of hypothesis. A *fragment* A/B sits on the fragment
below it. A *constituent* has just been finished by a word, and sits on a fragment too. Hypotheses
that differ only in how they came about are merged, and their probabilities added; each remembers
its best derivation. Top and bottom decisions are ranked once the next word is seen, so that the
beam holds none that the word rules out. No figure for a word depends on a later word.
"""

from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Longs
from actr_parse.compiled import compiled, inner
from actr_parse.parsing.pcfg.grammar import Pcfg
from actr_parse.transitions.left_corner import decisions as left_corner

NEGLIGIBLE = 1e-7  # of a word's probability; hypotheses with less are not kept
ANY_ROOT = 1e-5  # lets a sentence be of a category that no training tree was
JOIN = -1  # the top decision NULL

_top_allowed = inner(left_corner.top_allowed)
_bottom_allowed = inner(left_corner.bottom_allowed)


class Tables(NamedTuple):
    """A grammar as the search needs it. The last symbol, of one subtype, is the sentence to come.

    `descendants[b, a]` is how often subtype a is expected down the left edge below subtype b.
    """

    phrases: int
    sizes: Longs
    offsets: Longs
    rules: Longs
    first_rule: Longs
    probabilities: Floats
    root: Floats
    descendants: Floats


class Fragments(NamedTuple):
    """`inside[a, b]`: P(the words so far, and then b | a). `forward[b]`: P(all words, then b)."""

    below: Longs
    top: Longs
    bottom: Longs
    depth: Longs
    inside: Floats
    forward: Floats
    source: Longs  # the constituent, and the top decision, of the best derivation
    decision: Longs
    best: Floats  # that derivation's share of the probability


class Constituents(NamedTuple):
    below: Longs
    symbol: Longs
    inside: Floats
    mass: Floats
    source: Longs  # the fragment, and the preterminal, of the best derivation
    tag: Longs
    best: Floats


class Search(NamedTuple):
    """For each word that some hypothesis survived: its probability given the words before it,
    the expected depth at which it arrives, the entropy of the beam in bits, and the best
    derivation's (preterminal, top, bottom)."""

    probability: Floats
    depth: Floats
    entropy: Floats
    decisions: Longs


def make_tables(grammar: Pcfg) -> Tables:
    descendants = np.pad(grammar.left_descendants(), ((0, 1), (0, 1)))
    root = np.append(grammar.flatten(grammar.root), 0.0)
    root[:-1] = (1 - ANY_ROOT) * root[:-1] + ANY_ROOT / (len(root) - 1)
    descendants[-1] = root + root @ descendants
    return Tables(
        len(grammar.phrases),
        np.append(grammar.sizes, 1),
        grammar.offsets,
        grammar.rules,
        np.searchsorted(grammar.rules[:, 1], np.arange(len(grammar.sizes) + 1)),
        np.ascontiguousarray(grammar.rule_probabilities),
        root,
        descendants,
    )


def search(g: Tables, emissions: Floats, beam: int, max_depth: int, to_the_end: bool) -> Search:
    """With `to_the_end`, only derivations that can end with the last word are kept."""
    words, k = len(emissions), g.probabilities.shape[1]
    room = words * beam + 1

    shapes = {"forward": (room, k), "mass": (room,), "best": (room,)}

    def blank(fields: tuple[str, ...], inside: tuple[int, ...]) -> list[np.ndarray]:
        floats = shapes | {"inside": inside}
        return [np.zeros(floats[n]) if n in floats else np.zeros(room, np.int64) for n in fields]

    f = Fragments._make(blank(Fragments._fields, (room, k, k)))
    c = Constituents._make(blank(Constituents._fields, (room, k)))
    f.bottom[0], f.forward[0, 0], f.best[0] = len(g.sizes) - 1, 1.0, 1.0
    starts = emissions + emissions @ g.descendants[:-1, :-1].T  # P(starts with the word | subtype)
    first = float(g.descendants[-1, :-1] @ emissions[0])
    return Search(*_search(g, f, c, emissions, starts, first, beam, max_depth, to_the_end))


@compiled
def _search(
    g: Tables,
    f: Fragments,
    c: Constituents,
    emissions: Floats,
    starts: Floats,
    first: float,
    beam: int,
    max_depth: int,
    to_the_end: bool,
) -> tuple[Floats, Floats, Floats, Longs]:
    words = len(emissions)
    probability, depth, entropy = np.zeros(words), np.zeros(words), np.zeros(words)
    f_start, f_end, c_start, c_end, read = 0, 1, 0, 0, 0
    total, before = first, 1.0
    for t in range(words):
        if t > 0:
            left = words - t if to_the_end else -1
            before = c.mass[c_start:c_end].sum() - _endings(g, c, c_start, c_end).sum()
            choices, scores = _rank_rules(g, f, c, c_start, c_end, starts[t], left, max_depth)
            total = scores.sum()
            if not total > 0:
                break
            f_start = f_end
            f_end = _add_fragments(g, f, c, f_end, choices, scores, _best(scores, beam))
        c_start = c_end
        c_end = _add_constituents(g, f, c, f_start, f_end, c_end, emissions[t] / total, beam)
        shares = c.mass[c_start:c_end] / c.mass[c_start:c_end].sum()
        probability[t] = total / before
        for place, share in enumerate(shares):
            depth[t] += share * (f.depth[c.below[c_start + place]] + 1)
            entropy[t] -= share * np.log2(share)
        read += 1
    ends = _endings(g, c, c_start, c_end)
    mass = ends if ends.max() > 0 else c.mass[c_start:c_end]
    at = c_start + np.argmax(mass * c.best[c_start:c_end])
    decisions = np.full((read, 3), JOIN)
    for t in range(read - 1, -1, -1):
        decisions[t, 0], fragment = c.tag[at], c.source[at]
        if t > 0:
            decisions[t - 1, 1], decisions[t - 1, 2] = f.decision[fragment], f.bottom[fragment]
            at = f.source[fragment]
    return probability[:read], depth[:read], entropy[:read], decisions


@compiled
def _best(scores: Floats, beam: int) -> Longs:
    kept = np.flatnonzero(scores > NEGLIGIBLE * scores.sum())
    return kept[np.argsort(-scores[kept], kind="mergesort")[:beam]]


@compiled
def _endings(g: Tables, c: Constituents, start: int, end: int) -> Floats:
    """The probability that each constituent is the whole sentence."""
    mass = np.zeros(end - start)
    for n in range(start, end):
        if c.below[n] == 0:
            for a in range(g.sizes[c.symbol[n]]):
                mass[n - start] += g.root[g.offsets[c.symbol[n]] + a] * c.inside[n, a]
    return mass


@inner(fastmath=True, forceinline=True)
def _expected(g: Tables, f: Fragments, fragment: int, symbol: int, subtype: int) -> float:
    """The forward probability of a subtype that starts here, further down than the bottom."""
    bottom, total = f.bottom[fragment], 0.0
    for b in range(g.sizes[bottom]):
        weight = g.descendants[g.offsets[bottom] + b, g.offsets[symbol] + subtype]
        total += f.forward[fragment, b] * weight
    return total


@compiled(fastmath=True)
def _rank_rules(
    g: Tables,
    f: Fragments,
    c: Constituents,
    start: int,
    end: int,
    starts: Floats,
    words_left: int,
    max_depth: int,
) -> tuple[Longs, Floats]:
    """Each (constituent, rule, whether it joins), with its probability up to the next word."""
    k = c.inside.shape[1]
    symbols = c.symbol[start:end]
    onward = np.zeros((len(g.rules), k, k))  # P(left child, and then the word | parent)
    for symbol in np.unique(symbols):
        for r in range(g.first_rule[symbol], g.first_rule[symbol + 1]):
            parent, right = g.rules[r, 0], g.rules[r, 2]
            for a in range(g.sizes[parent]):
                for b in range(g.sizes[symbol]):
                    for d in range(g.sizes[right]):
                        onward[r, a, b] += (
                            g.probabilities[r, a, b, d] * starts[g.offsets[right] + d]
                        )
    room = 2 * (g.first_rule[symbols + 1] - g.first_rule[symbols]).sum()
    choices, scores, found = np.empty((room, 3), np.int64), np.empty(room), 0
    expected = np.zeros(k)
    for n in range(start, end):
        below, symbol, last_parent = c.below[n], c.symbol[n], -1
        for r in range(g.first_rule[symbol], g.first_rule[symbol + 1]):
            parent, word_next = g.rules[r, 0], g.rules[r, 2] >= g.phrases
            if parent != last_parent:
                last_parent = parent
                for a in range(g.sizes[parent]):
                    expected[a] = _expected(g, f, below, parent, a)
            as_top = as_bottom = 0.0
            for a in range(g.sizes[parent]):
                inside = 0.0
                for b in range(g.sizes[symbol]):
                    inside += onward[r, a, b] * c.inside[n, b]
                as_top += expected[a] * inside
                as_bottom += f.forward[below, a] * inside
            for joins in range(1 + (parent == f.bottom[below])):
                depth, score = f.depth[below] + 1 - joins, as_bottom if joins else as_top
                if (
                    score > 0
                    and _top_allowed(depth, words_left, max_depth)
                    and _bottom_allowed(depth, word_next, False, words_left)
                ):
                    choices[found, 0], choices[found, 1], choices[found, 2] = n, r, joins
                    scores[found] = score
                    found += 1
    return choices[:found], scores[:found]


@compiled(fastmath=True)
def _add_fragments(
    g: Tables,
    f: Fragments,
    c: Constituents,
    start: int,
    choices: Longs,
    scores: Floats,
    kept: Longs,
) -> int:
    k = c.inside.shape[1]
    places, end = {(-1, -1, -1): -1}, start
    mass, step = np.zeros(len(kept)), np.zeros((k, k))
    for choice in kept:
        n, r, joins = choices[choice]
        parent, left, right = g.rules[r]
        on = c.below[n]
        below, top = (f.below[on], f.top[on]) if joins else (on, parent)
        new = places.setdefault((below, top, right), end)
        if new == end:
            end += 1
            f.below[new], f.top[new], f.bottom[new] = below, top, right
            f.depth[new] = f.depth[below] + 1
        mass[new - start] += scores[choice]
        if scores[choice] * c.best[n] > f.best[new]:
            f.best[new], f.source[new] = scores[choice] * c.best[n], n
            f.decision[new] = JOIN if joins else parent
        step[:] = 0.0
        for a in range(g.sizes[parent]):
            for b in range(g.sizes[left]):
                for d in range(g.sizes[right]):
                    step[a, d] += g.probabilities[r, a, b, d] * c.inside[n, b]
            above = f.forward[on, a] if joins else _expected(g, f, on, parent, a)
            for d in range(g.sizes[right]):
                f.forward[new, d] += above * step[a, d]
                if joins:
                    for x in range(g.sizes[top]):
                        f.inside[new, x, d] += f.inside[on, x, a] * step[a, d]
                else:
                    f.inside[new, a, d] += step[a, d]
    f.best[start:end] /= mass[: end - start]
    return end


@compiled(fastmath=True)
def _add_constituents(
    g: Tables,
    f: Fragments,
    c: Constituents,
    f_start: int,
    f_end: int,
    start: int,
    emission: Floats,
    beam: int,
) -> int:
    """The word finishes the fragment that awaited one word, or else is a constituent itself."""
    tags = len(g.sizes) - 1 - g.phrases
    starts = np.zeros((len(g.descendants), tags))  # P(starts with the tag and word | subtype)
    for bottom in np.unique(f.bottom[f_start:f_end]):
        for b in range(g.offsets[bottom], g.offsets[bottom] + g.sizes[bottom]):
            for tag in range(tags):
                for p in range(g.offsets[g.phrases + tag], g.offsets[g.phrases + tag + 1]):
                    starts[b, tag] += (g.descendants[b, p] + (b == p)) * emission[p]
    scores = np.zeros((f_end - f_start, tags))
    for n in range(f_start, f_end):
        for b in range(g.sizes[f.bottom[n]]):
            for tag in range(tags):
                scores[n - f_start, tag] += (
                    f.forward[n, b] * starts[g.offsets[f.bottom[n]] + b, tag]
                )
    places, end = {(-1, -1): -1}, start
    for choice in _best(scores.ravel(), beam):
        n, tag = f_start + choice // tags, g.phrases + choice % tags
        score, finishes = scores[n - f_start, tag - g.phrases], f.bottom[n] == tag
        below, symbol = (f.below[n], f.top[n]) if finishes else (n, tag)
        new = places.setdefault((below, symbol), end)
        if new == end:
            end += 1
            c.below[new], c.symbol[new] = below, symbol
        c.mass[new] += score
        if score * f.best[n] > c.best[new]:
            c.best[new], c.source[new], c.tag[new] = score * f.best[n], n, tag
        for p in range(g.sizes[tag]):
            if finishes:
                for a in range(g.sizes[symbol]):
                    c.inside[new, a] += f.inside[n, a, p] * emission[g.offsets[tag] + p]
            else:
                c.inside[new, p] = emission[g.offsets[tag] + p]
    c.best[start:end] /= c.mass[start:end]
    return end
