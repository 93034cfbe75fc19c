"""A recorded schedule as a flat list of operations, with one pass forward and one back.

A pass can serve several `sets` of parameter values at once. Each slot then has a number for each
set, side by side.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from actr_parse.arrays import Floats
from actr_parse.compiled import compiled, inner

Slots = NDArray[np.uint32]
Codes = NDArray[np.uint8]

OPERATIONS = ("add", "multiply", "maximum", "exp", "subtract", "divide", "sqrt", "log", "power")
ADD, MULTIPLY, MAXIMUM, EXP, SUBTRACT, DIVIDE, SQRT, LOG, POWER = range(len(OPERATIONS))
MS = 1000.0  # a tape works in seconds


class Tape(NamedTuple):
    """Slots hold the parameters, then the constants, then the result of each operation.

    An operation on one value has it on both sides.
    """

    parameters: int
    constants: Floats
    operation: Codes
    left: Slots
    right: Slots
    outputs: Slots


@inner(forceinline=True)
def result(operation: int, a: float, b: float) -> float:
    if operation == ADD:
        return a + b
    if operation == MULTIPLY:
        return a * b
    if operation == MAXIMUM:
        return np.maximum(a, b)
    if operation == EXP:
        return np.exp(a)
    if operation == SUBTRACT:
        return a - b
    if operation == DIVIDE:
        return a / b
    if operation == SQRT:
        return np.sqrt(a)
    return np.log(a) if operation == LOG else a**b


@inner(forceinline=True)
def _slopes(operation: int, a: float, b: float, value: float, g: float) -> tuple[float, float]:
    """The slopes in the two operands, where that in the result is `g`."""
    if operation == ADD:
        return g, g
    if operation == SUBTRACT:
        return g, -g
    if operation == MAXIMUM:
        return g * (a >= b), g * (a < b)
    if g == 0.0:  # what nothing waits for may be infinite
        return 0.0, 0.0
    if operation == MULTIPLY:
        return g * b, g * a
    if operation == EXP:
        return g * value, 0.0
    if operation == DIVIDE:
        return g / b, -g / b * value
    if operation == SQRT:
        return 0.5 * g / value, 0.0
    if operation == LOG:
        return g / a, 0.0
    return (g * b * value / a, g * value * np.log(abs(a))) if a != 0.0 else (0.0, 0.0)


@inner(forceinline=True)
def _places(tape: Tape, i: int, sets: int, which: int) -> tuple[np.uint64, ...]:
    """Of an operation's operands and result. Unsigned numbers index faster."""
    a, b, own = tape.left[np.uint64(i)], tape.right[np.uint64(i)], i + tape.parameters
    own += len(tape.constants)
    return np.uint64(a * sets + which), np.uint64(b * sets + which), np.uint64(own * sets + which)


@inner(forceinline=True)
def _forward_run(operation: int, tape: Tape, value: Floats, sets: int, i: int) -> int:
    while i < len(tape.operation) and tape.operation[np.uint64(i)] == operation:
        for which in range(sets):
            a, b, own = _places(tape, i, sets, which)
            value[own] = result(operation, value[a], value[b])
        i += 1
    return i


@inner(forceinline=True)
def _backward_run(operation: int, tape: Tape, work: Floats, sets: int, i: int) -> int:
    value, slope = work[0], work[1]
    while i >= 0 and tape.operation[np.uint64(i)] == operation:
        for which in range(sets):
            a, b, own = _places(tape, i, sets, which)
            by_a, by_b = _slopes(operation, value[a], value[b], value[own], slope[own])
            slope[a] += by_a
            slope[b] += by_b
        i -= 1
    return i


# Both passes are compiled into their callers, where `sets` is a constant, and name the cheap
# operations, so that each gets a loop with no choice inside.
@inner(forceinline=True)
def compute(tape: Tape, work: Floats, sets: int) -> None:
    """Fill in the results, from the parameters and constants in `work[0]`."""
    i, value = 0, work[0]
    while i < len(tape.operation):
        if tape.operation[i] == ADD:
            i = _forward_run(ADD, tape, value, sets, i)
        elif tape.operation[i] == MULTIPLY:
            i = _forward_run(MULTIPLY, tape, value, sets, i)
        elif tape.operation[i] == MAXIMUM:
            i = _forward_run(MAXIMUM, tape, value, sets, i)
        elif tape.operation[i] == SUBTRACT:
            i = _forward_run(SUBTRACT, tape, value, sets, i)
        else:
            i = _forward_run(np.int64(tape.operation[i]), tape, value, sets, i)


@inner(forceinline=True)
def differentiate(tape: Tape, work: Floats, sets: int) -> None:
    """After `compute`, hand the outputs' slopes in `work[1]` back to the parameters."""
    i = len(tape.operation) - 1
    while i >= 0:
        if tape.operation[i] == ADD:
            i = _backward_run(ADD, tape, work, sets, i)
        elif tape.operation[i] == MULTIPLY:
            i = _backward_run(MULTIPLY, tape, work, sets, i)
        elif tape.operation[i] == MAXIMUM:
            i = _backward_run(MAXIMUM, tape, work, sets, i)
        elif tape.operation[i] == SUBTRACT:
            i = _backward_run(SUBTRACT, tape, work, sets, i)
        else:
            i = _backward_run(np.int64(tape.operation[i]), tape, work, sets, i)


@inner
def slot_count(tape: Tape) -> int:
    return tape.parameters + len(tape.constants) + len(tape.operation)


@compiled
def workspace(tape: Tape, sets: int) -> Floats:
    """Space for each slot's value and derivative. Reuse it, but not between threads."""
    return workspace_in(np.empty(2 * slot_count(tape) * sets), tape, sets)


@compiled
def workspace_in(room: Floats, tape: Tape, sets: int) -> Floats:
    work = room[: 2 * slot_count(tape) * sets].reshape(2, -1)
    for i in range(len(tape.constants)):
        for which in range(sets):
            work[0, (tape.parameters + i) * sets + which] = tape.constants[i]
    return work


@compiled
def forward(tape: Tape, theta: Floats, work: Floats) -> Floats:
    """The outputs in milliseconds, for the parameter values `theta`."""
    for i in range(tape.parameters):
        work[0, i] = theta[i]
    compute(tape, work, 1)
    ms = np.empty(len(tape.outputs))
    for i in range(len(ms)):
        ms[i] = MS * work[0, tape.outputs[i]]
    return ms


@compiled
def backward(tape: Tape, work: Floats, d_ms: Floats) -> Floats:
    """The gradient of `d_ms @ outputs` in the parameters, after `forward` on the same `work`."""
    work[1, :] = 0.0
    for i in range(len(d_ms)):
        work[1, tape.outputs[i]] += MS * d_ms[i]
    differentiate(tape, work, 1)
    return work[1, : tape.parameters].copy()
