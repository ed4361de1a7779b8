"""One maze: an immutable rectangle of cells, indexed in row-major order, and a player."""

from dataclasses import dataclass, replace
from typing import Self

from engine.errors import InputError
from engine.mazes.cells import MAX_SIDE, Cell
from engine.mazes.parser.grid import read_grid, write_grid


@dataclass(frozen=True)
class Maze:
    rows: int
    columns: int
    cells: tuple[Cell, ...]
    player: int

    @classmethod
    def parse(cls, text: str, legend: str | None = None) -> Self:
        """Parse `text`, or raise `InputError` with the line, the column and the cause.

        `legend` maps the text's own tokens to cells, as in "0=.,1=W,2=P,3=+".
        """
        return cls(*read_grid(text, legend))

    def __str__(self) -> str:
        return write_grid(self.columns, self.cells, self.player)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def goals(self) -> list[int]:
        return [index for index, cell in enumerate(self.cells) if cell == Cell.GOAL]

    @property
    def max_steps(self) -> int:
        """The step limit of an evaluation episode. Every shortest route is shorter."""
        return self.rows * self.columns

    def with_player(self, index: int) -> Self:
        """Move the player to `index`, and make that cell floor."""
        return replace(self.with_cell(index, Cell.FLOOR), player=index)

    def with_cell(self, index: int, cell: Cell) -> Self:
        """Set the cell at `index`. A maze may have several goals, and must keep at least one."""
        if self.goals == [index] and cell != Cell.GOAL:
            raise InputError("the only goal is here; add another first")
        if index == self.player and cell != Cell.FLOOR:
            raise InputError("the player is here; move it first")
        cells = list(self.cells)
        cells[index] = cell
        return replace(self, cells=tuple(cells))

    def resize_grid(self, rows: int, columns: int) -> Self:
        """Resize to `rows` by `columns`: pad with floor, or crop, at the bottom and the right."""
        if not (1 <= rows <= MAX_SIDE and 1 <= columns <= MAX_SIDE):
            raise InputError(f"each side of a maze is 1 to {MAX_SIDE} cells")
        row, column = divmod(self.player, self.columns)
        if row >= rows or column >= columns:
            raise InputError("that would cut off the player; move it first")
        player = row * columns + column
        cells = tuple(
            self.cells[row * self.columns + column]
            if row < self.rows and column < self.columns
            else Cell.FLOOR
            for row in range(rows)
            for column in range(columns)
        )
        if Cell.GOAL not in cells:
            raise InputError("that would cut off every goal; add one inside the new size first")
        return type(self)(rows, columns, cells, player)
