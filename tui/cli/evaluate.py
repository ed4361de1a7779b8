"""The commands that evaluate a saved policy."""

from functools import singledispatch
from typing import Any

import click

from engine import InputError, Maze
from engine.environments.maze import MazeTask
from engine.games.tictactoe import PLAYERS
from engine.mazes.cells import ACTIONS
from engine.mazes.rollout import Step, format_actions, get_outcome
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from engine.solvers.shortest_path import find_shortest_route
from policies.core.metrics import is_score_at_odds
from policies.core.policy import Policy
from policies.games.connect_four.evaluator import compute_search_score, load_positions
from policies.games.connect_four.matches import MATCH_SIMULATIONS, Player, play_games
from policies.games.connect_four.policy import ConnectFourPolicy
from policies.games.tictactoe.grading import BestResponse, count_unfinished_positions, play_match
from policies.games.tictactoe.policy import TicTacToePolicy
from policies.mazes.evaluator import create_maze_evaluator
from policies.mazes.policy import MazePolicy
from policies.runs.maze_runs import create_maze_task, get_maze_policy, get_mode
from policies.runs.run import RunInfo
from policies.storage.run_store import find_run
from tui.cli.options import format_examples, json_option, legend_option, read_maze_argument
from tui.cli.output import print_message, print_result
from tui.evaluation_text import describe_policy
from tui.formats import format_count, format_percent

Report = tuple[dict[str, Any], list[str]]


@click.command(
    "eval", epilog=format_examples("eval maze.safetensors", "eval table.safetensors --json")
)
@click.argument("policy")
@json_option
def evaluate_policy(policy: str, as_json: bool) -> None:
    """Evaluate a greedy policy, exactly where possible. POLICY is a file or a run's name."""
    run = find_run(policy)
    evaluator = run.info.environment_spec.create_evaluator(run.info.create_task())
    metrics = evaluator.evaluate_policy(run.policy)
    data, lines = _report_details(run.policy, run.info, metrics.get("score"))
    lines.insert(0 if is_score_at_odds(metrics) else len(lines), describe_policy(metrics))
    print_result(
        as_json, dict.fromkeys(("score", "mean_return", "optimal_return")) | metrics | data, lines
    )


@singledispatch
def _report_details(policy: Policy, info: RunInfo, score: float | None) -> Report:
    meaning = info.environment_spec.score_meaning
    return {}, [] if score is None else [f"Score {format_percent(score)}: {meaning}"]


@_report_details.register
def _report_maze_details(policy: MazePolicy, info: RunInfo, score: float) -> Report:
    task = info.create_task()
    assert isinstance(task, MazeTask)
    evaluator = create_maze_evaluator(task)
    outcomes, boards = evaluator.count_outcomes(policy), format_count(evaluator.boards, "board")
    data = {outcome.name.lower(): count for outcome, count in outcomes.items()}
    if task.rules == DEFAULT_RULES:
        meaning = f"a shortest route on {round(score * evaluator.boards):,} of {boards}"
        endings = {outcome: f"{count:,}" for outcome, count in outcomes.items()}
    else:
        meaning = f"{task.score_meaning}, on {boards}"
        endings = {
            outcome: format_percent(count / evaluator.boards) for outcome, count in outcomes.items()
        }
    lines = [
        *_format_rules(task.rules),
        f"Score {format_percent(score)}: {meaning} in mode {get_mode(info)}",
        "Games end: "
        + ", ".join(f"{task.outcome_names[outcome]} {text}" for outcome, text in endings.items()),
    ]
    return {"mode": get_mode(info), "boards": evaluator.boards, **data}, lines


def _format_rules(rules: MazeRules) -> list[str]:
    return [] if rules == DEFAULT_RULES else [f"Rules: {rules.describe_changes()}"]


@_report_details.register
def _report_table_details(policy: TicTacToePolicy, info: RunInfo, score: float) -> Report:
    position_count, seats = count_unfinished_positions(), {}
    lines = [
        f"Score {format_percent(score)}: only optimal moves in "
        f"{round(score * position_count):,} of {position_count:,} positions"
    ]
    for seat in PLAYERS:
        best_response = BestResponse(policy, seat)
        loss_probability, line = (
            best_response.get_win_probability(),
            best_response.find_winning_moves(),
        )
        seats[seat] = {
            "forced_loss": loss_probability == 1,
            "loss_chance": loss_probability,
            "line": line,
        }
        moves = " ".join(f"{PLAYERS[turn % 2]}{cell}" for turn, cell in enumerate(line))
        if loss_probability == 1:
            lines.append(f"As {seat}: a forced loss exists: {moves} (cells 0-8)")
        elif loss_probability:
            lines.append(
                f"As {seat}: loses {loss_probability:.1%} of games to best play: "
                f"{moves} (cells 0-8)"
            )
        else:
            lines.append(f"As {seat}: no forced loss; it cannot be beaten")
    return {"positions": position_count, "seats": seats}, lines


@_report_details.register
def _report_connect_four_details(policy: ConnectFourPolicy, info: RunInfo, score: float) -> Report:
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
    "--games", type=int, metavar="N", help="Default: 1,000 of tic-tac-toe, 100 of Connect Four."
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

    first_run = find_run(policy)
    if not isinstance(first_run.policy, TicTacToePolicy | ConnectFourPolicy):
        raise InputError(
            f"{policy}: this is a {first_run.info.environment} policy, "
            "and a tictactoe or connect-four one is needed"
        )
    second_run = find_run(other, first_run.info.environment) if other else first_run
    first, second = first_run.policy, second_run.policy
    if isinstance(first, ConnectFourPolicy) and isinstance(second, ConnectFourPolicy):
        simulations = MATCH_SIMULATIONS if simulations is None else simulations
        games = 100 if games is None else games
        match = play_games(Player(first, simulations), Player(second, simulations), games, seed)
        names = ("First wins", "Second wins", "Draws")
    else:
        if simulations is not None:
            raise InputError("--simulations is for Connect Four; a table does not search")
        games = 1000 if games is None else games
        match = play_match(first_run.table, second_run.table, games, seed)
        names = ("First (X) wins", "Second (O) wins", "Draws")
    lines = [
        f"{name:<16}{count:>9,}  {count / games:.2f}"
        for name, count in zip(names, match, strict=True)
    ]
    print_result(as_json, {"games": games, **match._asdict()}, lines)


@click.command(
    "solve",
    epilog=format_examples("solve maze.safetensors", "solve planner.safetensors my-maze.txt"),
)
@click.argument("policy")
@click.argument("maze", required=False)
@legend_option
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Decides when it slips."
)
@json_option
def solve_maze(policy: str, maze: str | None, legend: str | None, seed: int, as_json: bool) -> None:
    """Print the greedy route, move by move. MAZE is a file or a gallery name.

    The rules are those that POLICY was trained under.
    """

    run = find_run(policy, "maze")
    board = read_maze_argument(maze, legend) or create_maze_task(run.info).board
    if not create_maze_task(run.info).covers_maze(board):
        print_message(
            f"rlbook-tui: warning: {policy} was not trained for this maze, "
            "so its score does not apply here"
        )
    rules = create_maze_task(run.info).rules
    steps, shortest_route = (
        get_maze_policy(run).roll_out_episode(board, rules, seed),
        find_shortest_route(board),
    )
    outcome = get_outcome(board, steps).name.lower()
    episode_return = sum(step.reward for step in steps)
    comparison = (
        f"the shortest route has {len(shortest_route)}"
        if shortest_route
        else "this maze cannot be won"
    )
    lines = [
        *str(board).splitlines(),
        *_format_rules(rules),
        "",
        *_format_steps(board, steps, stops_at_loop=not rules.slip),
        "",
        f"{outcome.replace('_', ' ').capitalize()} after {format_count(len(steps), 'move')}, "
        f"return {episode_return:+g}; {comparison}",
    ]
    data = {
        "moves": format_actions(steps),
        "outcome": outcome,
        "shortest": len(shortest_route) if shortest_route else None,
        "return": episode_return,
    }
    print_result(as_json, data, lines)


def _format_steps(maze: Maze, steps: list[Step], *, stops_at_loop: bool) -> list[str]:
    """Format one line a step. Without slip, a greedy policy loops from its first revisit on."""

    lines, departure_numbers = [], {}
    for number, step in enumerate(steps, 1):
        departure_numbers[step.origin] = number
        position = divmod(step.cell, maze.columns)
        events = "  slip" * step.slipped + "  bump" * step.bumped
        if step.returned_from is not None:
            events += f"  returned by the pit at {divmod(step.returned_from, maze.columns)}"
        lines.append(
            f"{number:>4}  {ACTIONS[step.action]:<5} to {position}  {step.reward:+g}{events}"
        )
        if stops_at_loop and (loop_start := departure_numbers.get(step.cell)):
            loop = (
                f"move {number} repeats"
                if loop_start == number
                else f"moves {loop_start} to {number} repeat"
            )
            lines.append(f"Stuck in a loop at {position}: {loop} until the move limit")
            break
    return lines
