"""The pairs of an algorithm and an environment that are known to fail with default settings."""

# By algorithm: the ids of the environments, and the warning.
UNSUITED: dict[str, tuple[tuple[str, ...], str]] = {
    "dqn": (
        ("gym:Acrobot-v1", "gym:MountainCar-v0"),
        "With its defaults, dqn rarely finds this goal, since every other step pays the same.",
    ),
    "monte-carlo-es": (
        ("gym:Taxi-v4",),
        "With its defaults, monte-carlo-es does not solve Taxi: its greedy episodes loop.",
    ),
}
