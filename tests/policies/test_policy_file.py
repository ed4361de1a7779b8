import errno
import lzma
import os
import shutil
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from engine import InputError
from engine.mazes.gallery import BOOK_MAZE, GALLERY
from engine.mazes.generators import generate_maze
from engine.mazes.modes import get_evaluation_mazes
from engine.solvers.shortest_path import find_shortest_route
from policies import load
from policies.curve import Column
from policies.games.tables.evaluator import compute_table_score
from policies.mazes.evaluator import MazeEvaluator
from policies.policy_file import MAX_BYTES, read_run, write_run
from policies.runs.maze_runs import create_maze_task
from policies.runs.migration import find_legacy_network
from policies.runs.stored_models import AnyModel
from policies.storage.score_store import read_scores
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.support import have_equal_weights, save_run, train_cached

# Written by releases and never to be rewritten: every later one must open them.
FORMAT_1 = Path(__file__).parent / "format_1"
FORMAT_2 = Path(__file__).parent / "format_2"  # each file is named after its model's kind
FORMAT_3 = Path(__file__).parent / "format_3"
FORMAT_4 = Path(__file__).parent / "format_4"
CARTPOLE_STATE = [0.5, -1, 0.1, 1]


def check_weights(run, tensors):
    """Assert that the policy and the checkpoints of `run` hold every weight in `tensors`."""
    layer_names = [name for name in run.policy.weights if name.endswith((".weight", ".bias"))]
    for name in (key.removeprefix("policy.") for key in tensors if key.startswith("policy.")):
        stored = [*tensors[f"checkpoints.{name}"], tensors[f"policy.{name}"]]
        if name not in run.policy.weights:  # such as weight2, of a network before format 3
            name = [each for each in layer_names if each.endswith(name[:-1])][int(name[-1]) - 1]
            stored = [each.T for each in stored]
        for checkpoint, expected in zip(run.history, stored, strict=True):
            assert np.array_equal(checkpoint.policy.weights[name], expected)


def test_format_1_network():
    run = read_run(FORMAT_1 / "dense.safetensors")
    assert (
        MazeEvaluator(get_evaluation_mazes("random")).compute_score(run.policy)
        == run.info.score
        == 1
    )
    assert len(run.policy.route(BOOK_MAZE)) == 7
    expected = [0.341418, 1.291578, 1.015080, 0.302625]  # as the kind `dense` computed them
    assert run.policy.q_values([BOOK_MAZE])[0] == pytest.approx(expected, abs=1e-5)


def test_format_1_planner():
    run, maze = read_run(FORMAT_1 / "planner.safetensors"), generate_maze("rooms", 20, 20)
    assert len(run.policy.route(maze)) == len(find_shortest_route(maze))
    evaluator = MazeEvaluator(get_evaluation_mazes("generated"))
    assert evaluator.compute_score(run.checkpoints[0].policy) < 0.1


def test_format_1_q_table():
    run = read_run(FORMAT_1 / "q_table.safetensors")
    assert (run.info.name, create_maze_task(run.info).board) == (
        "절벽 [cliff]",
        GALLERY["cliff-walk"],
    )
    assert (run.info.episodes, len(run.checkpoints), len(run.curve)) == (3000, 2, 3)
    assert [(change.setting, change.value) for change in run.info.changes] == [("epsilon", 0.3)]
    assert run.policy.route(create_maze_task(run.info).board) == "urrrrrrrrrrrd"


def test_format_1_value_tables():
    policy = load(FORMAT_1 / "value_tables.safetensors")
    assert compute_table_score(policy) == 1
    assert policy.best_moves("X........") == [4]


def test_format_1_scores(home):
    shutil.copytree(FORMAT_1, home)
    assert read_scores() == {"play.wins": 2, "play.draws": 5, "race.level.3": 1}


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.safetensors")), ids=lambda path: path.stem)
def test_format_1_opens_whole_and_can_be_trained_further(path, tmp_path):
    run, tensors = read_run(path), load_file(path)
    assert np.array_equal(run.curve, tensors["curve"])
    assert np.isnan(run.metrics["episode_return"]).all()
    check_weights(run, tensors)

    job = Job.from_parent(run).with_settings(episodes=300, until=None)
    further = read_run(save_run(Trainer(job).run_to_end(), tmp_path / "further"))
    assert further.info.episodes == run.info.episodes + 300
    assert np.array_equal(further.curve[: len(run.curve)], run.curve)
    assert np.isfinite(further.metrics["episode_return"][-1])


def read_whole_run(path):
    """Also checks that the run has all that the file holds."""
    run, tensors = read_run(path), load_file(path)
    columns = list(Column)
    if run.info.environment == "cartpole" and path.parent == FORMAT_2:  # its falls are migrated
        columns[7:9] = Column.PITS_OR_O_WINS, Column.GOALS_OR_X_WINS
    assert np.array_equal(run.curve[:, columns], tensors["curve"], equal_nan=True)
    np.testing.assert_array_equal(run.metrics["episode_return"], tensors["metrics.episode_return"])
    check_weights(run, tensors)
    return run


def test_every_kind_of_model_has_a_stored_file():
    paths = [
        *FORMAT_1.glob("*.safetensors"),
        *FORMAT_2.iterdir(),
        *FORMAT_3.iterdir(),
        *FORMAT_4.iterdir(),
    ]
    stored_kinds = {path.name.split(".")[0].replace("_", "-") for path in paths}
    assert stored_kinds >= {model.__struct_config__.tag for model in get_args(AnyModel)}


def test_format_2_mlp_gives_the_values_that_it_gave_and_can_be_trained_further():
    run = read_run(FORMAT_2 / "mlp.safetensors")
    assert run.policy.get_action_values(CARTPOLE_STATE) == pytest.approx([44.38219, 44.09228])
    trainer = Trainer(Job.from_parent(run))
    assert have_equal_weights(trainer.get_policy(), run.policy)
    assert trainer.run_to_end().info.model == run.info.model
    with pytest.raises(InputError, match="cannot be continued with settings that change"):
        Trainer(Job.from_parent(run).with_settings(hidden_size=8))


def test_a_legacy_mlp_reads_a_discrete_state_as_one_hot():
    fields = {"kind": "mlp", "inputs": 3, "hidden_size": 1, "actions": 2, "reward_scale": 0.5}
    legacy = find_legacy_network(fields)
    arrays = [[1], [2], [3]], [-1], [[4]], [1], [[1, -2]], [0, 3]
    weights = dict(zip(legacy.get_weight_shapes(), map(np.float32, arrays), strict=True))
    values = legacy.to_network().compute_action_values(legacy.convert_weights(weights), 2)
    assert values.tolist() == [9 / 0.5, (3 - 18) / 0.5]


def test_format_3_networks():
    values, logits, maze = (
        read_whole_run(FORMAT_3 / f"network{suffix}.safetensors").policy
        for suffix in ("", "-logits", "-maze")
    )
    assert values.get_action_values(CARTPOLE_STATE) == pytest.approx([48.80917, 48.153046])
    # torch gave the remaining numbers.
    assert logits.get_action_probabilities(CARTPOLE_STATE)[0] == pytest.approx(0.4233, abs=1e-4)
    critic_values = logits.model.compute_state_values(logits.weights, [CARTPOLE_STATE])
    assert critic_values == pytest.approx([0.6347], abs=1e-4)
    expected = [-0.3678, 0.3794, 0.2359, 0.3793]
    assert maze.q_values([BOOK_MAZE])[0] == pytest.approx(expected, abs=1e-4)


def test_format_2_n_tuples(tmp_path):
    compressed = (FORMAT_2 / "n-tuples.safetensors.xz").read_bytes()
    (path := tmp_path / "n-tuples.safetensors").write_bytes(lzma.decompress(compressed))
    policy = read_whole_run(path).policy
    assert [policy.best_moves(moves, simulations=0) for moves in ("121", "7766")] == [[7], [2]]


def test_format_2_counted_the_falls_of_cartpole_as_goals():
    metrics = read_run(FORMAT_2 / "curves-only.safetensors").metrics
    assert (metrics["goals_or_x_wins"][-1], metrics["pits_or_o_wins"][-1]) == (0, 20)


def test_format_2_agents_of_users():
    table = read_whole_run(FORMAT_2 / "greedy-table.safetensors")
    assert [table.policy.select_action(state) for state in (1, 4, 11, 14)] == [2, 0, 1, 3]
    curves = read_whole_run(FORMAT_2 / "curves-only.safetensors")
    assert (curves.info.episodes, curves.info.evaluation["mean_return"]) == (20, 9.5)


@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted(FORMAT_2.glob("*.safetensors"))
        if path.stem not in ("greedy-table", "curves-only")  # their code is not stored
    ],
    ids=lambda path: path.stem,
)
def test_format_2_opens_whole_and_evaluates_as_it_did(path):
    run = read_whole_run(path)
    job = Job.from_run_info(run.info)
    metrics = job.create_evaluator(job.task, job.create_learner()).evaluate_policy(run.policy)
    assert metrics["mean_return"] == pytest.approx(run.info.evaluation["mean_return"])


def test_format_4_agents_of_users():
    run = read_run(FORMAT_4 / "recorded-episodes.safetensors")
    recording = run.policy.model.get_recording(run.policy.weights, 1)
    assert (recording.seed, len(recording.actions), recording.episode_return) == (1, 60, 60)
    assert run.agent_state["network.weight"].tolist() == [[0, 0, 1, 1]]
    assert run.metrics["agent_loss"][-1] == -2
    Path("run").write_bytes(lzma.decompress((FORMAT_4 / "board-table.safetensors.xz").read_bytes()))
    assert load("run").q_values([BOOK_MAZE]).tolist() == [[0, 0, 3, -3]]


def test_format_3_keeps_the_arguments_of_a_gymnasium_environment():
    run = read_whole_run(FORMAT_3 / "gym-arguments.safetensors")
    expected = {"desc": ["SF", "FG"], "is_slippery": False, "reward_schedule": (5, 0, 0)}
    assert run.info.env_kwargs == expected
    evaluator = run.info.environment_spec.create_evaluator(run.info.create_task())
    assert evaluator.evaluate_policy(run.policy)["mean_return"] == 5


@pytest.mark.parametrize(
    ("kind", "metadata", "cause"),
    [
        ("q-table", {"recipe": "new"}, "does not know the recipe 'new'"),
        ("planned-table", {"recipe": ""}, "does not know the recipe ''"),
        ("q-table", {"settings": '{"new": 1}'}, "does not know the setting 'new'"),
        ("q-table", {"recipe": "reinforce", "settings": "{}"}, "q-table model is not the one"),
        ("mlp", {"recipe": "sarsa", "settings": "{}"}, "network model is not the one"),
    ],
)
def test_a_run_that_this_release_cannot_continue_opens_and_says_why(kind, metadata, cause):
    rewrite_file(path := shutil.copy(FORMAT_2 / f"{kind}.safetensors", "run"), **metadata)
    run = read_run(path)
    with pytest.raises(InputError, match=f"cannot be continued.*{cause}"):
        Trainer(Job.from_parent(run))


def test_a_run_is_named_after_its_file_and_keeps_its_settings(tmp_path):
    run = train_cached("maze", "sarsa")
    loaded = read_run(save_run(run, tmp_path / "a name [with] 한글.safetensors"))
    assert (loaded.info.name, loaded.info.settings) == ("a name [with] 한글", run.info.settings)


def rewrite_file(path, tensors=None, **metadata):
    with safe_open(path, "numpy") as file:
        old = file.metadata()
    changed = load_file(path) | (tensors or {})
    kept = {name: tensor for name, tensor in changed.items() if tensor is not None}
    save_file(kept, path, old | metadata)


DAMAGE = {
    "No such file": lambda path: path.unlink(),
    "is a directory": lambda path: (path.unlink(), path.mkdir()),
    "is empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size - 1),
    "not a policy file": lambda path: path.write_text("+-.P\n.W..\n"),
    "not a policy of rlbook-tui": lambda path: save_file({"w": np.zeros(3)}, path),
    "larger than the limit": lambda path: os.truncate(path, MAX_BYTES + 1),
    "its format is '5'.* upgrade": lambda path: rewrite_file(path, format="5"),
    "holds NaN": lambda path: rewrite_file(path, {"policy.values": np.full((2, 5478), np.nan)}),
    r"has the shape \(2, 9\)": lambda path: rewrite_file(path, {"policy.values": np.zeros((2, 9))}),
    "instead of floats": lambda path: rewrite_file(
        path, {"policy.values": np.zeros((2, 5478), int)}
    ),
    "curve is missing": lambda path: rewrite_file(path, {"curve": None}),
    "metadata is damaged.*score": lambda path: rewrite_file(path, score="7"),
    "metadata is damaged.*JSON": lambda path: rewrite_file(path, settings="{'"),
    "damaged.*'new'.*model.kind": lambda path: rewrite_file(path, model='{"kind": "new"}'),
    "damaged.*'new'.*ending": lambda path: rewrite_file(path, ending="new"),
    "does not fit its environment": lambda path: rewrite_file(path, game="maze"),
    "no environment 'chess'": lambda path: rewrite_file(path, game="chess"),
    "metrics.mean_return has the shape": lambda path: rewrite_file(
        path, {"metrics.mean_return": np.zeros(1)}
    ),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_file_is_refused_by_name_and_cause(cause, table):
    DAMAGE[cause](table)
    with pytest.raises(InputError, match=f"table.safetensors: .*{cause}") as refusal:
        load(table)
    assert "\n" not in str(refusal.value)


def test_a_full_disk_leaves_the_earlier_file_whole_and_no_litter(table, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = table.read_bytes()
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(InputError, match=r"cannot save .*table.safetensors: No space left"):
        write_run(train_cached("maze", "sarsa"), table)
    assert table.read_bytes() == before
    assert list(table.parent.iterdir()) == [table]


def test_saving_through_a_link_writes_the_file_that_it_points_to(table, tmp_path):
    (link := tmp_path / "link").symlink_to(table)
    write_run(train_cached("maze", "sarsa"), link)
    assert link.is_symlink()
    assert read_run(table).info.recipe == "sarsa"
