"""The commands that evaluate a saved policy."""

import sys
from contextlib import redirect_stdout
from functools import partial, singledispatch

import click

from engine import InputError, Maze
from engine.environments.maze import MazeTask
from engine.mazes.cells import ACTIONS
from engine.mazes.rollout import Step, format_actions, get_outcome
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from engine.solvers.shortest_path import find_shortest_route
from policies.core.metrics import is_score_at_odds
from policies.core.policy import Policy
from policies.mazes.evaluator import create_maze_evaluator
from policies.mazes.policy import MazePolicy
from policies.models.agent_snapshots import NO_POLICY
from policies.models.recorded_episodes import CANNOT_ACT
from policies.registry import find_environment
from policies.runs.maze_runs import create_maze_task, get_maze_policy, get_mode
from policies.runs.run import Run, RunInfo
from policies.storage.run_store import find_run
from policies.user_code.process import IsolatedProcess
from policies.user_code.source import AgentFile
from tui.cli.games import Report, report_connect_four, report_table
from tui.cli.options import format_examples, json_option, legend_option, read_maze_argument
from tui.cli.output import print_message, print_result, print_text
from tui.evaluation_text import describe_policy
from tui.formats import format_count, format_percent


@click.command(
    "eval", epilog=format_examples("eval maze.safetensors", "eval table.safetensors --json")
)
@click.argument("policy")
@click.option(
    "--environment",
    metavar="FILE.py",
    help="The file or gym:MODULE:ID of your own environment, which a saved run does not hold.",
)
@click.option(
    "--agent", metavar="FILE.py", help="Run your agent's file, with the arrays that POLICY holds."
)
@json_option
def evaluate_policy(policy: str, agent: str | None, environment: str | None, as_json: bool) -> None:
    """Evaluate a greedy policy, exactly where possible. POLICY is a file or a run's name."""
    run = find_run(policy)
    if (
        environment
        and (named := find_environment(environment, run.info.env_kwargs)).id != run.info.environment
    ):
        raise InputError(f"{policy} is a run of {run.info.environment}, and not of {named.id}")
    if agent:
        metrics = _evaluate_agent(run, agent, environment)
    elif not run.info.has_policy:
        raise InputError(CANNOT_ACT if run.info.can_be_watched else NO_POLICY)
    else:
        with redirect_stdout(sys.stderr):  # for what a user's environment prints
            evaluator = run.info.environment_spec.create_evaluator(run.info.create_task())
            metrics = evaluator.evaluate_policy(run.policy)
    data, lines = _report_details(run.policy, run.info, metrics.get("score"))
    lines.insert(0 if is_score_at_odds(metrics) else len(lines), describe_policy(metrics))
    print_result(
        as_json, dict.fromkeys(("score", "mean_return", "optimal_return")) | metrics | data, lines
    )


def _evaluate_agent(run: Run, path: str, environment: str | None) -> dict[str, float]:
    from policies.training.saved_agent import evaluate_saved_agent  # late: it imports Gymnasium

    process = IsolatedProcess(
        partial(evaluate_saved_agent, run, AgentFile.read_file(path), environment)
    )
    process.wait_until_finished()
    print_text(process.output.getvalue())
    if process.error:
        raise process.error
    assert process.result
    if not process.result.acts_as_saved:
        print_message(
            "rlbook-tui: warning: this agent does not act as it did when the run was saved; its "
            "file has changed, its greedy actions are random, or it learns in something that a run "
            "does not keep"
        )
    return process.result.metrics


@singledispatch
def _report_details(policy: Policy, info: RunInfo, score: float | None) -> Report:
    meaning = info.environment_spec.score_meaning
    return {}, [] if score is None else [f"Score {format_percent(score)}: {meaning}"]


_report_details.register(report_table)
_report_details.register(report_connect_four)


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
