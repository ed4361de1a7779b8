"""The settings of `dqn.py`. They are apart from it so that showing them does not import torch."""

from dataclasses import dataclass, field, replace
from typing import Any

from numpy.random import Generator

from engine import InputError
from engine.settings import Value, define_setting, get_setting_specs
from policies.components.hyperparameters import (
    define_discount,
    define_epsilon,
    define_epsilon_floor,
)
from policies.components.q_functions import (
    DenseQFunction,
    MLPQFunction,
    PlannerQFunction,
    QFunction,
)
from policies.core.interfaces import RunConfig
from policies.models.mlp import MAX_HIDDEN_SIZE, MLP


@dataclass(frozen=True, kw_only=True)
class DQNConfig(RunConfig):
    """The defaults are those of Zai and Brown's first network."""

    learning_rate: float = define_setting(
        0.001, "The size of Adam's steps.", 1e-6, 10.0, symbol="α", primary=True, live=True
    )
    discount: float = define_discount()
    epsilon: float = define_epsilon()
    epsilon_floor: float | None = define_epsilon_floor()
    final_rate: float = define_setting(
        1.0, "The fraction of the learning rate that is left at the end.", 0.001, 1.0
    )
    replay: bool = define_setting(False, "Learn from stored transitions, not just the latest.")
    memory: int = define_setting(1000, "The replay buffer's capacity in transitions.", 1, 1_000_000)
    batch: int = define_setting(200, "Stored transitions in each update.", 1, 4096)
    prioritised: bool = define_setting(False, "Replay transitions in proportion to their TD error.")
    importance_weights: bool = define_setting(
        True, "Undo the bias of prioritised replay when transitions are random."
    )
    target_network: bool = define_setting(False, "Take targets from a frozen copy of the network.")
    copy_every: int = define_setting(
        500, "Updates between copies to the target network.", 1, 100_000
    )
    double: bool = define_setting(
        False, "The network picks the next action, and the target network values it."
    )
    huber_delta: float | None = define_setting(
        None, "If set, larger errors count linearly in the loss.", 0.001, 10_000.0, optional=True
    )
    parallel: int = define_setting(1, "How many episodes run side by side.", 1, 1024)
    adam_beta2: float = define_setting(
        0.999, "The decay of Adam's average of squared gradients.", 0.5, 0.9999
    )

    def __post_init__(self) -> None:
        if self.replay and self.memory < (minimum := max(self.batch, self.parallel)):
            raise InputError(f"memory must be at least batch and parallel ({minimum:,})")

    def create_q_function(self, task: Any, rng: Generator) -> QFunction:
        raise NotImplementedError


def _override_default(name: str, default: Value) -> Any:
    spec = replace(get_setting_specs(DQNConfig)[name], default=default)
    return field(default=default, metadata={"spec": spec})


@dataclass(frozen=True, kw_only=True)
class MLPConfig(DQNConfig):
    """For any task but a maze. The defaults were tuned on CartPole and the finite tasks."""

    learning_rate: float = _override_default("learning_rate", 0.003)
    discount: float = _override_default("discount", 0.98)
    replay: bool = _override_default("replay", True)
    memory: int = _override_default("memory", 50_000)
    batch: int = _override_default("batch", 128)
    target_network: bool = _override_default("target_network", True)
    copy_every: int = _override_default("copy_every", 10)
    parallel: int = _override_default("parallel", 32)
    hidden_size: int = define_setting(
        64, "The units in each of the two hidden layers.", 1, MAX_HIDDEN_SIZE
    )
    reward_scale: float = define_setting(
        0.1, "The network outputs values times this, ideally near 1.", 0.0001, 1000.0
    )
    initial_value: float = define_setting(
        0.0, "About every value before learning. A high one encourages exploration.", -1e6, 1e6
    )
    symmetry: bool = define_setting(
        False, "Give a step and its mirror image the same value.", requires="mirror"
    )

    def create_q_function(self, task: Any, rng: Generator) -> QFunction:
        model = MLP.from_task(task, self.hidden_size, self.reward_scale, self.symmetry)
        return MLPQFunction(task, model, rng, initial_value=self.initial_value)


@dataclass(frozen=True, kw_only=True)
class DenseConfig(DQNConfig):
    symmetry: bool = define_setting(
        False, "Rotate or mirror each board to its canonical form first.", requires="maze"
    )
    noise: float = define_setting(
        0.1, "Uniform noise added to each observation.", 0.0, 1.0, requires="maze"
    )
    init_gain: float = define_setting(
        1.0, "Scales the initial weights; 1 is torch's default.", 0.1, 5.0
    )

    def create_q_function(self, task: Any, rng: Generator) -> QFunction:
        return DenseQFunction(
            task, rng, symmetry=self.symmetry, noise=self.noise, init_gain=self.init_gain
        )


@dataclass(frozen=True, kw_only=True)
class PlannerConfig(DQNConfig):
    sweeps: int = define_setting(20, "How many moves it looks ahead while training.", 1, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.discount < 1:
            raise InputError("the planner's discount must be above 0 and below 1")

    def create_q_function(self, task: Any, rng: Generator) -> QFunction:
        return PlannerQFunction(task, rng, discount=self.discount, sweeps=self.sweeps)
