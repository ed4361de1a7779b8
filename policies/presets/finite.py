"""The recipes of the gridworlds and of blackjack that differ from their algorithms' defaults."""

from policies.core.specs import Preset

# With the usual epsilon, Q-learning often settles on the loop through B and seldom tries A.
GRIDWORLD = {"q-learning": Preset("q-learning", dict(epsilon=0.5))}

SMALL_GRIDWORLD = {"n-step-td": Preset("n-step-td", dict(episodes=10_000))}

# A random policy takes thousands of steps to the goal, so its undiscounted values need about
# 100,000 sweeps, and still more samples.
LARGE_GRIDWORLD = {
    algorithm: Preset(algorithm, dict(discount=0.9))
    for algorithm in ("policy-evaluation", "monte-carlo-prediction", "n-step-td")
}

# A few pairs of actions differ by less than 0.01, which takes ten times the book's episodes to see.
BLACKJACK = {
    "monte-carlo-es": Preset("monte-carlo-es", dict(episodes=5_000_000)),
    "monte-carlo-prediction": Preset("monte-carlo-prediction", dict(step_size=None)),
}
