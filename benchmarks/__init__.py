"""Timings and ratios against peers. docs/benchmarks.md gives the method and the figures."""
