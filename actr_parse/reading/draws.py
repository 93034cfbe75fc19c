"""Random numbers that depend only on where they are needed, so both engines get the same ones.

Runs at different parameter values get the same ones too, as do the conditions of an item.
"""

import numpy as np

from actr_parse.compiled import compiled, inner

ACTIVATION, UTILITY = 0, 1  # what a number is for


@inner(forceinline=True)
def stream(key: int, number: int) -> np.int64:
    """The key of a part of a stream: SplitMix64's output for that step from `key`."""
    z = np.uint64(key) + np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ (z >> np.uint64(31)))


@inner(forceinline=True)
def logistic(key: int, purpose: int, position: int, number: int) -> float:
    """ACT-R's noise at s = 1: the numbered draw for one purpose at one word of a passage."""
    bits = np.uint64(stream(stream(key, 2 * position + purpose), number))
    uniform = (float(bits >> np.uint64(12)) + 0.5) * 2.0**-52
    return float(np.log(uniform / (1 - uniform)))


@compiled(makes_arrays=False)
def passage_key(seed: int, run: int, item: int) -> np.int64:
    return stream(stream(stream(0, seed), run), item)


@compiled(makes_arrays=False)
def draw(key: int, purpose: int, position: int, number: int) -> float:
    return logistic(key, purpose, position, number)
