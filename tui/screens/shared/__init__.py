"""Base classes, panels and state that several screens use."""
