"""The ways to play sessions in bulk, and the choice between them."""
