"""All that only mazes need."""
