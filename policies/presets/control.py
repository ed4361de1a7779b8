"""The recipes of the pendulum, the acrobot and the lunar lander."""

from policies.core.specs import Preset

PENDULUM = {
    "ppo": Preset(
        "ppo",
        dict(
            steps=130_000,
            max_moves=70,  # a swing-up takes about 50 steps, and more starts teach more of them
            learning_rate=0.02,
            discount=0.95,
            trace_decay=0.8,
            entropy_weight=0.03,
            parallel=170,
            rollout_length=12,
            batch=512,
            epochs=2,
            hidden_size=32,
            normalize=False,
        ),
    ),
    "sac": Preset(
        "sac",
        dict(
            steps=6000,
            max_moves=100,
            learning_rate=0.01,
            anneal=True,
            discount=0.97,
            target_rate=0.05,
        ),
    ),
}
ACROBOT = {
    "ppo": Preset(
        "ppo",
        dict(
            steps=400_000,
            learning_rate=0.01,
            trace_decay=0.9,
            entropy_weight=0.005,
            parallel=256,
            rollout_length=16,
            batch=1024,
            epochs=2,
            hidden_size=32,
        ),
    ),
}
LUNAR_LANDER = {
    "ppo": Preset(
        "ppo",
        dict(
            steps=240_000,
            learning_rate=0.005,
            discount=0.999,
            trace_decay=0.97,
            entropy_weight=0.01,
            parallel=32,
            rollout_length=64,
            batch=512,
            epochs=5,
        ),
    ),
}
