"""Walls and rules that change during a run."""

import pytest

from engine import InputError, Maze
from engine.environments.maze import create_maze_edit
from engine.mazes.cells import Cell
from engine.mazes.gallery import BOOK_MAZE
from engine.mazes.rules import MazeRules
from policies.policy_file import read_run
from policies.runs.maze_runs import create_maze_task
from policies.training.job import Job
from policies.training.messages import EditTask, SetHyperparameter, SetSpeed, StepOnce
from policies.training.pool import WorkerPool
from policies.training.trainer import Trainer
from tests.support import have_equal_weights, save_run, wait_until

CLOSED = Maze.parse("PW+\n.W.\n...")
OPEN = CLOSED.with_cell(1, Cell.FLOOR)


def advance_to_episode(trainer, episode_count):
    while trainer.episode_count < episode_count:
        trainer.advance()
    return trainer


@pytest.mark.parametrize(
    ("recipe", "edit_episode", "settings"),
    [
        ("q-learning", 100, {"episodes": 600}),
        ("value-iteration", 3, {}),
        ("policy-iteration", 3, {}),
        ("fast", 1000, {"episodes": 8000, "until": None, "mode": "static", "symmetry": False}),
        ("planner", 100, {"episodes": 1500, "until": None, "mode": "static"}),
    ],
)
def test_a_learner_keeps_its_weights_and_learns_the_edited_task(recipe, edit_episode, settings):
    job = Job.from_names("maze", recipe, CLOSED, **settings)
    trainer = advance_to_episode(Trainer(job), edit_episode)
    before = trainer.get_policy()
    trainer.edit_task(create_maze_edit(OPEN, MazeRules(goal_reward=5)))
    assert have_equal_weights(trainer.get_policy(), before) or "iteration" in recipe
    assert trainer.get_row()["optimal_return"] == 4
    run = trainer.run_to_end()
    assert (run.policy.route(OPEN), run.info.evaluation["mean_return"]) == ("rr", 4)


def test_a_saved_run_holds_the_final_task_and_the_initial_one(tmp_path):
    job = Job.from_names("maze", "q-learning", CLOSED, episodes=20)
    trainer = advance_to_episode(Trainer(job), 5)
    trainer.edit_task(create_maze_edit(OPEN))
    advance_to_episode(trainer, 9).edit_task(create_maze_edit(rules=MazeRules(slip=0.5)))
    run = read_run(save_run(trainer.run_to_end(), tmp_path / "run"))
    changes = [(each.episodes, each.setting, each.value) for each in run.info.changes]
    assert changes == [(5, "maze", 1), (9, "slip", 0.5)]
    assert (create_maze_task(run.info).board, create_maze_task(run.info).rules) == (
        OPEN,
        MazeRules(slip=0.5),
    )
    assert Job.from_parent(run).task == trainer.task
    assert Job.from_run_info(run.info).task == job.task


@pytest.mark.parametrize(("is_walled_in", "expected_episodes"), [(True, 1), (False, 0)])
def test_only_an_agent_inside_a_new_wall_restarts(is_walled_in, expected_episodes):
    maze = Maze.parse("P....\n.....\n....+")
    trainer = Trainer(Job.from_names("maze", "sarsa", maze))
    while (state := trainer.learner.current_state) == maze.player:
        trainer.advance(1)
    trainer.edit_task(create_maze_edit(maze.with_cell(state if is_walled_in else 4, Cell.WALL)))
    assert trainer.learner.current_state == (maze.player if is_walled_in else state)
    assert trainer.episode_count == expected_episodes


@pytest.mark.parametrize(
    ("job", "edit", "message"),
    [
        (("maze", "sarsa", CLOSED), {"maze": BOOK_MAZE}, "must stay 3x3"),
        (("maze", "sarsa", CLOSED), {"maze": CLOSED.with_cell(7, Cell.WALL)}, "cannot be won"),
        (("maze", "planner", CLOSED), {"rules": MazeRules(slip=0.1)}, "cannot represent slip"),
        (("maze", "replay"), {"maze": BOOK_MAZE}, "deals its own boards"),
        (("tictactoe",), {"maze": CLOSED}, "cannot be edited"),
    ],
)
def test_an_invalid_edit_changes_nothing(job, edit, message):
    trainer = Trainer(Job.from_names(*job))
    with pytest.raises(InputError, match=message):
        trainer.edit_task(create_maze_edit(**edit))
    assert (trainer.task, trainer.changes, trainer.stop_reason) == (trainer.job.task, [], None)


def test_the_wall_moves_at_the_same_step_however_the_run_is_divided():
    job = Job.from_names("blocking-maze", episodes=4, change_step=333, planning_steps=1)
    expected = Trainer(job).run_to_end()
    trainer = Trainer(job)
    while not trainer.stop_reason:
        trainer.advance(50)
        assert bool(trainer.changes) == (trainer.step_count >= 333)
    assert have_equal_weights(trainer.get_policy(), expected.policy)
    assert create_maze_task(expected.info).board == job.task.get_scheduled_change()[1].board


def test_a_worker_applies_an_edit_and_survives_refused_commands(home):
    pool = WorkerPool()
    try:
        handle = pool.submit_job(Job.from_names("maze", "sarsa", CLOSED), home / "run", urgent=True)
        refused = SetHyperparameter("epsilon", 7), EditTask(create_maze_edit(BOOK_MAZE))
        for command in (
            SetSpeed(0),
            *refused,
            EditTask(create_maze_edit(OPEN, MazeRules(slip=0.1))),
            StepOnce(),
        ):
            pool.send_command(handle, command)
        wait_until(lambda: handle.report and handle.report.step_count, lambda: pool.poll(0.02))
    finally:
        pool.close()
    report = handle.report
    assert (report.preview.maze, report.preview.rules.slip) == (OPEN, 0.1)
    assert report.state in (0, 1, 3)
    assert [error.split()[0] for error in report.command_errors] == ["epsilon", "the"]
