"""A progress bar on standard error, once a run has lasted a second."""

from time import monotonic
from typing import Any


class Progress:
    def __init__(self, total: int | None, unit: str, purpose: str | None, shown: bool) -> None:
        self._total, self._unit, self._purpose, self._shown = total, unit, purpose, shown
        self._began = monotonic()
        self._bar: Any = None

    def show(self, done: int) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif self._shown and monotonic() - self._began > 1:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._purpose,
                total=self._total,
                initial=done,
                unit=f" {self._unit}",
                unit_scale=True,
                leave=False,
                miniters=0,
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
