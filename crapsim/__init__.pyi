# The public names. `__init__.py` reads this file to find them, and so do type checkers, for
# which `name as name` marks a name as exported.

from . import exact as exact, kernels as kernels, reference as reference
from ._api.compare import compare as compare
from ._api.fairness import fairness as fairness
from ._api.load import load as load
from ._api.sessions import (
    replay as replay,
    simulate_sessions as simulate_sessions,
    simulate_trips as simulate_trips,
)
from ._api.tune import tune as tune
from ._api.verify import Verification as Verification, verify as verify
from ._base.errors import (
    ClusterError as ClusterError,
    Disagreement as Disagreement,
    TooLarge as TooLarge,
)
from ._base.money import MoneyOverflow as MoneyOverflow
from ._exact.distribution import Distribution as Distribution
from ._exact.games import (
    RoundChances as RoundChances,
    ThreeDiceChances as ThreeDiceChances,
    WalkChances as WalkChances,
)
from ._games.arrays import (
    RecordedRounds as RecordedRounds,
    RecordedThreeDice as RecordedThreeDice,
    RecordedWalks as RecordedWalks,
    resolve_rounds as resolve_rounds,
    resolve_three_dice as resolve_three_dice,
    resolve_walks as resolve_walks,
    roll as roll,
)
from ._games.results import (
    RoundsResult as RoundsResult,
    ThreeDiceResult as ThreeDiceResult,
    WalksResult as WalksResult,
)
from ._games.simulate import (
    simulate_rounds as simulate_rounds,
    simulate_three_dice as simulate_three_dice,
    simulate_walks as simulate_walks,
)
from ._results.best import Advice as Advice, BestPlay as BestPlay
from ._results.comparison import Comparison as Comparison, Difference as Difference
from ._results.edge import Edge as Edge, Edges as Edges
from ._results.estimate import Estimate as Estimate
from ._results.fairness import Fairness as Fairness
from ._results.ledger import Ledger as Ledger
from ._results.sessions import SessionsResult as SessionsResult
from ._results.solution import Solution as Solution
from ._results.trips import TripsResult as TripsResult
from ._results.tuning import Tuning as Tuning
from ._strategy.compose import Bet as Bet
from ._strategy.player import Player as Player
from ._table.dice.bias import Bias as Bias
from ._table.dice.logs.read import read_dice as read_dice
from ._table.rules import Rules as Rules
from ._table.side_bet import SideBet as SideBet

__version__: str
