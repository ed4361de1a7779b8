"""The recipes of tic-tac-toe."""

from policies.core.specs import Preset

PRESETS = {
    "fast": Preset(
        "td-self-play",
        dict(
            episodes=20_000,
            step_size=0.5,
            discount=0.95,
            symmetry=True,
            random_starts=True,
            off_policy=True,
            tolerance=0.01,
        ),
        "Self-play that reaches every position and ends perfect.",
    ),
    "book": Preset(
        "td-self-play",
        dict(episodes=100_000, epsilon=0.01),
        "Sutton and Barto's self-play, always from the empty board.",
    ),
}
