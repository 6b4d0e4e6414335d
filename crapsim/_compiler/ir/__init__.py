"""The intermediate representation: a strategy as arithmetic with no branches."""
