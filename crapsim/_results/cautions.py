"""The notes under a summary that keep a reader from misreading its figures.

Each function returns only what is true of the run at hand, and advises only what is not already in
force.
"""

from collections.abc import Iterable

from crapsim._results.describe import paragraph
from crapsim._results.estimate import Estimate, doubt_of
from crapsim._results.numbers import UNKNOWN, UNRELIABLE, chance
from crapsim._run.job import Settings

# The reasons why an estimate can be unreliable.
HEAVY = "a few sessions stake far more than the rest, and larger stakes have yet to be seen"
LONG = "a few sessions last far longer than the rest, and this run has seen too few of them"
DRIFTS = "its cost was still changing from one shooter to the next"
RARE = "it depends on rare outcomes, of which this run has seen too few"

ENOUGH = 30  # sessions that must share in the spread, for the spread to be known


def about_the_means(
    means: list[tuple[Estimate | None, Estimate]], pace: float | None, noun: str = "session"
) -> str:
    """Explain how the mean net differs from the expected net.

    `means` has the expected net and the mean net of each strategy.
    """
    if not means[0][0]:
        return "The expected net is unknown: the release that stored this run did not record it."
    is_sharper = all(
        expected and expected.reliable and mean.reliable and expected.stderr < mean.stderr
        for expected, mean in means
    )
    return paragraph(
        f"The mean net is the average of what these {noun}s won or lost. The expected net is the "
        "same figure with the luck taken out"
        + ", so it is the better guide to what the bets cost" * is_sharper
        + (f". An hour is {pace:g} rolls." if pace else ".")
    )


def unreliable(shown: Iterable[tuple[Estimate, Settings]], solved: bool) -> list[str]:
    """Say why some of a summary's estimates cannot be trusted, and what to do about it.

    Each comes with its run's settings. `solved` says whether exact values are shown too.
    """
    doubts = [(doubt, settings) for each, settings in shown if (doubt := doubt_of(each))]
    if not doubts:
        return []
    reason = min((doubt for doubt, _ in doubts), key=(HEAVY, DRIFTS, LONG, RARE).index)
    # A bankroll is no cure, since a press is paid for by its wins.
    uncapped = any(doubt == HEAVY and not x["rules"].get("table_max") for doubt, x in doubts)
    remedy = "Set a table maximum (the rule table_max)" if uncapped else "Play many more sessions"
    if reason == DRIFTS:
        remedy = "Simulate sessions of the length that you would play"
    return [
        paragraph(
            f"{UNRELIABLE} Unreliable, and the truth may lie well outside the interval: {reason}. "
            f"{'The exact values do not depend on the run' if solved else remedy}."
        )
    ]


def about_few_sessions(n: int, noun: str = "session") -> list[str]:
    text = (
        f"With fewer than {ENOUGH} {noun}s, even the intervals of the means are rough. "
        f"A {UNKNOWN} stands for what so few cannot show."
    )
    return [paragraph(text)] if n < ENOUGH else []


def why_no_bet(name: str | None, ruined: bool, left: bool) -> str:
    """Say that no session made a bet, and give the likely reason."""
    fact = "No session made a bet" if name is None else f"No session of {name!r} made a bet"
    if ruined:
        return f"{fact}, because the bankroll does not cover the first one."
    if left:
        return f"{fact} before the player left the table."
    return (
        f"{fact}. Either they end too soon, or a function has a test that is never true: "
        'player.point, for instance, is None or a number, and never "off", "on" or 0.'
    )


def about_the_limits(settings: list[Settings]) -> list[str]:
    """Warn that a loss can exceed the stop-loss, and that undecided bets at face value mislead."""
    texts = {
        "With no run-out, the bets that are still up count at face value. That flatters pass and "
        "come bets, which are worth less once they have a number, and is unfair to don't bets, "
        "which are worth more.": not all(each["run_out"] for each in settings),
        "A player stops once the stop-loss is reached or passed, so the loss can be larger, by as "
        "much as was on the table.": any(each["stop_loss"] for each in settings),
    }
    return [paragraph(text) for text, applies in texts.items() if applies]


def about_old_rules(settings: Settings, walk_away_goal: bool, broke: float) -> list[str]:
    """Warn that a stored result was played under an earlier release's rule for the goal or ruin.

    `broke` is the share of players who lost everything, if that is more than the result counts as
    ruined, and else 0.
    """
    texts = {
        "This result is from a release that counted every bet as cash towards the goal. A "
        "player who reached it with a line, come, put or side bet up may have gone home with "
        "less. A new run counts only what can be taken home.": (
            not walk_away_goal and settings["goal"] and settings["run_out"]
        ),
        "This result is from a release that did not count every player who lost everything as "
        f"ruined. In fact {chance(broke)} ended with nothing.": broke,
    }
    return [paragraph(text) for text, applies in texts.items() if applies]
