"""Finding the fault of a user's agent, by training it on tiny environments with known answers."""
