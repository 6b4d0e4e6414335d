"""The outcome of `verify`."""

from typing import Any, NamedTuple

from crapsim._results.numbers import counted
from crapsim._results.report import Block, Report, Table


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str
    p_value: float | None = None  # None where equality is demanded


class Verification(Report):
    """The checks that `verify` made. It is true if all passed.

    Attributes
    ----------
    passed : bool
    checks : tuple
        Each has a `name`, `passed`, `detail` and `p_value`.
    false_alarm_rate : float
        About how often a faultless installation fails.
    n, seed : int
    """

    checks: tuple[Check, ...]
    false_alarm_rate: float
    n: int
    seed: int

    def __init__(self, checks: list[Check], false_alarm_rate: float, n: int, seed: int) -> None:
        self._set(checks=tuple(checks), false_alarm_rate=false_alarm_rate, n=n, seed=seed)

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        """Return the checks as plain data: what ``--json`` prints."""
        about = {name: getattr(self, name) for name in ("n", "seed", "passed", "false_alarm_rate")}
        return {"kind": "verify", **about, "checks": [check._asdict() for check in self.checks]}

    def _blocks(self) -> list[Block]:
        rows = [
            ("ok" if check.passed else "FAILED", check.name, check.detail) for check in self.checks
        ]
        failed = sum(not check.passed for check in self.checks)
        verdict = (
            f"{failed} of {len(rows)} checks FAILED"
            if failed
            else f"All {counted(len(rows), 'check')} passed"
        )
        alarms = f"The overall false-alarm rate is about 1 in {1 / self.false_alarm_rate:,.0f}."
        return [Table(("", "", ""), rows, "<<<"), f"{verdict} with seed {self.seed}. {alarms}"]
