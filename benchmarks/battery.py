"""Run the dice streams through dieharder: ``python -m benchmarks.battery``.

The battery reads the raw bytes from which rolls are looked up, in the orders in
which faults between streams would show.
"""

import argparse
import contextlib
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from crapsim._compiler.codegen.cpu import CpuKernel, cpu_kernel
from crapsim._engine.dice import Generator
from crapsim._table.dice.streams import Key, Purpose, Stream, stream_key

SEED = 1
# Left out: 5, 6, 7 and 14, which dieharder itself marks as suspect or not to be used.
TESTS = [f"-d {test}" for test in (*range(5), *range(8, 14), 15, 16, 17, 100, 101, 102)]
TESTS += [f"-d 200 -n {bits}" for bits in (1, 2, 4, 8)]
TESTS += [f"-d {test} -n {size}" for test in (201, 202) for size in (2, 3, 4, 5)]
TESTS += [f"-d 203 -n {lag}" for lag in (0, 1, 3, 7)]
TESTS += [f"-d {test}" for test in range(204, 210)]


def side_by_side(streams: list[Stream]) -> Iterator[bytes]:
    """Take a word from each stream in turn."""
    while True:
        words = [stream.take(2**17 // len(streams)).view(np.uint64) for stream in streams]
        yield np.column_stack(words).tobytes()


@cpu_kernel
def _fill_openings(k: CpuKernel, width: int) -> None:
    words, generator = k.array("words"), Generator.new(k)
    with k.count(0, words.size // width) as row:
        generator.open(k.array("key"), k.number("first") + row)
        for column in range(width):
            words[row * width + column] = generator.word()


def openings(key: Key) -> Iterator[bytes]:
    """Take the first four words of stream after stream, as short sessions do."""
    words = np.empty((2**15, 4), np.uint64)
    for first in count(0, len(words)):
        _fill_openings(words.shape[1])(key=key, first=first, words=words)
        yield words.tobytes()


def layouts() -> dict[str, Callable[[], Iterator[bytes]]]:
    key = stream_key(SEED, Purpose.ROUNDS)
    neighbours = [stream_key(SEED + step, Purpose.ROUNDS) for step in range(16)]
    return {
        "alone": lambda: side_by_side([Stream(key, 0)]),
        "lanes": lambda: side_by_side([Stream(key, index) for index in range(32)]),
        "seeds": lambda: side_by_side([Stream(other, 0) for other in neighbours]),
        "openings": lambda: openings(stream_key(SEED, Purpose.SESSIONS)),
    }


def run_test(test: str, source: Iterator[bytes]) -> list[str]:
    """Feed one test until it has had enough, and return its result lines.

    With -Y 1, a test that looks weak takes more samples until it passes or fails.
    """
    command = ["dieharder", "-g", "200", "-Y", "1", "-k", "2", *test.split()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        assert run.stdin and run.stdout
        with contextlib.suppress(BrokenPipeError):
            for piece in source:
                run.stdin.write(piece)
        lines = run.stdout.read().decode().splitlines()
    return [line for line in lines if line.strip().endswith(("PASSED", "WEAK", "FAILED"))]


def main() -> int:
    sources = layouts()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layout", choices=list(sources), action="append", help="default: all")
    chosen = parser.parse_args().layout or list(sources)
    if not shutil.which("dieharder"):
        parser.error("dieharder is not installed; Debian's package has that name")
    failures = 0
    for name in chosen:
        source, verdicts = sources[name](), Counter[str]()
        for test in TESTS:
            lines = run_test(test, source)
            if not lines:
                parser.error(f"dieharder {test} gave no result")
            for line in lines:
                print(f"{name:9}{line}", flush=True)
            rows = [[cell.strip() for cell in line.split("|")] for line in lines]
            samples = rows[-1][3]
            verdicts.update(row[-1] for row in rows if row[3] == samples)
            verdicts["tests that took more samples"] += samples != rows[0][3]
        print(f"{name}: {dict(verdicts)}", flush=True)
        failures += verdicts["FAILED"]
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
