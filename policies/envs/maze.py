"""The maze as a Gymnasium environment."""

import os
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from engine import InputError, Maze
from engine.arrays import Floats
from engine.mazes.gallery import BOOK_MAZE
from engine.mazes.modes import get_training_mazes
from policies.envs.rendering import RENDER_MODES, check_render_mode
from policies.mazes.files import find_maze
from policies.training.job import Job


class MazeEnv(gymnasium.Env[Floats, int | np.int64]):
    """A maze environment. `maze` is a `Maze`, a gallery name or the path of a maze file.

    `mode` is static, player or random. The default is random, or static with a `maze`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 4}

    def __init__(
        self,
        mode: str | None = None,
        maze: Maze | str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        check_render_mode(render_mode)
        if isinstance(maze, str | os.PathLike):
            maze = find_maze(maze)
        mode = mode or ("static" if maze else "random")
        # Refuse what training would refuse.
        Job.from_names("maze", "book", maze, mode=mode).task.check_solvable()
        self._maze_set = get_training_mazes(mode, maze or BOOK_MAZE)
        self._max_steps = (maze or BOOK_MAZE).max_steps
        self._state: int | None = None
        self.render_mode = render_mode
        self.action_space = spaces.Discrete(4)
        self.observation_space = spaces.Box(0, 1, (4 * self._maze_set.size,), np.float32)

    @property
    def maze(self) -> Maze:
        """The maze with the player at its current position."""
        return self._maze_set.get_maze(self._get_state())

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        starts = self._maze_set.starts
        self._state = int(starts[self.np_random.integers(len(starts))])
        self._step_count = 0
        return self._get_observation(), {}

    def step(self, action: int | np.int64) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        state = self._get_state()
        if not 0 <= action < 4:
            raise InputError(f"an action is 0 (up), 1 (down), 2 (left) or 3 (right), not {action}")
        self._state = int(self._maze_set.next_state[state, action])
        self._step_count += 1
        terminated = bool(self._maze_set.terminal[self._state])
        truncated = not terminated and self._step_count >= self._max_steps
        return (
            self._get_observation(),
            float(self._maze_set.reward[self._state]),
            terminated,
            truncated,
            {},
        )

    def render(self) -> Any:
        return str(self.maze) if self.render_mode == "ansi" else None

    def _get_state(self) -> int:
        if self._state is None:
            raise ResetNeeded("call reset() before step(), render() or reading maze")
        return self._state

    def _get_observation(self) -> Floats:
        observation: Floats = self._maze_set.observe(np.array([self._state]))[0]
        return observation
