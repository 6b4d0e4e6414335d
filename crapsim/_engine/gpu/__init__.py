"""Plays sessions on an NVIDIA GPU, with the same results as on the CPU.

Nothing here is imported until a run asks for `workers="gpu"`.
"""
