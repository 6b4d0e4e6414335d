"""What users call: the public functions, `verify`, the reader of logs, and the command."""
