"""The state of Race: a series of races through growing mazes, with lives and points."""

from functools import partial
from random import Random

from engine import InputError, Maze
from engine.mazes.generators import generate_maze
from engine.mazes.rules import DEFAULT_RULES
from policies.core.checkpoint import list_distinct_checkpoints
from policies.presets.maze import OWN_MAZE_RECIPE
from policies.runs.maze_runs import create_maze_task, get_mode
from policies.training.job import Job
from tui.navigation import NamedMaze
from tui.screens.race.race import UNREACHABLE_GOAL, Race
from tui.screens.shared.agent_selection import AgentSelection
from tui.screens.shared.maze_plan import MazePlan, compute_plan
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.state.score_keeper import ScoreKeeper
from tui.state.training_manager import TrainingManager

LIVES = 3
PACES = {"stroll": 1.2, "walk": 2.0, "jog": 3.0, "run": 4.5, "sprint": 7.0}  # steps per second
_PACE_GROWTH_PER_LEVEL = 0.05
_GENERATORS = ("rooms", "scattered", "corridors")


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
