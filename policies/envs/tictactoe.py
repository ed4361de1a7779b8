"""Tic-tac-toe as a PettingZoo AEC environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.env_logger import EnvLogger

from engine import InputError
from engine.arrays import Ints
from engine.games.tictactoe import EMPTY_BOARD, PLAYERS, TicTacToe
from policies.envs.rendering import RENDER_MODES, check_render_mode

GAME = TicTacToe()
MARKS = dict(zip(("player_0", "player_1"), PLAYERS, strict=True))


class TicTacToeEnv(AECEnv[str, Any, Any]):
    """Tic-tac-toe as a PettingZoo environment, in which `player_0` is X.

    An action is a cell, 0 to 8; the reward is 1 for a win, -1 for a loss.
    """

    metadata = {"name": "rlbook_tictactoe_v0", "render_modes": RENDER_MODES}

    def __init__(self, render_mode: str | None = None) -> None:
        check_render_mode(render_mode)
        self._has_reset = False
        self.render_mode = render_mode
        self.possible_agents = list(MARKS)
        self.action_spaces = {agent: spaces.Discrete(9) for agent in MARKS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, 1, (3, 3, 2), np.int8),
                action_mask=spaces.Box(0, 1, (9,), np.int8),
            )
            for agent in MARKS
        }

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._has_reset = True
        self.board = EMPTY_BOARD
        self.agents = list(MARKS)
        self.agent_selection = self.agents[0]
        self.rewards = dict.fromkeys(MARKS, 0.0)
        self._cumulative_rewards = dict.fromkeys(MARKS, 0.0)
        self.terminations = dict.fromkeys(MARKS, False)
        self.truncations = dict.fromkeys(MARKS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in MARKS}

    def observe(self, agent: str) -> dict[str, Ints]:
        """Return two planes, the marks of `agent` and of its opponent, and the action mask."""
        if not self._has_reset:
            EnvLogger.error_observe_before_reset()
        cells = np.array(list(self.board)).reshape(3, 3)
        own_marks = cells == MARKS[agent]
        mask = np.zeros(9, np.int8)
        mask[GAME.get_legal_actions(self.board)] = agent == self._get_mover()
        return {
            "observation": np.dstack([own_marks, ~own_marks & (cells != ".")]).astype(np.int8),
            "action_mask": mask,
        }

    def step(self, action: int | None) -> None:
        if not self._has_reset:
            EnvLogger.error_step_before_reset()
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if action is None:
            raise InputError("action must be a cell from 0 to 8 until the agent has terminated")
        self.board = GAME.apply_action(self.board, int(action))
        self.rewards = dict(zip(MARKS, map(float, GAME.get_returns(self.board)), strict=True))
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(MARKS, not GAME.get_legal_actions(self.board))
        self.agent_selection = self._get_mover()

    def _get_mover(self) -> str:
        return self.possible_agents[GAME.get_current_player(self.board)]

    def render(self) -> str | None:
        if not self._has_reset:
            EnvLogger.error_render_before_reset()
        rows = (self.board[start : start + 3] for start in (0, 3, 6))
        return "\n".join(rows) if self.render_mode == "ansi" else None

    def close(self) -> None:
        """Do nothing, since the environment holds no resource."""
