"""The recipes of the pendulum, the acrobot and the lunar lander."""

from policies.core.specs import Preset

PENDULUM = {
    "ppo": Preset(
        "ppo",
        dict(
            steps=200_000,
            learning_rate=0.02,
            discount=0.93,
            trace_decay=0.7,
            parallel=256,
            rollout_length=8,
            batch=512,
            epochs=2,
            hidden_size=32,
            normalize=False,
        ),
    ),
    "sac": Preset("sac", dict(steps=6000, discount=0.97)),
}
ACROBOT = {
    "ppo": Preset(
        "ppo",
        dict(
            steps=150_000,
            learning_rate=0.01,
            trace_decay=0.9,
            parallel=64,
            rollout_length=16,
            batch=512,
            epochs=2,
            hidden_size=32,
        ),
    ),
}
LUNAR_LANDER = {
    "ppo": Preset(
        "ppo",
        dict(
            steps=300_000,
            learning_rate=0.004,
            discount=0.999,
            trace_decay=0.97,
            entropy_weight=0.01,
            rollout_length=128,
            batch=512,
            epochs=8,
        ),
    ),
}
