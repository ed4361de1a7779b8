"""The recipes of the pendulum, the acrobot and the lunar lander."""

from engine.settings import Value
from policies.core.specs import Preset

# In a run of a few hundred updates, Adam must forget quickly. ReLU is also cheaper than tanh.
SHORT_RUN: dict[str, Value] = dict(activation="relu", adam_beta1=0.75, adam_beta2=0.92)

PENDULUM = {
    "ppo": Preset(
        "ppo",
        dict(
            SHORT_RUN,
            steps=49_152,
            max_moves=85,  # a swing-up takes about 50 steps, and more starts teach more of them
            learning_rate=0.028,
            discount=0.96,
            trace_decay=0.83,
            entropy_weight=0.03,
            noise_correlation=0.6,
            clip=0.15,
            parallel=128,
            rollout_length=16,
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
            SHORT_RUN,
            steps=307_200,
            max_moves=250,
            learning_rate=0.028,
            trace_decay=0.9,
            entropy_weight=0.015,
            clip=0.18,
            parallel=256,
            rollout_length=16,
            batch=1024,
            epochs=2,
            hidden_size=32,
        ),
    ),
    "dqn": Preset(
        "dqn",
        dict(
            steps=1_200_000,
            early_stopping=True,  # its greedy policy varies from one evaluation to the next
            learning_rate=0.002,
            final_rate=0.03,
            discount=0.99,
            reward_scale=0.03,
            epsilon=0.3,
            epsilon_floor=0.05,
            n=5,  # every step pays the same, so the goal's value must travel far
            parallel=64,
            memory=400_000,
            copy_every=25,
            adam_beta2=0.98,
            hidden_size=128,
        ),
    ),
}
# A bonus for entropy keeps the side engines firing on the ground, so that it never comes to rest.
LUNAR_LANDER = {
    "ppo": Preset(
        "ppo",
        dict(
            SHORT_RUN,
            steps=250_000,
            max_moves=400,  # a landing takes about 250 steps, and long hovering teaches little
            learning_rate=0.008,
            discount=0.996,
            trace_decay=0.97,
            adam_beta1=0.8,
            adam_beta2=0.95,
            rollout_length=128,
            batch=512,
            epochs=5,
            hidden_size=48,
        ),
    ),
}
