"""Playing trials in bulk: the small games, the engines of sessions, and the choice between them."""
