"""Runs any simulation: splits its trials among workers, adds up results, and saves checkpoints."""
