"""The state of Watch for the maze: its edits and rules, and an agent and episode that fit them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from random import Random

from engine import InputError, Maze
from engine.arrays import Floats
from engine.mazes.cells import Cell
from engine.mazes.gallery import BOOK_MAZE
from engine.mazes.generators import GENERATORS, generate_maze
from engine.mazes.maze_set import MazeSet
from engine.mazes.modes import get_evaluation_mazes, get_training_mazes
from engine.mazes.rollout import Step
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from engine.solvers.shortest_path import compute_optimal_q_values
from policies.core.policy import Policy
from policies.mazes.evaluator import MazeEvaluator
from policies.mazes.policy import MazePolicy
from policies.runs.maze_runs import create_maze_task, get_discount, get_mode
from policies.runs.run import Run, RunInfo
from policies.training.job import Job
from policies.training.messages import JobFinished
from policies.training.pool import JobHandle
from tui.navigation import NamedMaze
from tui.screens.shared.maze_plan import MazePlan, compute_best_return, compute_plan
from tui.screens.shared.maze_problem import MazeProblem
from tui.screens.watch.playback import Playback
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.state.maze_draft import MazeDraft
from tui.state.training_manager import TrainingManager

_DEFAULT_DISCOUNT = 0.9  # for the exact values while there is no agent
MODES = ("static", "player", "random", *GENERATORS)
_GENERATED_SHAPE = (9, 11)


class MazeSampler:
    """A source of new mazes, in the book's three modes or from a generator."""

    def __init__(self) -> None:
        self.mode = "random"
        self.base_maze = NamedMaze("book", BOOK_MAZE)  # for the modes `static` and `player`
        self._rng = Random()

    def select_next_mode(self) -> None:
        self.mode = MODES[(MODES.index(self.mode) + 1) % len(MODES)]

    def sample_maze(self) -> NamedMaze:
        if self.mode == "static":
            return self.base_maze
        if self.mode in GENERATORS:
            seed = self._rng.randrange(10_000)
            return NamedMaze(
                f"{self.mode} {seed}", generate_maze(self.mode, *_GENERATED_SHAPE, seed=seed)
            )
        maze_set = get_training_mazes(
            self.mode, self.base_maze.maze if self.mode == "player" else BOOK_MAZE
        )
        if not len(maze_set.starts):
            raise InputError("no cell of this maze leads to a goal")
        name = f"{self.base_maze.name}, new start" if self.mode == "player" else "random board"
        return NamedMaze(name, maze_set.get_maze(self._rng.choice(maze_set.starts.tolist())))


@dataclass
class MazeEpisode:
    """One policy's episode on one maze. A result is None until it has been computed."""

    maze: Maze
    policy: Policy | None = None
    prefix: Sequence[Step] = ()  # the steps that were taken before `maze` was edited
    plan: MazePlan | None = None
    optimal_q_values: Floats | None = None  # [cell, action], computed on request
    best_return: float | None = None  # computed only if the rules are not the default


class MazeSession(Playback[Step]):
    def __init__(
        self, training_manager: TrainingManager, draft: MazeDraft, owner: TaskOwner
    ) -> None:
        super().__init__(training_manager, owner)
        self.draft, self.sampler = draft, MazeSampler()
        self.rules = DEFAULT_RULES
        self.discount: float | None = None  # None follows the agent's
        self.episode = MazeEpisode(draft.maze)
        self.latest_plan: MazePlan | None = None  # drawn until the next arrives, to avoid flicker
        self.is_trained_for_maze = False
        self.show_heat_map, self.show_exact_values, self.is_zoomed_out = True, False, False
        self._plan_task = BackgroundTask(owner)
        self._exact_values_task = BackgroundTask(owner)
        self._failure_task = BackgroundTask(owner)
        self._best_return_task = BackgroundTask(owner)
        self._job_task = BackgroundTask(owner)
        self._table_problem: MazeProblem | None = None  # what the last table was trained for
        self._failures: tuple[MazePolicy, Iterator[NamedMaze]] | None = None

    @property
    def maze(self) -> Maze:
        return self.draft.maze

    @property
    def problem(self) -> MazeProblem:
        return MazeProblem(self.maze, self.rules, self.discount)

    @property
    def effective_discount(self) -> float:
        if self.discount is not None:
            return self.discount
        return get_discount(self.agent.run.info) if self.agent.run else _DEFAULT_DISCOUNT

    @property
    def steps(self) -> Sequence[Step]:
        return self.episode.plan.steps if self.episode.plan else self.episode.prefix

    @property
    def is_ready(self) -> bool:
        return self.episode.plan is not None

    @property
    def agent_cell(self) -> int:
        return self.steps[self.step_index - 1].cell if self.step_index else self.episode.maze.player

    @property
    def needs_agent(self) -> bool:
        """Whether no agent was trained for this maze, and none is being trained."""
        return not (self.agent.handle or self._job_task.is_pending or self.is_trained_for_maze)

    @property
    def status(self) -> str:
        """A message that names the computation in progress, or an empty string."""
        messages = (
            (self._plan_task, "Planning the route…"),
            (self._failure_task, "Searching for failures…"),
            (self._exact_values_task, "Computing exact values…"),
        )
        return next((message for task, message in messages if task.is_pending), "")

    def find_agent(self) -> None:
        self._job_task.cancel()
        if not self.agent.select_best_run(self.problem.is_trained_by):
            self.train_agent()

    def train_agent(self) -> None:
        problem = self.problem

        def start_job(job: Job | None) -> None:
            if job:
                self._table_problem = problem
                self.agent.start_training(job)

        if problem.is_standard:
            self._table_problem = None
            self.agent.start_training(problem.create_base_job())
        elif not (self.agent.handle and self._table_problem):  # one table at a time
            self._job_task.submit(problem.create_table_job, start_job)

    def handle_finished_job(self, handle: JobHandle) -> None:
        """Train another table if the problem changed while this one was being trained."""
        is_outdated = self._table_problem not in (None, self.problem)
        if is_outdated and isinstance(handle.result, JobFinished):
            self.find_agent()
        self.update_plan()

    def update_agent_and_plan(self) -> None:
        """Replace an agent that no longer fits the maze, unless it is pinned, and plan again."""
        run = self.agent.run
        if not (self.agent.is_pinned or (run and self.problem.is_trained_by(run.info))):
            self.find_agent()
        self.update_plan()

    def resume_session(self) -> None:
        """Switch to a better agent that was trained meanwhile, unless an episode has begun."""
        agent, episode = self.agent, self.episode
        if not (agent.is_pinned or agent.handle or self.step_index):
            self.find_agent()
        is_current = (agent.policy, self.maze) == (episode.policy, episode.maze)
        if not (is_current and (episode.plan or self._plan_task.is_pending)):
            self.update_plan()

    def update_plan(self) -> None:
        """Continue from the agent's cell, unless the episode is finished or its start has moved."""
        old_maze = self.episode.maze
        if (self.maze.shape, self.maze.player) != (old_maze.shape, old_maze.player):
            self.restart_episode()
        else:
            self._plan_episode([] if self.is_finished else list(self.completed_steps))

    def restart_episode(self) -> None:
        self.latest_plan = None
        self._plan_episode([])

    def _plan_episode(self, prefix: list[Step]) -> None:
        """Go to the end of `prefix`, and compute the steps after it in the background."""
        maze, policy, rules, run = self.maze, self.agent.policy, self.rules, self.agent.run
        while prefix and maze.cells[prefix[-1].cell] != Cell.FLOOR:
            prefix.pop()  # an edit covered that cell
        self.episode = episode = MazeEpisode(maze, policy, prefix)
        self._requested_index = len(prefix)
        self.is_trained_for_maze = bool(run and self.problem.is_trained_by(run.info))

        def store_plan(plan: MazePlan) -> None:
            episode.plan = self.latest_plan = plan
            self.update_exact_values()
            if rules != DEFAULT_RULES:
                store_return = partial(setattr, episode, "best_return")
                self._best_return_task.submit(
                    partial(compute_best_return, maze, rules), store_return
                )

        self._failure_task.cancel()
        self._exact_values_task.cancel()
        arguments = maze, policy, prefix, rules, self.seed
        self._plan_task.submit(partial(compute_plan, *arguments), store_plan)

    def update_exact_values(self) -> None:
        if not self.show_exact_values:
            self._exact_values_task.cancel()
        elif self.episode.optimal_q_values is None:
            arguments = self.episode.maze, self.effective_discount, self.rules
            store_values = partial(setattr, self.episode, "optimal_q_values")
            self._exact_values_task.submit(partial(_compute_exact_values, *arguments), store_values)

    def seek_step(self, index: int) -> None:
        """Go to step `index`. If it precedes an edit, plan the episode again from there."""
        if max(0, index) < len(self.episode.prefix):
            self._plan_episode(list(self.episode.prefix[: max(0, index)]))
        else:
            super().seek_step(index)

    def open_maze(self, source: NamedMaze) -> None:
        self.draft.open_maze(source)
        self.episode, self.latest_plan = MazeEpisode(source.maze), None
        self.update_agent_and_plan()

    def edit_maze(self, maze: Maze) -> None:
        has_same_shape = maze.shape == self.episode.maze.shape
        if has_same_shape and maze.cells[self.agent_cell] != Cell.FLOOR and not self.is_finished:
            raise InputError("the agent is standing here")
        self.draft.apply_edit(maze)
        self._update_after_edit()

    def undo_edit(self) -> None:
        self.draft.undo_edit()
        self._update_after_edit()

    def _update_after_edit(self) -> None:
        """Plan again. A table fits only one maze, so training one waits for `finish_editing`."""
        if self.problem.is_standard:
            self.update_agent_and_plan()
        else:
            self.update_plan()

    def finish_editing(self) -> None:
        if self.needs_agent and not self.agent.is_pinned:
            self.update_agent_and_plan()

    def set_rules(self, rules: MazeRules, discount: float | None) -> None:
        if (rules, discount) != (self.rules, self.discount):
            self.rules, self.discount = rules, discount
            self.find_agent()
            self.restart_episode()

    def open_run(self, run: Run) -> None:
        """Select `run` with its rules, its discount and its mode."""
        self._job_task.cancel()
        self.agent.select_run(run)
        self.rules, self.discount = create_maze_task(run.info).rules, None
        self.sampler.mode = "corridors" if get_mode(run.info) == "generated" else get_mode(run.info)

    def find_next_failure(self, on_result: Callable[[NamedMaze | None], object]) -> None:
        """Pass `on_result` the next evaluation maze whose shortest route the agent misses."""
        run, policy = self.agent.run, self.agent.policy
        if not (run and isinstance(policy, MazePolicy)):
            raise InputError("there is no agent yet")
        if create_maze_task(run.info).rules != DEFAULT_RULES or self.rules != DEFAULT_RULES:
            raise InputError("failures are missed shortest routes, which needs the default rules")

        def store_failures(failures: Iterator[NamedMaze]) -> None:
            self._failures = policy, failures
            on_result(next(failures, None))

        if (
            self._failures
            and self._failures[0] is policy
            and (maze := next(self._failures[1], None))
        ):
            on_result(maze)
        else:
            self._failure_task.submit(partial(_find_failures, run.info, policy), store_failures)


@lru_cache(maxsize=4)
def _compute_exact_values(maze: Maze, discount: float, rules: MazeRules) -> Floats:
    return compute_optimal_q_values(MazeSet.from_mazes(maze), discount, rules)


def _find_failures(info: RunInfo, policy: MazePolicy) -> Iterator[NamedMaze]:
    evaluator = MazeEvaluator(get_evaluation_mazes(get_mode(info), create_maze_task(info).board))
    count, mazes = evaluator.find_failures(policy)
    return (
        NamedMaze(f"failure {number:,} of {count:,}", maze) for number, maze in enumerate(mazes, 1)
    )
