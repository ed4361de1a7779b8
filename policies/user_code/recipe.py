"""A user's agent as a recipe."""

from dataclasses import fields

from engine import InputError
from engine.environments.maze import SINGLE_MAZE_MODES
from engine.settings import get_setting_specs
from policies.core.interfaces import RunConfig
from policies.core.specs import AlgorithmSpec, EnvironmentSpec, Preset, UserAgent
from policies.recipes import Recipe

ALGORITHM = AlgorithmSpec(
    "user-agent",
    "policies.user_code.learner:UserLearner",
    (),
    "Your own agent. After an edit, r runs it again.",
    config="policies.core.interfaces:RunConfig",
)


def fits_user_agent(environment: EnvironmentSpec) -> bool:
    return bool({"control", "box-control", "bandit"}.intersection(environment.provides))


def create_agent_recipe(environment: EnvironmentSpec, agent: UserAgent) -> Recipe:
    """Create the recipe of `agent` on `environment`.

    An argument that is named like a setting of every run, such as `episodes`, receives it.
    """
    name = agent.source.name
    if not fits_user_agent(environment):
        raise InputError(
            f"{name} cannot train on {environment.label}, where no single agent selects the actions"
        )
    run_specs = get_setting_specs(RunConfig)
    del run_specs["steps"]  # see `Recipe.takes_step_budget`
    task_names = {"maze", *(each.name for each in fields(environment.load_task_class()))}
    for each in sorted((agent.specs.keys() - run_specs.keys()) & task_names):
        raise InputError(
            f"{name}: rename the keyword argument {each}, which is a setting of {environment.label}"
        )
    defaults = {
        each: spec.default
        for each, spec in agent.specs.items()
        if each not in run_specs or run_specs[each].is_valid(spec.default)
    }
    choices = {"mode": (*SINGLE_MAZE_MODES, "random")} if environment.id == "maze" else {}
    return Recipe(environment, name, ALGORITHM, Preset(ALGORITHM.id, defaults, "", choices), agent)
