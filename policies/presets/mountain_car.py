"""The recipes of Mountain Car. All but `fast` have the book's 8 tilings of 8 by 8 tiles."""

from policies.core.specs import Preset
from policies.presets.control import SHORT_RUN

PRESETS = {
    # The score reaches 1 at a return of -110. With no `until`, the run goes on to about -98.
    "fast": Preset(
        "n-step-sarsa",
        dict(episodes=10_000, step_size=0.1, n=4, tilings=16, tiles=12),
        "n-step SARSA on finer tiles than the book's, which ends near the best return.",
    ),
    "q-learning": Preset("q-learning", dict(step_size=0.2)),
    "expected-sarsa": Preset("expected-sarsa", dict(step_size=0.2)),
    "monte-carlo": Preset("monte-carlo", dict(episodes=10_000, step_size=0.01, epsilon=0.02)),
    "ppo": Preset(
        "ppo",
        dict(
            SHORT_RUN,
            steps=300_000,
            learning_rate=0.01,
            discount=0.99,
            noise_correlation=0.92,  # independent pushes never find the goal
            parallel=128,
            rollout_length=32,
            batch=1024,
            hidden_size=32,
        ),
    ),
    "dqn": Preset(
        "dqn",
        dict(
            steps=500_000,
            max_moves=500,
            learning_rate=0.005,
            final_rate=0.05,
            discount=0.99,
            reward_scale=0.03,
            epsilon=0.7,
            epsilon_floor=0.02,
            exploration_length=20,  # about a quarter of a swing; shorter pushes never find the goal
            n=8,
            parallel=64,
            memory=30_000,
            copy_every=20,
            adam_beta2=0.98,
        ),
    ),
}
