"""What every entry of the registry must do."""

import re

import numpy as np
import pytest

from engine import InputError
from engine.environments.interfaces import Discrete
from engine.settings import format_value
from policies.policy_file import read_run
from policies.recipes import find_recipe, list_recipes
from policies.registry import ALGORITHMS, ENVIRONMENTS
from policies.runs.run import StopReason
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.support import have_equal_weights, save_run

RECIPES = [recipe for environment in ENVIRONMENTS for recipe in list_recipes(environment).values()]
# One recipe for each algorithm, where covering all would mostly repeat compilation.
RECIPE_BY_ALGORITHM = {recipe.algorithm.id: recipe for recipe in reversed(RECIPES)}


def name_recipe(recipe):
    return f"{recipe.environment.id}-{recipe.name}"


def create_short_job(recipe, **settings):
    defaults = Job(recipe).settings
    short = dict(parallel=2, rollout_length=2, epochs=1) if defaults.get("steps") else {}
    short |= {
        "episodes": 5 * (defaults | short).get("parallel", 2),
        "until": None,
        "max_moves": 30,
        "batch": 4,
    }
    return Job(recipe, {name: short[name] for name in short.keys() & defaults} | settings)


def run_interpreted(job, step_count=None, **options):
    trainer = Trainer(job)
    while not trainer.stop_reason:
        trainer.advance(step_count, **options)
    return trainer.get_run()


def test_every_algorithm_fits_some_environment():
    assert RECIPE_BY_ALGORITHM.keys() == ALGORITHMS.keys()


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_an_environment_keeps_to_its_spaces_and_repeats_by_seed(environment):
    task = Job(find_recipe(environment)).task
    if game := getattr(task, "game", None):
        rng, state, move_count = np.random.default_rng(0), game.get_initial_state(), 0
        while actions := game.get_legal_actions(state):
            assert game.get_current_player(state) == move_count % 2
            assert game.get_returns(state) == (0, 0)
            assert set(actions) <= set(range(game.action_count))
            state, move_count = game.apply_action(state, int(rng.choice(actions))), move_count + 1
        assert sum(game.get_returns(state)) == 0
        with pytest.raises(InputError):
            game.apply_action(state, 0)
        return

    def sample_steps():
        instance, rng = task.create_environment(), np.random.default_rng(0)
        steps, _ = [], instance.reset(rng)
        for _ in range(300):
            steps.append(instance.step(task.action_space.sample_batch(1, rng)[0], rng))
            if any(steps[-1][2:]):
                instance.reset(rng)
        return steps

    space = task.observation_space
    np.testing.assert_equal(steps := sample_steps(), sample_steps())
    for observation, reward, terminated, truncated in steps:
        if isinstance(space, Discrete):
            assert 0 <= observation < space.n
        else:
            assert np.shape(observation) == space.low.shape
        assert np.isfinite(reward)
        assert not (terminated and truncated)
    actions = task.action_space
    assert len(task.action_names) == (
        actions.n if isinstance(actions, Discrete) else len(actions.low)
    )
    if model := getattr(task, "model", None):
        assert model.probabilities.sum(axis=2) == pytest.approx(1)


def is_worth_training(recipe):
    """Leave out the pairs that are slow to evaluate, and that others cover."""
    environment, package = recipe.environment, recipe.algorithm.entry_point.split(".")[2]
    if environment.id in ("acrobot", "lunar-lander"):
        return recipe.name == environment.default_recipe
    is_general = package == "deep" and recipe.algorithm.id not in ("dqn", "planner", "ppo")
    return not is_general or environment.id in ("cartpole", "pendulum", "blackjack")


@pytest.mark.parametrize("recipe", list(filter(is_worth_training, RECIPES)), ids=name_recipe)
def test_a_recipe_trains_saves_and_continues(recipe, tmp_path):
    job = create_short_job(recipe)
    run = run_interpreted(job)
    loaded = read_run(save_run(run, tmp_path / "run"))
    assert (loaded.info.environment, loaded.info.recipe) == (recipe.environment.id, recipe.name)
    if loaded.info.stop_reason == StopReason.CONVERGED:
        assert 0 < loaded.info.episodes <= job.config.episodes
    else:
        assert loaded.info.stop_reason == StopReason.COMPLETED
        assert loaded.info.episodes == job.config.episodes
    assert loaded.info.settings == job.settings
    np.testing.assert_equal(dict(loaded.metrics), dict(run.metrics))
    for expected, actual in zip(run.history, loaded.history, strict=True):
        assert actual.info == expected.info
        assert have_equal_weights(actual.policy, expected.policy)
    assert run.metrics["episodes"].tolist() == list(range(run.info.episodes + 1))
    assert run.info.updates > 0
    assert have_equal_weights(Trainer(Job.from_parent(loaded)).get_policy(), run.policy)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_seed_gives_one_policy_however_the_run_is_stepped_or_compiled(algorithm):
    job = create_short_job(RECIPE_BY_ALGORITHM[algorithm])
    expected = Trainer(job).run_to_end().policy
    assert have_equal_weights(run_interpreted(job, 3).policy, expected)
    assert have_equal_weights(run_interpreted(job, explain=True).policy, expected)
    is_same = have_equal_weights(run_interpreted(job.with_settings(seed=1)).policy, expected)
    assert is_same != job.recipe.algorithm.samples_episodes


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_equations_of_a_trace_hold_for_its_numbers(algorithm):
    trainer, checked_count = Trainer(create_short_job(RECIPE_BY_ALGORITHM[algorithm])), 0
    while not trainer.stop_reason and checked_count < 200:
        trainer.advance(explain=True)
        for result, formula in trainer.trace.equations if trainer.trace else ():
            terms = trainer.trace.terms
            expression, term_count = re.subn(
                r"\{(.*?)\}", lambda m, t=terms: f"({t[m[1]]})", formula
            )
            if term_count:
                value = eval(expression.replace("×", "*").replace("−", "-"))
                assert value == pytest.approx(terms[result], abs=1e-4)
                checked_count += 1
    assert checked_count


@pytest.mark.parametrize("recipe", RECIPES, ids=name_recipe)
def test_every_setting_is_explained_limited_and_read_back_as_shown(recipe):
    assert recipe.summary.endswith(".")
    assert recipe.preset.settings.keys() <= recipe.specs.keys()
    assert 1 <= sum(spec.primary for spec in recipe.specs.values()) <= 5
    for name, value in Job(recipe).settings.items():
        spec = recipe.specs[name]
        assert format_value(spec.parse(format_value(value))) == format_value(value)
        assert 10 < len(spec.help) < 76
        if spec.kind in (int, float):
            for invalid in (spec.low - 1, float("nan"), float("inf"), 10**30, "many", True):
                with pytest.raises(
                    InputError, match=re.escape(f"{spec.label} must be {spec.limits}")
                ):
                    Job(recipe, {name: invalid})
                with pytest.raises(InputError, match=spec.label):
                    spec.parse(str(invalid))
