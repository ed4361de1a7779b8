"""The bandit's arms: their estimates, uncertainties, pull counts and true means."""

from typing import Any

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.bandit import START, Bandit, BanditTask
from policies.core.policy import Policy
from policies.core.update_trace import StepScene
from policies.models.arms import Arms
from policies.training.messages import ProgressReport
from tui.drawing.bars import BLOCK_CHARACTERS
from tui.drawing.canvas import Canvas
from tui.drawing.estimates import Estimates, draw_estimates
from tui.formats import format_compact
from tui.views.policy_values import get_preview_policy
from tui.views.text import EpisodeFrame, TextView

ROUND_PULLS = 100
_MEAN_RANGE = 3  # deviations of the arms' means that the axis covers on each side


class BanditRound:
    """A bandit whose episode is `ROUND_PULLS` pulls, since one pull leaves nothing to watch."""

    def __init__(self, bandit: Bandit) -> None:
        self.bandit, self._pull_count = bandit, 0
        self.observation_space, self.action_space = bandit.observation_space, bandit.action_space

    def reset(self, rng: Generator) -> int:
        self._pull_count = 0
        return START

    def step(self, action: int, rng: Generator) -> tuple[int, float, bool, bool]:
        self._pull_count += 1
        return START, self.bandit.step(action, rng)[1], False, self._pull_count == ROUND_PULLS


class BanditView(TextView):
    task: BanditTask
    episode_unit = "pull"
    watch_speed = 8
    control_hint = f"{ROUND_PULLS} pulls on new arms."

    def create_environment(self) -> BanditRound:
        return BanditRound(self.task.create_environment())

    def get_hidden_state(self, environment: Any) -> object:
        return environment.bandit.means

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        scene = report.trace.scene if report and report.trace else None
        selected = scene.action if isinstance(scene, StepScene) else None
        self._draw_policy(canvas, get_preview_policy(report), selected)
        canvas.title = "Arms"

    def draw_state(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        pulls = frame.transitions
        selected = pulls[-1].action if pulls else None
        if frame.policy:
            self._draw_policy(canvas, frame.policy, selected)
            return
        means, arms = frame.hidden_state, np.array([pull.action for pull in pulls], int)
        counts = np.bincount(arms, minlength=len(means)).astype(float)
        totals = np.bincount(arms, [pull.reward for pull in pulls], len(means))
        divisors = np.where(counts > 0, counts, np.nan)
        true_means = means if len(pulls) == ROUND_PULLS else None
        self._draw_arms(canvas, totals / divisors, divisors**-0.5, counts, true_means, selected)
        canvas.subtitle = "● your average ┃ standard error" + " ─ true" * (true_means is not None)

    def _draw_policy(self, canvas: Canvas, policy: Policy | None, selected: int | None) -> None:
        estimates: Floats = np.full(self.task.arms, np.nan)
        margins: Floats = np.zeros(self.task.arms)
        counts: Floats = np.zeros(self.task.arms)
        probabilities = None
        if policy and isinstance(policy.model, Arms):
            estimates, counts = policy.weights["q"], policy.weights["counts"]
            margins = policy.model.compute_margins(policy.weights)
            if policy.model.is_stochastic:
                probabilities = policy.get_action_probabilities(START)
        is_wide = canvas.width >= 40
        canvas.subtitle = "● estimate ┃ uncertainty ─ true" if is_wide else "● Q ─ true ▃ N"
        self._draw_arms(
            canvas, estimates, margins, counts, self.task.means, selected, probabilities
        )

    def _draw_arms(
        self,
        canvas: Canvas,
        estimates: Floats,
        margins: Floats,
        counts: Floats,
        true_means: Floats | None,
        selected: int | None,
        probabilities: Floats | None = None,
    ) -> None:
        arms = np.sort(np.argsort(-counts, kind="stable")[: max(10, (canvas.width - 5) // 4)])
        if len(arms) < len(counts):
            canvas.subtitle = f"{len(arms)} of {len(counts):,} arms"
        footers = {"pulls": (counts, [format_compact(count) for count in counts[arms]])}
        if probabilities is not None:
            footers["π %"] = probabilities, [f"{100 * each:.0f}" for each in probabilities[arms]]
        center = self.task.mean_reward
        chart = Estimates(
            [str(arm + 1) for arm in arms],
            (center - _MEAN_RANGE, center + _MEAN_RANGE),
            estimates[arms],
            None if true_means is None else true_means[arms],
            margins[arms],
            arms.tolist().index(selected) if selected in arms.tolist() else None,
        )
        top = canvas.height - len(footers)
        columns = draw_estimates(canvas.create_window(0, 0, height=top), chart)
        for y, (name, (amounts, texts)) in enumerate(footers.items(), top):
            if columns[0][0] >= len(name):
                canvas.write_text(columns[0][0] - len(name), y, name, canvas.palette.muted)
            has_numbers = max(map(len, texts)) < columns[0][1]
            for (x, width), text, amount in zip(columns, texts, amounts[arms], strict=True):
                block = BLOCK_CHARACTERS[int(np.ceil(8 * amount / (amounts.max() or 1)))]
                text = text if has_numbers else block * max(1, width - 1)
                canvas.create_window(x, y, width).write_centered(0, text, canvas.palette.secondary)
