"""The compiler's front end, which turns Python functions into a program with no branches.

It is an interpreter of bytecode that runs a function before any dice are rolled. What is known
already is worked out by Python. What depends on the dice is recorded as an operation to be done
during play. Both arms of an `if` are run, and their values are joined. The method is called partial
evaluation, and it serves both a user's strategy and crapsim's own rules. For example, if `won`
depends on the dice, then

    stake = 5
    if won:
        stake = 10
    return stake + 1

becomes the two operations ``select(won, 10, 5)`` and ``+ 1``.

These terms are used throughout:

- A *constant* is an ordinary Python object, known while compiling.
- A *node* is a bool, int or float that is known only during play (`ir/node.py`).
- A *symbolic* value stands for any other object that depends on play, such as a list of nodes.
- A *path* is one way through a function's branches. Its *guard* is the boolean node that is true
  when play takes that path.
- The *reference* is the engine that plays a session in plain Python.
- To *abandon* a session is to stop it during play, so that a slower engine plays it again from its
  start. That is always right, and is how errors and rare cases are handled.
- To *refuse* a function is to raise `NotCompilable`. Slower engines then play all its sessions.
- To *fold* a call is to let Python make it now, once for each value that its arguments can have.
- A *model* stands in for a built-in function or method, and accepts nodes and symbolic values.

Read the modules in this order:

1. The values: `values`, `kinds`, `merge`.
2. The interpreter: `context`, `bytecode`, `instructions`, `frame`, `calls`.
3. The list of built-in calls that compile, `modelled`, and the calls left to Python, `folding`.
4. The models, as needed: `numbers`, `text`, `seq`, `sequences`, `iteration`, `dicts`, `sets`,
   `objects`, `operators`, and those written in plain Python, `prelude`.
5. The quicker interpreter for crapsim's own rules: `trusted`.

In the modules' examples, `won` is a boolean node, `roll` is a node from 2 to 12, and `net` is a
node that can be any whole number.
"""
