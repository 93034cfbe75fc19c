"""Which rule fires: matching, utilities and their learning."""

from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.compiled import inner
from actr_parse.reading.draws import UTILITY, logistic
from actr_parse.reading.engine import rules as r
from actr_parse.reading.engine.memory import is_value, plain


class Buffers(NamedTuple):
    held: Ints  # [buffer, slot]
    full: Ints
    state: Ints
    variables: Ints  # as the last rule that matched bound them


class Utilities(NamedTuple):
    """Since the last reward, a rule's uses leave `kept` of its utility, and add up to `credit`."""

    noise: float
    alpha: float  # −1 without learning
    first: Floats
    rewards: Floats  # NaN for none
    present: Floats
    order: Ints
    kept: Floats
    credit: Floats


@inner(forceinline=True)
def matches(rules: r.Rules, buffers: Buffers, rule: int) -> bool:
    tests, held, variables = rules.tests, buffers.held, buffers.variables
    for at in range(np.uint64(rules.spans[rule, 0]), np.uint64(rules.spans[rule, 1])):
        kind, buffer, wanted = tests[at, 0], np.uint64(tests[at, 1]), tests[at, 3]
        value, holds = held[buffer, np.uint64(tests[at, 2])], True
        if kind == r.EQUALS:
            holds = is_value(value, wanted)
        elif kind <= r.IS_EMPTY:
            holds = buffers.full[buffer] != kind
        elif kind == r.IN_STATE:
            holds = buffers.state[buffer] == wanted
        elif kind == r.BINDS:
            variables[wanted] = max(value, r.UNSET)
        elif kind == r.DIFFERS:
            holds = plain(value) != wanted
        elif kind == r.NEVER:
            holds = wanted == 0
        else:
            holds = (plain(value) == plain(variables[wanted])) == (kind == r.SAME_AS)
        if not holds:
            return False
    return True


@inner(forceinline=True)
def select(
    rules: r.Rules, buffers: Buffers, utilities: Utilities, key: int, position: int, fired: int
) -> int:
    """The matching rule of highest utility, or −1. `fired` counts those chosen at this word."""
    best, highest, count = -1, -np.inf, len(utilities.order)
    for rank in range(count):
        rule = utilities.order[rank]
        if matches(rules, buffers, rule):
            if utilities.noise == 0:
                return rule
            noise = utilities.noise * logistic(key, UTILITY, position, fired * count + rank)
            if utilities.present[rule] + noise >= highest:
                best, highest = rule, utilities.present[rule] + noise
    return best


@inner
def rank(utilities: Utilities) -> None:
    """By utility, and then in the file's order. No use has been rewarded yet."""
    order, present = utilities.order, utilities.present
    for rule in range(len(order)):
        place = rule
        while place and present[order[place - 1]] < present[rule]:
            order[place] = order[place - 1]
            place -= 1
        order[place], utilities.kept[rule], utilities.credit[rule] = rule, 1.0, 0.0


@inner(forceinline=True)
def note_use(utilities: Utilities, rule: int, now: float) -> None:
    utilities.kept[rule] *= 1 - utilities.alpha
    utilities.credit[rule] += utilities.alpha * (now - utilities.credit[rule])


@inner
def reward(utilities: Utilities, amount: float, now: float) -> None:
    """U ← U + α·(reward − time since the use − U), for each use since the last reward."""
    for rule in range(len(utilities.order)):
        kept = utilities.kept[rule]
        learnt = (1 - kept) * (amount - now) + utilities.credit[rule]
        utilities.present[rule] = kept * utilities.present[rule] + learnt
    rank(utilities)
