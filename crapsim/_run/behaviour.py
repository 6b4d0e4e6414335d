"""Whether a user's function still does what it did when a checkpoint was saved.

Only play can tell, so saved sessions are played again. A checkpoint keeps marks for that:
digests of its totals after more and more sessions. A fingerprint of the compiled function
spares most of the work when nothing has changed.
"""

import hashlib
import sys
import warnings
from collections.abc import Iterable

from crapsim._run import legacy
from crapsim._run.job import Job, Record
from crapsim._run.tally import Tally, merge
from crapsim._version import VERSION

# How many saved rolls are played again: if the fingerprints prove the code the same, and if not.
BRIEF_ROLLS, THOROUGH_ROLLS = 10**7, 5 * 10**8
_SLOW_ROLL = 2000  # one that is played in Python counts as this many
_COMPILER = f"{VERSION} on Python {sys.version_info.major}.{sys.version_info.minor}"
# The totals that every format has.
_MARKED = ("net", "rolls", "wagered", "drawdown", "outlay", "skipped", "reduced", "clipped")
_CHANGED = "the strategy's code now plays differently"


def fingerprint(digests: Iterable[str | None]) -> str:
    """Join the digests of compiled programs. None stands for a function that did not compile."""
    each = list(digests)
    digest = hashlib.sha256(repr(each).encode()).hexdigest() if all(each) else ""
    return f"{_COMPILER}: {digest}"


def _digest(tally: Tally) -> str:
    names = sorted(k for k in tally if k.rpartition("/")[2].removesuffix("_squared") in _MARKED)
    return hashlib.sha256(repr([(k, int(tally[k])) for k in names]).encode()).hexdigest()[:24]


def marks_with(record: Record, n: int, tally: Tally) -> tuple[tuple[int, str], ...]:
    """Add a mark, if the run has doubled since the last."""
    if not record.fingerprint or (record.marks and n < 2 * record.marks[-1][0]):
        return record.marks
    return (*record.marks, (n, _digest(tally)))


def _sessions_confirmed(job: Job, saved: Record, rolls: int) -> int | None:
    """Count the first sessions that still give the saved totals; None if they do not."""
    assert saved.seed is not None
    tally: Tally = {}
    done = confirmed = 0
    for n, digest in (*saved.marks, (saved.n, _digest(saved.tally))):
        while done < n:
            if done and rolls <= 0:
                return confirmed
            stop = min(n, done + max(job.least, done // 2))
            chunk = job.run(saved.seed, done, stop, keep=False)
            tally, done = merge(tally, chunk.tally), stop
            played = sum(int(x) for k, x in chunk.tally.items() if k.rpartition("/")[2] == "rolls")
            rolls -= played * (_SLOW_ROLL if chunk.notices else 1)
        if _digest(tally) != digest:
            return None
        confirmed = n
    return confirmed


def goal_change(job: Job, saved: Record) -> str | None:
    """Say why a run that counted all bets as cash towards its goal may not go on, if it may not."""
    if saved.walk_away_goal or not saved.n or job.goal_rules_agree():
        return None
    # What a user's function bets on may show only in play.
    if job.user_code() and _sessions_confirmed(job, saved, THOROUGH_ROLLS) == saved.n:
        return None
    return (
        "it was begun by a release that counted every bet as cash towards the goal, and a goal is "
        "now money that can be taken home, which may end this strategy's sessions differently"
    )


def change_since(job: Job, saved: Record, now: str | None) -> str | None:
    """Say why the strategy may not go on from a saved run, if it may not."""
    before = saved.fingerprint
    if not saved.n or not (before or now):
        return None
    (compiler, old), (_, new) = ((each or "").rpartition(": ")[::2] for each in (before, now))
    comparable = compiler == _COMPILER and bool(old or new)
    unchanged = comparable and old == new
    confirmed = _sessions_confirmed(job, saved, BRIEF_ROLLS if unchanged else THOROUGH_ROLLS)
    if confirmed is None:
        return _CHANGED
    if unchanged or confirmed == saved.n:
        return None
    of_format_1 = not compiler
    if comparable or (of_format_1 and old != legacy.fingerprint(job.user_code())):
        return "the strategy's code has changed, and the run is too long to play again as a check"
    warnings.warn(
        f"the checkpoint's {saved.n:,} sessions are too many to play again as a check; no change "
        "in the strategy was found, but one that seldom matters could have been missed",
        UserWarning,
        stacklevel=2,
    )
    return None
