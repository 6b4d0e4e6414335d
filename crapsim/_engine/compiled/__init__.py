"""Plays sessions with a strategy's machine code.

`step_kernel.py` makes the code, `check.py` compares it with the rules as Python plays them, and
`engine.py` feeds it dice and sessions. `variants.py` builds it in each width that a run needs.
"""
