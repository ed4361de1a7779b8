"""The state of Race: a series of races through growing mazes, with lives and points."""

from collections.abc import Sequence
from functools import partial
from random import Random

from engine import InputError, Maze
from engine.mazes.cells import Cell
from engine.mazes.generators import generate_maze
from engine.mazes.maze_set import MazeSet
from engine.mazes.rollout import Step, take_step
from engine.mazes.rules import DEFAULT_RULES
from policies.core.checkpoint import list_distinct_checkpoints
from policies.presets.maze import OWN_MAZE_RECIPE
from policies.runs.maze_runs import create_maze_task, get_mode
from policies.training.job import Job
from tui.navigation import NamedMaze
from tui.screens.shared.agent_selection import AgentSelection
from tui.screens.shared.maze_plan import MazePlan, compute_plan
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.state.score_keeper import ScoreKeeper
from tui.state.training_manager import TrainingManager

LIVES = 3
PACES = {"stroll": 1.2, "walk": 2.0, "jog": 3.0, "run": 4.5, "sprint": 7.0}  # steps per second
_PACE_GROWTH_PER_LEVEL = 0.05
_GENERATORS = ("rooms", "scattered", "corridors")
SIGHT_RADIUS = 2  # cells, in fog
UNREACHABLE_GOAL = "this maze cannot be won, so there is no race"


class Race:
    """One race of the player against an agent, through one maze."""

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


def generate_level_maze(level: int, seed: int) -> Maze:
    """Generate the maze of `level`: at most 19x25, which an 80x24 terminal shows whole."""
    rows, columns = min(19, 5 + 2 * (level * 2 // 3 + 1)), min(25, 5 + 2 * level)
    generator, density = _GENERATORS[(level - 1) % 3], min(0.7, 0.5 + level / 50)
    return generate_maze(generator, rows, columns, density=density, seed=seed)


class RaceSession:
    def __init__(self, training_manager: TrainingManager, owner: TaskOwner) -> None:
        self.agent = AgentSelection(
            training_manager, lambda run: list_distinct_checkpoints(run.history)
        )
        self.scores = ScoreKeeper()
        self.is_real_time, self.has_fog, self.pace = True, False, "walk"
        self.custom_maze: NamedMaze | None = None  # replaces the levels
        self.level, self.lives, self.points, self.points_gained = 1, LIVES, 0, 0
        self.plan_task = BackgroundTask(owner)
        self._rng = Random()
        self.race = Race(self._generate_maze())

    @property
    def steps_per_second(self) -> float:
        growth = 0 if self.custom_maze else _PACE_GROWTH_PER_LEVEL * (self.level - 1)
        return PACES[self.pace] * (1 + growth)

    def _generate_maze(self) -> Maze:
        return generate_level_maze(self.level, self._rng.getrandbits(32))

    def find_agent(self) -> None:
        job = Job.from_names("maze", OWN_MAZE_RECIPE)
        self.agent.find_or_train(
            lambda info: (
                get_mode(info) == "generated" and create_maze_task(info).rules == DEFAULT_RULES
            ),
            job,
        )

    def reset_race(self, maze: Maze | None = None) -> None:
        """Put the player and the agent on the start of `maze`, by default the current one."""
        self.race = race = Race(maze or self.race.maze)

        def store_plan(plan: MazePlan) -> None:
            if not plan.shortest_route:
                self.restart_game()
                raise InputError(UNREACHABLE_GOAL)
            race.plan = plan

        policy = None if self.agent.handle else self.agent.policy
        self.plan_task.submit(partial(compute_plan, race.maze, policy), store_plan)

    def start_next_race(self) -> None:
        if self.custom_maze:
            self.reset_race()
            return
        if not self.lives:
            self.level, self.lives, self.points = 1, LIVES, 0
        elif self.race.has_player_won:
            self.level += 1
        self.reset_race(self._generate_maze())

    def restart_game(self) -> None:
        self.custom_maze, self.lives = None, 0
        self.find_agent()
        self.start_next_race()

    def move_player(self, action: int) -> None:
        if not self.race.agent_steps:
            raise InputError("the agent is not ready yet")
        self.race.move_player(action)
        if not self.is_real_time:
            self.race.move_agent()
        self._record_result_if_over()

    def move_agent(self) -> None:
        if self.race.is_running:
            self.race.move_agent()
            self._record_result_if_over()

    def _record_result_if_over(self) -> None:
        race, checkpoint = self.race, self.agent.checkpoint
        if not (race.is_over and checkpoint):
            return
        increments = {"race.wins" if race.has_player_won else "race.losses": 1}
        if not self.custom_maze and race.has_player_won:
            bonus_count = self.has_fog + (len(race.player_steps) == len(race.shortest_route))
            base_points = max(1, round(10 * self.level * (checkpoint.info.score or 0)))
            self.points_gained = base_points * 2**bonus_count
            self.points += self.points_gained
            increments[f"race.level.{self.level}"] = 1
        elif not self.custom_maze:
            self.lives -= 1
        self.scores.add_counts(increments)
