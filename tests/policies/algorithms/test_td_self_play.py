import numpy as np
import pytest

from engine.games.tictactoe import TicTacToeTask
from policies.training.job import Job
from tests.support import TREE


def get_values(learner):
    return learner.get_parameters().weights["values"]


@pytest.mark.parametrize(("recipe", "step_size"), [("book", 0.1), ("fast", 0.5)])
def test_a_trace_shows_every_real_backup_and_no_other(recipe, step_size):
    learner = Job.from_names("tictactoe", recipe, epsilon=0.3).create_learner()
    tree, canonical = TREE, TicTacToeTask().find_canonical_positions()
    learner.advance(2000, 2000)
    for _ in range(40):
        before, scene = get_values(learner), learner.advance_with_trace().trace.scene
        after = get_values(learner)
        positions = [tree.get_index(board) for board in scene.states]
        for position, child, move in zip(positions, positions[1:], scene.moves, strict=False):
            assert tree.children[position, move.action] == child
            for player, backup in enumerate(move.backups):
                is_own_move = tree.depth[position] % 2 == player
                is_skipped = move.explored and (is_own_move or recipe == "fast")
                assert (not backup.equations) == is_skipped
                error = 0 if is_skipped else after[player, child] - before[player, position]
                assert backup.terms["V(S)"] == before[player, position]
                assert backup.terms["new V(S)"] == after[player, position]
                assert after[player, position] == pytest.approx(
                    before[player, position] + step_size * error
                )
        changed = np.flatnonzero((before != after).any(axis=0))
        assert set(canonical[changed]) <= set(canonical[positions])


@pytest.mark.parametrize(
    ("board", "expected"),
    [("XXXOO....", [1, 0]), ("XOXXOOOXX", [0.5, 0.5]), ("X...O....", [0.5, 0.5])],
)
def test_the_books_tables_start_at_one_half_except_for_wins_and_losses(board, expected):
    values = get_values(Job.from_names("tictactoe", "book").create_learner())
    assert values[:, TREE.get_index(board)].tolist() == expected
