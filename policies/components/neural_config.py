"""The settings that neural algorithms share."""

from dataclasses import dataclass, field, replace
from typing import Any

from engine.settings import Value, define_setting, get_setting_specs
from policies.components.hyperparameters import define_discount
from policies.core.interfaces import RunConfig, define_steps


@dataclass(frozen=True, kw_only=True)
class NeuralConfig(RunConfig):
    steps: int | None = define_steps(200_000)
    learning_rate: float = define_setting(
        0.003, "The size of Adam's steps.", 1e-6, 10.0, symbol="α", primary=True, live=True
    )
    discount: float = define_discount(0.99)
    anneal: bool = define_setting(True, "Lower the learning rate to 0 over the run.")
    early_stopping: bool = define_setting(
        False, "Stop once it no longer improves, and keep the best policy."
    )
    parallel: int = define_setting(16, "How many episodes run side by side.", 1, 1024)
    hidden_size: int = define_setting(64, "The units in each of the two hidden layers.", 1, 512)


def override_default(config_class: type, name: str, default: Value) -> Any:
    """Return the setting `name` of `config_class` with another `default`, for a subclass."""
    spec = replace(get_setting_specs(config_class)[name], default=default)
    return field(default=default, metadata={"spec": spec})


def define_adam_beta1() -> Any:
    return define_setting(0.9, "The decay of Adam's average of gradients.", 0.0, 0.999)


def define_adam_beta2(default: float) -> Any:
    return define_setting(default, "The decay of Adam's average of squared gradients.", 0.5, 0.9999)


def define_rollout_length(default: int) -> Any:
    return define_setting(default, "The steps of each episode between updates.", 1, 4096)


def define_trace_decay(default: float) -> Any:
    help = "The weight of later rewards against the next estimate, in a return."
    return define_setting(default, help, 0.0, 1.0, symbol="λ")


def define_epochs(default: int) -> Any:
    return define_setting(default, "How many times it learns from each rollout.", 1, 100)


def define_batch(default: int) -> Any:
    return define_setting(default, "The transitions in each gradient step.", 1, 65_536)


def define_reward_scale(default: float) -> Any:
    help = "The network outputs values times this, ideally near 1."
    return define_setting(default, help, 0.0001, 1000.0)
