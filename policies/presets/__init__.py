"""Tuned settings, as data. An algorithm with no preset for an environment uses defaults."""
