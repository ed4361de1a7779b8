"""The board in Watch, whose editor also resizes and saves the maze."""

from tui.dialogs.forms import ask_size
from tui.dialogs.saving import save_maze
from tui.drawing.canvas import Canvas
from tui.drawing.maze_board import Viewport
from tui.keys import bind_key
from tui.screens.shared.maze_editor import MazeEditor
from tui.screens.watch.maze_panels import draw_board
from tui.screens.watch.maze_session import MazeSession
from tui.widgets.actions import user_action


class WatchEditor(MazeEditor):
    BINDINGS = [
        bind_key("z", "resize_maze", "size", "Resize the maze"),
        bind_key("s", "save_maze", "save", "Save the maze as a text file"),
    ]

    def __init__(self, session: MazeSession) -> None:
        super().__init__(session)
        self._session = session

    def draw_board(
        self, canvas: Canvas, cursor: int | None, previous: Viewport | None
    ) -> Viewport | None:
        return draw_board(self._session, canvas, cursor, previous)

    def start_editing(self, cell: int) -> None:
        self._session.is_zoomed_out = False
        super().start_editing(cell)

    @user_action
    def action_stop_editing(self) -> None:
        if self.is_editing:
            self.screen.set_focus(None)
            self._session.finish_editing()

    @user_action
    def action_resize_maze(self) -> None:
        maze = self._session.maze
        ask_size(
            self.app,
            maze.shape,
            lambda rows, columns: self._session.edit_maze(maze.resize_grid(rows, columns)),
        )

    @user_action
    def action_save_maze(self) -> None:
        save_maze(self.app)
