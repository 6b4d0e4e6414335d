"""The casino table: dice, house rules, bets, what a roll and a turn do, and when play stops."""
