"""From a strategy at a table to one program that plays a roll and the turn after it."""
