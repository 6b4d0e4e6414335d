"""A 32-byte vector type for numba.

LLVM's loop vectoriser gives up silently, and keeps state in memory when it does
not. These vectors lower straight to LLVM's portable vector instructions, so a
kernel written with them is vectorised on every processor.

A vector is 32 signed bytes, 16 shorts, 8 signed ints or 4 unsigned words. It takes Python's
integer operators, with a scalar on the right standing for every lane. A comparison gives
-1 in the lanes where it holds and 0 elsewhere: ``count - (a == b)`` counts.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from crapsim._table.dice.streams import LANES

Vector = Any  # what the kernels' annotations call a value of `_VectorType`


class _VectorType(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.llvm = ir.VectorType(ir.IntType(bits), LANES * 8 // bits)
        super().__init__(name=f"Vector{bits}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


_BYTES, _SHORTS, _INTS = _VectorType(8), _VectorType(16), _VectorType(32)
_I32 = ir.IntType(32)


def _shuffle(builder: Any, left: Any, right: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_I32, len(order)), order))


def _spread(context: Any, builder: Any, value: Any, source: Any, vector: _VectorType) -> Any:
    if source == vector:
        return value
    scalar = context.cast(builder, value, source, types.Integer.from_bitwidth(vector.bits))
    first = builder.insert_element(ir.Constant(vector.llvm, None), scalar, _I32(0))
    return _shuffle(builder, first, first, [0] * vector.llvm.count)


def _define(operation: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    @type_callable(operation)
    def infer(context: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            fits = left == right or isinstance(right, types.Integer)
            return left if isinstance(left, _VectorType) and fits else None

        return result

    @lower_builtin(operation, _VectorType, _VectorType)
    @lower_builtin(operation, _VectorType, types.Integer)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, other = signature.args
        return emit(builder, args[0], _spread(context, builder, args[1], other, vector))


def _comparison(symbol: str) -> Callable[[Any, Any, Any], Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        mask = builder.sext(builder.icmp_signed(symbol, left, right), left.type)
        # LLVM would narrow masks to single bits, then repack them lane by lane, at
        # a third of the speed. The fence hides them and emits no instruction.
        floats = ir.VectorType(ir.FloatType(), LANES // 4)
        fence = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(floats, [floats]),
            f"llvm.arithmetic.fence.v{floats.count}f32",
        )
        return builder.bitcast(builder.call(fence, [builder.bitcast(mask, floats)]), left.type)

    return emit


_define(operator.add, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.mul)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.lshift, ir.IRBuilder.shl)
_define(operator.rshift, ir.IRBuilder.lshr)
_define(operator.eq, _comparison("=="))
_define(operator.lt, _comparison("<"))


@intrinsic
def unless(typing: Any, value: Any, mask: Any) -> Any:
    """Keep `value` where `mask` does not hold."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.and_(args[0], builder.not_(args[1]))

    return value(value, mask), emit


@intrinsic
def filled(typing: Any, byte: Any) -> Any:
    """Make a vector with one byte in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[0], byte, _BYTES)

    return _BYTES(byte), emit


def _reinterpret(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.bitcast(args[0], signature.return_type.llvm)


@intrinsic
def as_bytes(typing: Any, words: Any) -> Any:
    """Read 4 words as 32 bytes."""
    return _BYTES(words), _reinterpret


@intrinsic
def as_ints(typing: Any, words: Any) -> Any:
    """Read 4 words as 8 ints."""
    return _INTS(words), _reinterpret


@intrinsic
def pack_ints(typing: Any, values: Any) -> Any:
    """Make a vector from a tuple of 8 integers that fit in 32 bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.Constant(_INTS.llvm, None)
        for i, value in enumerate(cgutils.unpack_tuple(builder, args[0])):
            vector = builder.insert_element(vector, builder.trunc(value, _I32), _I32(i))
        return vector

    return _INTS(values), emit


@intrinsic
def lane(typing: Any, vector: Any, index: Any) -> Any:
    """Read one lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sext(builder.extract_element(*args), ir.IntType(64))

    return types.int64(vector, index), emit


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *args), *args)

    return left(left, right), emit


@intrinsic
def any_above(typing: Any, values: Any, limits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = ir.IntType(values.llvm.count)
        above = builder.bitcast(builder.icmp_signed(">", *args), bits)
        return builder.icmp_unsigned("!=", above, bits(0))

    return types.boolean(values, limits), emit


def _address(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, Any]:
    array_type = signature.args[0]
    vector = _VectorType(array_type.dtype.bitwidth).llvm
    array = context.make_array(array_type)(context, builder, args[0])
    start = context.cast(builder, args[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(vector.count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer()), vector


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """Read a vector from a flat array of bytes or words."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, vector = _address(context, builder, signature, args)
        return builder.load(address, align=1, typ=vector)

    return _VectorType(array.dtype.bitwidth)(array, start), emit


@intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector to a flat array of bytes or words."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args)[0], align=1)
        return context.get_dummy_value()

    return types.none(array, start, vector), emit


@intrinsic
def add_up(typing: Any, counts: Any) -> Any:
    """Sum the lanes, read as unsigned bytes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = builder.zext(args[0], ir.VectorType(_I32, LANES))
        reduce = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(_I32, [wide.type]),
            f"llvm.vector.reduce.add.v{LANES}i32",
        )
        return builder.zext(builder.call(reduce, [wide]), ir.IntType(64))

    return types.int64(counts), emit


@intrinsic
def interleave(typing: Any, left: Any, right: Any) -> Any:
    """Zip two vectors within each 16 bytes, as hardware does: low halves, high halves."""
    pair = types.UniTuple(_BYTES, 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        low = [i // 16 * 16 + i % 16 // 2 + i % 2 * LANES for i in range(LANES)]
        halves = [_shuffle(builder, args[0], args[1], [i + up for i in low]) for up in (0, 8)]
        return context.make_tuple(builder, pair, halves)

    return pair(left, right), emit


@intrinsic
def transposed(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Transpose four vectors of four words."""
    rows = types.UniTuple(a, 4)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        top, bottom = (_shuffle(builder, args[i], args[i + 1], list(range(8))) for i in (0, 2))
        columns = [_shuffle(builder, top, bottom, list(range(i, 16, 4))) for i in range(4)]
        return context.make_tuple(builder, rows, columns)

    return rows(a, b, c, d), emit


@intrinsic
def lanes_where(typing: Any, mask: Any) -> Any:
    """Return a number with a bit for each lane in which a comparison holds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        holds = builder.icmp_signed("<", args[0], ir.Constant(mask.llvm, None))
        return builder.zext(builder.bitcast(holds, ir.IntType(mask.llvm.count)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def low_and_high(typing: Any, left: Any, right: Any) -> Any:
    """Split two vectors of 16-bit numbers into their low bytes and their high bytes."""
    pair = types.UniTuple(_BYTES, 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b = (builder.bitcast(arg, _BYTES.llvm) for arg in args)
        parts = [_shuffle(builder, a, b, list(range(first, 2 * LANES, 2))) for first in (0, 1)]
        return context.make_tuple(builder, pair, parts)

    return pair(left, right), emit


@intrinsic
def high_halves(typing: Any, left: Any, right: Any) -> Any:
    """Take the high 16 bits of each 32 in two vectors."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b = (builder.bitcast(arg, _SHORTS.llvm) for arg in args)
        return _shuffle(builder, a, b, list(range(1, LANES, 2)))

    return _SHORTS(left, right), emit
