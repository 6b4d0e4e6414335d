"""The hot loops use vector instructions. LLVM would give up on one without a word."""

import re

import llvmlite.binding as llvm
import numba
import pytest
from numba import types

from crapsim._games import bulk
from crapsim._table.dice.model import FAIR
from crapsim._table.dice.sampler import make_sampler

DEALT, WALKS = numba.typeof(bulk.dealt_tables(True)[0]), numba.typeof(bulk.walk_tables()[0])
NONE, CAREFUL, SAMPLER = types.none, types.boolean, numba.typeof(make_sampler(FAIR))
KINDS_OF_PASS = (NONE, NONE), (NONE, CAREFUL), (SAMPLER, NONE), (SAMPLER, CAREFUL)
ON_BYTES = [
    *((bulk.resolve_rounds, DEALT, *kind) for kind in KINDS_OF_PASS),
    *((bulk.resolve_three_dice, DEALT, *kind, types.int8) for kind in KINDS_OF_PASS),
    *((bulk.resolve_walks, WALKS, sampler) for sampler in (NONE, SAMPLER)),
    (bulk.count_by_roll, DEALT),
]
ON_WORDS = [
    (bulk.fill, DEALT, types.int64),
    (bulk.fill, WALKS, types.int64),
    (bulk.transpose, WALKS),
]
with_wide_vectors = pytest.mark.skipif(
    not llvm.get_host_cpu_features().get("avx2"), reason="LLVM may not bother with two words"
)


def stored_types(function, *signature):
    """Return the function's optimized code, and the types of what it writes to memory."""
    function.compile(signature)
    code = function.inspect_llvm(signature).split("\ndefine ")[1]
    return code, set(re.findall(r"store (<\d+ x i\d+>|i\d+) ", code))


def name_of(case):
    return case[0].__name__


@pytest.mark.parametrize("case", ON_BYTES, ids=name_of)
def test_the_rules_are_played_on_vectors_of_bytes(case):
    code, stored = stored_types(*case)
    assert stored and stored <= {"<16 x i8>", "<32 x i8>", "<64 x i8>"}
    # A wider number among the bytes is still a vector, but ten times slower.
    assert not re.findall(r"<\d+ x i(?:16|32|64)> %", code)


@with_wide_vectors
@pytest.mark.parametrize("case", ON_WORDS, ids=name_of)
def test_dice_are_made_in_vectors_of_words(case):
    _, stored = stored_types(*case)
    assert stored and stored <= {"<4 x i64>", "<8 x i64>"}


@with_wide_vectors
def test_kept_games_are_noted_in_vectors():
    _, stored = stored_types(bulk.keep_games, DEALT, types.int64[:, ::1])
    assert any(kind.endswith("x i64>") for kind in stored)


def test_a_loop_that_is_not_vectorized_would_be_seen():
    @numba.njit
    def with_a_branch(at):
        for column in range(bulk.COLUMNS):
            if at.codes[0, column] < 0:
                break
            at.state[column] += 1

    assert "i8" in stored_types(with_a_branch, DEALT)[1]
