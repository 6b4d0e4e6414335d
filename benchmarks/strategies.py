"""The strategies that the benchmarks play."""

from crapsim import Player

MOLLY = "pass 10 odds 2x, come 10 odds 2x limit 2"
CROWDED = ", ".join(
    [
        f"{MOLLY}, field 5, fire 1, all 1",
        *(f"hard {number} 1" for number in (4, 6, 8, 10)),
        *(f"place {n} {12 if n in (6, 8) else 10} full-press" for n in (4, 5, 6, 8, 9, 10)),
    ]
)


def molly(player: Player) -> None:
    if player.point is None:
        player.bet("pass", 10)
    else:
        player.odds("pass", "2x")
        if player.count("come") < 2:
            player.bet("come", 10)
    player.odds("come", "2x")


def not_compiled(player: Player) -> None:
    """Its history is text that grows without end, which the compiler does not follow."""
    history = player.memory["history"] = player.memory.get("history", "") + str(player.roll)
    player.bet("field", 10 if history.endswith("77") else 5)
