"""Boxes that ask one thing, over the screen that needs the answer."""
