"""The view of the book's gridworlds, and of Gymnasium's FrozenLake and CliffWalking."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np

from engine.environments.grid import GridLayout, GridTask
from engine.environments.interfaces import Discrete
from engine.environments.reachability import find_reachable_states
from engine.environments.tabular import TabularModel
from engine.mazes.cells import ACTIONS, OFFSETS
from policies.core.interfaces import Transition
from policies.core.policy import Policy
from policies.core.update_trace import StepScene
from policies.gym.task import GymTask
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas
from tui.drawing.grid_board import GridScene, draw_grid
from tui.formats import format_count
from tui.views.policy_values import (
    get_preview_policy,
    get_quantity_name,
    is_prediction,
    tabulate_policy,
)
from tui.views.text import EpisodeFrame, TextView

_TRAIL_LENGTH = 20
Move = tuple[int, int, int]  # a state, an action and the next state


def infer_layout(model: TabularModel, columns: int) -> GridLayout:
    """Return the grid of `model`, whose goals are the terminal cells that pay most.

    Any other terminal cell, and any cell that the agent can never stay in, is a hazard.
    """
    is_reachable = find_reachable_states(model)
    is_final = model.terminated & (model.probabilities > 0) & is_reachable[:, None, None]
    final_states, rewards = model.next_states[is_final], model.rewards[is_final]
    goals = set(final_states[rewards == rewards.max(initial=-np.inf)].tolist())
    hazards = {*final_states.tolist(), *np.flatnonzero(~is_reachable).tolist()} - goals
    start = divmod(int(model.start_states[0]), columns)
    return GridLayout(
        (len(is_reachable) // columns, columns),
        start,
        terminals=tuple(divmod(state, columns) for state in sorted(goals)),
        labels={start: "S"},
        hazards=tuple(divmod(state, columns) for state in sorted(hazards)),
    )


class GridView(TextView):
    task: GridTask | GymTask

    @cached_property
    def layout(self) -> GridLayout:
        if isinstance(self.task, GridTask):
            return self.task.layout
        assert self.task.model
        return infer_layout(self.task.model, cast(Discrete, self.task.observation_space).columns)

    @property
    def is_wide(self) -> bool:
        rows, columns = self.layout.shape
        return columns >= 2 * rows and rows <= 4

    def describe_transition(self, transition: Transition) -> str:
        return self._describe_move((transition.state, transition.action, transition.next_state))

    def _get_direction(self, action: int) -> int:
        """Return the index of `action` in the maze's order of actions."""
        return ACTIONS.index(self.action_names[action])

    def _get_intended_state(self, state: int, action: int) -> int:
        layout, offset = self.layout, OFFSETS[self._get_direction(action)]
        return layout.get_state(layout.add_offset(layout.get_position(state), offset))

    def _describe_move(self, move: Move) -> str:
        (state, action, next_state), layout = move, self.layout
        if next_state == (intended := self._get_intended_state(state, action)):
            return ""
        position, next_position = layout.get_position(state), layout.get_position(next_state)
        offset = next_position[0] - position[0], next_position[1] - position[1]
        chosen = f"Chose {self.action_names[action]}"
        if layout.wind:
            row_count = layout.get_position(intended)[0] - next_position[0]
            return f"{chosen}; the wind blew it {format_count(row_count, 'cell')} up."
        if isinstance(self.task, GymTask) and self.task.gym.model == "stochastic":
            if offset in OFFSETS:
                return f"{chosen}, but slipped {ACTIONS[OFFSETS.index(offset)]}."
            if offset == (0, 0):
                return f"{chosen}, but slipped and stayed."
        if layout.hazards:
            return f"{chosen}, and fell: back to the start."
        return f"Jumped from {layout.labels[position]} to {layout.labels[next_position]}."

    def _create_scene(
        self, policy: Policy | None, agent: int | None, moves: Sequence[Move] = ()
    ) -> GridScene:
        trail = {state: self._get_direction(action) for state, action, _ in moves}
        scene = GridScene(self.layout, trail=trail, agent=agent)
        if moves and self._describe_move(moves[-1]):
            scene = replace(scene, intended=self._get_intended_state(*moves[-1][:2]))
        if not policy:
            return scene
        preferences, values = tabulate_policy(policy, np.arange(np.prod(self.layout.shape)))
        preferences = preferences[:, [self.action_names.index(name) for name in ACTIONS]]
        return replace(
            scene,
            values=values if policy.model.has_values else None,
            preferences=None if is_prediction(policy) else preferences,
        )

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        agent = report.state if report else None
        step = report.trace.scene if report and report.trace else None
        moves = _list_moves(step) if isinstance(step, StepScene) else []
        moves = [move for move in moves if move[2] == agent]
        policy = get_preview_policy(report)
        scene, canvas.subtitle = self._create_scene(policy, agent, moves), _name_numbers(policy)
        if agent is None and isinstance(step, StepScene):
            scene, canvas.subtitle = replace(scene, cursor=step.state), "◆ backed up"
        if report and agent is not None and "eligibility_traces" in report.diagnostics:
            scene = replace(scene, traces=report.diagnostics["eligibility_traces"].max(axis=1))
            canvas.subtitle = "∙•◉ traces"
        if moves and (text := self._describe_move(moves[0])) and len(text) < canvas.width - 3:
            canvas.subtitle = text
        draw_grid(canvas, scene)

    def draw_state(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        recent = frame.transitions[-_TRAIL_LENGTH:]
        moves = [(step.state, step.action, step.next_state) for step in recent]
        scene = self._create_scene(frame.policy, frame.state, moves)
        canvas.subtitle = _name_numbers(frame.policy)
        if scene.intended is not None:
            canvas.subtitle = "○ where the action pointed"
        draw_grid(canvas, scene)

    def draw_step(self, canvas: Canvas, scene: StepScene) -> bool:
        if moves := _list_moves(scene):
            draw_grid(canvas, self._create_scene(None, moves[0][2], moves))
        else:
            draw_grid(canvas, GridScene(self.layout, cursor=scene.state))
        return True


def _name_numbers(policy: Policy | None) -> str:
    return get_quantity_name(policy) if policy else ""


def _list_moves(scene: StepScene) -> list[Move]:
    """Return the move of `scene` in a list, which is empty if `scene` has no next state."""
    if scene.next_state is None:
        return []
    return [(scene.state, scene.action, scene.next_state)]
