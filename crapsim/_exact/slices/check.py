"""Checks the slices against the reference, roll by roll, before their answer is trusted."""

import numpy as np

from crapsim._base.money import MoneyOverflow
from crapsim._exact.slices.chain import SliceChain
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._table.endings import throw_of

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
