"""The file from which a student starts an exercise."""

from pathlib import Path

from policies.core.files import write_atomically
from policies.course.exercises.catalog import EXERCISES
from policies.course.exercises.exercise import Exercise
from policies.storage.output_paths import FileKind, check_output_path

_TEMPLATE = '''\
"""Exercise {exercise.name} ({exercise.reading}).

{exercise.instructions}

Keep the names of the class, its methods and their parameters. The check passes
its own values for the keyword arguments. How you store values is up to you,
and so are their initial values.

    rlbook-tui check {exercise.name} THIS_FILE
    rlbook-tui train {exercise.environment} --agent THIS_FILE
"""

import numpy as np


class Agent:
    def __init__(
        self,
        observation_space,
        action_space,
        rng,
{parameters}
    ):
        # Observations and actions are integers from 0, and rng is a numpy Generator:
        # rng.random() is from 0 to 1, and rng.integers(n) from 0 to n - 1.
        self.action_count = action_space.n
        self.rng = rng
{assignments}
        self.q = np.zeros((observation_space.n, action_space.n))

    def select_action(self, observation, greedy):
        """Return an action."""
        raise NotImplementedError("select_action must return an action; see the top of the file")

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        """Learn from one step. If you return the TD error, training plots it."""
        raise NotImplementedError("update must change the values; see the top of the file")

    def get_action_values(self, observation):
        """Return the value of each action, and change nothing."""
        return self.q[observation]
'''
_FUNCTION_TEMPLATE = '''\
"""Exercise {exercise.name} ({exercise.reading}).

{exercise.instructions}

Keep the name of the function, and the order of its parameters.

    rlbook-tui check {exercise.name} THIS_FILE
"""

import {library}


def {exercise.signature}:
    raise NotImplementedError("see the top of the file")
'''


def create_starter(exercise: Exercise) -> str:
    if exercise.signature:
        library = "torch" if exercise.name.endswith("-loss") else "numpy as np"
        return _FUNCTION_TEMPLATE.format(exercise=exercise, library=library)
    defaults, indent = exercise.defaults, " " * 8
    return _TEMPLATE.format(
        exercise=exercise,
        parameters="\n".join(f"{indent}{name}={value}," for name, value in defaults.items()),
        assignments="\n".join(f"{indent}self.{name} = {name}" for name in defaults),
    )


def _is_blank_starter(path: Path) -> bool:
    starters = [create_starter(exercise).encode() for exercise in EXERCISES.values()]
    return path.stat().st_size <= max(map(len, starters)) and path.read_bytes() in starters


STARTER_FILE = FileKind("blank starter file", (".py",), _is_blank_starter)


def write_starter(exercise: Exercise, path: Path, *, force: bool = False) -> None:
    """Write the starter of `exercise` to `path`. Only `force` replaces an edited file."""
    check_output_path(path, STARTER_FILE, force=force)
    write_atomically(path, create_starter(exercise).encode())
