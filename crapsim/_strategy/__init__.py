"""Ways of betting: standing bets, progressions, users' functions, the catalogue."""
