"""The choices on the Train screen: an environment, a recipe, a maze and the settings."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from engine import InputError, Maze
from engine.environments.interfaces import Layout
from engine.environments.maze import SINGLE_MAZE_MODES, MazeTask, name_maze
from engine.mazes.gallery import BOOK_MAZE, GALLERY
from engine.settings import SettingSpec, Value
from policies.core.gym_arguments import EnvKwargs
from policies.core.specs import EnvironmentSpec, UserAgent
from policies.presets.maze import OWN_MAZE_RECIPE
from policies.recipes import Recipe, find_recipe, list_recipes
from policies.registry import ENVIRONMENTS, find_environment
from policies.training.job import Job
from policies.user_code.definition import MAX_MAGNITUDE
from policies.user_code.recipe import create_agent_recipe, fits_user_agent
from tui.formats import format_sentence
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.views import create_view
from tui.widgets.form_field import Field, list_env_kwargs_fields

PROBLEM_CHOICES = ("environment", "recipe", "maze")  # a change to one outdates the charts
OTHER_GYM_CHOICE = "gym: another id…"
AGENT_CHOICE = "your agent…"
_GYM_IDS = ("FrozenLake-v1", "Taxi-v4", "CliffWalking-v1", "MountainCar-v0", "Acrobot-v1")
_RECIPE_TASK_SETTINGS = ("mode", "max_moves")  # those of a task that recipes tune
_LARGE_MAZE_CELLS = 1000  # deriving the defaults of a larger maze can delay a key


def list_all_recipes() -> dict[str, Recipe]:
    """Return every recipe, by a label that names its environment too."""
    return {
        f"{environment.label} {name}": recipe
        for environment in ENVIRONMENTS.values()
        for name, recipe in list_recipes(environment.id).items()
    }


class TrainingSetup:
    def __init__(self, owner: TaskOwner) -> None:
        self._mazes: dict[str, Maze] = {}  # the user's own mazes, by name
        self._agents: dict[str, UserAgent] = {}  # the user's own agents, by recipe name
        self._load_task, self._warnings_task = BackgroundTask(owner), BackgroundTask(owner)
        self._loading_name = ""
        self._on_ready: Callable[[], object] | None = None
        self.job = Job(find_recipe(next(iter(ENVIRONMENTS))))
        self.view = create_view(self.job.recipe.environment, self.job.task)
        self.warnings: list[str] = []  # about `job`

    @property
    def takes_maze(self) -> bool:
        """Whether any maze can replace the environment's own."""
        task = self.job.task
        return isinstance(task, MazeTask) and task.default_maze == BOOK_MAZE

    @property
    def status(self) -> str:
        """The message about what delays a run, or "" if nothing does."""
        if self._load_task.is_pending:
            return f"Loading {self._loading_name}…"
        return "Checking the rewards… Space starts without waiting." if self._on_ready else ""

    def call_when_ready(self, callback: Callable[[], object]) -> None:
        """Call `callback` once `job` and `warnings` are up to date, unless a choice changes.

        A second call does not wait for `warnings`, which can take minutes under unusual rules.
        """
        is_first_call, self._on_ready = self._on_ready is None, None
        if self._load_task.is_pending or (self._warnings_task.is_pending and is_first_call):
            self._on_ready = callback
        else:
            callback()

    def list_fields(self, job: Job) -> list[Field]:
        recipe, environment = job.recipe, job.recipe.environment
        labels = dict.fromkeys(each.label for each in ENVIRONMENTS.values())
        label = environment.label if environment.id in ENVIRONMENTS else environment.id
        gym_choices = [*(f"gym:{id}" for id in _GYM_IDS), OTHER_GYM_CHOICE]
        recipe_help = "An algorithm, with settings that suit it."
        if takes_agent := fits_user_agent(environment):
            recipe_help += " Press a for your own agent."
        recipe_names = [*list_recipes(environment), *(self._agents if takes_agent else ())]
        fields = [
            Field(
                _define_choice("environment", "The problem to learn.", labels | {label: None}),
                label,
                summary=environment.summary,
                extra_choices=tuple(choice for choice in gym_choices if choice != label),
            ),
            *list_env_kwargs_fields(environment),
            Field(
                _define_choice("recipe", recipe_help, recipe_names),
                recipe.name,
                summary=recipe.summary,
                extra_choices=(AGENT_CHOICE,) * takes_agent,
            ),
        ]
        if self.takes_maze:
            help = "The maze for modes static and player. Press o for others."
            mazes = GALLERY | self._mazes
            name = next(name for name, maze in mazes.items() if maze == (job.layout or BOOK_MAZE))
            fields.append(Field(_define_choice("maze", help, mazes), name))
        # The task's primary settings lead, and its others follow the algorithm's.
        leading_names = [name for name, spec in recipe.task_specs.items() if spec.primary]
        for name in sorted(recipe.specs, key=lambda name: name not in leading_names):
            spec, value = recipe.specs[name], job.settings[name]
            if recipe.agent and name in recipe.agent.specs:
                spec = _adapt_to_form(spec)
            if name in job.derived_defaults and name not in job.overrides:
                spec = replace(spec, help=f"Derived from the maze. {spec.help}")
            is_modified = value != job.defaults[name]
            fields.append(Field(spec, value, primary=spec.primary, modified=is_modified))
        return fields

    def set_value(self, name: str, value: Value) -> None:
        job, self._on_ready = self.job, None
        if name == "environment":
            self.select_environment(str(value))
        elif name == "recipe" and value in self._agents:
            self.select_agent(self._agents[str(value)])
        elif name == "recipe":
            self.select_recipe(find_recipe(job.recipe.environment, str(value)))
        elif name == "maze":
            self.select_maze(str(value), (GALLERY | self._mazes)[str(value)])
        elif name == "mode" and value not in SINGLE_MAZE_MODES:  # it samples its own mazes
            self._set_job(Job(job.recipe, {**job.overrides, "mode": value}))
        else:
            self._set_job(job.with_settings(**{name: value}))

    def select_environment(self, label: str, env_kwargs: EnvKwargs | None = None) -> None:
        """Select the environment `label`, with `env_kwargs` if it is Gymnasium's."""

        def create_gym_job() -> Job:  # this imports Gymnasium and constructs the environment
            return Job(self._keep_agent(find_recipe(find_environment(label, env_kwargs))))

        ids = {each.label: id for id, each in ENVIRONMENTS.items()}
        if label in ids:
            self.select_recipe(self._keep_agent(find_recipe(ids[label])))
        else:
            self._start_loading(label, create_gym_job, self._set_job)

    def replace_environment(self, environment: EnvironmentSpec) -> None:
        """Switch to `environment`, which has other arguments, and keep the choices that fit it."""
        self._cancel_loading()
        job = self.job
        recipe = list_recipes(environment).get(job.recipe.name) or find_recipe(environment)
        self._set_job(_create_job(self._keep_agent(recipe), _get_changed_settings(job), None))

    def _keep_agent(self, recipe: Recipe) -> Recipe:
        """Return the user's agent on the environment of `recipe` if it fits, or else `recipe`."""
        if agent := self.job.recipe.agent:
            with suppress(InputError):
                return create_agent_recipe(recipe.environment, agent)
        return recipe

    def select_agent(self, agent: UserAgent) -> None:
        """Select `agent`. A new version of the selected agent keeps the changed settings."""
        job, recipe = self.job, create_agent_recipe(self.job.recipe.environment, agent)
        self._agents[recipe.name] = agent
        if recipe.name == job.recipe.name:
            self._set_job(_create_job(recipe, _get_changed_settings(job), job.layout))
        else:
            self.select_recipe(recipe)

    def select_recipe(self, recipe: Recipe) -> None:
        """Select `recipe`. In the same environment, keep the maze and the task's own settings."""
        self._cancel_loading()
        job = self.job
        if recipe.environment != job.recipe.environment:
            self._set_job(Job(recipe))
            return
        names = job.overrides.keys() & recipe.task_specs.keys() - {*_RECIPE_TASK_SETTINGS}
        self._set_job(
            _create_job(recipe, {name: job.overrides[name] for name in names}, job.layout)
        )

    def select_maze(self, name: str, maze: Maze) -> None:
        self._cancel_loading()
        if maze not in (GALLERY | self._mazes).values():
            self._mazes[f"my {name}" if name in GALLERY else name] = maze
        if len(maze.cells) < _LARGE_MAZE_CELLS:
            self._set_maze(maze)
        else:
            self._start_loading(name, partial(_fill_maze_cache, maze), self._set_maze)

    def _set_maze(self, maze: Maze) -> None:
        recipe, overrides = self.job.recipe, dict(self.job.overrides)
        if maze != BOOK_MAZE:
            if recipe.name == recipe.environment.default_recipe:  # tuned to the book's boards alone
                recipe = find_recipe(recipe.environment, OWN_MAZE_RECIPE)
            if overrides.get("mode") not in SINGLE_MAZE_MODES:
                overrides.pop("mode", None)
        self._set_job(_create_job(recipe, overrides, None if maze == BOOK_MAZE else maze))

    def load_job(self, job: Job) -> None:
        """Take the settings of a job that another screen created."""
        self._cancel_loading()
        if isinstance(job.layout, Maze) and job.layout not in (GALLERY | self._mazes).values():
            self._mazes[name_maze(job.layout)] = job.layout
        self._set_job(replace(job, parent=None))

    def _start_loading(
        self, name: str, load: Callable[[], Any], on_result: Callable[[Any], None]
    ) -> None:
        self._loading_name, self._on_ready = name, None
        self._load_task.submit(load, on_result)

    def _cancel_loading(self) -> None:
        self._load_task.cancel()
        self._on_ready = None

    def _set_job(self, job: Job) -> None:
        self.job, self.view = job, create_view(job.recipe.environment, job.task)
        self.warnings = []
        self._warnings_task.submit(partial(_list_warnings, job), self._store_warnings)

    def _store_warnings(self, warnings: list[str]) -> None:
        self.warnings = warnings
        if not self._load_task.is_pending:
            callback, self._on_ready = self._on_ready, None
            if callback:
                callback()


def _adapt_to_form(spec: SettingSpec) -> SettingSpec:
    """Return `spec` as a number or a fixed choice, since a form cannot take free text."""
    if spec.kind is not str:
        return spec
    if spec.optional:  # edited as a number, which `spec` parses
        return replace(spec, kind=float, low=-MAX_MAGNITUDE, high=MAX_MAGNITUDE)
    return replace(spec, choices=(str(spec.default),), help="To change it, edit your file.")


def _get_changed_settings(job: Job) -> dict[str, Value]:
    return {name: value for name, value in job.overrides.items() if value != job.defaults[name]}


def _create_job(recipe: Recipe, overrides: Mapping[str, Value], layout: Layout | None) -> Job:
    """Return a job with those of `overrides` that `recipe` accepts."""
    job = Job(recipe, layout=layout)
    for name, value in overrides.items():
        with suppress(InputError):
            job = job.with_settings(**{name: value})
    return job


def _fill_maze_cache(maze: Maze) -> Maze:
    """Create a job on `maze` in each mode, so that later jobs reuse its search. Return `maze`."""
    for mode in SINGLE_MAZE_MODES:
        Job.from_names("maze", layout=maze, mode=mode)
    return maze


def _list_warnings(job: Job) -> list[str]:
    try:
        job.task.check_solvable()
        return job.warnings
    except InputError as error:
        return [format_sentence(error)]


def _define_choice(name: str, help: str, choices: Iterable[str]) -> SettingSpec:
    return SettingSpec(name, str, help, choices=tuple(choices))
