"""For each exercise that asks for a function: random inputs, and a solution that can also err.

A solution makes the `mistake` that it is given. The judge names one that explains every result.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats
from policies.components.deferred_imports import torch
from policies.course.exercises.result import Mistake

Arguments = dict[str, Any]
Model = dict[int, dict[int, list[tuple[float, int, float, bool]]]]


class FunctionCheck(NamedTuple):
    create_arguments: Callable[[int, Generator], Arguments]  # of a size from 2
    solve: Callable[..., Any]  # takes a `Mistake` or None, and then the arguments
    mistakes: tuple[Mistake, ...]
    is_loss: bool = False  # if so, arrays become tensors, and gradients are compared too


def _draw_numbers(rng: Generator, *shape: int) -> Floats:
    """Draw numbers of one decimal, which a student can check by hand."""
    return rng.integers(-30, 30, shape) / 10


def _draw_discount(rng: Generator) -> float:
    return float(rng.choice([0.5, 0.8, 0.9]))


def _create_model(size: int, rng: Generator) -> Arguments:
    def draw_branch(probability: float) -> tuple[float, int, float, bool]:
        reward = float(rng.integers(-9, 4))
        return probability, int(rng.integers(size)), reward, bool(rng.random() < 0.25)

    actions = range(2 + size // 4)
    model = {s: {a: [*map(draw_branch, (0.25, 0.75))] for a in actions} for s in range(size)}
    return dict(P=model, discount=_draw_discount(rng))


def _iterate_values(mistake: Mistake | None, model: Model, discount: float) -> Floats:
    values = np.zeros(len(model))
    for _ in range(1 if mistake is Mistake.ONE_SWEEP else 200):
        for state, actions in model.items():
            q = [0.0] * (mistake is Mistake.MAXIMUM_FROM_ZERO)
            for branches in actions.values():
                q.append(0.0)
                for probability, next_state, reward, terminated in branches:
                    goes_on = not terminated or mistake is Mistake.PAST_TERMINATION
                    q[-1] += probability * (reward + discount * values[next_state] * goes_on)
            values[state] = np.mean(q) if mistake is Mistake.MEAN_FOR_MAXIMUM else max(q)
    return values


def _create_episodes(size: int, rng: Generator) -> Arguments:
    terminated = np.append(rng.random(size - 1) < 0.3, True)
    return dict(
        rewards=_draw_numbers(rng, size), terminated=terminated, discount=_draw_discount(rng)
    )


def _sum_backwards(terms: Floats, factors: Floats) -> Floats:
    """Return `sums`, where sums[t] = terms[t] + factors[t] × sums[t + 1]."""
    sums = np.append(terms, 0.0)
    for time in reversed(range(len(terms))):
        sums[time] += factors[time] * sums[time + 1]
    return sums[:-1]


def _sum_returns(
    mistake: Mistake | None, rewards: Floats, terminated: Bools, discount: float
) -> Floats:
    goes_on = ~terminated | (mistake is Mistake.ACROSS_EPISODES)
    if mistake is Mistake.ENDS_ONE_STEP_EARLY:
        goes_on = np.roll(goes_on, -1)
    returns = _sum_backwards(
        rewards, goes_on * (1 if mistake is Mistake.MISSING_DISCOUNT else discount)
    )
    return returns[::-1] if mistake is Mistake.REVERSED else returns


def _create_rollout(size: int, rng: Generator) -> Arguments:
    endings = rng.choice(3, size, p=[0.6, 0.2, 0.2])
    return dict(
        zip(("rewards", "values", "next_values"), _draw_numbers(rng, 3, size), strict=True),
        terminated=endings == 1,
        truncated=endings == 2,
        discount=_draw_discount(rng),
        trace_decay=float(rng.choice([0.4, 0.7])),
    )


def _estimate_advantages(mistake: Mistake | None, *arguments: Any) -> Floats:
    rewards, values, next_values, terminated, truncated, discount, trace_decay = arguments
    stops = terminated | (truncated & (mistake is Mistake.STOPS_AT_TRUNCATION))
    bootstraps = ~stops | (mistake is Mistake.PAST_TERMINATION)
    errors = rewards + discount * next_values * bootstraps - values
    ended = terminated | (truncated & (mistake is not Mistake.IGNORES_TRUNCATION))
    decay = 1 if mistake is Mistake.MISSING_DISCOUNT else discount
    decay *= 1 if mistake is Mistake.MISSING_DECAY else trace_decay
    advantages = _sum_backwards(errors, decay * (~ended | (mistake is Mistake.ACROSS_EPISODES)))
    if mistake is Mistake.RETURNS_FOR_ADVANTAGES:
        advantages += values
    return advantages[::-1] if mistake is Mistake.REVERSED else advantages


def _detach_tensor(tensor: "torch.Tensor", mistake: Mistake | None) -> "torch.Tensor":
    return tensor if mistake is Mistake.MISSING_DETACH else tensor.detach()


def _reduce_terms(terms: "torch.Tensor", mistake: Mistake | None) -> "torch.Tensor":
    loss = terms.sum() if mistake is Mistake.SUM_FOR_MEAN else terms.mean()
    return -loss if mistake is Mistake.FLIPPED_SIGN else loss


def _create_transitions(size: int, rng: Generator) -> Arguments:
    return dict(
        q=_draw_numbers(rng, size, size + 1),
        next_q=_draw_numbers(rng, size, size + 1),
        actions=rng.integers(size + 1, size=size),
        rewards=_draw_numbers(rng, size),
        terminated=rng.random(size) < 0.4,
        discount=_draw_discount(rng),
    )


def _compute_dqn_loss(mistake: Mistake | None, *arguments: Any) -> "torch.Tensor":
    q, next_q, actions, rewards, terminated, discount = arguments
    chosen = q.gather(1, actions[:, None])
    next_values = next_q.max(1).values
    if mistake is Mistake.SAME_ACTION:
        next_values = next_q.gather(1, actions[:, None])[:, 0]
    elif mistake is Mistake.MAXIMUM_OF_BATCH:
        next_values = next_q.max()
    discount = 1 if mistake is Mistake.MISSING_DISCOUNT else discount
    goes_on = ~terminated | (mistake is Mistake.PAST_TERMINATION)
    targets = rewards + discount * _detach_tensor(next_values, mistake) * goes_on
    errors = (chosen if mistake is Mistake.BROADCAST else chosen[:, 0]) - targets
    return _reduce_terms(errors.square(), mistake)


def _create_samples(size: int, rng: Generator) -> Arguments:
    return dict(
        logits=_draw_numbers(rng, size, size + 1),
        actions=rng.integers(size + 1, size=size),
        returns=_draw_numbers(rng, size),
        values=_draw_numbers(rng, size),
    )


def _compute_policy_gradient_loss(mistake: Mistake | None, *arguments: Any) -> "torch.Tensor":
    logits, actions, returns, values = arguments
    scores = logits.log_softmax(0 if mistake is Mistake.SOFTMAX_OVER_BATCH else 1)
    if mistake is Mistake.MISSING_LOGARITHM:
        scores = scores.exp()
    elif mistake is Mistake.MISSING_SOFTMAX:
        scores = logits
    chosen = scores.gather(1, actions[:, None])
    advantages = returns - (mistake is not Mistake.MISSING_BASELINE) * _detach_tensor(
        values, mistake
    )
    terms = (chosen if mistake is Mistake.BROADCAST else chosen[:, 0]) * advantages
    return _reduce_terms(-terms, mistake)


def _create_ratios(size: int, rng: Generator) -> Arguments:
    old = -rng.integers(10, 30, size) / 10
    return dict(
        log_probabilities=old + rng.choice([-0.8, -0.5, -0.05, 0.05, 0.5, 0.8], size),
        old_log_probabilities=old,
        advantages=_draw_numbers(rng, size) + 0.05,
        clip=float(rng.choice([0.1, 0.2, 0.3])),
    )


def _compute_ppo_loss(mistake: Mistake | None, *arguments: Any) -> "torch.Tensor":
    new, old, advantages, clip = arguments
    old, advantages = _detach_tensor(old, mistake), _detach_tensor(advantages, mistake)
    ratios = (old - new if mistake is Mistake.INVERTED_RATIO else new - old).exp()
    if mistake is Mistake.RATIO_OF_LOGARITHMS:
        ratios = new / old
    clipped = ratios.clamp(1 - clip, 1 + clip)
    gains = {
        Mistake.MISSING_CLIP: ratios * advantages,
        Mistake.MISSING_MINIMUM: clipped * advantages,
        Mistake.MINIMUM_OF_RATIOS: torch.minimum(ratios, clipped) * advantages,
        Mistake.MAXIMUM_FOR_MINIMUM: torch.maximum(ratios * advantages, clipped * advantages),
    }.get(mistake, torch.minimum(ratios * advantages, clipped * advantages))  # type: ignore[arg-type]
    return _reduce_terms(-gains, mistake)


def _list_mistakes(names: str) -> tuple[Mistake, ...]:
    return tuple(Mistake[name] for name in names.split())


VALUE_ITERATION = FunctionCheck(
    _create_model,
    _iterate_values,
    _list_mistakes("PAST_TERMINATION MAXIMUM_FROM_ZERO MEAN_FOR_MAXIMUM ONE_SWEEP"),
)
DISCOUNTED_RETURNS = FunctionCheck(
    _create_episodes,
    _sum_returns,
    _list_mistakes("ACROSS_EPISODES ENDS_ONE_STEP_EARLY MISSING_DISCOUNT REVERSED"),
)
GAE = FunctionCheck(
    _create_rollout,
    _estimate_advantages,
    _list_mistakes(
        "PAST_TERMINATION STOPS_AT_TRUNCATION IGNORES_TRUNCATION ACROSS_EPISODES MISSING_DISCOUNT "
        "MISSING_DECAY RETURNS_FOR_ADVANTAGES REVERSED"
    ),
)
DQN_LOSS = FunctionCheck(
    _create_transitions,
    _compute_dqn_loss,
    _list_mistakes(
        "MISSING_DETACH BROADCAST PAST_TERMINATION MISSING_DISCOUNT SAME_ACTION MAXIMUM_OF_BATCH "
        "SUM_FOR_MEAN"
    ),
    is_loss=True,
)
POLICY_GRADIENT_LOSS = FunctionCheck(
    _create_samples,
    _compute_policy_gradient_loss,
    _list_mistakes(
        "MISSING_DETACH BROADCAST FLIPPED_SIGN SUM_FOR_MEAN MISSING_BASELINE MISSING_LOGARITHM "
        "MISSING_SOFTMAX SOFTMAX_OVER_BATCH"
    ),
    is_loss=True,
)
PPO_LOSS = FunctionCheck(
    _create_ratios,
    _compute_ppo_loss,
    _list_mistakes(
        "MISSING_DETACH FLIPPED_SIGN SUM_FOR_MEAN MISSING_CLIP MISSING_MINIMUM MINIMUM_OF_RATIOS "
        "MAXIMUM_FOR_MINIMUM INVERTED_RATIO RATIO_OF_LOGARITHMS"
    ),
    is_loss=True,
)
