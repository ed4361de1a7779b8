"""Choosing a maze or a saved policy."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

from engine import InputError
from engine.mazes.gallery import GALLERY, GALLERY_DESCRIPTIONS
from policies.mazes.files import get_maze_directory, read_maze
from policies.runs.maze_runs import get_mode
from policies.runs.run import Run
from policies.storage.run_store import RunEntry
from policies.training.job import Job
from policies.user_code.source import AgentFile
from tui.dialogs.dialog import Callback, Choice, Picker, Prompt
from tui.dialogs.forms import ask_generator
from tui.dialogs.paths import PathSuggester, parse_path
from tui.evaluation_text import format_score
from tui.formats import format_sentence
from tui.navigation import NamedMaze
from tui.services import AppServices

_MAX_LISTED_FILES = 200  # listed from one directory; any other is opened by its path
_MAZE_SUFFIXES = {".txt", ".csv", ".tsv", ".json", ".maze", ".map", ".lay"}
_PATH_LABEL = "The path of a text or CSV file; → completes it"
_LEGEND_LABEL = "A legend, if it has symbols of its own: 0=.,1=W,2=P,3=+"


def pick_maze(app: AppServices, on_select: Callable[[NamedMaze], object]) -> None:
    def read_named_maze(path: Path, legend: str = "") -> NamedMaze:
        return NamedMaze(path.name, read_maze(path, legend.strip() or None), path)

    def open_file(path: Path) -> None:
        try:
            source = read_named_maze(path)
        except InputError as error:  # a legend may be all that it lacks
            ask_path(str(path)).show_error(format_sentence(error))
        else:
            on_select(source)

    def ask_path(initial_path: str = "") -> Prompt:
        def submit_path(text: str, legend: str) -> Callback:
            return partial(on_select, read_named_maze(parse_path(text), legend))

        prompt = Prompt(
            "Open a maze file",
            _PATH_LABEL,
            initial_path,
            submit_path,
            PathSuggester(),
            [_LEGEND_LABEL],
        )
        app.push_screen(prompt)
        return prompt

    choices = [
        Choice(
            name,
            f"gallery, {maze.rows}x{maze.columns}",
            partial(on_select, NamedMaze(name, maze)),
            GALLERY_DESCRIPTIONS[name],
        )
        for name, maze in GALLERY.items()
    ]
    choices += [
        Choice(
            "Generate one…", "scattered, corridors or rooms", partial(ask_generator, app, on_select)
        ),
        Choice("Open a file…", "by its path", ask_path),
    ]
    for directory, location in ((get_maze_directory(), "saved"), (Path.cwd(), "in this folder")):
        maze_paths = (path for path in directory.glob("*") if path.suffix.lower() in _MAZE_SUFFIXES)
        paths = sorted(islice(maze_paths, _MAX_LISTED_FILES))
        choices += [
            Choice(path.name, location, partial(open_file, path))
            for path in paths
            if path != app.draft.backup_path
        ]
    app.push_screen(Picker("Open a maze", choices))


def ask_agent_file(app: AppServices, on_select: Callable[[Path], object]) -> None:
    def submit_path(text: str) -> Callback:
        return partial(on_select, AgentFile.read_file(parse_path(text)).path)

    label = "A .py file that defines the class Agent. Its code will run."
    app.push_screen(Prompt("Train your own agent", label, "", submit_path, PathSuggester()))


def pick_run(
    app: AppServices,
    title: str,
    job: Job,
    on_select: Callable[[Run], object],
    train: Callable[[Job], object] | None = None,
) -> None:
    """List the runs with the policy type of `job`, best first; with `train`, offer `job` too."""
    environment = job.recipe.environment
    entries = [
        entry
        for entry in app.training_manager.list_runs().entries
        if entry.info.environment_spec.policy == environment.policy
        and ("game" not in environment.provides or entry.info.environment == environment.id)
    ]
    entries.sort(key=lambda entry: entry.info.final_checkpoint.rank, reverse=True)
    choices = [create_run_choice(app, entry, on_select) for entry in entries]
    if train:
        choices.append(Choice("Train a new one", f"        {job.recipe.name}", partial(train, job)))
    app.push_screen(Picker(title, choices))


def create_run_choice(
    app: AppServices, entry: RunEntry, on_select: Callable[[Run], object]
) -> Choice:
    path, info = entry
    detail = f"{format_score(info.final_checkpoint.metrics):>6}  {info.recipe} {get_mode(info)}"
    return Choice(info.name, detail, lambda: on_select(app.training_manager.load_run(path)))
