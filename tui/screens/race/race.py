"""One race of the player against an agent, through one maze."""

from collections.abc import Sequence

from engine import Maze
from engine.mazes.cells import Cell
from engine.mazes.maze_set import MazeSet
from engine.mazes.rollout import Step, take_step
from tui.screens.shared.maze_plan import MazePlan

SIGHT_RADIUS = 2  # cells, in fog
UNREACHABLE_GOAL = "this maze cannot be won, so there is no race"


class Race:
    def __init__(self, maze: Maze) -> None:
        self.maze = maze
        self.plan: MazePlan | None = None  # the agent's episode; None while it is being computed
        self.player_steps: list[Step] = []
        self.agent_step_count = 0
        self.visible_cells: set[int] = set()
        self._maze_set = MazeSet.from_mazes(maze)
        self._reveal_nearby_cells()

    @property
    def agent_steps(self) -> Sequence[Step]:
        return self.plan.steps if self.plan else ()

    @property
    def shortest_route(self) -> list[int]:
        return (self.plan and self.plan.shortest_route) or []

    @property
    def player_cell(self) -> int:
        return self.player_steps[-1].cell if self.player_steps else self.maze.player

    @property
    def agent_cell(self) -> int:
        count = self.agent_step_count
        return self.agent_steps[count - 1].cell if count else self.maze.player

    @property
    def has_player_won(self) -> bool:
        return self.maze.cells[self.player_cell] == Cell.GOAL

    @property
    def is_player_in_pit(self) -> bool:
        return self.maze.cells[self.player_cell] == Cell.PIT

    @property
    def is_over(self) -> bool:
        """Whether the race has a winner. If the agent fails, the player must still reach a goal."""
        has_agent_won = self.maze.cells[self.agent_cell] == Cell.GOAL
        return self.has_player_won or self.is_player_in_pit or has_agent_won

    @property
    def is_running(self) -> bool:
        return bool(self.player_steps) and not self.is_over

    def move_player(self, action: int) -> None:
        self.player_steps.append(take_step(self._maze_set, self.player_cell, action))
        self._reveal_nearby_cells()

    def move_agent(self) -> None:
        if not self.is_over:
            self.agent_step_count = min(len(self.agent_steps), self.agent_step_count + 1)

    def _reveal_nearby_cells(self) -> None:
        rows, columns = (
            range(max(0, center - SIGHT_RADIUS), min(length, center + SIGHT_RADIUS + 1))
            for center, length in zip(
                divmod(self.player_cell, self.maze.columns), self.maze.shape, strict=True
            )
        )
        self.visible_cells.update(
            row * self.maze.columns + column for row in rows for column in columns
        )
