"""Strategies as tables of states, which the kernels walk and the solvers sum."""
