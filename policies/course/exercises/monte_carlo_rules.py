"""Rules for updates from whole episodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from engine.arrays import Floats
from policies.course.exercises.recording import Step, is_close
from policies.course.exercises.result import Mistake
from policies.course.exercises.rules import Mismatch, compare_tables, find_difference, format_number
from policies.course.exercises.td_rules import compute_expected_value, format_update, move_value
from policies.course.exercises.trials import Settings


@dataclass(frozen=True)
class MonteCarloRule:
    visits: str  # "first" or "last"; or every visit, in the order "forward" or "backward"
    is_average: bool
    on_truncation: str  # "end", "bootstrap", "discard" or "ignore"
    mistakes: tuple[Mistake, ...] = ()

    def find_mismatch(self, steps: Sequence[Step]) -> Mismatch | None:
        counts, start = np.zeros_like(steps[0].before), 0
        for index, step in enumerate(steps):
            if step.truncated and self.on_truncation == "discard":
                start = index + 1
            if not (step.terminated or (step.truncated and self.on_truncation != "ignore")):
                reason = ", unchanged until the episode ends"
                if mismatch := compare_tables(index, step.before, step.after, reason):
                    return mismatch
                continue
            episode, start = steps[start : index + 1], index + 1
            results = [
                self._apply_episode(episode, tail, step.before, counts, step.settings)
                for tail in self._list_tail_values(step)
            ]
            matches = [each for each in results if is_close(step.after, each[0])]
            if not matches:
                table, formulas = results[0][0], results[0][2]
                entry = find_difference(table, step.after)
                assert entry
                reason = formulas.get(entry, ", unchanged: the episode did not visit it")
                visited = " ".join(f"({it.state}, {it.action}, {it.reward:g})" for it in episode)
                reason += f"\n           the episode's (S, A, R) were {visited}"
                return compare_tables(index, table, step.after, reason)
            counts = matches[0][1]
        return None

    def _list_tail_values(self, step: Step) -> list[float]:
        """Return the values that an agent may add to the last reward, that of `step`."""
        is_mistaken = step.terminated and Mistake.PAST_TERMINATION in self.mistakes
        if is_mistaken or (step.truncated and self.on_truncation == "bootstrap"):
            values = step.before[step.next_state]
            mean = compute_expected_value(values, step.settings.epsilon)
            return [*sorted(values.tolist(), reverse=True), mean]
        return [0.0]

    def _apply_episode(
        self,
        episode: Sequence[Step],
        tail: float,
        table: Floats,
        counts: Floats,
        settings: Settings,
    ) -> tuple[Floats, Floats, dict[tuple[int, int], str]]:
        """Return `table` and `counts` after `episode`, and each entry's last update formula."""
        discount = 1.0 if Mistake.MISSING_DISCOUNT in self.mistakes else settings.discount
        returns, episode_return = [], tail
        for step in reversed(episode):
            episode_return = step.reward + discount * episode_return
            returns.append(((step.state, step.action), episode_return))
        if self.visits in ("forward", "last"):
            returns.reverse()
        if self.visits in ("first", "last"):
            returns = list(dict(returns).items())
        table, counts = table.copy(), counts.copy()
        formulas: dict[tuple[int, int], str] = {}
        for entry, target in returns:
            counts[entry] += 1
            step_size = 1 / counts[entry] if self.is_average else settings.step_size
            formulas[entry] = format_update(table[entry], format_number(target), step_size)
            table[entry] = move_value(table[entry], target, self.mistakes, step_size)
        return table, counts, formulas


def iterate_monte_carlo_rules() -> Iterator[MonteCarloRule]:
    for visits, is_average, on_truncation, mistakes in product(
        ("first", "backward", "forward", "last"),
        (False, True),
        ("end", "bootstrap", "discard", "ignore"),
        ((), (Mistake.MISSING_DISCOUNT,), (Mistake.PAST_TERMINATION,)),
    ):
        mistakes += (Mistake.LAST_VISIT,) * (visits == "last")
        mistakes += (Mistake.IGNORES_TRUNCATION,) * (on_truncation == "ignore")
        yield MonteCarloRule(visits, is_average, on_truncation, mistakes)
