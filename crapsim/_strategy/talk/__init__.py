"""Reading a list of bets as players say it. `grammar.py` states the grammar."""
