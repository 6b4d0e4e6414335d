"""What numba lacks: ordered loads and stores, wide products, and calls by address."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from crapsim._base.jit import brief_kernel

_I64 = ir.IntType(64)


def _word(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, args[1], array.nitems)
    return builder.gep(array.data, [args[1]])


@intrinsic
def acquire(typing: Any, words: Any, index: Any) -> Any:
    """Read a link, once. What it points to was written before it, and is seen too."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_word(context, builder, signature, args), "acquire", 8)

    return types.int64(words, types.int64), emit


@intrinsic
def follow(typing: Any, words: Any, row: Any, column: Any) -> Any:
    """Read a link, once, in the hot loop.

    It needs no barrier, since all that is read next has an address that is made from the link.
    The row is known last, so it is added last.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _word(context, builder, signature, (args[0], builder.add(args[1], args[2])))
        word = builder.gep(_word(context, builder, signature, (args[0], args[2])), [args[1]])
        return builder.load_atomic(word, "monotonic", 8)

    return types.int64(words, types.int64, types.int64), emit


@intrinsic
def _release(typing: Any, words: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store_atomic(args[2], _word(context, builder, signature, args), "release", 8)
        return context.get_dummy_value()

    return types.none(words, types.int64, types.int64), emit


@brief_kernel
def publish(words: NDArray[np.int64], index: int, link: int) -> None:
    """Write a link that other threads read with `acquire`."""
    _release(words, index, link)


@intrinsic
def wide_product(typing: Any, left: Any, right: Any) -> Any:
    """Return the signed high word and the unsigned low word of a product."""
    pair = types.Tuple((types.int64, types.uint64))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.sext(arg, wide) for arg in args))
        words = builder.ashr(product, wide(64)), product
        return context.make_tuple(builder, pair, [builder.trunc(word, _I64) for word in words])

    return pair(types.int64, types.int64), emit


@intrinsic
def call_step(typing: Any, address: Any, state: Any, ring: Any, now: Any, until: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        arrays = [context.make_array(signature.args[i])(context, builder, args[i]) for i in (1, 2)]
        values = [*(array.data for array in arrays), *args[3:]]
        function = ir.FunctionType(_I64, [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), values)

    return types.int64(types.int64, state, ring, types.int64, types.int64), emit


@intrinsic
def byte_at(typing: Any, words: Any, index: Any) -> Any:
    """Read one byte of an array of words. A second view of it would cost a register."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _word(context, builder, signature, (args[0], builder.lshr(args[1], _I64(3))))
        first = _word(context, builder, signature, (args[0], _I64(0)))
        address = builder.gep(builder.bitcast(first, ir.IntType(8).as_pointer()), [args[1]])
        return builder.zext(builder.load(address), _I64)

    return types.int64(words, types.int64), emit
