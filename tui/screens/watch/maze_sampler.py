"""New mazes for Watch, in the book's three modes or from a generator."""

from random import Random

from engine import InputError
from engine.mazes.gallery import BOOK_MAZE
from engine.mazes.generators import GENERATORS, generate_maze
from engine.mazes.modes import get_training_mazes
from tui.navigation import NamedMaze

MODES = ("static", "player", "random", *GENERATORS)
_GENERATED_SHAPE = (9, 11)


class MazeSampler:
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
