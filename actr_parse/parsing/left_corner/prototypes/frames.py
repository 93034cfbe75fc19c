"""Verb frames: how much more often than other verbs a verb takes each kind of complement.

A treebank settles that for common verbs. For the others, what is known of English verbs beforehand
predicts it, by a regression that the common ones teach.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from actr_parse.arrays import Floats, Singles
from actr_parse.memory.table import Symbols
from actr_parse.transitions.left_corner.steps import Steps

_KINDS = {False: 11, True: 5}  # of complement told apart after an active verb, and a passive one
_PRIOR_USES = 20  # what the regression counts for, beside a verb's own uses
_SHRINKAGE = 2.0
_SCALE = 0.7  # beside the other dimensions of a word's vector


def frame_strengths(known: Singles, symbols: Symbols, steps: Iterable[Steps]) -> Singles:
    """[symbol, frame]: ln P(frame | verb) / P(frame), or 0 for a word that is no verb.

    `known` has each symbol's bundled frames, which the forms of one verb share.
    """
    verbs, verb_of = np.unique(known, axis=0, return_inverse=True)
    uses: dict[bool, Counter[tuple[int, str]]] = {passive: Counter() for passive in _KINDS}
    for step in steps:
        if step.tag.startswith("VB") and not step.gap:
            verb = verb_of[symbols.find(step.word.lower())]
            uses[step.tag.endswith("PASSIVE")][verb, "" if step.chain else step.bottom] += 1
    is_verb = np.asarray(verbs.any(axis=1, keepdims=True))
    parts = []
    for passive, kinds in _KINDS.items():
        totals = Counter(complement for _, complement in uses[passive].elements())
        common = {complement: n for n, (complement, _) in enumerate(totals.most_common(kinds))}
        counts = np.zeros((len(verbs), kinds + 1))
        for (verb, complement), count in uses[passive].items():
            counts[verb, common.get(complement, kinds)] += count * is_verb[verb, 0]
        shares = counts + _PRIOR_USES * _expected_shares(verbs, counts)
        strengths = np.log(shares / shares.sum(axis=1, keepdims=True))
        weights = np.sqrt(counts.sum(axis=1)) + 1e-9
        parts.append((strengths - np.average(strengths, 0, weights))[:, :-1] * is_verb)
    return _SCALE * np.hstack(parts)[verb_of].astype(np.float32)


def _expected_shares(known: Singles, counts: Floats) -> Floats:
    """Multinomial regression. A verb's weight grows only as the root of its uses."""
    from scipy.optimize import minimize  # slow to import, and only a harvest needs it
    from scipy.special import log_softmax, softmax

    met = counts.any(axis=1)
    cues, seen = known[met], counts[met] / np.sqrt(counts[met].sum(axis=1, keepdims=True))
    cues = np.column_stack([cues, np.full(len(cues), 10.0)])  # large, so it is hardly shrunk

    def loss(flat: Floats) -> tuple[float, Floats]:
        logs = log_softmax(cues @ flat.reshape(-1, counts.shape[1]), axis=1)
        slopes = cues.T @ (np.exp(logs) * seen.sum(axis=1, keepdims=True) - seen)
        return _SHRINKAGE / 2 * flat @ flat - (
            seen * logs
        ).sum(), _SHRINKAGE * flat + slopes.ravel()

    start = np.zeros(cues.shape[1] * counts.shape[1])
    weights = minimize(loss, start, jac=True, method="L-BFGS-B").x.reshape(-1, counts.shape[1])
    return softmax(known @ weights[:-1] + 10 * weights[-1], axis=1)
