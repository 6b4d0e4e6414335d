"""A strategy's means, as the sum of those of its slices.

Says why a slice could not be solved, in the words that the strategy's author used.

Checks the slices against the reference, roll by roll, before their answer is trusted.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from crapsim._base.errors import LEAVES_THE_TABLE
from crapsim._base.money import MoneyOverflow
from crapsim._compiler.expected import POINT
from crapsim._compiler.frontend.values import NotCompilable
from crapsim._compiler.ir.fit import DoesNotFit
from crapsim._compiler.ir.interpreter import Array
from crapsim._compiler.ir.needs import Needs
from crapsim._compiler.step import compile_bet_step
from crapsim._exact import longrun
from crapsim._exact.longrun import MeanNet
from crapsim._exact.slices.chain import Flows, SliceChain, TooLong, as_steps
from crapsim._exact.slices.states import Listing, Moves, Slice, split
from crapsim._exact.slices.tail import LowHigh, Unbounded
from crapsim._exact.slices.variance import can_neglect_tail, deviations
from crapsim._strategy.counters import HAND_START
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing
from crapsim._table.endings import throw_of

NO_BOUND = "has no bound"

_FEW = 3  # values of a variable


def in_words(setup: Setup, variable: str) -> str:
    if variable == "net":
        return "player.net"
    if counter := re.fullmatch(r"count of (\w+)", variable):
        return "player.hand_net" if counter[1] == HAND_START else f"player.{counter[1]}"
    place, rest = re.fullmatch(r"part(\d+)(.*)", variable, re.DOTALL).groups()  # type: ignore[union-attr]
    part = setup.strategy.parts[int(place)]
    if hits := re.fullmatch(" hits (.*)", rest):
        return f'player.hits("{hits[1]}")'
    if isinstance(part, Standing):
        return f'the {"progression" if part.progression else "bet"} of "{part}"'
    if rest.startswith(" "):
        return f"the stake on {re.sub(' (odds|mode|marks)$', '', rest[1:])}"
    key = re.match(r"""\.\d+\[(?:'([^']*)'|(".*?"|[^\]]*))\]""", rest)
    return f"memory[{key[2] or json.dumps(key[1], ensure_ascii=False)}]" if key else "memory"


def money_read(needs: Needs) -> str | None:
    if "net" not in needs:
        return None
    return "player.hand_net" if f"count of {HAND_START}" in needs else "player.net"


def why_so_many(setup: Setup, listing: Listing) -> str:
    """Blame what takes the most values. Memory comes before stakes, which it may drive."""
    states, columns = listing.states, defaultdict[str, list[int]](list)
    keys = states.what_matters(states.rows)
    for column, name in enumerate(states.names):
        if name != POINT and name in listing.of.needs:
            columns[in_words(setup, name)].append(column)
    values = {
        words: len({*map(bytes, np.ascontiguousarray(keys[:, own]))})
        for words, own in columns.items()
    }
    many = sorted((x for x in values if values[x] > _FEW), key=lambda x: -values[x]) or [*values]
    stakes = [words for words in many if words.startswith("the stake on ")]
    others = [words for words in many if words not in stakes]
    if len(stakes) > 1 and others:
        return f"{others[0]} ties its bets together, and they have too many states"
    if len(stakes) > 1:
        return f"{stakes[0]} and {stakes[1]} are tied together, and have too many states"
    blamed = (others or stakes)[0]
    is_open = np.isinf(states.caps[columns[blamed]]).any()
    return f"{blamed} " + (NO_BOUND if is_open else "takes too many values")


def may_stop_growing(listing: Listing) -> bool:
    """Say whether the code has a limit that its variables have not met, or has few states."""
    constants = (x.value for x in listing.of.program.instructions if not x.args)
    largest = max(abs(x) for x in constants if type(x) is int)
    return bool(largest > np.abs(listing.states.rows).max())


_SESSIONS, _ROLLS = 12, 60
_SEVENS = (1, 0.1, 0.3)  # times as likely as on the real dice, by turns


def agree_with_reference(setup: Setup, chains: list[SliceChain]) -> bool:
    moves, random = chains[0].moves, np.random.default_rng(0)
    rolls, count = len(moves.faces), len(moves.codes)
    places = [np.full((chain.size, count), -1) for chain in chains]
    for place, chain in zip(places, chains, strict=True):
        place[chain.listed.source, chain.listed.move] = range(len(chain.listed.source))
    for sevens in np.resize(_SEVENS, _SESSIONS):
        chances = (moves.chances * np.where(moves.totals == 7, sevens, 1))[:, :rolls]
        session, states, money = Session(setup), [0] * len(chains), np.zeros(2, object)
        session.bet_or_stop(True)
        for _ in range(_ROLLS):
            own = chances[int(session.point > 0)]
            roll = random.choice(rolls, p=own / own.sum())
            if session.is_over or not all(map(SliceChain.is_listed, chains, states)):
                break
            try:
                session.step(throw_of(moves.faces[roll]))
            except MoneyOverflow:
                break
            move = (roll + rolls * bool(session.totals["stop"])) % count
            for i, chain in enumerate(chains):
                if (at := places[i][states[i], move]) >= 0:  # or else its bets are rolled out
                    states[i] = chain.listed.target[at]
                    money += chain.listed.net.item(at), chain.listed.wagered.item(at)
            if [*money * setup.house.chip] != [session.totals[x] for x in ("net", "wagered")]:
                return False
    return True


# A slice is listed so far, and then further if its bound is not yet tight.
STATES = (1500, 8000, 60_000)
MAX_STATES_IN_ALL = 500_000

_MAX_WORK = 300_000  # operations on small arrays, for one slice: about a second
_TIGHT, _LOOSE = 1e-8, 1e-5  # bounds, as shares of what is wagered: sought, and accepted
_ROUNDING = 1e-12  # likewise

Solver = Callable[[SliceChain, Flows], Array]


class NoSlices(Exception):
    """Why slices give no answer. If it `is_final`, the whole chain would be too large as well."""

    def __init__(self, cause: str, is_final: bool = False, reads_money: bool = False) -> None:
        super().__init__(cause)
        self.is_final, self.reads_money = is_final, reads_money
        self.has_no_bound = cause.endswith(NO_BOUND)


class _SliceMeans(NamedTuple):
    chain: SliceChain
    visits: Array
    net: LowHigh
    wagered: LowHigh

    @property
    def error(self) -> float:
        """Bound the error of either mean, if it is taken halfway between its ends."""
        if not self.chain.tail:
            return 0.0
        widest = max(np.ptp(self.net), np.ptp(self.wagered))
        return float(widest / 2 + _ROUNDING * self.wagered.high)


def _means_of(setup: Setup, of: Slice, moves: Moves, solve: Solver, obstacle: str) -> _SliceMeans:
    listing, found = Listing(of, moves), None
    for most in STATES:
        listing.extend(most * moves.halves, _MAX_WORK)
        if listing.leaves:
            raise NoSlices(LEAVES_THE_TABLE, is_final=True, reads_money=True)
        if not listing.abandons:
            try:
                chain = SliceChain(listing)
                found = _SliceMeans(chain, *chain.money(partial(solve, chain)))
            except Unbounded:
                pass
        is_tight = found and found.error <= _TIGHT * found.wagered.low
        if found and is_tight and (moves.halves > 1 or can_neglect_tail(found.chain, found.visits)):
            return found
        if listing.is_done or listing.work >= _MAX_WORK:
            break
    if found and found.error <= _LOOSE * found.wagered.low:
        return found
    if listing.abandons and not len(listing.frontier):
        raise NoSlices(obstacle)
    is_final = len(listing.states) >= STATES[-1] or not may_stop_growing(listing)
    raise NoSlices(why_so_many(setup, listing), is_final)


def _solved(setup: Setup, solve: Solver, may_stop: bool) -> list[_SliceMeans]:
    try:
        step = compile_bet_step(setup, may_stop)
    except NotCompilable as problem:
        raise NoSlices(f"its bets cannot be taken one by one ({problem})") from None
    slices = split(step)
    for read in filter(None, (money_read(each.needs) for each in slices)):
        raise NoSlices(f"its bets depend on {read}", reads_money=True)
    moves = Moves.of(setup.dice, any(each.reads_faces for each in slices), may_stop)
    obstacle = step.obstacle or "it can raise an error, or its numbers are huge"
    means = list[_SliceMeans]()
    for each in slices:
        try:
            means.append(_means_of(setup, each, moves, solve, obstacle))
        except NoSlices as problem:
            if step.leaves is step.leaves.graph.false:
                raise
            raise NoSlices(LEAVES_THE_TABLE, problem.is_final, reads_money=True) from None
        except DoesNotFit:
            raise NoSlices("its numbers are huge") from None
        if sum(found.chain.size for found in means) > MAX_STATES_IN_ALL:
            raise NoSlices(f"its bets have more than {MAX_STATES_IN_ALL:,} states in all")
    if not means:
        raise NoSlices("it makes no bet")
    if not agree_with_reference(setup, [found.chain for found in means]):
        raise NoSlices("its compiled code failed its check, which is a fault in crapsim")
    return means


def can_solve(setup: Setup) -> bool:
    try:
        return bool(_solved(setup, SliceChain.per_roll, may_stop=False))
    except NoSlices:
        return False


def _per_roll(found: _SliceMeans) -> list[Any]:
    chain = found.chain
    steps = None if chain.tail else as_steps(chain.moves, chain.listed, chain.point_on)
    if fractions := steps and longrun.fraction_means(steps):
        return list(fractions)
    weight = found.visits[chain.source] * chain.chance
    units = weight @ (1 - chain.point_on[chain.target]), weight @ chain.sevens_out
    return [*np.mean([found.net, found.wagered], axis=1).tolist(), 1.0, *map(float, units)]


def per_roll(setup: Setup) -> longrun.Averages:
    solved, chip = _solved(setup, SliceChain.per_roll, may_stop=False), setup.house.chip
    scales = [Fraction(chip)] * 2 + [Fraction(1)] * len(longrun.UNITS)
    spreads = deviations([x.chain for x in solved], [x.visits for x in solved])
    return longrun.Averages(
        [[x * scale for x, scale in zip(_per_roll(each), scales, strict=True)] for each in solved],
        [spread and spread * chip for spread in spreads],
        sum(found.error for found in solved) * chip,
        any(x.chain.tail and x.chain.tail.wagered.high[:, 1:].any() for x in solved),
    )


def per_session(setup: Setup) -> MeanNet:
    """The session must have no bankroll, goal or stop-loss."""
    try:
        solved = _solved(setup, lambda x, flows: x.per_session(setup.limits, flows), may_stop=True)
    except TooLong:
        raise NoSlices("it has too many rolls or shooters") from None
    dollars = setup.house.chip / 100
    return MeanNet(
        float(sum(np.mean(found.net) for found in solved)) * dollars,
        sum(found.error for found in solved) * dollars,
    )
