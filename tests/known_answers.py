"""What seeds give. `data/streams-1.json` holds the answers that must come out."""

import crapsim
from crapsim._dice.streams import BLOCK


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
