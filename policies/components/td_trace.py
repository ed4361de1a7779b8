"""The explanation of an update that moves Q(S, A) towards R + γ × (a value of S')."""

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


def trace_td_error(
    update: Update, discount: float, next_value_name: str, error_name: str = "TD error"
) -> UpdateTrace:
    terms = {
        "R": update.reward,
        "γ": discount,
        next_value_name: update.next_value,
        "target": update.target,
        "Q(S, A)": update.target - update.error,
        error_name: update.error,
    }
    equations = (
        Equation("target", f"{{R}} + {{γ}} × {{{next_value_name}}}"),
        Equation(error_name, "{target} − {Q(S, A)}"),
    )
    return UpdateTrace(terms, equations)


def trace_td_update(
    agent: TDAgent, update: Update, next_value_name: str, error_name: str = "TD error"
) -> UpdateTrace:
    """The new value is read from the agent, so it shows what was really stored."""
    return trace_td_error(update, agent.discount, next_value_name, error_name).with_equation(
        Equation("new Q(S, A)", f"{{Q(S, A)}} + {{α}} × {{{error_name}}}"),
        {"α": agent.step_size, "new Q(S, A)": agent.q.get_value(update.state, update.action)},
    )
