"""Ways of betting, and the session that plays one: lists, functions, the loop and its statistics."""
