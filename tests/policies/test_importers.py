"""Importing files in the forms that the textbook programs save."""

import os
import pickle
from collections import defaultdict
from io import BytesIO

import numpy as np
import pytest
import torch

from engine import InputError
from engine.mazes.gallery import BOOK_MAZE
from engine.mazes.maze_set import MazeSet
from policies.policy_file import read_run
from policies.runs.maze_runs import get_mode
from policies.storage.importers import import_files
from policies.storage.importers.value_table import encode_position
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.support import TREE, have_equal_weights, save_run, train_cached


def build_network(hidden=150):
    nn = torch.nn
    layers = nn.Linear(64, hidden), nn.ReLU(), nn.Linear(hidden, 100), nn.ReLU(), nn.Linear(100, 4)
    return nn.Sequential(*layers)


@pytest.mark.parametrize("zipped", [True, False])
def test_an_imported_network_gives_the_same_q_values_as_in_torch(zipped, tmp_path):
    model = build_network()
    torch.save(model.state_dict(), tmp_path / "dqn.pt", _use_new_zipfile_serialization=zipped)
    run = read_run(save_run(import_files([tmp_path / "dqn.pt"]).run, tmp_path / "out"))
    observations = torch.tensor(MazeSet.from_mazes(BOOK_MAZE).observe(np.array([BOOK_MAZE.player])))
    assert run.policy.q_values([BOOK_MAZE]) == pytest.approx(
        model(observations).detach().numpy(), abs=1e-6
    )
    assert (get_mode(run.info), run.info.origin) == ("random", "imported from dqn.pt")


def test_positions_are_numbered_in_base_three():
    assert encode_position(".........") == 9841
    assert encode_position("X.......O") == 9841 + 3**8 - 1


def pickle_table(player, protocol=4, numpy_1=False):
    values = train_cached("tictactoe", "book", episodes=500).policy.weights["values"][player]
    keys = (np.float64(encode_position(board)) for board in TREE.states)
    data = pickle.dumps(dict(zip(keys, values.tolist(), strict=True)), protocol)
    return data.replace(b"numpy._core", b"numpy.core") if numpy_1 else data


@pytest.mark.parametrize("pickle_options", [{}, {"protocol": 5}, {"protocol": 3, "numpy_1": True}])
def test_both_tables_are_imported_in_any_order(pickle_options, tmp_path):
    paths = [tmp_path / "policy_first.bin", tmp_path / "policy_second.bin"]
    for player, path in enumerate(paths):
        path.write_bytes(pickle_table(player, **pickle_options))
    original = train_cached("tictactoe", "book", episodes=500)
    for order in (paths, paths[::-1]):
        run = import_files(order).run
        assert have_equal_weights(run.policy, original.policy)
        assert run.info.score == original.info.score


@pytest.mark.parametrize(("player", "board"), [(0, "X...O...."), (1, "X........")])
def test_a_single_table_plays_its_own_seat_as_it_did(player, board, tmp_path):
    (path := tmp_path / "table.bin").write_bytes(pickle_table(player))
    original = train_cached("tictactoe", "book", episodes=500).policy
    values = import_files([path]).run.policy.get_action_values(board)
    assert values.tolist() == original.get_action_values(board).tolist()


def test_an_imported_run_can_be_trained_further(tmp_path):
    (path := tmp_path / "table.bin").write_bytes(pickle_table(0))
    imported_run = import_files([path]).run
    trainer = Trainer(Job.from_parent(imported_run))
    trainer.advance()
    assert trainer.get_run().history[0].info.score == imported_run.info.score


class CodeExecutingPickle:
    def __reduce__(self):
        return os.mkdir, ("executed",)


def build_state_dict_with_nan():
    state = build_network().state_dict()
    state["0.bias"][0] = float("nan")
    return state


BAD_FILES = {
    "is empty": lambda path: path.touch(),
    r"asks to run \w+.mkdir": lambda path: path.write_bytes(pickle.dumps(CodeExecutingPickle())),
    r"refused: it asks to run \w+.mkdir": lambda path: torch.save(
        {"0.weight": CodeExecutingPickle()}, path
    ),
    "Sequential; save model.state_dict": lambda path: torch.save(build_network(), path),
    "holds no state_dict": lambda path: torch.save({"epoch": 3}, path),
    "takes 100 inputs instead of 64": lambda path: torch.save(
        torch.nn.Linear(100, 4).state_dict(), path
    ),
    "only Linear layers": lambda path: torch.save(torch.nn.Conv2d(4, 4, 3).state_dict(), path),
    "an array .*--environment": lambda path: path.write_bytes(pickle.dumps(np.zeros((16, 4)))),
    "NaN": lambda path: torch.save(build_state_dict_with_nan(), path),
    "nor a whole pickled table": lambda path: path.write_bytes(pickle_table(0)[:-50]),
    "holds a list": lambda path: path.write_bytes(pickle.dumps([1])),
    "only 0 of its 1 keys": lambda path: path.write_bytes(pickle.dumps({"hello": 0.5})),
    "belongs to neither": lambda path: path.write_bytes(pickle.dumps({9841.0: 0.5})),
    "instead of numbers": lambda path: path.write_bytes(pickle.dumps(np.array([os.mkdir]))),
    "larger than the limit": lambda path: path.write_bytes(bytes(17 * 2**20)),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_anything_else_is_refused_without_executing_it(cause, tmp_path):
    BAD_FILES[cause](tmp_path / "input")
    with pytest.raises(InputError, match=f"input: .*{cause}"):
        import_files([tmp_path / "input"])
    assert not (tmp_path / "executed").exists()


def test_two_tables_for_one_seat_are_refused(tmp_path):
    (path := tmp_path / "table.bin").write_bytes(pickle_table(1))
    with pytest.raises(InputError, match="a second table for the second player"):
        import_files([path, path])


def build_layers(*sizes):
    layers = [torch.nn.Linear(*sizes[:2])]
    for index in range(2, len(sizes)):
        layers += [torch.nn.ReLU(), torch.nn.Linear(*sizes[index - 1 : index + 1])]
    return torch.nn.Sequential(*layers)


class DuelingNetwork(torch.nn.Module):
    def __init__(self, value_sizes, advantage_sizes):
        super().__init__()
        self.feature = build_layers(64, 32)
        self.advantage_stream = build_layers(32, *advantage_sizes, 4)
        self.fc_val = build_layers(32, *value_sizes, 1)

    def forward(self, inputs):
        features = self.feature(inputs).relu()
        advantages = self.advantage_stream(features)
        return self.fc_val(features) + advantages - advantages.mean(1, keepdim=True)


@pytest.mark.parametrize(
    "build_model",
    [
        lambda: build_layers(64, 128, 128, 4),
        lambda: build_layers(64, 4),
        lambda: DuelingNetwork((), ()),
        lambda: DuelingNetwork((32,), (32,)),
        lambda: DuelingNetwork((), (20, 10)),
    ],
)
def test_other_networks_in_a_checkpoint_give_the_same_q_values_and_train_further(
    build_model, tmp_path
):
    model, path = build_model(), tmp_path / "checkpoint.pth"
    checkpoint = {
        "target_net": build_model().state_dict(),
        "agent": {"online_net": model.state_dict()},
        "optimizer": torch.optim.Adam(model.parameters()).state_dict(),
        "epsilon": np.float64(0.1),
        "losses": np.arange(3.0),
    }
    torch.save(checkpoint, path)
    run, notes, _ = import_files([path], "static")
    run = read_run(save_run(run, tmp_path / "out"))
    observation = torch.tensor(MazeSet.from_mazes(BOOK_MAZE).observe(np.array([BOOK_MAZE.player])))
    assert run.policy.q_values([BOOK_MAZE]) == pytest.approx(
        model(observation).detach().numpy(), abs=1e-5
    )
    assert notes[0] == "Took the state_dict under 'agent.online_net', and not 'target_net'"
    further = Trainer(Job.from_parent(run).with_settings(episodes=1, max_moves=5)).run_to_end()
    assert read_run(save_run(further, tmp_path / "further")).info.model == run.info.model


def test_a_network_is_scored_in_every_mode(tmp_path):
    weights = train_cached("maze", mode="player", symmetry=False).policy.weights
    names = build_network().state_dict()
    torch.save(
        {name: torch.tensor(array) for name, array in zip(names, weights.values(), strict=True)},
        tmp_path / "net",
    )
    scores = import_files([tmp_path / "net"]).mode_scores
    assert scores["static"] == 1
    assert scores["random"] < 0.5 < scores["player"]


def to_numbers(board):
    return np.array([{"X": 1.0, "O": -1.0, ".": 0.0}[mark] for mark in board])


KEY_FORMATS = {
    "empty 0, X 1, O 2": lambda board: int(board.translate(str.maketrans(".XO", "012")), 3),
    "printed vector": lambda board: str(to_numbers(board)),
    "printed matrix": lambda board: str(to_numbers(board).astype(int).reshape(3, 3)),
    "tuple": lambda board: tuple(to_numbers(board)),
    "letters and spaces": lambda board: board.replace(".", " "),
    "lower case rows": lambda board: "\n".join(board[at : at + 3] for at in (0, 3, 6)).lower(),
    "printed list": lambda board: str(list(board.replace(".", " "))),
}


@pytest.mark.parametrize("key_format", KEY_FORMATS)
@pytest.mark.parametrize("player", [0, 1])
def test_other_keys_give_the_same_table(key_format, player, tmp_path):
    expected = train_cached("tictactoe", "book", episodes=500).policy.weights["values"][player]
    keys = map(KEY_FORMATS[key_format], TREE.states)
    (path := tmp_path / "table").write_bytes(pickle.dumps(dict(zip(keys, expected, strict=True))))
    assert np.array_equal(import_files([path]).run.policy.weights["values"][player], expected)


@pytest.mark.parametrize(
    ("table", "assumption", "other_value"),
    [
        ({"....X....": 0.3, "XXXOO....": 1}, "2 of the 5,478 positions; assumed 0 for the rest", 0),
        ({"....X....": 0.3, "XXXOO....": 1, "OOOXX.X..": 0}, "0.5 otherwise", 0.5),
    ],
)
def test_a_partial_table_says_what_was_assumed(table, assumption, other_value, tmp_path):
    (path := tmp_path / "table").write_bytes(pickle.dumps(table))
    run, notes, _ = import_files([path])
    values = run.policy.get_action_values("." * 9).tolist()
    assert values == [other_value] * 4 + [0.3] + [other_value] * 4
    assert assumption in notes[0]
    assert run.policy.best_moves("XX.OO.X..") == [5]  # as O, it takes its win


# FrozenLake's best actions, in its order: left, down, right, up.
LAKE_Q = 0.5 * np.eye(4)[[0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0]] + 0.25


def encode_npy(array):
    np.save(buffer := BytesIO(), array)
    return buffer.getvalue()


def encode_text(rows, delimiter=","):
    return "\r\n".join(delimiter.join(map(str, row)) for row in rows).encode()


LAKE_ACTIONS = ["left", "down", "right", "up"]
LAKE_FILES = {
    "npy": encode_npy(LAKE_Q.astype(np.float32)),
    "npy grid": encode_npy(LAKE_Q.reshape(4, 4, 4)),
    **{f"pickle {n}": pickle.dumps(np.asfortranarray(LAKE_Q), n) for n in (2, 4, 5)},
    "list": pickle.dumps(LAKE_Q.tolist()),
    "defaultdict": pickle.dumps(defaultdict(float, enumerate(LAKE_Q))),
    "csv": encode_text(LAKE_Q),
    "savetxt": encode_text([["# my table"], *LAKE_Q], " "),
    "pandas": encode_text([["", *range(4)], *([n, *row] for n, row in enumerate(LAKE_Q))]),
    "pandas without index": encode_text([range(4), *LAKE_Q]),
    "sorted otherwise": encode_text([[n, *row] for n, row in enumerate(LAKE_Q)][::-1]),
    "decimal commas": encode_text(LAKE_Q, ";").replace(b".", b","),
    "named columns": encode_text([["Up", "Right", "Down", "Left"], *LAKE_Q[:, ::-1]]),
    "a row of units": encode_text([["up", "right", "down", "left"], ["Q"] * 4, *LAKE_Q[:, ::-1]]),
    "states last, and notes": encode_text(
        [[*LAKE_ACTIONS, "state", "note"], *[[*row, n, "ok"] for n, row in enumerate(LAKE_Q)][::-1]]
    ),
    "printed": encode_text([LAKE_ACTIONS, *([n, *row] for n, row in enumerate(LAKE_Q))], " "),
    "a Markdown fence": encode_text([["```csv"], *LAKE_Q, ["```"]]),
}


@pytest.mark.parametrize("name", LAKE_FILES)
def test_a_q_table_is_read_in_the_environments_action_order(name, tmp_path):
    (path := tmp_path / "q").write_bytes(LAKE_FILES[name])
    run = read_run(
        save_run(import_files([path], environment_id="gym:FrozenLake-v1").run, tmp_path / "out")
    )
    assert np.array_equal(run.policy.weights["q"], LAKE_Q)
    assert run.info.evaluation["mean_return"] == pytest.approx(0.740, abs=0.001)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (encode_text([["state", *LAKE_ACTIONS[:3]], *LAKE_Q]), "line 1 names no column for up"),
        (encode_text([[n, *row[:3]] for n, row in enumerate(LAKE_Q)]), "leaves 3 columns for 4"),
        (encode_text([LAKE_ACTIONS, *LAKE_Q[:, :3]]), "line 2: a value is missing"),
        (encode_text([LAKE_ACTIONS, [1, "n/a", 1, 1], *LAKE_Q[1:]]), "line 2: 'n/a' is not a"),
        (encode_text([*LAKE_Q[1:], [1, "4,650", 1, 1]], ";"), "line 16: '4,650' is not a"),
        (encode_npy(LAKE_Q.T), r"shape is \(4, 16\), and this environment needs \(16, 4\)"),
        (encode_npy(LAKE_Q * np.nan), "NaN"),
        (encode_npy(np.array([CodeExecutingPickle()])), "holds objects"),
        (pickle.dumps(CodeExecutingPickle()), "asks to run"),
        (
            encode_text([*LAKE_Q[:3], [1, "x", 3, 4], *LAKE_Q[4:]]),
            "line 4: 'x' is not a finite number",
        ),
        (encode_text(np.ones((16, 5))), "column 1 is not an action's"),
    ],
)
def test_a_q_table_that_does_not_fit_is_refused_with_the_cause(data, cause, tmp_path):
    (path := tmp_path / "q").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        import_files([path], environment_id="gym:FrozenLake-v1")
    assert not (tmp_path / "executed").exists()
