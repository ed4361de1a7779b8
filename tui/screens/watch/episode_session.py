"""The state of Watch for an environment other than the maze: the agent's episode and the user's."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from engine import InputError
from policies.core.policy import Policy
from policies.recipes import Recipe
from policies.runs.run import Run
from policies.training.job import Job
from policies.training.pool import JobHandle
from policies.training.trainer import Trainer
from tui.screens.shared.agent_selection import AgentSelection
from tui.screens.watch.episode_recording import EpisodeRecording
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.state.training_manager import TrainingManager
from tui.views import create_episode_view
from tui.views.text import DIGIT_KEYS, EpisodeFrame, TextView

SPEEDS = (1, 2, 4, 6, 8, 12, 20, 30, 50, 100, 200)  # steps a second
MAX_FRAME_RATE = 30


def _record_episodes(
    view: TextView, policy: Policy, seed: int, is_manual: bool
) -> tuple[EpisodeRecording, EpisodeRecording]:
    """The agent's whole episode, and the one to show: the same, or the start of the user's."""
    episode = EpisodeRecording(view, seed)
    episode.follow_policy(policy)
    return episode, EpisodeRecording(view, seed) if is_manual else episode


def record_bandit_contest(run: Run, seed: int) -> tuple[EpisodeRecording, EpisodeRecording]:
    """The user has seen the arms of `run`, and its policy knows them. So both get new arms, at most
    one for each digit key, and the run's algorithm starts from nothing."""
    settings = {
        "seed": (run.info.seed + 1 + seed) % 2**32,
        "arms": min(int(run.info.settings["arms"] or 0), len(DIGIT_KEYS)),
    }
    job = replace(Job.from_parent(run), parent=None).with_settings(**settings)
    view = create_episode_view(job.recipe.environment, job.task)
    rng, episode = np.random.default_rng(seed), EpisodeRecording(view, seed)
    episode.follow_agent(job.recipe.algorithm.load_class().create(job.config, job.task, rng, None))
    return episode, EpisodeRecording(view, seed)


class EpisodeSession:
    def __init__(self, training_manager: TrainingManager, owner: TaskOwner) -> None:
        self.agent = AgentSelection(training_manager, lambda run: run.history)
        self.view: TextView | None = None
        self.label = ""  # of the environment
        # Both are None while they are being sampled.
        self.episode: EpisodeRecording | None = None
        self.agent_episode: EpisodeRecording | None = None
        self.step_index = 0
        self.seed = 0
        self.autoplay = False
        self.is_manual = False  # whether the user selects the actions
        self._speeds = {False: 4, True: 4}  # by `is_manual`
        self._last_action, self._has_new_action, self._idle_count = 0, False, 0
        self._task = BackgroundTask(owner)

    @property
    def frame(self) -> EpisodeFrame | None:
        checkpoint = None if self.is_manual else self.agent.checkpoint
        policy = checkpoint.policy if checkpoint else None
        return self.episode.get_frame(self.step_index, policy) if self.episode else None

    @property
    def is_finished(self) -> bool:
        episode = self.episode
        return bool(episode and episode.is_over and self.step_index == len(episode.transitions))

    @property
    def is_turn_based(self) -> bool:
        return self.is_manual and not (self.view and self.view.control_speed)

    @property
    def is_playing(self) -> bool:
        return bool(self.autoplay and self.episode and not self.is_finished)

    @property
    def speed(self) -> int:
        return self._speeds[self.is_manual]

    @property
    def steps_per_frame(self) -> int:
        return math.ceil(self.speed / MAX_FRAME_RATE)

    def select_run(self, run: Run) -> None:
        self.agent.select_run(run)
        self._show_agent()

    def find_or_train(self, recipe: Recipe) -> None:
        """Show the best saved run of the environment of `recipe`, or else train `recipe`."""
        environment = recipe.environment
        self.agent.find_or_train(
            lambda info: info.has_environment(environment) and info.has_policy, Job(recipe)
        )
        self._show_agent()

    def start_contest(self, job: Job, seed: int) -> None:
        """Give the user the controls, against a saved or new run of exactly `job`."""
        if "bandit" in job.recipe.environment.provides:  # its algorithm learns during the contest
            self.agent.select_run(Trainer(job).get_run())
        else:
            self.agent.find_or_train(job.has_produced, job)
        self.is_manual, self.seed = True, seed
        self._show_agent(keeps_controls=True)

    def handle_job_update(self, handle: JobHandle) -> bool:
        """Return whether `handle` is this session's job."""
        is_own = self.agent.handle_job_update(handle)
        if is_own and handle.result:
            self._show_agent(keeps_controls=True)
        return is_own

    def _show_agent(self, *, keeps_controls: bool = False) -> None:
        agent, self.view = self.agent, None
        self.episode = self.agent_episode = None
        self.is_manual &= keeps_controls
        if agent.handle:
            environment, task = agent.handle.job.recipe.environment, agent.handle.job.task
        elif agent.run:
            environment, task = agent.run.info.environment_spec, agent.run.info.create_task()
        else:
            return
        self.view, self.label = create_episode_view(environment, task), environment.label
        self._speeds = {False: self.view.watch_speed, True: self.view.control_speed or 1}
        self.autoplay = self.view.control_speed is not None
        self.sample_episode()

    def sample_episode(self) -> None:
        def store_episodes(episodes: tuple[EpisodeRecording, EpisodeRecording]) -> None:
            self.agent_episode, self.episode = episodes

        self._task.cancel()
        self.episode = self.agent_episode = None
        self.step_index = self._idle_count = 0
        self.autoplay &= not self.is_manual  # the user's first key starts the clock
        run, checkpoint = self.agent.run, self.agent.checkpoint
        if not (self.view and run and checkpoint) or self.agent.handle:
            return
        if self.is_manual and "bandit" in run.info.environment_spec.provides:
            self._task.submit(partial(record_bandit_contest, run, self.seed), store_episodes)
        else:
            arguments = self.view, checkpoint.policy, self.seed, self.is_manual
            self._task.submit(partial(_record_episodes, *arguments), store_episodes)

    def toggle_controls(self) -> None:
        if not self.view:
            raise InputError("choose an environment first, with p")
        self.is_manual = not self.is_manual
        self.autoplay = not self.is_manual and self.view.control_speed is not None
        self.sample_episode()

    def change_speed(self, offset: int) -> None:
        index = SPEEDS.index(self.speed) + offset
        self._speeds[self.is_manual] = SPEEDS[min(len(SPEEDS) - 1, max(0, index))]

    def seek_step(self, index: int) -> None:
        self.step_index = max(0, min(len(self.episode.transitions), index)) if self.episode else 0

    def press_key(self, key: str) -> None:
        if self.view and key in (keys := self.view.action_keys):
            self.select_action(keys[key])

    def select_action(self, action: int) -> None:
        """The user's. In real time it is taken at the next step."""
        if self.episode and not self.episode.is_over:
            self._last_action, self._has_new_action = action, True
            if self.is_turn_based:
                self._take_user_step()
            else:
                self.autoplay = True

    def advance_frame(self) -> None:
        if not self.is_manual:
            self.seek_step(self.step_index + self.steps_per_frame)
            return
        for _ in range(self.steps_per_frame):
            self._take_user_step()

    def _take_user_step(self) -> None:
        if not (self.view and self.episode) or self.episode.is_over:
            return
        action = self._last_action
        if not self._has_new_action:
            action = self.view.select_idle_action(action, self._idle_count)
            self._idle_count += 1
        self._has_new_action = False
        self.episode.take_action(action)
        self.step_index += 1
