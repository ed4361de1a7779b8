"""All that only two-player games need."""
