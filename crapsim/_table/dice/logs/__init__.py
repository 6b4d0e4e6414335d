"""Reading a log, which is a file of recorded rolls, in the many forms that people keep.

`read.py` is the entry. It hands a file to one of four readers: `objects.py` for JSON, `sheets.py`
for a tally sheet, `columns.py` for a table whose header names the dice, and `plain.py` for the
rest. They share `cells.py`, which reads a single value, and `rolls.py`, which gathers the rolls.

A reader never guesses. Where a file could mean two things, the error names the line and the option
that settles it. The *layout* is such an option: it says whether bare numbers are totals or faces.
So the line `3 4 6 6` is refused, but with the layout "faces" it is the rolls 3-4 and 6-6.
"""
