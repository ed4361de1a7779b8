"""The maze in Watch, with its edits. Unsaved edits are also on disk, in case the app is killed."""

from contextlib import suppress
from pathlib import Path
from time import strftime

from engine import InputError, Maze
from engine.mazes.gallery import BOOK_MAZE
from tui.navigation import NamedMaze


class MazeDraft:
    def __init__(self) -> None:
        self.backup_path: Path | None = None
        self.open_maze(NamedMaze("book", BOOK_MAZE))

    def open_maze(self, source: NamedMaze) -> None:
        self.source = source  # as it was opened or last saved
        self._versions = [source.maze]
        self._update_backup()

    @property
    def maze(self) -> Maze:
        return self._versions[-1]

    @property
    def unsaved(self) -> bool:
        return self.maze != self.source.maze

    def apply_edit(self, maze: Maze) -> None:
        if maze != self.maze:
            self._versions.append(maze)
            self._update_backup()

    def undo_edit(self) -> None:
        if len(self._versions) == 1:
            raise InputError("there is nothing to undo")
        self._versions.pop()
        self._update_backup()

    def discard_edits(self) -> None:
        self.open_maze(self.source)

    def save_maze(self, path: Path) -> None:
        from policies.mazes.files import write_maze

        write_maze(self.maze, path)
        self.source = NamedMaze(path.name, self.maze, path)
        self._update_backup()

    def _update_backup(self) -> None:
        """Write or delete the backup. Errors are ignored, since quitting still asks to save."""
        with suppress(InputError, OSError):
            if self.unsaved:
                from secrets import token_hex

                from policies.mazes.files import get_maze_directory, write_maze

                name = f"unsaved-{strftime('%Y-%m-%d')}-{token_hex(2)}.txt"
                write_maze(self.maze, path := self.backup_path or get_maze_directory() / name)
                self.backup_path = path
            elif stale_path := self.backup_path:
                self.backup_path = None
                if stale_path != self.source.path:
                    stale_path.unlink()
