"""A whole maze on a small canvas."""

import math

import numpy as np
from textual.color import Color

from engine.mazes.cells import Cell
from tui.drawing.canvas import Canvas
from tui.drawing.maze_board import draw_maze
from tui.drawing.maze_scene import MazeScene


def draw_whole_maze(canvas: Canvas, scene: MazeScene) -> None:
    """Draw symbols, down to one character a cell, and colors alone if even those do not fit."""
    if scene.maze.rows <= canvas.height and scene.maze.columns <= canvas.width:
        draw_maze(canvas, scene, min_cell_width=1)
    elif canvas.width and canvas.height:
        _draw_overview(canvas, scene)


def _draw_overview(canvas: Canvas, scene: MazeScene) -> None:
    """Draw `scene` with two pixels per character, each the mean color of a block of cells."""
    maze, palette = scene.maze, canvas.palette
    stride = math.ceil(max(maze.columns / canvas.width, maze.rows / (2 * canvas.height)))
    row_count, column_count = math.ceil(maze.rows / stride), math.ceil(maze.columns / stride)
    rows, columns = np.divmod(np.arange(len(maze.cells)), maze.columns)
    pixel_of_cell = rows // stride * column_count + columns // stride

    cell_colors = np.array([color.rgb for color in scene.get_color_table(palette)])
    sums = [np.bincount(pixel_of_cell, channel) for channel in cell_colors[scene.color_indices].T]
    pixels = (np.array(sums) // np.bincount(pixel_of_cell)).astype(int).T
    route_color = scene.route_color or palette.tint_color(palette.warning, 0.7)
    visited = np.array([*scene.route, *scene.trail], int)
    pixels[pixel_of_cell[visited[scene.cell_kinds[visited] == Cell.FLOOR]]] = route_color.rgb
    pixels[pixel_of_cell[scene.cell_kinds == Cell.GOAL]] = palette.success.rgb
    pixels[pixel_of_cell[scene.player]] = palette.foreground.rgb

    image = pixels.reshape(row_count, column_count, 3).tolist()
    left, top = (canvas.width - column_count) // 2, (canvas.height - (row_count + 1) // 2) // 2
    for row in range(0, row_count, 2):
        for column, upper in enumerate(image[row]):
            lower = Color(*image[row + 1][column]) if row + 1 < row_count else None
            canvas.write_text(left + column, top + row // 2, "▀", Color(*upper), lower)
