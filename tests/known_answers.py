"""What seeds give. `data/streams-1.json` holds the answers that must come out."""

import crapsim
from crapsim._table.dice.streams import BLOCK


def known_answers():
    rounds = crapsim.simulate_rounds(3 * BLOCK + 17, seed=1)
    walks = crapsim.simulate_walks(300, start=20, seed=2)
    games = crapsim.simulate_three_dice(BLOCK + 5, seed=3)
    sessions = crapsim.simulate_sessions("three-point-molly", 500, bankroll=200, shooters=5, seed=4)
    return {
        "roll": [crapsim.roll(4, dice=dice, seed=2**70).tolist() for dice in (1, 2, 3)],
        "rounds": [
            rounds.wins,
            rounds.first_roll_wins,
            rounds.first_roll_losses,
            rounds.total_rolls,
        ],
        "walks": [walks.wins, walks.total_games],
        "three_dice": [games.wins, games.total_rolls],
        "sessions": [round(sessions.mean_net.value * 500), sessions.total_rolls, sessions.reduced],
    }


def unfair_answers():
    """`data/streams-1-unfair.json` holds these."""
    loaded, set_dice = {"faces": [1, 1, 1, 1, 1, 2]}, {"srr": 6.5, "point_only": True}
    rounds = crapsim.simulate_rounds(BLOCK + 17, bias=set_dice, seed=1)
    walks = [
        crapsim.simulate_walks(300, start=9, **x, seed=2) for x in ({"p": 0.48}, {"bias": loaded})
    ]
    games = crapsim.simulate_three_dice(BLOCK + 5, bias=loaded, seed=3)
    sessions = crapsim.simulate_sessions("pass-odds", 500, shooters=5, bias=set_dice, seed=4)
    return {
        "roll": [crapsim.roll(4, dice=dice, bias=loaded, seed=5).tolist() for dice in (1, 2, 3)],
        "rounds": [rounds.wins, rounds.total_rolls],
        "walks": [each.total_games for each in walks],
        "three_dice": [games.wins, games.total_rolls],
        "sessions": [round(sessions.mean_net.value * 500), sessions.total_rolls],
    }
