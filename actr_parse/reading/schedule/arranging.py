"""A tape rearranged to run faster: nothing is worked out twice, and like operations follow on."""

import numpy as np

from actr_parse.arrays import Ints, Longs
from actr_parse.compiled import compiled
from actr_parse.hashing import find_slot, mix
from actr_parse.reading.schedule.tape import OPERATIONS, Codes, Slots, Tape


def arranged(tape: Tape) -> Tape:
    """The same outputs, bit for bit. It gains most where the tape has many passages."""
    constants, which = np.unique(tape.constants, return_inverse=True)
    known = tape.parameters + len(constants)
    slots = np.zeros(tape.parameters + len(which) + len(tape.operation), np.uint32)
    slots[: tape.parameters + len(which)] = np.r_[: tape.parameters, tape.parameters + which]
    seen = np.zeros((2 << len(tape.operation).bit_length(), 2), np.int64)
    operation, sides = tape.operation.copy(), np.column_stack([tape.left, tape.right])
    count = _drop_repeats(operation, sides, slots, known, seen)

    operation, sides = operation[:count], sides[:count]
    inner = np.flatnonzero(sides >= known)
    needed = sides.ravel()[inner] - known
    users = inner[np.argsort(needed, kind="stable")] // 2
    starts = np.r_[0, np.bincount(needed, minlength=count).cumsum()]
    ready = np.empty((len(OPERATIONS), count), np.int32)
    order, waiting = np.empty(count, np.int64), np.bincount(inner // 2, minlength=count)
    _in_runs(operation, users, starts, waiting, ready, np.zeros((2, len(ready)), np.int64), order)

    moved = np.arange(known + count, dtype=np.uint32)
    moved[known + order] = known + np.arange(count)
    left, right = moved[sides[order, 0]], moved[sides[order, 1]]
    return Tape(
        tape.parameters, constants, operation[order], left, right, moved[slots[tape.outputs]]
    )


@compiled(makes_arrays=False)
def _drop_repeats(operation: Codes, sides: Slots, slots: Slots, known: int, seen: Longs) -> int:
    """Move the distinct operations to the start, and give their number.

    `slots` has the new place of each parameter and constant, and gains that of each result.
    """
    first, count = len(slots) - len(operation), 0
    for i in range(len(operation)):
        a, b = np.int64(slots[sides[i, 0]]), np.int64(slots[sides[i, 1]])
        key = mix(mix(mix(1, np.int64(operation[i])), a), b) | 1
        entry = seen[find_slot(seen, key)]
        if not entry[0]:
            entry[0], entry[1] = key, known + count
            operation[count], sides[count, 0], sides[count, 1] = operation[i], a, b
            count += 1
        slots[first + i] = entry[1]
    return count


@compiled(makes_arrays=False)
def _in_runs(
    operation: Codes,
    users: Longs,
    starts: Longs,
    waiting: Longs,
    ready: Ints,
    queues: Longs,
    order: Longs,
) -> None:
    """Fill `order`, each time with all that is ready of the kind of which most is.

    Operation i is `waiting` for so many results, and its own goes to `users[starts[i]:]`. Those
    of a kind that are `ready` lie between its two `queues`.
    """
    heads, tails, kind = queues[0], queues[1], 0
    for i in range(len(operation)):
        if not waiting[i]:
            ready[operation[i], tails[operation[i]]] = i
            tails[operation[i]] += 1
    for done in range(len(order)):
        for other in range(len(ready) if heads[kind] == tails[kind] else 0):
            kind = other if tails[other] - heads[other] > tails[kind] - heads[kind] else kind
        order[done] = i = ready[kind, heads[kind]]
        heads[kind] += 1
        for user in users[starts[i] : starts[i + 1]]:
            waiting[user] -= 1
            if not waiting[user]:
                ready[operation[user], tails[operation[user]]] = user
                tails[operation[user]] += 1
