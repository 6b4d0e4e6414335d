"""Playing sessions in bulk: the engines, and the choice between them."""
