"""A tape split in two, so that what all readers have in common is worked out once."""

import numpy as np
from numpy.typing import NDArray

from actr_parse.compiled import compiled
from actr_parse.reading.schedule.tape import Codes, Slots, Tape


@compiled
def _depending_on(tape: Tape, parameter: int) -> NDArray[np.bool_]:
    first = tape.parameters + len(tape.constants)
    depends = np.arange(first + len(tape.operation)) == parameter
    for i in range(len(tape.operation)):
        depends[first + i] = depends[tape.left[i]] or depends[tape.right[i]]
    return depends


def split(tape: Tape, varying: int | None) -> tuple[Tape, Tape]:
    """The operations that do not depend on the parameter `varying`, and those that do.

    The second tape's parameters are that one, then the first tape's outputs. If none varies, the
    first tape is the whole, and the second is empty.
    """
    if varying is None:
        return tape, Tape._make([0, *(part[:0] for part in tape[1:])])
    first = tape.parameters + len(tape.constants)
    depends = _depending_on(tape, varying)
    own = depends[first:]
    used = np.concatenate([tape.left[own], tape.right[own], tape.outputs])
    handed = np.unique(used[~depends[used]])

    def part(chosen: NDArray[np.bool_], slots: Slots, start: int) -> tuple[Codes, Slots, Slots]:
        slots[first:][chosen] = start + np.arange(chosen.sum())
        return tape.operation[chosen], slots[tape.left[chosen]], slots[tape.right[chosen]]

    slots = np.arange(len(depends), dtype=np.uint32)
    common = Tape(tape.parameters, tape.constants, *part(~own, slots, first), slots[handed])
    slots = np.zeros(len(depends), np.uint32)
    slots[handed] = 1 + np.arange(len(handed))
    start = 1 + len(handed)
    return common, Tape(start, np.empty(0), *part(own, slots, start), slots[tape.outputs])
