"""Duel challenges: the user against a trained agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from policies.core.interfaces import Transition
from policies.course.challenges.challenge import Challenge, Verdict


@dataclass(frozen=True, eq=False, kw_only=True)
class EpisodeDuel(Challenge):
    """The user and the agent of `job` each play an episode from the same seed."""

    kind = "Duel"

    margins: Mapping[str, float]  # each goal, and the least lead in return that meets it
    must_terminate: bool = True  # whether only the task's first outcome, its goal, earns stars

    @property
    def goals(self) -> tuple[str, ...]:
        return tuple(self.margins)

    def judge_episodes(
        self, user_episode: Sequence[Transition], agent_episode: Sequence[Transition]
    ) -> Verdict:
        if self.must_terminate:
            task, last = self.job.agent_task, user_episode[-1]
            if not last.terminated:
                return Verdict(0, "You ran out of steps.")
            if outcome := task.classify_outcomes(np.array([last.next_state]), np.array([True]))[0]:
                return Verdict(0, f"You {task.outcome_names[outcome]}.")
        user_return, agent_return = (
            sum(step.reward for step in episode) for episode in (user_episode, agent_episode)
        )
        return Verdict.from_goals(
            (user_return - agent_return >= margin for margin in self.margins.values()),
            f"Return: you {user_return:.4g}, the agent {agent_return:.4g}.",
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class RealTimeDuel(EpisodeDuel):
    """A duel whose episodes run side by side on a clock, which does not wait for a key."""

    speed: int  # steps per second, until the user changes it


@dataclass(frozen=True, eq=False, kw_only=True)
class LevelDuel(Challenge):
    """A game that has levels of its own, and counts a win as the score "`game`.level.N"."""

    kind = "Duel"

    game: str
    page: str = "play"  # the screen on which it is played
    levels: tuple[int, int, int]  # to clear, for each star

    @property
    def goals(self) -> tuple[str, ...]:
        return tuple(f"clear level {level}" for level in self.levels)

    def judge_level(self, highest_level: int) -> Verdict:
        summary = f"You have cleared level {highest_level}." if highest_level else ""
        return Verdict.from_goals((highest_level >= level for level in self.levels), summary)
