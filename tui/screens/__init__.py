"""The five screens. Each has a file for its keys and one for what it draws."""
