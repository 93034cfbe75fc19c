"""Arithmetic on 64 chunks at once, for retrieval.

numba does not turn a bit mask into a vector operation by itself, so these few functions are
written in LLVM's portable instructions. LLVM picks whatever the processor has.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64
GROUP = 16  # the chunks that `weighted_sum` takes at once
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


def _broadcast(builder: Any, value: Any, lanes: int = LANES) -> Any:
    one = builder.insert_element(
        ir.VectorType(value.type, lanes)(ir.Undefined), value, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), lanes)(None))


def _lanes_at(builder: Any, array: Any, at: Any, lanes: int = LANES) -> Any:
    vector = ir.VectorType(array.data.type.pointee, lanes)
    return builder.bitcast(builder.gep(array.data, [at]), vector.as_pointer())


def _item(builder: Any, array: Any, at: Any) -> Any:
    return builder.load(builder.gep(array.data, [at]))


def _apply_gains(
    builder: Any, operation: Any, start: Any, gains: Any, n: Any, mask_of: Callable[[Any], Any]
) -> Any:
    """The lanes that `start` points to, after each of n gains has gone to those in its mask."""
    total = cgutils.alloca_once_value(builder, builder.load(start, align=4))
    with cgutils.for_range(builder, n) as loop:
        mask = builder.bitcast(mask_of(loop.index), _BITS)
        before, gain = builder.load(total), _broadcast(builder, _item(builder, gains, loop.index))
        builder.store(builder.select(mask, operation(before, gain), before), total)
    return builder.load(total)


def _opened(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, value)
        if isinstance(kind, types.Array)
        else value
        for kind, value in zip(signature.args, args, strict=True)
    ]


@intrinsic
def spread(
    _: Any, sums: Any, row: Any, base: Any, at: Any, masks: Any, gains: Any, n: Any, floor: Any
) -> Any:
    """Add each cue's gain to the lanes in its mask; return the mask of lanes that reach `floor`.

    For each of 64 lanes, on C-contiguous arrays and with the cues added in order:
        sums[row, lane] = base[at + lane] + Σ gains[c] over c < n with bit `lane` in masks[row, c]
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, row, base, at, masks, gains, n, floor = _opened(context, builder, signature, args)

        def row_start(array: Any) -> Any:
            return builder.mul(row, builder.extract_value(array.shape, 1))

        def mask_of(cue: Any) -> Any:
            return _item(builder, masks, builder.add(row_start(masks), cue))

        start = _lanes_at(builder, base, at)
        result = _apply_gains(builder, builder.fadd, start, gains, n, mask_of)
        builder.store(result, _lanes_at(builder, sums, row_start(sums)), align=8)
        reached = builder.fcmp_ordered(">=", result, _broadcast(builder, floor))
        return builder.bitcast(reached, ir.IntType(LANES))

    whole = types.int64
    return whole(sums, whole, base, whole, masks, gains, whole, types.float64), emit


@intrinsic
def amplify(_: Any, odds: Any, group: Any, masks: Any, starts: Any, gains: Any, n: Any) -> Any:
    """Multiply one group of odds by each cue's gain, in the lanes of that cue's mask.

    For each of 64 lanes, on contiguous arrays:
        odds[64·group + lane] *= Π gains[c] over c < n with bit `lane` in masks[starts[c] + group]
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        odds, group, masks, starts, gains, n = _opened(context, builder, signature, args)

        def mask_of(cue: Any) -> Any:
            return _item(builder, masks, builder.add(_item(builder, starts, cue), group))

        lanes = _lanes_at(builder, odds, builder.mul(group, group.type(LANES)))
        builder.store(_apply_gains(builder, builder.fmul, lanes, gains, n, mask_of), lanes, align=4)
        return context.get_dummy_value()

    return types.void(odds, types.int64, masks, starts, gains, types.int64), emit


@intrinsic
def weighted_sum(
    _: Any, sums: Any, at: Any, rows: Any, offset: Any, starts: Any, weights: Any, n: Any
) -> Any:
    """For each of 16 lanes, on contiguous arrays of singles, though `rows` may hold bytes:

    sums[at + lane] = Σ weights[i] · rows[offset + starts[i] + lane] over i < n
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, at, rows, offset, starts, weights, n = _opened(context, builder, signature, args)
        singles, fast = ir.VectorType(ir.FloatType(), GROUP), ("fast",)
        # Several running sums, since each addition must wait for the one before it.
        totals = [cgutils.alloca_once_value(builder, singles(None)) for _ in range(4)]

        def add(i: Any, total: Any) -> None:
            start = builder.add(offset, _item(builder, starts, i))
            row = builder.load(_lanes_at(builder, rows, start, GROUP), align=1)
            row = row if row.type == singles else builder.sitofp(row, singles)
            term = builder.fmul(
                row, _broadcast(builder, _item(builder, weights, i), GROUP), flags=fast
            )
            builder.store(builder.fadd(builder.load(total), term, flags=fast), total)

        whole = builder.and_(n, n.type(-len(totals)))
        with cgutils.for_range_slice(builder, n.type(0), whole, n.type(len(totals))) as (i, _):
            for step, total in enumerate(totals):
                add(builder.add(i, n.type(step)), total)
        with cgutils.for_range_slice(builder, whole, n, n.type(1)) as (i, _):
            add(i, totals[0])
        result = reduce(builder.fadd, map(builder.load, totals))
        builder.store(result, _lanes_at(builder, sums, at, GROUP), align=4)
        return context.get_dummy_value()

    whole = types.int64
    return types.void(sums, whole, rows, whole, starts, weights, whole), emit
