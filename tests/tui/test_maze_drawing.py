import re

import pytest

from engine import Maze
from engine.mazes.gallery import GALLERY
from tui.drawing.canvas import Canvas
from tui.drawing.maze_board import draw_maze, draw_whole_maze
from tui.drawing.maze_scene import MazeScene
from tui.theme import DARK, get_palette

CLIFF = GALLERY["cliff-walk"]


def draw_rows(draw, scene, width, height):
    canvas = Canvas(width, height, get_palette(DARK))
    draw(canvas, scene)
    return canvas.get_rows()


def draw_lines(*arguments):
    return ["".join(segment.text for segment in row).strip() for row in draw_rows(*arguments)]


@pytest.mark.parametrize("value", [-0.4, -7.3, -10.0, -55.5, -4000.0])
def test_neighboring_values_are_separated_at_every_cell_width(value):
    scene = MazeScene(CLIFF, CLIFF.player, [[value] * 4] * 48)
    texts = [" ".join(draw_lines(draw_maze, scene, width, 20)) for width in range(24, 130, 12)]
    assert not any(re.search(r"\d-", text) for text in texts)
    assert re.search(r"-\d", texts[-1])


def test_a_policy_keeps_its_arrows_down_to_one_character_a_cell():
    scene = MazeScene(CLIFF, CLIFF.player, [[0, 0, 0, 1]] * 48)
    assert draw_lines(draw_whole_maze, scene, 12, 4) == ["→" * 12] * 3 + ["●−−−−−−−−−−+"]
    assert draw_lines(draw_whole_maze, scene, 12, 2) == ["▀" * 12] * 2


@pytest.mark.parametrize(("width", "height"), [(6, 1), (9, 1), (15, 2), (45, 7)])
def test_a_wall_is_visible_under_the_cursor(width, height):
    maze = Maze.parse("PW+")
    scene = MazeScene(maze, 0, cursor=1)
    rows = draw_rows(draw_maze, scene, width, height)
    colors = {segment.style.color for row in rows for segment in row if "█" in segment.text}
    assert scene.get_color_table(get_palette(DARK))[scene.color_indices[1]].rich_color in colors


def test_the_overview_marks_every_goal():
    maze = Maze.parse("+" + "." * 60 + "P" + "." * 60 + "+")
    (row,) = draw_rows(draw_whole_maze, MazeScene(maze, maze.player), 41, 1)
    assert row[0].style.color == row[-1].style.color == get_palette(DARK).success.rich_color
