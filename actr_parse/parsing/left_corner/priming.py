"""Words that a passage has used are expected again.

Each earlier token is a chunk whose odds decay as ACT-R's do, t^(−d), with time counted in tokens.
It is cued by the token that came before it. These chunks compete with the parser's prediction.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.compiled import compiled
from actr_parse.data.text import Text
from actr_parse.memory.activation import DECAY

PARSER_ODDS = 400.0  # against odds of 1 for the token just read
CUE_GAIN = 40.0  # for a token that followed the same token as now
HORIZON = 2000


def primed_surprisal(text: Text, probabilities: Floats) -> Floats:
    """Bits for each displayed word, from the parser's probability of each token of the text."""
    tokens = [token for sentence in text.sentences for token in sentence.tokens]
    rows = np.array([row for sentence in text.sentences for row in sentence.rows], int)
    items = pd.factorize(text.words["item"])[0][rows]
    mixed = np.empty(len(tokens))
    for start, end in pairwise([*np.flatnonzero(np.diff(items, prepend=-1)), len(tokens)]):
        mixed[start:end] = primed(tokens[start:end], probabilities[start:end])
    return np.bincount(rows, np.log2(1 / mixed), len(text.words)).astype(float)


def primed(tokens: Sequence[str], probabilities: Floats) -> Floats:
    """The probability of each token of one passage, given the parser's own."""
    numbers, _ = pd.factorize(np.array([token.lower() for token in tokens], object))
    decay = np.arange(1.0, min(len(tokens), HORIZON) + 1) ** -DECAY
    return _primed(numbers, probabilities, decay, PARSER_ODDS, CUE_GAIN)


@compiled
def _primed(
    tokens: np.ndarray, probabilities: Floats, decay: Floats, parser_odds: float, gain: float
) -> Floats:
    mixed = np.empty(len(tokens))
    for now in range(len(tokens)):
        own, total = parser_odds * probabilities[now], parser_odds
        for then in range(max(now - len(decay), 0), now):
            cued = then > 0 and tokens[then - 1] == tokens[now - 1]
            odds = decay[now - then - 1] * (gain if cued else 1.0)
            own += odds * (tokens[then] == tokens[now])
            total += odds
        mixed[now] = own / total
    return mixed
