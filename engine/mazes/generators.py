"""Seeded maze generators. Every generated maze is solvable."""

from collections.abc import Callable
from random import Random

import numpy as np

from engine.arrays import Ints
from engine.errors import InputError
from engine.mazes.cells import MAX_SIDE, OFFSETS, Cell
from engine.mazes.maze import Maze
from engine.mazes.maze_set import MazeSet
from engine.solvers.shortest_path import compute_distances

MIN_SIDE = 3


def _generate_scattered(rows: int, columns: int, density: float, rng: Random) -> Ints:
    """Return a grid with `density` / 2 of its cells blocked, one in four of those by a pit."""
    blocked_fraction = density / 2
    weights = (1 - blocked_fraction, blocked_fraction * 0.75, blocked_fraction * 0.25)
    cells = rng.choices((Cell.FLOOR, Cell.WALL, Cell.PIT), weights, k=rows * columns)
    return np.array(cells, np.uint8).reshape(rows, columns)


def _generate_corridors(rows: int, columns: int, density: float, rng: Random) -> Ints:
    """Carve a grid by random depth-first search. At `density` 1, the corridors have no cycle."""
    grid = np.full((rows, columns), Cell.WALL, np.uint8)
    grid[0, 0] = Cell.FLOOR
    stack = [(0, 0)]
    while stack:
        row, column = stack[-1]
        unvisited = [
            (down, right)
            for down, right in OFFSETS
            if 0 <= row + 2 * down < rows
            and 0 <= column + 2 * right < columns
            and grid[row + 2 * down, column + 2 * right] == Cell.WALL
        ]
        if not unvisited:
            stack.pop()
            continue
        down, right = rng.choice(unvisited)
        stack.append((row + 2 * down, column + 2 * right))
        grid[row + down, column + right] = grid[stack[-1]] = Cell.FLOOR
    for row, column in np.argwhere(grid == Cell.WALL):
        if (row + column) % 2 and rng.random() < (1 - density) / 4:
            grid[row, column] = Cell.FLOOR  # adds a cycle
    return grid


def _generate_rooms(rows: int, columns: int, density: float, rng: Random) -> Ints:
    """Split a grid with a wall that has one door, and then each half, recursively."""
    max_room_side = round(12 - 9 * density)

    def split_room(room: Ints) -> None:
        if room.shape[0] < room.shape[1]:
            room = room.T
        length, width = room.shape
        if length <= min(max_room_side, max(rows, columns) - 1):
            return
        # Walls have odd indices and doors even ones, so no wall blocks a door.
        wall = rng.randrange(1, length - 1, 2)
        room[wall] = Cell.WALL
        room[wall, rng.randrange(0, width, 2)] = Cell.FLOOR
        split_room(room[:wall])
        split_room(room[wall + 1 :])

    grid = np.full((rows, columns), Cell.FLOOR, np.uint8)
    split_room(grid)
    return grid


GENERATORS: dict[str, Callable[[int, int, float, Random], Ints]] = {
    "scattered": _generate_scattered,
    "corridors": _generate_corridors,
    "rooms": _generate_rooms,
}


def generate_maze(kind: str, rows: int, columns: int, density: float = 0.5, seed: int = 0) -> Maze:
    """Generate a maze of `kind`. `density` ranges from 0 (fewest obstacles) to 1 (most)."""
    if kind not in GENERATORS:
        raise InputError(f"no generator is called {kind!r}; choose from {', '.join(GENERATORS)}")
    if not (MIN_SIDE <= rows <= MAX_SIDE and MIN_SIDE <= columns <= MAX_SIDE):
        raise InputError(f"each side of a generated maze is {MIN_SIDE} to {MAX_SIDE} cells")
    if not 0 <= density <= 1:
        raise InputError(f"density must be from 0 to 1, not {density}")
    rng = Random(seed)
    min_distance = float(max(rows, columns) // 2)  # rejects a goal in a small enclosed region
    while True:
        layout = GENERATORS[kind](rows, columns, density, rng).reshape(1, -1)
        floor = np.flatnonzero(layout == Cell.FLOOR).tolist()
        if not floor:
            continue
        layout[0, rng.choice(floor)] = Cell.GOAL
        maze_set = MazeSet((rows, columns), layout, starts=np.empty(0, int))
        distance = compute_distances(maze_set)
        if distance.max() >= max(1, round(min_distance)):
            far_cells = np.flatnonzero(distance >= 0.75 * distance.max())
            return maze_set.get_maze(rng.choice(far_cells.tolist()))
        min_distance *= 0.99  # a narrow, dense maze rarely has a long route
