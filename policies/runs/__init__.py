"""A run, which is a policy with the record of its training, and comparisons of runs."""
