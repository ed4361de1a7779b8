"""Choosing what to watch: any environment, or any saved run."""

from functools import partial
from pathlib import Path

from policies.core.gym_arguments import EnvKwargs
from policies.core.specs import EnvironmentSpec
from policies.recipes import find_recipe
from policies.registry import ENVIRONMENTS, find_environment
from policies.training.job import Job
from policies.training.resuming import is_interrupted
from tui.dialogs.dialog import Callback, Choice, Picker
from tui.dialogs.gym import ask_gym_id
from tui.dialogs.pickers import format_run_detail
from tui.drawing.canvas import truncate_text
from tui.navigation import NavigationRequest
from tui.services import AppServices
from tui.views import get_view_class

_DETAIL_WIDTH = 27


def pick_run_to_watch(app: AppServices) -> None:
    """List the environments, then the saved runs, and open the chosen one in its own page."""

    def open_file(path: Path) -> None:
        app.open_request(NavigationRequest.from_run(app.training_manager.load_run(path)))

    def submit_gym_id(id: str, env_kwargs: EnvKwargs) -> Callback:
        return partial(_open_environment, app, find_environment(id, env_kwargs))

    entries = app.training_manager.list_runs().entries
    trained = {info.environment for _, info in entries}
    choices = [
        Choice(
            environment.label,
            truncate_text(
                "its best run" if id in trained else f"train {environment.default_recipe}",
                _DETAIL_WIDTH,
            ),
            partial(_open_environment, app, environment),
        )
        for id, environment in ENVIRONMENTS.items()
    ]
    open_prompt = partial(ask_gym_id, app, submit_gym_id, "FrozenLake-v1")
    choices.append(Choice("Gymnasium…", "any environment, by its id", open_prompt))
    choices += [
        Choice(info.name, format_run_detail(info), partial(open_file, path))
        for path, info in entries
    ]
    app.push_screen(Picker("Choose an environment or a run", choices))


def _open_environment(app: AppServices, environment: EnvironmentSpec) -> None:
    """Open the best run of `environment` or, if it has none, train its default recipe."""
    recipe = find_recipe(environment)
    if get_view_class(environment).screen == "episode":
        app.open_request(NavigationRequest("episode", recipe=recipe))
    elif run := app.training_manager.find_best_run(
        lambda info: info.has_environment(environment) and not is_interrupted(info)
    ):
        app.open_request(NavigationRequest.from_run(run))
    else:
        app.open_request(NavigationRequest("train", jobs=(Job(recipe),)))
