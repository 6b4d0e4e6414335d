"""Sessions, by a strategy's machine code."""
