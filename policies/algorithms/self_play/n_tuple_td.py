"""TD self-play on afterstates, with an n-tuple network in place of a table.

This is the method of tic-tac-toe (Sutton and Barto, sections 1.5 and 6.8) with the semi-gradient
updates of chapter 9. Each line of four cells in an afterstate S selects one entry, a vector, from
its table. The value of S, for the player who has just moved, is:

    h = Σ the selected entries
    V(S) = tanh z,  where z = output · relu(h), summed over two views: S and its mirror image

After a game, each move's afterstate gets a λ-return:

    G = −[(1 − λ) max V(S') + λ G']       or −max V(S') if the reply was exploratory
    w ← w + α (G − V(S)) ∇z(S)

The sign changes because S' is the opponent's afterstate. Leaving out the derivative of tanh makes
the step the gradient of a cross-entropy, so a confident error is corrected fast.

`n_tuple_learner.py` runs `learn_from_games` on two threads, lowers α and explains the updates.
"""

import math
from dataclasses import dataclass

from engine.arrays import Floats, Ints
from engine.compilable import compilable
from engine.games.bitboards import (
    COLUMN_COUNT,
    Bitboards,
    find_legal_columns,
    find_safe_columns,
    find_winning_columns,
)
from engine.games.connect_four import CELL_COUNT
from engine.settings import define_setting
from policies.compilation.vectors import (
    keep_where_positive,
    load_vector,
    relu,
    store_vector,
    sum_vector,
)
from policies.components.hyperparameters import define_epsilon, define_step_size
from policies.components.n_tuples import Network, sum_entries_after_move
from policies.components.self_play import (
    Move,
    Moves,
    Workspace,
    apply_entry_steps,
    make_move,
    queue_entry_step,
    select_random_column,
    start_game,
)
from policies.core.interfaces import RunConfig, define_episodes

OUTPUT_STEP_SHARE = 0.05  # every move changes the output weights, so they take smaller steps


@dataclass(frozen=True, kw_only=True)
class NTupleTDConfig(RunConfig):
    episodes: int = define_episodes(1_200_000, "How many games to learn from.")
    step_size: float = define_step_size(0.025)
    epsilon: float = define_epsilon(0.2)
    trace_decay: float = define_setting(
        0.4,
        "0 learns from the next value, and 1 from the result.",
        0.0,
        1.0,
        symbol="λ",
        primary=True,
    )
    opening_moves: int = define_setting(
        12, "Each game begins with up to this many random moves.", 0, CELL_COUNT
    )
    batch: int = define_setting(1024, "Games between two averagings of the threads.", 1, 4096)


@compilable
def compute_z(
    network: Network, board: Bitboards, column: int, indices: Ints, hidden: Floats, slot: int
) -> float:
    """Return z of the afterstate of a move in `column` on `board`. Its value is tanh z.

    `indices` and `hidden[slot]` are the selected entries and the h of `board`.
    """
    output, z = load_vector(network.output, board.move_count & 1), 0.0
    for view in range(2):
        h = sum_entries_after_move(network, board, column, view, indices, hidden, slot)
        z += sum_vector(output * relu(h))
    return z


@compilable
def compute_targets(moves: Moves, move_count: int, trace_decay: float) -> None:
    """Store G in each of the first `move_count` of `moves`, from the last to the first."""
    for number in range(move_count - 1, -1, -1):
        move = moves[number]
        if move["is_learned"]:
            reply = moves[number + 1]
            weight = 0.0 if reply["explored"] else trace_decay
            move["target"] = -((1 - weight) * reply["best_value"] + weight * reply["target"])
        else:
            move["target"] = move["best_value"]


@compilable
def update_weights(
    network: Network, workspace: Workspace, moves: Moves, move_count: int, step_size: float
) -> None:
    """Do w ← w + α (G − V(S)) ∇z(S) for each of the first `move_count` of `moves`."""
    for number in range(move_count):
        step = step_size * (moves[number]["target"] - moves[number]["value"])
        for view in range(2):
            output = load_vector(network.output, number & 1)
            hidden = load_vector(workspace.hidden, (number + 1, view))
            output_gradient, entry_gradient = relu(hidden), keep_where_positive(output, hidden)
            output += OUTPUT_STEP_SHARE * step * output_gradient
            store_vector(network.output, number & 1, output)
            queue_entry_step(workspace, number, view, step * entry_gradient)
    apply_entry_steps(network, workspace, moves, move_count)


@compilable
def select_move(
    network: Network, workspace: Workspace, board: Bitboards, safe: int, move: Move, epsilon: float
) -> None:
    """Select ε-greedily among the columns in the mask `safe`, and store the result in `move`."""
    probability = 1.0 if move["is_opening"] else epsilon
    is_random = move["uniform"] < probability
    random_column = select_random_column(safe, move["uniform"] / probability) if is_random else -1
    best_column, best_z, random_z = -1, 0.0, 0.0
    for column in range(COLUMN_COUNT):
        if safe >> column & 1:
            z = compute_z(
                network, board, column, workspace.indices, workspace.hidden, board.move_count
            )
            if best_column < 0 or z > best_z:
                best_column, best_z = column, z
            if column == random_column:
                random_z = z
    move["column"] = random_column if is_random else best_column
    move["explored"] = move["column"] != best_column
    move["best_value"] = math.tanh(best_z)
    move["value"] = math.tanh(random_z) if is_random else move["best_value"]


@compilable
def play_game(network: Network, workspace: Workspace, moves: Moves, epsilon: float) -> int:
    """Play one game of `network` against itself. Store it in `moves`, and return its length."""
    board = start_game(network, workspace)
    for number in range(CELL_COUNT):
        move = moves[number]
        winning, safe = find_winning_columns(board), find_safe_columns(board)
        move["is_learned"] = not winning and safe != 0 and number < CELL_COUNT - 2
        if move["is_learned"]:
            select_move(network, workspace, board, safe, move, epsilon)
        else:  # the rules give the result
            columns = winning or safe or find_legal_columns(board)
            move["column"] = select_random_column(columns, move["uniform"])
            move["best_value"] = 1.0 if winning else 0.0 if safe else -1.0
        board = make_move(workspace, board, move)
        if winning:
            break
    return board.move_count


def learn_from_games(
    network: Network,
    workspace: Workspace,
    games: Moves,
    lengths: Ints,
    epsilon: float,
    trace_decay: float,
    step_size: float,
) -> None:
    """Play and learn from each row of `games`, [game, move], and store its length in `lengths`."""
    for game in range(len(games)):
        moves = games[game]
        lengths[game] = move_count = play_game(network, workspace, moves, epsilon)
        compute_targets(moves, move_count, trace_decay)
        update_weights(network, workspace, moves, move_count - 2, step_size)
