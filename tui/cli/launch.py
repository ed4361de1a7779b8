"""The commands that open the app."""

from pathlib import Path

import click

from policies.registry import list_games
from policies.storage.run_store import find_run
from tui.cli.app_runner import open_app
from tui.cli.games import find_game_run
from tui.cli.options import format_examples, legend_option, read_maze_argument
from tui.navigation import NamedMaze, NavigationRequest


@click.command(
    "play",
    epilog=format_examples("play", "play connect-four", "play --second --policy table.safetensors"),
)
@click.argument("game", type=click.Choice(list_games()), required=False)
@click.option("--policy", metavar="FILE", help="The opponent. Default: the best saved one.")
@click.option("--second", is_flag=True, help="Let the agent start.")
def open_play_screen(game: str | None, policy: str | None, second: bool) -> None:
    """Play a board game against an agent.

    The default game is that of --policy, or else tic-tac-toe.
    """
    run = find_game_run(policy, game) if policy else None
    open_app(NavigationRequest("play", run, second=second, game=game or ""))


@click.command(
    "watch",
    epilog=format_examples("watch", "watch spiral", "watch my-maze.txt --policy maze.safetensors"),
)
@click.argument("maze", required=False)
@legend_option
@click.option("--policy", metavar="FILE", help="The agent. Default: the best saved one that fits.")
def open_watch_screen(maze: str | None, legend: str | None, policy: str | None) -> None:
    """Watch an agent solve a maze. MAZE is a file or a gallery name."""
    run = find_run(policy, "maze" if maze else None) if policy else None
    board, named_maze = read_maze_argument(maze, legend), None
    if maze and board:
        path = Path(maze)
        # The editor saves over `source_path` without asking, and cannot write a legend's symbols.
        source_path = path.absolute() if path.is_file() and not legend else None
        named_maze = NamedMaze(path.name, board, source_path)
    open_app(
        NavigationRequest.from_run(run)
        if run and not maze
        else NavigationRequest("watch", run, named_maze)
    )
