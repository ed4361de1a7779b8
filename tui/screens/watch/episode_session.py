"""The state of Watch for an environment other than the maze: the agent's episode and the user's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from time import monotonic

import numpy as np

from engine.environments.interfaces import Discrete
from policies.core.interfaces import Transition
from policies.core.policy import Policy
from policies.models.recorded_episodes import RecordedEpisodes
from policies.recipes import Recipe
from policies.runs.run import Run
from policies.training.job import Job
from policies.training.pool import JobHandle
from policies.training.trainer import Trainer
from tui.screens.watch.playback import Playback
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.state.training_manager import TrainingManager
from tui.views import create_episode_view
from tui.views.episode_recording import EpisodeRecording
from tui.views.key_actions import KeyActions
from tui.views.live_episode import MAX_LAG_SECONDS
from tui.views.text import DIGIT_KEYS, EpisodeFrame, TextView


def _record_episodes(
    view: TextView, policy: Policy, seed: int, is_manual: bool
) -> tuple[EpisodeRecording, EpisodeRecording]:
    """Return the episode of `policy`, and the one to show: a new one if `is_manual`."""
    if isinstance(policy.model, RecordedEpisodes):
        recording = policy.model.get_recording(policy.weights, seed)
        episode = EpisodeRecording(view, recording.seed)
        episode.follow_recording(recording)
    else:
        episode = EpisodeRecording(view, seed)
        episode.follow_policy(policy)
    return episode, EpisodeRecording(view, episode.seed) if is_manual else episode


def record_bandit_contest(run: Run, seed: int) -> tuple[EpisodeRecording, EpisodeRecording]:
    """Return an episode in which the algorithm of `run` learns from nothing, and the user's.

    Both are on new arms drawn from `seed`, since the user and the policy know those of `run`.
    """
    settings = {
        "seed": (run.info.seed + 1 + seed) % 2**32,
        "arms": min(int(run.info.settings["arms"] or 0), len(DIGIT_KEYS)),
    }
    job = replace(Job.from_parent(run), parent=None).with_settings(**settings)
    view = create_episode_view(job.recipe.environment, job.task)
    rng, episode = np.random.default_rng(seed), EpisodeRecording(view, seed)
    episode.follow_agent(job.recipe.algorithm.load_class().create(job.config, job.task, rng, None))
    return episode, EpisodeRecording(view, seed)


class EpisodeSession(Playback[Transition]):
    def __init__(self, training_manager: TrainingManager, owner: TaskOwner) -> None:
        super().__init__(training_manager, owner)
        self.view: TextView | None = None
        self.environment_label = ""
        # Both are None while they are being sampled.
        self.episode: EpisodeRecording | None = None
        self.agent_episode: EpisodeRecording | None = None
        self.is_manual = False  # whether the user selects the actions
        self._other_speed = self.speed  # the speed after `toggle_controls`
        self._is_view_new = False  # whether its speeds are yet to be applied
        self._keys: KeyActions | None = None
        self._frame_time = 0.0  # of the last call of `advance_frame`
        self._task = BackgroundTask(owner)

    @property
    def steps(self) -> Sequence[Transition]:
        return self.episode.transitions if self.episode else ()

    @property
    def is_ready(self) -> bool:
        return self.episode is not None

    @property
    def is_finished(self) -> bool:
        return bool(self.episode and self.episode.is_over) and super().is_finished

    @property
    def frame(self) -> EpisodeFrame | None:
        is_replay = self.episode and self.episode.source
        policy = None if self.is_manual or is_replay else self.agent.policy
        return self.episode.get_frame(self.step_index, policy) if self.episode else None

    @property
    def has_discrete_actions(self) -> bool:
        """Whether the actions can have values, probabilities and keys."""
        return bool(self.view and isinstance(self.view.task.action_space, Discrete))

    @property
    def is_turn_based(self) -> bool:
        return self.is_manual and not (self.view and self.view.control_speed)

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

    def handle_finished_job(self, handle: JobHandle) -> None:
        self._show_agent(keeps_controls=True)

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
        self.view = create_episode_view(environment, task)
        self.environment_label = environment.label
        self._is_view_new = True
        self.restart_episode()

    def restart_episode(self) -> None:
        def store_episodes(episodes: tuple[EpisodeRecording, EpisodeRecording]) -> None:
            self.agent_episode, self.episode = episodes
            # A view may ask its environment for the speed, which is slow until one has been made.
            if self._is_view_new and (view := self.view):
                speeds, self._is_view_new = (view.watch_speed, view.control_speed or 1), False
                self.speed, self._other_speed = reversed(speeds) if self.is_manual else speeds
                self.autoplay = view.is_real_time and not self.is_manual

        self._task.cancel()
        self.episode = self.agent_episode = None
        self._requested_index, self._keys = 0, KeyActions(self.view) if self.view else None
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
        self.is_manual = not self.is_manual
        self.speed, self._other_speed = self._other_speed, self.speed
        self.autoplay = bool(self.is_ready and self.view and self.view.is_real_time)
        self.restart_episode()

    def seek_step(self, index: int) -> None:
        """Go to step `index`. The user's own episode cannot be replayed, so it restarts."""
        if self.is_manual:
            self.restart_episode()
        else:
            super().seek_step(index)

    def press_key(self, key: str) -> None:
        if self.view and key in (keys := self.view.action_keys):
            self.select_action(keys[key])

    def select_action(self, action: int) -> None:
        """Take the user's `action` now or, in real time, at the next step."""
        if self._keys and self.episode and not self.episode.is_over:
            self._keys.add_press(action)
            if self.is_turn_based:
                self._take_user_step()
            else:
                self.autoplay = True

    def advance_frame(self) -> None:
        if not self.is_manual:
            # Make up for the frames that a busy app has missed, so that the speed stays true.
            gap, self._frame_time = monotonic() - self._frame_time, monotonic()
            frame_count = round(gap * (self.frame_rate or 0)) if gap < MAX_LAG_SECONDS else 1
            self.shift_step(max(1, frame_count) * self.steps_per_frame)
            return
        for _ in range(self.steps_per_frame):
            self._take_user_step()

    def _take_user_step(self) -> None:
        if self._keys and self.episode and not self.episode.is_over:
            self.episode.take_action(self._keys.select_action())
            self._requested_index += 1
