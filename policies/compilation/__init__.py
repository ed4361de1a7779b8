"""Compilation to machine code with numba."""
