"""The command that plays two agents of one game, and what `eval` reports about such an agent."""

from typing import Any

import click

from engine import InputError
from policies.games.connect_four.evaluator import compute_search_score, load_positions
from policies.games.connect_four.policy import ConnectFourPolicy
from policies.games.levels import get_game_policy
from policies.games.matches import MATCH_SIMULATIONS, Player, get_default_game_count, play_match
from policies.games.tables.evaluator import BestResponse, count_unfinished_positions
from policies.games.tables.policy import TablePolicy
from policies.registry import list_games
from policies.runs.run import Run, RunInfo
from policies.storage.run_store import find_run
from tui.cli.options import format_examples, json_option
from tui.cli.output import print_result
from tui.formats import format_percent

Report = tuple[dict[str, Any], list[str]]  # the keys of the JSON, and the lines of text


def find_game_run(name: str, game: str | None = None) -> Run:
    """Return the run `name`, or raise `InputError` unless it is of `game`, by default of any."""
    run = find_run(name, game)
    if run.info.environment not in list_games():
        raise InputError(
            f"{name}: this is a {run.info.environment} policy, "
            f"and a {' or '.join(list_games())} one is needed"
        )
    return run


def report_table(policy: TablePolicy, info: RunInfo, score: float) -> Report:
    task, seats = policy.task, {}
    position_count = count_unfinished_positions(task.tree)
    lines = [
        f"Score {format_percent(score)}: only optimal moves in "
        f"{round(score * position_count):,} of {position_count:,} positions"
    ]
    for seat, name in enumerate(task.player_names):
        response = BestResponse(policy, seat)
        probability, line = response.get_win_probability(), response.find_winning_moves()
        seats[name] = {"forced_loss": probability == 1, "loss_chance": probability, "line": line}
        position, moves = task.tree.root, ""
        for action in line:
            moves += f"{task.player_names[task.tree.players[position]]}{action} "
            position = task.tree.children[position, action]
        moves += f"(actions 0-{task.game.action_count - 1})"
        if probability == 1:
            lines.append(f"As {name}: a forced loss exists: {moves}")
        elif probability:
            lines.append(f"As {name}: loses {probability:.1%} of games to best play: {moves}")
        else:
            lines.append(f"As {name}: no forced loss; it cannot be beaten")
    return {"positions": position_count, "seats": seats}, lines


def report_connect_four(policy: ConnectFourPolicy, info: RunInfo, score: float) -> Report:
    position_count = len(load_positions())
    search_score = compute_search_score(policy, MATCH_SIMULATIONS)
    lines = [
        f"Score {format_percent(score)}: optimal moves in {position_count:,} test positions, "
        "without search",
        f"With {MATCH_SIMULATIONS:,} simulations a move: {format_percent(search_score)}",
    ]
    data = {"positions": position_count, "simulations": MATCH_SIMULATIONS}
    return data | {"search_score": search_score}, lines


@click.command(
    "compete",
    epilog=format_examples("compete table.safetensors", "compete a.safetensors b.safetensors"),
)
@click.argument("policy")
@click.argument("other", required=False)
@click.option(
    "--games", type=int, metavar="N", help="Default: 1,000 for tables, 100 of Connect Four."
)
@click.option(
    "--simulations",
    type=int,
    metavar="N",
    help=f"Connect Four's search for each move. Default: {MATCH_SIMULATIONS:,}.",
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="For openings and ties."
)
@json_option
def play_policies(
    policy: str,
    other: str | None,
    games: int | None,
    simulations: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Play two agents of one game. POLICY moves first; OTHER is by default POLICY itself."""
    first_run = find_game_run(policy)
    second_run = find_game_run(other, first_run.info.environment) if other else first_run
    first, second = (get_game_policy(run.history[-1]) for run in (first_run, second_run))
    if simulations is None:
        simulations = min(MATCH_SIMULATIONS, first.default_simulations)
    elif not first.default_simulations:
        raise InputError("--simulations is for Connect Four; a table does not search")
    games = get_default_game_count(first) if games is None else games
    match = play_match(Player(first, simulations), Player(second, simulations), games, seed)
    first_name, second_name = first.task.player_names
    names = f"First ({first_name}) wins", f"Second ({second_name}) wins", "Draws"
    lines = [
        f"{name:<16}{count:>9,}  {count / games:.2f}"
        for name, count in zip(names, match, strict=True)
    ]
    print_result(as_json, {"games": games, **match._asdict()}, lines)
