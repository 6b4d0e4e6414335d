"""What users call: the public functions, `verify`, and the command."""
