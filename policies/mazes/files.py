"""Reading and writing maze files."""

from os import PathLike
from pathlib import Path

from engine import InputError, Maze
from engine.mazes.gallery import GALLERY
from engine.mazes.parser.grid import MAX_TEXT_LENGTH
from policies.core.files import (
    get_data_directory,
    read_limited,
    wrap_file_errors,
    write_atomically,
)


def get_maze_directory() -> Path:
    return get_data_directory() / "mazes"


def read_maze(path: str | PathLike[str], legend: str | None = None) -> Maze:
    """Parse the UTF-8 file at `path`. `legend` is as for `Maze.parse`."""
    path = Path(path)
    with wrap_file_errors(path):
        try:
            return Maze.parse(read_limited(path, MAX_TEXT_LENGTH).decode("utf-8-sig"), legend)
        except UnicodeDecodeError as error:
            valid_lines = error.object[: error.start].decode().split("\n")
            position = f"line {len(valid_lines)}, column {len(valid_lines[-1]) + 1}"
            raise InputError(f"{position}: this is not UTF-8 text; save it as UTF-8") from None


def write_maze(maze: Maze, path: Path) -> None:
    write_atomically(path, f"{maze}\n".encode())


def find_maze(name: str | PathLike[str], legend: str | None = None) -> Maze:
    """Read the file `name` or, if there is none, return the gallery maze of that name."""
    if isinstance(name, str) and name in GALLERY and not Path(name).is_file():
        return GALLERY[name]
    return read_maze(name, legend)
