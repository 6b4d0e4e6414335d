"""Whether a strategy plays as in releases up to 1.1.0, which counted all bets towards a goal."""

from crapsim._engine.play import SessionEngine
from crapsim._strategy.standing import Standing
from crapsim._table.bets import COME, LINE, Spot


def rules_agree(engine: SessionEngine) -> bool:
    """They do if no win can leave a bet up that is played out."""
    parts = engine.setup.strategy.parts
    if not engine.setup.limits.walk_away_goal:
        return True
    entries = [part for part in parts if isinstance(part, Standing)]
    kinds = [entry.spot.kind for entry in entries]
    if len(entries) < len(parts):
        if (spots := engine.possible_bets()) is None:
            return False
        kinds = [spot.kind for spot in spots]
    alone = len(kinds) == 1 and (kinds[0] not in COME or entries[0].limit == 1)
    return alone or set(kinds) <= set(LINE) or not any(Spot(x).is_played_out for x in kinds)
