"""The kinds of challenge, each with its goals and its judge."""
