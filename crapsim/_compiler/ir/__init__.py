"""The intermediate representation: one roll of a session, as arithmetic with no branches.

A *step* settles one roll and makes the next bets. It reads a session's *variables*, such as a stake
or the net, and gives each its next value. Each value on the way is a *node*: one operation on
earlier nodes. There is no `if`. Both arms are worked out, and a *select* picks one, so that a
vector instruction can play many sessions at once. A whole number's *domain* is what is known of its
values before play. A session that the step does not cover is *abandoned* to a slower engine.

A strategy passes through these modules in order:

1. `graph.py` makes the nodes (`node.py`, `ops.py`) as the front end asks for them. It simplifies
   each on the spot, using domains (`domain.py`) and the logic of conditions (`logic.py`).
2. `program.py` keeps the nodes that the results depend on, as a flat list of instructions.
3. `fit.py` rebuilds that program for words of 16, 32 or 64 bits, with checks for overflow.
4. `codegen/emit.py` turns it into machine code. `interpreter.py` runs it on NumPy arrays instead.

The exact solver also uses `needs.py`, to find the variables that one bet depends on, and
`bounds.py`, to run a program on states whose large numbers are not known exactly.

Here a stake doubles on each 7, and goes back to 5 on any other total:

>>> from crapsim._compiler.ir.domain import ANY
>>> from crapsim._compiler.ir.graph import Graph
>>> from crapsim._compiler.ir.program import Program, Update
>>> graph = Graph()
>>> total, stake = graph.variable("total", "int"), graph.variable("stake", "int")
>>> update = Update("stake", 5, ANY, total.eq(7).choose(2 * stake, 5))
>>> print(Program.of([update], results=["stake"]))
%0 = equal total, 7
%1 = mul stake, 2
%2 = select %0, %1, 5
stake <- %2
"""
