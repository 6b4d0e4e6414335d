"""Whether a run may go on from a checkpoint.

It may if that gives what an undisturbed run would. The settings must be the same. If digests show
that the rules and the user's code are too, that is enough. Otherwise the runner plays the saved
trials again, and they must come out as they did.
"""

import hashlib
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crapsim._base.checks import shown
from crapsim._base.intervals import wilson
from crapsim._run.job import Record
from crapsim._run.tally import Tally
from crapsim._version import VERSION

_COMPILER = f"{VERSION} on Python {sys.version_info.major}.{sys.version_info.minor}"
_NO_DIGEST = ": "  # how a fingerprint ends that shows nothing
# The totals that a mark covers. Every format has them.
_MARKED = ("net", "rolls", "wagered", "drawdown", "outlay", "skipped", "reduced", "clipped")


def fingerprint(digests: Iterable[str | None]) -> str:
    """Join the hashes of compiled strategies into one, with the versions that compiled them.

    None stands for a function that has no hash. The result then shows nothing about the code.
    """
    each = list(digests)
    digest = hashlib.sha256(repr(each).encode()).hexdigest() if all(each) else ""
    return f"{_COMPILER}: {digest}"


def _digest(tally: Tally) -> str:
    names = sorted(k for k in tally if k.rpartition("/")[2].removesuffix("_squared") in _MARKED)
    return hashlib.sha256(repr([(k, int(tally[k])) for k in names]).encode()).hexdigest()[:24]


def marks_with(record: Record, n: int, tally: Tally) -> tuple[tuple[int, str], ...]:
    """Return a run's saved hashes of its totals, adding one if the trials doubled since the last.

    When a checkpoint's trials are played again, these show a change in the user's code early, and
    not only at the end.
    """
    if not record.fingerprint or (record.marks and n < 2 * record.marks[-1][0]):
        return record.marks
    return (*record.marks, (n, _digest(tally)))


def _differences(old: Any, new: Any, name: str) -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        # A side bet's own keys, such as "2", say nothing without its name.
        prefix = f"{name} " * name.startswith("side_bets")
        keys = [key for key in old | new if (name, key) != ("settings", "labels")]
        return [d for k in keys for d in _differences(old.get(k), new.get(k), f"{prefix}{k}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [d for pair in zip(old, new, strict=True) for d in _differences(*pair, name)]
    there, here = ("not given" if value is None else shown(value) for value in (old, new))
    return [] if old == new else [f"{name} is {there} there and {here} here"]


def check_settings(path: Path, saved: Record, wanted: Record, n: int) -> None:
    """Raise if a checkpoint has other settings than the wanted run, or has gone past its end."""
    problems = [
        difference
        for name in ("kind", "stream_format", "seed", "settings")
        for difference in _differences(getattr(saved, name), getattr(wanted, name), name)
    ]
    if saved.n > n:
        problems.append(f"it holds {saved.n:,} trials, more than n={n:,}")
    precision = wanted.precision
    # No interval is narrower than that of no hits, so a short run cannot have passed the stop.
    could_be_met = saved.n and precision and wilson(0, saved.n)[1] <= 2 * precision
    if precision and could_be_met and precision > (saved.precision or 0):
        problems.append(
            f"it may have run past where precision={precision:g} stops, so only n can extend it"
        )
    if problems:
        raise ValueError(
            f"checkpoint {path} is from another run: {problems[0]}; "
            "it was left as it is, so repeat that run's settings or name a new file"
        )


def plays_alike(saved: Record, wanted: Record) -> bool:
    """Say whether a checkpoint with matching settings can be resumed without replaying it.

    It can if it has no trials, or if the rules and the user's code are known to be unchanged.
    """
    same = (saved.rules_version, saved.fingerprint) == (wanted.rules_version, wanted.fingerprint)
    return not saved.n or (same and not (wanted.fingerprint or "").endswith(_NO_DIGEST))


def _causes(saved: Record, played: Record) -> list[str]:
    """List what can have made the saved sessions come out differently."""
    each = saved.settings.get("strategies", [saved.settings])
    has_goal = any(x.get("goal") and x.get("run_out") for x in each)
    is_older = saved.rules_version < played.rules_version
    causes = {
        "the strategy's code now plays differently": played.fingerprint,
        "its release counted every bet as cash towards the goal": (
            has_goal and not saved.walk_away_goal
        ),
        "its release did not count every player who lost everything as ruined": (
            is_older and any(x.get("bankroll") for x in each)
        ),
    }
    return [cause for cause, applies in causes.items() if applies] or ["a rule has been corrected"]


def check_totals(path: Path, saved: Record, played: Record) -> None:
    """Raise if a checkpoint's trials, as far as they have been played again, came out otherwise."""
    mark = dict(saved.marks).get(played.n)
    shared = saved.tally.keys() & played.tally.keys() if played.n == saved.n else ()
    if (mark and mark != _digest(played.tally)) or any(
        saved.tally[name] != played.tally[name] for name in shared
    ):
        raise ValueError(
            f"checkpoint {path} cannot go on, because its sessions do not come out as they did: "
            f"{', or '.join(_causes(saved, played))}; it was left as it is, and crapsim.load "
            "still opens it, so name a new file"
        )
