"""What a comparison shows of each strategy, and can rank by."""

from crapsim._results.estimate import Estimate
from crapsim._results.sessions import SessionsResult

# What strategies can be ranked by: a heading, a unit, and whether more is better.
RANKINGS = {
    "mean_net": ("mean net", "$", True),
    "ahead": ("ahead", "%", True),
    "ruined": ("ruined", "%", False),
    "reached_goal": ("reached goal", "%", True),
    "median": ("median net", "$", True),
}
MEASURES = {"expected_net": ("expected net", "$", True), **RANKINGS}
# The setting without which an event cannot happen.
NEEDS = {"ruined": "bankroll", "reached_goal": "goal"}


def measure(result: SessionsResult, name: str) -> Estimate:
    measured: Estimate = result.quantile(0.5) if name == "median" else getattr(result, name)
    return measured
