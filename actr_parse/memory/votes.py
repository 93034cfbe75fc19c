"""From retrieved chunks to a decision."""

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.compiled import inner


@inner
def tally(
    outcomes: Ints, found: Ints, activations: Floats, noise: float, choices: Ints, shares: Floats
) -> int:
    """The outcomes that the retrieved chunks propose, and their shares; returns how many.

    A share is the chunks' Boltzmann share, or with no noise their votes. The greatest share comes
    first; among equal shares, the outcome with the most active chunk.
    """
    count, total = 0, 0.0
    for rank in range(len(found)):
        odds = np.exp((activations[rank] - activations[0]) / noise) if noise > 0 else 1.0
        place = 0
        while place < count and choices[place] != outcomes[found[rank]]:
            place += 1
        if place == count:
            choices[place], shares[place] = outcomes[found[rank]], 0.0
            count += 1
        shares[place] += odds
        total += odds
    for place in range(count):
        choice, share = choices[place], shares[place] / total
        while place > 0 and shares[place - 1] < share:
            choices[place], shares[place] = choices[place - 1], shares[place - 1]
            place -= 1
        choices[place], shares[place] = choice, share
    return count
