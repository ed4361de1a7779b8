"""Rollout of a deterministic policy for one episode."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.mazes.cells import ACTIONS, Cell, Outcome
from engine.mazes.maze import Maze
from engine.mazes.maze_set import MazeSet
from engine.mazes.rules import DEFAULT_RULES, MazeRules


class Step(NamedTuple):
    origin: int
    action: int
    cell: int
    reward: float
    slipped: bool = False
    returned_from: int | None = None  # the pit that returned the player to `cell`, the start

    @property
    def bumped(self) -> bool:
        return self.cell == self.origin and self.returned_from is None


def take_step(
    maze_set: MazeSet, origin: int, action: int, rules: MazeRules = DEFAULT_RULES, draw: float = 0
) -> Step:
    """Take `action` from `origin` in a `maze_set` of one maze. A uniform `draw` decides a slip."""
    directions, probabilities = rules.get_branches()
    direction = directions[action, np.searchsorted(probabilities.cumsum()[:-1], draw, "right")]
    cell = int(maze_set.next_state[origin, direction])
    reward = float(rules.cell_rewards[maze_set.cell_at[cell]])
    step = Step(origin, action, cell, reward, slipped=bool(direction != action))
    if rules.pit_returns and maze_set.cell_at[cell] == Cell.PIT:
        return step._replace(cell=int(maze_set.starts[0]), returned_from=cell)
    return step


def roll_out(
    maze: Maze,
    action_at: Ints,
    so_far: Sequence[Step] = (),
    rules: MazeRules = DEFAULT_RULES,
    seed: int = 0,
) -> list[Step]:
    """Follow `action_at[cell]` after the steps `so_far`, until termination or the step limit.

    Each step's draw depends on `seed` and on its index alone, so a rollout can be resumed.
    """
    maze_set = MazeSet.from_mazes(maze)
    steps = list(so_far)
    cell = steps[-1].cell if steps else maze.player
    draws = np.random.default_rng(seed).random(rules.get_step_limit(maze_set.size))
    while not maze_set.terminal[cell] and len(steps) < len(draws):
        steps.append(take_step(maze_set, cell, int(action_at[cell]), rules, draws[len(steps)]))
        cell = steps[-1].cell
    return steps


def get_outcome(maze: Maze, steps: Sequence[Step]) -> Outcome:
    outcomes = {Cell.GOAL: Outcome.GOAL, Cell.PIT: Outcome.PIT}
    return outcomes.get(maze.cells[steps[-1].cell], Outcome.OUT_OF_MOVES)


def format_actions(steps: Sequence[Step]) -> str:
    """Return the initial of each action, such as "ddllluu"."""
    return "".join(ACTIONS[step.action][0] for step in steps)
