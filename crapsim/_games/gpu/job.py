"""Moves a job of the three games to the GPU, or says why it stays on the CPU."""

from functools import partial
from typing import Any

from crapsim._engine.gpu.device import first_device
from crapsim._engine.gpu.job import GpuJob, back_on_the_cpu
from crapsim._games.gpu.dealt import block_player
from crapsim._games.gpu.walks import play_walks
from crapsim._games.jobs import DealtJob, GameJob, WalksJob
from crapsim._run.job import Job

_MOST_KEPT = 2**22  # trials at once, with a row each
# A desktop's driver stops a launch that runs for seconds. A launch has this many of the CPU's
# pieces, which allow for slow dice. One thread's share is fixed, so rounds must not be too long.
_PIECES_PER_LAUNCH, _MOST_ROLLS_PER_ROUND = 2**10, 100


def game_on_gpu(job: GameJob[Any], keep: bool) -> tuple[Job, int]:
    """Return the job to run, and how many threads to run it on."""
    device = first_device()
    if isinstance(job, WalksJob):
        return GpuJob(device, job, partial(play_walks, device, job), _MOST_KEPT), 1
    assert isinstance(job, DealtJob)
    if job.is_variant:
        return back_on_the_cpu(job, ["the GPU plays only the usual rules of this game"])
    if job.mean_rolls > _MOST_ROLLS_PER_ROUND:
        slow = f"a round with these dice takes {job.mean_rolls:,.0f} rolls on average"
        return back_on_the_cpu(job, [slow])
    piece = _MOST_KEPT if keep else _PIECES_PER_LAUNCH * job.piece
    return GpuJob(device, job, partial(job.in_blocks, block_player(device, job)), piece), 1
