"""The strategy that `exact.best` returns, which looks up its next bet by the player's wealth."""

from dataclasses import dataclass, field

from crapsim._base.money import Dollars
from crapsim._strategy.player import Player


@dataclass(frozen=True)
class Pick:
    """One of the bets that the best-play strategy chooses among."""

    name: str
    is_line: bool
    point_on: bool | None  # whether it works only with a point on, only with none, or always


@dataclass(frozen=True)
class ByWealth:
    """A strategy function that makes one bet at a time, looked up by the player's wealth in chips.

    For each wealth, `which` has an index into `bets`, `stakes` has the stake in chips, and
    `odds[point]` has the chips of odds. The player leaves once the wealth is past the tables' end.
    """

    goal: Dollars
    chip: int = field(repr=False)  # in cents
    bets: tuple[Pick, ...] = field(repr=False)
    which: tuple[int, ...] = field(repr=False)
    stakes: tuple[int, ...] = field(repr=False)
    odds: dict[int, tuple[int, ...]] = field(repr=False, hash=False)

    @property
    def __name__(self) -> str:
        return f"best play to ${self.goal:,}"

    def _dollars(self, chips: int) -> Dollars:
        return chips * self.chip / 100 if self.chip % 100 else chips * (self.chip // 100)

    def __call__(self, player: Player) -> None:
        wealth = round(player.bankroll * 100) // self.chip
        if wealth >= len(self.which):
            player.leave()
            return
        stake, which = self._dollars(self.stakes[wealth]), self.which[wealth]
        for bet in self.bets:
            if not bet.is_line and player.won(bet.name):
                player.take_down(bet.name)  # a winning place bet would stay up
        for number, bet in enumerate(self.bets):
            if number == which:
                self._play(player, bet, stake, wealth)

    def _play(self, player: Player, bet: Pick, stake: Dollars, wealth: int) -> None:
        """Put up the chosen bet, or the odds behind a line bet that has a point."""
        if not bet.is_line:
            player.bet(bet.name, stake)
            works = bet.point_on is None or bet.point_on == bool(player.point)
            player.switch(bet.name, "working" if works else "off")
        elif not player.point:
            player.bet(bet.name, stake)
        elif player.stake(bet.name):
            for point, amounts in self.odds.items():
                if point == player.point:
                    player.odds(bet.name, self._dollars(amounts[wealth]))
