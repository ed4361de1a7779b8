import numpy as np
import pytest

from engine.games.connect_four import LINES, ConnectFour, get_discs
from policies.algorithms.self_play import n_tuple_learner
from policies.algorithms.self_play.n_tuple_td import (
    OUTPUT_STEP_SHARE,
    compute_targets,
    learn_from_games,
)
from policies.compilation.compiler import compile_function
from policies.components.n_tuples import (
    compute_game_indices,
    compute_values,
    copy_weights,
    create_initial_weights,
    create_network,
)
from policies.components.self_play import MOVE, Workspace
from policies.training import Job, Trainer


def encode_lines(moves):
    """The row of `tables` for each line, as docs/connect-four.md defines it."""
    discs = get_discs(moves)

    def encode_cell(column, row):
        is_playable = row == 0 or (column, row - 1) in discs
        return 2 + discs[column, row] if (column, row) in discs else int(is_playable)

    return [
        256 * number + sum(4**digit * encode_cell(*cell) for digit, cell in enumerate(line))
        for number, line in enumerate(LINES)
    ]


def mirror_moves(moves):
    return moves.translate(str.maketrans("1234567", "7654321"))


def test_targets_mix_the_best_reply_with_its_return_unless_it_explored():
    moves = np.zeros(5, MOVE)
    moves["is_learned"] = [True, True, True, False, False]
    moves["best_value"] = [0.0, 0.2, 0.6, -1.0, 1.0]
    moves["explored"][1] = True
    compute_targets(moves, 5, 0.25)
    assert moves["target"] == pytest.approx([-0.2, -(0.75 * 0.6 + 0.25 * 1), 1, -1, 1])


@pytest.mark.parametrize("compiled", [False, True])
def test_a_game_is_greedy_and_takes_the_gradient_step_of_the_formula(compiled):
    rng, step_size = np.random.default_rng(0), 1e-4  # so small that the order of steps is moot
    weights = create_initial_weights(rng)
    network, games, lengths = (
        create_network(copy_weights(weights)),
        np.zeros((1, 42), MOVE),
        np.zeros(1, int),
    )
    games["uniform"] = rng.random(42)
    arguments = network, Workspace.allocate_workspace(), games, lengths, 0.3, 0.5, step_size
    (compile_function(learn_from_games, *arguments) if compiled else learn_from_games)(*arguments)

    moves = games[0, : lengths[0]]
    position = "".join(str(column + 1) for column in moves["column"])
    assert not ConnectFour().get_legal_actions(position)
    assert 0 < moves["explored"].sum() < len(moves) / 2
    steps = {name: np.zeros(each.shape) for name, each in weights.items()}
    for number, move in enumerate(moves[:-2]):
        afterstate, output = position[: number + 1], weights["output"][number % 2]
        z, step = 0, step_size * (move["target"] - move["value"])
        for rows in encode_lines(afterstate), encode_lines(mirror_moves(afterstate)):
            activation = np.maximum(weights["tables"][rows].sum(axis=0), 0)
            z += output @ activation
            steps["tables"][rows] += step * output * (activation > 0)
            steps["output"][number % 2] += OUTPUT_STEP_SHARE * step * activation
        assert move["value"] == pytest.approx(np.tanh(z), abs=1e-5)
        assert move["explored"] or move["value"] == move["best_value"]
        assert move["value"] <= move["best_value"]
    for name, expected in steps.items():
        actual = getattr(network, name) - weights[name]
        np.testing.assert_allclose(actual, expected, atol=0.1 * abs(expected).max())
        assert np.corrcoef(actual.ravel(), expected.ravel())[0, 1] > 0.999
    values = compute_values(
        create_network(weights), np.arange(len(moves)) % 2, compute_game_indices(position)[1:]
    )
    assert values[:-2] == pytest.approx(moves["value"][:-2], abs=1e-5)


def test_a_trace_steps_through_a_whole_game_and_its_outcome_is_counted():
    for seed in range(4):
        learner = Job.from_names("connect-four", batch=1, seed=seed).create_learner()
        progress = learner.advance_with_trace()
        position, moves = progress.trace.scene
        assert "".join(str(move.action + 1) for move in moves) == position
        assert progress.returns.tolist() == [ConnectFour().get_returns(position)[0]]
        assert [move.update is None for move in moves] == [False] * (len(moves) - 2) + [True] * 2
        assert progress.squared_error == pytest.approx(
            sum(move.update.terms["δ"] ** 2 for move in moves[:-2])
        )


def test_both_threads_continue_from_the_average_of_their_weights(monkeypatch):
    weights_before, weights_after = [], []

    def compile_with_recording(*arguments):
        compiled = compile_function(*arguments)

        def learn_and_record(network, *others):
            weights_before.append(copy_weights(network._asdict()))
            compiled(network, *others)
            weights_after.append(copy_weights(network._asdict()))

        return learn_and_record

    monkeypatch.setattr(n_tuple_learner, "compile_function", compile_with_recording)
    learner = Job.from_names("connect-four", batch=8).create_learner()
    learner.advance(1, 8)
    saved_weights, (first, second) = learner.get_parameters().weights, weights_after
    learner.advance(1, 8)
    for name in ("tables", "output"):
        assert not np.array_equal(first[name], second[name])
        for weights in (saved_weights, weights_before[2], weights_before[3]):
            np.testing.assert_array_equal(weights[name], (first[name] + second[name]) / 2)


def test_the_order_of_the_threads_changes_no_weight(monkeypatch):
    def train_weights():
        trainer = Trainer(Job.from_names("connect-four", episodes=10_000, batch=64))
        for _ in range(3):
            trainer.advance()
        return trainer.get_policy().weights

    expected = train_weights()
    monkeypatch.setattr(
        n_tuple_learner.NTupleTD,
        "_run_on_two_threads",
        lambda self, run_half: (run_half(1), run_half(0)),
    )
    np.testing.assert_equal(train_weights(), expected)
