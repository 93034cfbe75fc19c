"""A recorded schedule as a flat list of operations, with one pass forward and one back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from actr_parse.arrays import Floats
from actr_parse.compiled import compiled

Slots = NDArray[np.uint32]

OPERATIONS = ("add", "multiply", "maximum", "exp", "subtract", "divide", "sqrt", "log", "power")
ADD, MULTIPLY, MAXIMUM, EXP, SUBTRACT, DIVIDE, SQRT, LOG, POWER = range(len(OPERATIONS))


class Tape(NamedTuple):
    """Slots hold the parameters, then the constants, then the result of each operation."""

    parameters: int
    constants: Floats
    operation: NDArray[np.uint8]
    left: Slots
    right: Slots
    outputs: Slots


@compiled
def workspace(tape: Tape) -> Floats:
    """Room for each slot's value and derivative. Reuse it, but not between threads."""
    first = tape.parameters + len(tape.constants)
    work = np.zeros((2, first + len(tape.operation)))
    work[0, tape.parameters : first] = tape.constants
    return work


@compiled
def forward(tape: Tape, theta: Floats, work: Floats) -> Floats:
    """The outputs in milliseconds, for the parameter values `theta`."""
    value = work[0]
    for i in range(tape.parameters):
        value[i] = theta[i]
    results = value[tape.parameters + len(tape.constants) :]
    for i in range(len(results)):
        operation, a, b = tape.operation[i], value[tape.left[i]], value[tape.right[i]]
        if operation == ADD:
            results[i] = a + b
        elif operation == MULTIPLY:
            results[i] = a * b
        elif operation == MAXIMUM:
            results[i] = np.maximum(a, b)
        elif operation == EXP:
            results[i] = np.exp(a)
        elif operation == SUBTRACT:
            results[i] = a - b
        elif operation == DIVIDE:
            results[i] = a / b
        elif operation == SQRT:
            results[i] = np.sqrt(a)
        elif operation == LOG:
            results[i] = np.log(a)
        else:
            results[i] = a**b
    ms = np.empty(len(tape.outputs))
    for i in range(len(ms)):
        ms[i] = 1000 * value[tape.outputs[i]]
    return ms


@compiled
def backward(tape: Tape, work: Floats, d_ms: Floats) -> Floats:
    """The gradient of `d_ms @ outputs` in the parameters, after `forward` on the same `work`."""
    value, slope = work[0], work[1]
    slope[:] = 0.0
    for i in range(len(d_ms)):
        slope[tape.outputs[i]] += 1000 * d_ms[i]
    first = tape.parameters + len(tape.constants)
    results, slopes = value[first:], slope[first:]
    for i in range(len(results) - 1, -1, -1):
        g = slopes[i]
        if g == 0.0:
            continue
        operation, a, b = tape.operation[i], tape.left[i], tape.right[i]
        if operation == ADD:
            slope[a] += g
            slope[b] += g
        elif operation == MULTIPLY:
            slope[a] += g * value[b]
            slope[b] += g * value[a]
        elif operation == MAXIMUM:
            slope[a if value[a] >= value[b] else b] += g
        elif operation == EXP:
            slope[a] += g * results[i]
        elif operation == SUBTRACT:
            slope[a] += g
            slope[b] -= g
        elif operation == DIVIDE:
            slope[a] += g / value[b]
            slope[b] -= g * results[i] / value[b]
        elif operation == SQRT:
            slope[a] += 0.5 * g / results[i]
        elif operation == LOG:
            slope[a] += g / value[a]
        elif value[a] != 0.0:
            slope[a] += g * value[b] * results[i] / value[a]
            slope[b] += g * results[i] * np.log(abs(value[a]))
    return slope[: tape.parameters].copy()
