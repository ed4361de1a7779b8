"""The policy of an n-tuple network for Connect Four, and its score."""
