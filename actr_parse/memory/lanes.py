"""Arithmetic on 64 chunks at once, for the retrieval index.

numba does not turn a bit mask into a vector operation by itself, so these few functions are
written in LLVM's portable instructions. LLVM picks whatever the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64
_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(1), LANES)


@intrinsic
def count_bits(_: Any, mask: Any) -> Any:
    """How many bits of a 64-bit mask are set."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The position of a mask's lowest set bit."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), emit


def _broadcast(builder: Any, value: Any) -> Any:
    one = builder.insert_element(_FLOATS(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def spread(
    _: Any, sums: Any, row: Any, base: Any, at: Any, masks: Any, gains: Any, n: Any, floor: Any
) -> Any:
    """Add each cue's gain to the lanes in its mask; return the mask of lanes that reach `floor`.

    For each of 64 lanes, on C-contiguous arrays and with the cues added in order:
        sums[row, lane] = base[at + lane] + Σ gains[c] over c < n with bit `lane` in masks[row, c]
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, base, masks, gains = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 2, 4, 5)
        )
        row, at, n, floor = (args[i] for i in (1, 3, 6, 7))

        def start_of_row(array: Any) -> Any:
            width = builder.extract_value(array.shape, 1)
            return builder.gep(array.data, [builder.mul(row, width)])

        def as_lanes(pointer: Any) -> Any:
            return builder.bitcast(pointer, _FLOATS.as_pointer())

        start = builder.load(as_lanes(builder.gep(base.data, [at])), align=8)
        total = cgutils.alloca_once_value(builder, start)
        row_masks = start_of_row(masks)
        with cgutils.for_range(builder, n) as loop:
            mask = builder.bitcast(builder.load(builder.gep(row_masks, [loop.index])), _BITS)
            gain = _broadcast(builder, builder.load(builder.gep(gains.data, [loop.index])))
            before = builder.load(total)
            builder.store(builder.select(mask, builder.fadd(before, gain), before), total)
        result = builder.load(total)
        builder.store(result, as_lanes(start_of_row(sums)), align=8)
        reached = builder.fcmp_ordered(">=", result, _broadcast(builder, floor))
        return builder.bitcast(reached, ir.IntType(LANES))

    whole = types.int64
    return whole(sums, whole, base, whole, masks, gains, whole, types.float64), emit
