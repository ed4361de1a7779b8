"""Algorithms whose values are a table, or linear in tile-coded features."""
