"""One real update as formulas with named terms, so that one widget can explain every algorithm."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

_TERM = re.compile(r"\{(.*?)\}")


class Equation(NamedTuple):
    result: str  # the name of a term
    formula: str  # other terms in braces, such as "{R} + {γ} × {max Q(S', ·)}"


class TracedStep(NamedTuple):
    """The step whose value was updated, in words."""

    state: str
    action: str
    next_state: str | None  # None if the update is of an earlier step than the latest
    explored: bool | None  # None if it is not known how the action was selected


@dataclass(frozen=True)
class UpdateTrace:
    terms: Mapping[str, float]
    equations: tuple[Equation, ...]
    note: str = ""
    step: TracedStep | None = None
    scene: object = None  # what the environment's view needs in order to draw the update

    def with_equation(self, equation: Equation, terms: Mapping[str, float]) -> Self:
        return replace(self, terms={**self.terms, **terms}, equations=(*self.equations, equation))

    def format_symbols(self, equation: Equation) -> str:
        return _TERM.sub(r"\1", equation.formula)

    def format_numbers(self, equation: Equation) -> str:
        def format_match(match: re.Match[str]) -> str:
            text = format_term(self.terms[match[1]])
            return f"({text})" if text.startswith("-") and match.start() else text

        return _TERM.sub(format_match, equation.formula)


def format_term(value: float) -> str:
    if value and not 0.01 <= abs(value) < 1e6:
        return f"{value:.3g}"
    return f"{value + 0.0:.3f}".rstrip("0").rstrip(".")


class StepScene(NamedTuple):
    """The `scene` of a single-agent update."""

    state: Any  # from `Task.get_scene`
    action: int
    next_state: Any | None


class TracedMove(NamedTuple):
    action: int
    explored: bool
    greedy_actions: list[int]
    backups: tuple[UpdateTrace, UpdateTrace]  # of the position before it, for each player


class GameScene(NamedTuple):
    """The `scene` of a game of self-play."""

    states: list[Any]
    moves: list[TracedMove]


class AfterstateMove(NamedTuple):
    action: int
    explored: bool
    update: UpdateTrace | None  # of its afterstate; None if the rules give that value


class AfterstateGameScene(NamedTuple):
    """The `scene` of a game of self-play in which each move updates one value."""

    final_state: str
    moves: list[AfterstateMove]
