"""Says why a slice could not be solved, in the words that the strategy's author used."""

import json
import re
from collections import defaultdict

import numpy as np

from crapsim._compiler.expected import POINT
from crapsim._compiler.ir.needs import Needs
from crapsim._exact.slices.states import Listing
from crapsim._strategy.counters import HAND_START
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing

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
