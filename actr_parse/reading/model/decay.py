"""How the base levels of words and parsing steps follow the model's `decay`."""

import numpy as np

from actr_parse.memory.activation import LIFETIME_S, LIFETIME_WORDS
from actr_parse.memory.store import Memory
from actr_parse.reading.model import formula as fx

STEP_FACTS = ("activation", "step_activation", "relative_activation")
DECAYING_FACTS = ("base_level", *STEP_FACTS)

# `activation.base_level` in few operations, so that a fit can follow its slope in `decay`: the
# first use, and the midpoint Euler–Maclaurin formula for the rest. It is good to 0.002.
_BASE_LEVEL = fx.parse(
    "log(1 + (last ** rise - 1.5 ** rise) / rise"
    "      + decay / 24 * (last ** (rise - 2) - 1.5 ** (rise - 2)))"
    f"- decay * log({LIFETIME_S} / uses)"
)
_RISE = fx.parse("1.000000001 - decay")  # not quite 1 − d, which would divide by 0 at d = 1


def base_level_formula(frequency: fx.Formula) -> fx.Formula:
    """B as a formula in `decay`, for a chunk that is used so often for each word read."""
    uses = fx.apply("maximum", fx.apply("multiply", frequency, fx.number(LIFETIME_WORDS)), fx.ONE)
    last = fx.apply("add", uses, fx.number(0.5))
    return fx.substitute(_BASE_LEVEL, {"uses": uses, "last": last, "rise": _RISE})


def step_frequency(memory: Memory) -> float:
    """The geometric mean frequency of the chunks behind the memory's steps.

    Decay moves the base levels of all its chunks nearly alike, so one stands for them all.
    """
    uses = [(table.counts, table.words) for table in memory.tables.values()]
    uses += [
        (table.counts.clip(1), memory.provenance.words) for table in memory.prototypes.values()
    ]
    total = sum(counts @ np.log(counts / words) for counts, words in uses)
    return float(np.exp(total / max(sum(counts.sum() for counts, _ in uses), 1)))
