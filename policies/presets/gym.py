"""The recipes of `cartpole`, and those of `gym:ID` by the kind of environment."""

from engine.settings import Value
from policies.core.specs import Preset
from policies.presets.control import SHORT_RUN

CARTPOLE = {
    "dqn": Preset(
        "dqn",
        dict(
            episodes=4000,
            until=1.0,
            discount=0.98,
            initial_value=50.0,  # the value of never falling, so that only failure must be learned
            reward_scale=0.03,
            learning_rate=0.007,
            epsilon=0.5,
            memory=4000,
            batch=96,
            copy_every=4,
            huber_delta=3.0,
            adam_beta2=0.98,
            hidden_size=32,
            symmetry=True,
        ),
    ),
    "ppo": Preset(
        "ppo",
        dict(
            SHORT_RUN,
            steps=150_000,
            until=1.0,
            learning_rate=0.02,
            clip=0.35,
            adam_beta1=0.55,
            parallel=100,
            rollout_length=22,
            batch=550,
            epochs=2,
            hidden_size=32,
            normalize=False,
        ),
    ),
    **{name: Preset(name, dict(until=1.0)) for name in ("neural-reinforce", "a2c", "pqn")},
}

_DQN = Preset("dqn", dict(episodes=2000, until=1.0))


def _create_presets(**settings: Value) -> dict[str, Preset]:
    names = ("q-learning", "sarsa", "expected-sarsa")
    return {name: Preset(name, settings) for name in names} | {"dqn": _DQN}


# With no randomness there is nothing to average, so a value can take its whole target at once.
DETERMINISTIC = _create_presets(episodes=100_000, until=1.0, step_size=1.0, epsilon=0.2)
TAXI = DETERMINISTIC | {
    "dqn": Preset(
        "dqn",
        dict(
            steps=1_500_000,
            until=1.0,
            discount=0.9,
            epsilon=0.5,
            final_rate=0.1,
            parallel=128,
            batch=256,
            prioritised=True,
            importance_weights=False,
        ),
    )
}
STOCHASTIC = _create_presets(episodes=500_000, until=1.0, step_size=0.01, epsilon=0.3)
DISCRETE = _create_presets(episodes=100_000, until=1.0, step_size=0.02, epsilon=0.3)
# For an environment that nobody has tuned for. The budget is only a limit.
_PPO: dict[str, Value] = dict(
    steps=400_000,
    until=1.0,
    early_stopping=True,
    learning_rate=0.006,
    discount=0.995,
    rollout_length=128,
    batch=512,
    epochs=5,
    hidden_size=48,
    activation="relu",
    adam_beta1=0.8,
    adam_beta2=0.95,
    noise_correlation=0.88,
)
CONTINUOUS = {"ppo": Preset("ppo", _PPO | dict(entropy_weight=0.002)), "dqn": _DQN}
BOX_ACTIONS = {"ppo": Preset("ppo", _PPO)}
