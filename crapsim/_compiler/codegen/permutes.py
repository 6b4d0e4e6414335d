"""Looks up small tables inside x86 vector registers, which is far quicker than a gather."""

from collections.abc import Sequence
from functools import cache

from crapsim._compiler.codegen.kernel import Kernel
from crapsim._compiler.codegen.values import Value

_MOST_PERMUTES = 16
# AVX-512 has a permute of one register and a permute of two, for each width of lane.
_AVX512_NAMES = {8: ("qi", "qi"), 16: ("hi", "hi"), 32: ("si", "d"), 64: ("di", "q")}


def _x86(k: Kernel, name: str, *args: Value) -> Value:
    first = args[0]
    result = k.intrinsic(f"x86.{name}", first.type, *((x.type, x.name) for x in args))
    return Value(k, result, first.bits, first.lanes)


def _avx512(k: Kernel, index: Value, entries: Sequence[int]) -> Value:
    (one, two), lanes = _AVX512_NAMES[index.bits], index.lanes
    low = k.vector(entries[:lanes], index.bits)
    if len(entries) == lanes:
        return _x86(k, f"avx512.permvar.{one}.512", low, index)
    return _x86(k, f"avx512.vpermi2var.{two}.512", low, index, k.vector(entries[lanes:], low.bits))


def _avx2(k: Kernel, index: Value, entries: Sequence[int]) -> Value:
    if index.bits == 32:
        return _x86(k, "avx2.permd", k.vector(entries, 32), index)

    def byte_at(shift: int) -> Value:
        # An index with its top bit set gives zero, which clears the other byte of a word.
        picks = index & 15 if index.bits == 8 else index & 15 | 0x8000
        table = k.vector([entry >> shift for entry in entries] * 2, 8)
        return _x86(k, "avx2.pshuf.b", table, picks.view(8)).view(index.bits)

    if index.bits == 8 or all(0 <= entry < 256 for entry in entries):
        return byte_at(0)
    return byte_at(0) | byte_at(8) << 8


def permuted(
    k: Kernel, index: Value, entries: Sequence[int], avx2: bool, avx512: bool, of_bytes: bool
) -> Value | None:
    """Return None if the processor has no such instructions, or the table is too large."""
    width = index.bits * index.lanes
    if avx512 and width == 512 and (index.bits > 8 or of_bytes):
        permute, size = _avx512, index.lanes * (1 + (len(entries) > index.lanes))
    elif avx2 and width == 256 and index.bits <= 32:
        permute, size = _avx2, 8 if index.bits == 32 else 16
    else:
        return None
    if len(entries) > size * _MOST_PERMUTES:
        return None

    @cache
    def in_upper_half(half: int) -> Value:
        return (index & half).ne(0)

    @cache
    def among(own: tuple[int, ...]) -> Value:
        if len(own) <= size:
            padded = own + own[-1:] * (size - len(own))
            is_even = len(set(own)) == 1
            return k.cast(own[0], index.bits, index.lanes) if is_even else permute(k, index, padded)
        half = 1 << (len(own) - 1).bit_length() - 1
        return in_upper_half(half).choose(among(own[half:]), among(own[:half]))

    return among(tuple(entries))
