"""Settings that many algorithms share, so that each is described and limited in one way."""

from typing import Any

from engine.settings import define_setting

SAMPLE_AVERAGE = 0.0  # stands for a `step_size` of None, which compiled code cannot hold


def define_step_size(default: float) -> Any:
    help = "How far each update moves a value towards its target."
    # Tile coding can gain from overshooting, as in the book's Figure 12.10.
    options = dict(symbol="α", primary=True, live=True, wider_high=("continuous", 2.0))
    return define_setting(default, help, 0.0001, 1.0, **options)


def define_discount(default: float = 0.9, *, primary: bool = True) -> Any:
    help = "What a reward is worth one step earlier."
    return define_setting(default, help, 0.0, 1.0, symbol="γ", primary=primary)


def define_epsilon(default: float = 0.1) -> Any:
    help = "The probability of a random action instead of the best."
    return define_setting(default, help, 0.0, 1.0, symbol="ε", primary=True, live=True)


def define_epsilon_floor() -> Any:
    help = "If set, epsilon falls by 1/episodes after each episode, to this."
    return define_setting(None, help, 0.0, 1.0, optional=True)


def define_n(default: int) -> Any:
    help = "How many rewards a target sums before it uses an estimate."
    return define_setting(default, help, 1, 1024, primary=True)


def define_policy_step_size(default: float) -> Any:
    help = "How far each update moves the action preferences along the gradient."
    return define_setting(default, help, 1e-8, 16.0, symbol="α", primary=True, live=True)
