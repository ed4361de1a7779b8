"""The policy of value tables for any small game, and its exact evaluation."""
