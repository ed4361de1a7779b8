"""A teacher's own chapters: directories of TOML files, which docs/course.md describes.

Reading one runs no code, since it can name only built-in environments and recipes.
"""

import math
import shutil
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct

from engine import InputError, Maze
from engine.mazes.cells import Cell
from engine.settings import Value
from policies.core.files import get_data_directory, read_limited, wrap_file_errors
from policies.course.challenges import tuning
from policies.course.challenges.challenge import Challenge, SettingsChallenge
from policies.course.challenges.design import (
    RULE_LIMITS,
    Behavior,
    Goal,
    LayoutChallenge,
    RulesChallenge,
)
from policies.course.chapter import Chapter
from policies.recipes import MAX_SEEDS
from policies.registry import ENVIRONMENTS

CHAPTER_FILE = "chapter.toml"
MAX_BYTES, MAX_CHALLENGES = 64 * 1024, 50
_METRICS = {"return": tuning.RETURN, "steps": tuning.STEPS, "score": tuning.SCORE}

# The lengths are those that fit a terminal of 80x24.
Title = Annotated[str, Meta(min_length=1, max_length=28)]
Text = Annotated[str, Meta(min_length=1, max_length=300)]
Line = Annotated[str, Meta(max_length=44)]
Form = TypeVar("Form")


class _ChapterForm(Struct, forbid_unknown_fields=True):
    title: Annotated[str, Meta(min_length=1, max_length=19)]
    introduction: Text
    reading: Line = ""
    equation: Annotated[tuple[Line, ...], Meta(min_length=1, max_length=3)] = ("",)
    notation: Annotated[str, Meta(max_length=120)] = ""


class _ChallengeForm(Struct, forbid_unknown_fields=True, kw_only=True, tag_field="kind"):
    title: Title
    task: Text
    hint: Text
    explanation: Text
    maze: str = ""
    settings: dict[str, Value] = {}
    adjustable: tuple[str, ...] = ()
    limits: dict[str, tuple[float, float]] = {}


class _TuneForm(_ChallengeForm, tag="tune", kw_only=True):
    environment: str
    recipe: str
    metric: Literal["return", "steps", "score"] = "return"
    thresholds: tuple[float, ...]
    seeds: Annotated[int, Meta(ge=1, le=MAX_SEEDS)] = 10
    final: bool = False


class _DebugForm(_TuneForm, tag="debug", kw_only=True):
    pass


class _GoalForm(Struct, forbid_unknown_fields=True):
    text: Title
    measure: str | tuple[int, int]
    at_least: float = -math.inf
    at_most: float = math.inf


class _DesignForm(_ChallengeForm, tag="design", kw_only=True):
    change: Literal["rules", "layout"]
    goals: tuple[_GoalForm, _GoalForm, _GoalForm]


def get_chapters_directory() -> Path:
    return get_data_directory() / "chapters"


def read_own_chapters() -> tuple[list[Chapter], list[str]]:
    """Return the chapters that the user has added, and why each of the others cannot be read."""
    chapters, errors = [], []
    for directory in sorted(get_chapters_directory().glob("[!.]*/")):
        try:
            chapters.append(read_chapter(directory))
        except InputError as error:
            errors.append(str(error))
    return chapters, errors


def add_chapter(directory: Path) -> Path:
    """Copy the valid chapter in `directory` into the course, in place of any of the same name."""
    paths = [directory / CHAPTER_FILE, *_list_challenge_paths(directory)]
    destination = get_chapters_directory() / directory.resolve().name
    with wrap_file_errors(destination, "cannot save"):
        destination.mkdir(parents=True, exist_ok=True)
        if not destination.samefile(directory):
            for path in _list_challenge_paths(destination):
                path.unlink()
            for path in paths:
                shutil.copyfile(path, destination / path.name)
    return destination


def read_chapter(directory: Path) -> Chapter:
    """Return the chapter in `directory`, or raise `InputError` with the file and the cause."""
    with wrap_file_errors(directory / CHAPTER_FILE):
        form = _read_form(directory / CHAPTER_FILE, _ChapterForm)
    paths, challenges = _list_challenge_paths(directory), []
    if not 0 < len(paths) <= MAX_CHALLENGES:
        raise InputError(
            f"{directory}: a chapter has 1 to {MAX_CHALLENGES} challenges, each in a .toml file "
            f"beside {CHAPTER_FILE}"
        )
    for path in paths:
        with wrap_file_errors(path):
            challenge_form: Any = _read_form(path, _TuneForm | _DebugForm | _DesignForm)  # type: ignore[arg-type]
            challenges.append(
                _create_challenge(challenge_form, f"{directory.resolve().name}/{path.stem}")
            )
    return Chapter(**msgspec.structs.asdict(form), challenges=tuple(challenges))


def _list_challenge_paths(directory: Path) -> list[Path]:
    return sorted(path for path in directory.glob("[!.]*.toml") if path.name != CHAPTER_FILE)


def _read_form(path: Path, form_class: type[Form]) -> Form:
    try:
        fields = tomllib.loads(read_limited(path, MAX_BYTES).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save it with the encoding UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not valid TOML: {error}") from None
    for name, value in fields.items():
        if isinstance(value, str) and name != "maze":  # a paragraph is wrapped where it is shown
            fields[name] = " ".join(value.split())
        if any(ord(each) < 32 and each not in "\r\n\t" for each in _list_texts(value)):
            raise InputError(f"{name} holds a control character")
    try:
        return msgspec.convert(fields, form_class)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("Object ", "").replace("$.", "")) from None


def _list_texts(value: object) -> str:
    """Return every text that `value` nests, joined."""
    if isinstance(value, dict | list):
        return "".join(map(_list_texts, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


def _create_challenge(form: _TuneForm | _DesignForm, id: str) -> Challenge:
    fields: dict[str, Any] = dict(
        {name: getattr(form, name) for name in ("title", "task", "hint", "explanation")},
        id=id,
        settings={name: None if each == "none" else each for name, each in form.settings.items()},
        maze=Maze.parse(form.maze) if form.maze else None,
    )
    create = _create_design if isinstance(form, _DesignForm) else _create_training_challenge
    challenge = create(form, fields)  # type: ignore[arg-type]
    challenge.job.task.check_solvable()
    if isinstance(challenge, SettingsChallenge):
        _check_adjustable(challenge, form)
    return challenge


def _create_training_challenge(form: _TuneForm, fields: dict[str, Any]) -> Challenge:
    if form.environment not in ENVIRONMENTS:
        raise InputError(f"environment must be one of {', '.join(ENVIRONMENTS)}")
    metric, is_debug = _METRICS[form.metric], isinstance(form, _DebugForm)
    if len(form.thresholds) != (1 if is_debug else 3):
        raise InputError(f"thresholds must have {'one number' if is_debug else 'three numbers'}")
    if list(form.thresholds) != sorted(form.thresholds, reverse=metric.is_cost):
        raise InputError("thresholds must run from the easiest to the hardest")
    challenge = (tuning.DebugChallenge if is_debug else tuning.TuneChallenge)(
        **fields,
        environment=form.environment,
        recipe=form.recipe,
        adjustable=form.adjustable,
        limits=form.limits,
        metric=metric,
        thresholds=form.thresholds,
        seed_count=form.seeds,
        judges_end=form.final,
    )
    if not challenge.job.recipe.counts_steps:
        raise InputError(f"the recipe {form.recipe} has no training episodes to judge")
    if challenge.job.config.steps or challenge.job.config.until:
        raise InputError('every seed must run equally long; set episodes, and until = "none"')
    return challenge


def _create_design(form: _DesignForm, fields: dict[str, Any]) -> Challenge:
    if form.change == "layout":
        create: Callable[..., Challenge] = LayoutChallenge
    else:
        adjustable = form.adjustable or tuple(RULE_LIMITS)
        create = partial(RulesChallenge, adjustable=adjustable, limits=RULE_LIMITS | form.limits)
    fields["settings"] = {"discount": 0.99} | fields["settings"]
    goals = tuple(Goal(goal.text, partial(_is_met, goal)) for goal in form.goals)
    challenge = create(**fields, conditions=goals)
    rows, columns = challenge.job.task.board.shape  # type: ignore[attr-defined]
    names = [*_MEASURES, *(name for name in challenge.job.settings if name in RULE_LIMITS)]
    for goal in form.goals:
        if goal.measure not in [*names, *np.ndindex(rows, columns)]:
            raise InputError(
                f"the measure of {goal.text!r} must be a cell's [row, column], counted from 0, or "
                f"one of {', '.join(names)}"
            )
        if (goal.at_least, goal.at_most) == (-math.inf, math.inf):
            raise InputError(f"the goal {goal.text!r} needs at_least or at_most")
    return challenge


def _check_adjustable(challenge: SettingsChallenge, form: _ChallengeForm) -> None:
    specs = challenge.job.recipe.specs
    if not challenge.adjustable:
        raise InputError("adjustable must name the settings that a student may change")
    for name in (*challenge.adjustable, *form.limits):
        if name not in specs:
            raise InputError(f"there is no setting {name!r}; choose from {', '.join(specs)}")
    for name, limits in form.limits.items():
        for limit in limits:
            specs[name].validate_value(specs[name].kind(limit) if math.isfinite(limit) else limit)
    challenge.create_job(challenge.starting_values)  # which must be within the limits


def _sum_endings(cell_type: Cell, behavior: Behavior) -> float:
    return float(behavior.end_probabilities[np.equal(behavior.maze.cells, cell_type)].sum())


_MEASURES: dict[str, Callable[[Behavior], float]] = {
    "goal": partial(_sum_endings, Cell.GOAL),
    "pit": partial(_sum_endings, Cell.PIT),
    "endless": lambda behavior: 1 - float(behavior.end_probabilities.sum()),
    "steps": lambda behavior: len(behavior.steps),
    "obstacles": lambda behavior: behavior.obstacle_count,
}


def _is_met(goal: _GoalForm, behavior: Behavior) -> bool:
    if not isinstance(goal.measure, str):
        (row, column), (rows, columns) = goal.measure, behavior.maze.shape
        value = behavior.get_end_probability(row, column) if row < rows and column < columns else 0
    elif goal.measure in _MEASURES:
        value = _MEASURES[goal.measure](behavior)
    else:
        value = behavior.get_setting(goal.measure)
    return goal.at_least <= round(value, 9) <= goal.at_most
