"""One table's rolls, in order."""

from crapsim._compiler.codegen.cpu import CpuKernel, cpu_kernel
from crapsim._engine.dice.sampler import KernelSampler


@cpu_kernel
def table_bytes(k: CpuKernel) -> None:
    """Turn the draws of unfair dice into rolls. Return the point after them."""
    draws, point, sampler = k.array("draws", 32), k.variable(k.number("point")), KernelSampler(k)
    with k.count(0, draws.size) as i:
        k.array("out", 8)[i] = sampler.next_byte(draws[i], point)
    k.leave(point)


@cpu_kernel
def resolve_totals(k: CpuKernel) -> None:
    """Play given rolls, fill in a row for each finished round, and count those."""
    totals, finished, length, point = k.array("totals", 8), *(k.variable() for _ in range(3))
    with k.count(0, totals.size) as i:
        total, coming_out = totals[i], length.eq(0)
        box, seven = (total >= 4) & (total <= 10) & total.ne(7), total.eq(7)
        # Branches would follow the dice, so there are none.
        point.add((total & -box.to(64)) - point & -coming_out.to(64))
        made = ~coming_out & total.eq(point)
        ended = coming_out & ~box | made | seven
        length.add(1)
        k.array("won", 8)[finished] = coming_out & (seven | total.eq(11)) | made
        k.array("rolls")[finished], k.array("point", 8)[finished] = length, point
        finished.add(ended)
        length.set(length & ended.to(64) - 1)
    k.leave(finished)
