"""What any package may use. Nothing here knows the rules of craps."""
