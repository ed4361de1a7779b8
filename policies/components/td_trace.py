"""The explanation of an update that moves a value towards R + γ × (a value of S')."""

from typing import Protocol

from policies.components.action_values import ActionValues
from policies.core.interfaces import Update
from policies.core.update_trace import Equation, UpdateTrace


class TDAgent(Protocol):
    @property
    def q(self) -> ActionValues: ...

    @property
    def step_size(self) -> float: ...

    @property
    def discount(self) -> float: ...


def trace_target(
    update: Update,
    discount: float,
    next_value_name: str,
    step_count: int = 1,
    target_name: str = "target",
) -> UpdateTrace:
    """Explain the target of `update`, which sums `step_count` rewards and then the next value."""
    reward, weight, note = "R", "γ", ""
    if step_count > 1:
        reward, weight, note = "discounted rewards", "γⁿ", f"S was {step_count:,} steps ago."
    terms = {
        reward: update.reward,
        weight: discount**step_count,
        next_value_name: update.next_value,
        target_name: update.target,
    }
    formula = f"{{{reward}}} + {{{weight}}} × {{{next_value_name}}}"
    return UpdateTrace(terms, (Equation(target_name, formula),), note)


def add_error(trace: UpdateTrace, update: Update, value_name: str, error_name: str) -> UpdateTrace:
    """Add the error of `update` to `trace`, a result of `trace_target`."""
    return trace.with_equation(
        Equation(error_name, f"{{{trace.equations[0].result}}} − {{{value_name}}}"),
        {value_name: update.target - update.error, error_name: update.error},
    )


def add_value_step(
    trace: UpdateTrace,
    update: Update,
    step_size: float,
    new_value: float,
    value_name: str = "Q(S, A)",
    error_name: str = "TD error",
) -> UpdateTrace:
    """Add the error of `update`, and the step of `step_size` to `new_value`, to `trace`."""
    return add_error(trace, update, value_name, error_name).with_equation(
        Equation(f"new {value_name}", f"{{{value_name}}} + {{α}} × {{{error_name}}}"),
        {"α": step_size, f"new {value_name}": new_value},
    )


def trace_td_error(
    update: Update,
    discount: float,
    next_value_name: str,
    error_name: str = "TD error",
    step_count: int = 1,
) -> UpdateTrace:
    """Explain the target and the error of `update`, which sums `step_count` rewards for Q(S, A)."""
    trace = trace_target(update, discount, next_value_name, step_count)
    return add_error(trace, update, "Q(S, A)", error_name)


def trace_td_update(
    agent: TDAgent,
    update: Update,
    next_value_name: str,
    error_name: str = "TD error",
    step_count: int = 1,
) -> UpdateTrace:
    """Explain `update`. The new value is read from `agent`, so it is what was really stored."""
    trace = trace_target(update, agent.discount, next_value_name, step_count)
    new_value = agent.q.get_value(update.state, update.action)
    return add_value_step(trace, update, agent.step_size, new_value, error_name=error_name)
