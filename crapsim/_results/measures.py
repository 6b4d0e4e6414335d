"""What a comparison shows of each strategy, and can rank by."""

from typing import NamedTuple

from crapsim._results.estimate import Estimate
from crapsim._results.sessions import SessionsResult


class Measure(NamedTuple):
    heading: str
    unit: str
    verdict: str  # what is said of the strategy that comes first
    more_is_better: bool = True
    is_paired: bool = True  # whether differences are taken session by session


LOSES_LESS = "loses less in a visit"
RANKINGS = {
    "mean_net": Measure("mean net", "$", LOSES_LESS),
    "ahead": Measure("ahead", "%", "ends ahead more often"),
    "ruined": Measure("ruined", "%", "is ruined less often", more_is_better=False),
    "reached_goal": Measure("reached goal", "%", "reaches the goal more often"),
    "median": Measure("median net", "$", "has the higher median net", is_paired=False),
    "rolls": Measure("mean rolls", "", "plays for longer", is_paired=False),
}
RANK_BY = tuple(name.replace("_", "-") for name in RANKINGS)  # as a flag spells them
MEASURES = {"expected_net": Measure("expected net", "$", LOSES_LESS), **RANKINGS}
# The setting without which an event cannot happen.
NEEDS = {"ruined": "bankroll", "reached_goal": "goal"}


def measure(result: SessionsResult, name: str) -> Estimate:
    if name == "median":
        return result.quantile(0.5)
    measured: Estimate = getattr(result, "mean_rolls" if name == "rolls" else name)
    return measured
