"""Functions that draw plain data on a `Canvas`. They keep no state and know no widgets."""
