"""The casino table: house rules, bets, payouts and the end of a session."""
