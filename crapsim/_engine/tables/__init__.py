"""Sessions, by walking a strategy's state tables."""
