"""The probe environments, after Jones, "Debugging Reinforcement Learning Systems", 2021.

Each is judged by the agent's greedy actions alone, so that it suits any algorithm. A decision
appears twice, with the actions swapped, so that no initial preference passes.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

STATE_COUNT = 10
PROBE_DISCOUNT = 0.5  # for the one probe that sets it


class Outcome(NamedTuple):
    reward: float
    next_state: int = STATE_COUNT - 1  # in which no agent ever acts
    ending: Literal["", "terminated", "truncated"] = "terminated"


class Probe(NamedTuple):
    name: str
    description: str
    outcomes: Mapping[int, tuple[Outcome, Outcome]]  # by state and action; any state may be a start
    values: Mapping[int, tuple[float, float]]  # of the judged states, at a discount of about 1
    cause: str
    # An agent that never bootstraps would pass some probes, so it must first learn these states.
    control_values: Mapping[int, tuple[float, float]] = {}


def _offer_choice(
    better: Outcome, worse: Outcome, state: int = 0
) -> dict[int, tuple[Outcome, Outcome]]:
    return {state: (better, worse), state + 1: (worse, better)}


def _swap_values(better: float, worse: float, state: int = 0) -> dict[int, tuple[float, float]]:
    return {state: (better, worse), state + 1: (worse, better)}


def _pay_reward(reward: float) -> tuple[Outcome, Outcome]:
    return Outcome(reward), Outcome(reward)


REWARDED_ACTIONS = tuple(
    Probe(
        "a rewarded action",
        f"There is one state. Action {action} pays 1, the other 0, and the episode terminates.",
        {0: _offer_choice(Outcome(1), Outcome(0))[action]},
        {0: _swap_values(1, 0)[action]},
        "the update does not credit the reward to the action that earned it",
    )
    for action in (0, 1)
)
OBSERVATION = Probe(
    "an action that depends on the observation",
    "Action 0 pays 1 in even states, and action 1 in odd ones. The other pays 0.",
    _offer_choice(Outcome(1), Outcome(0)) | _offer_choice(Outcome(1), Outcome(0), 2),
    _swap_values(1, 0) | _swap_values(1, 0, 2),
    "the observation does not reach the update: it is ignored, swapped with next_observation, or "
    "paired with another step's action or reward",
)
DELAYED_REWARD = Probe(
    "a delayed reward",
    "One action pays 0 now and 1 a step later. The other pays 0.1 now, and then -1.",
    {
        0: (Outcome(0, 2, ""), Outcome(0.1, 3, "")),
        1: (Outcome(0.1, 4, ""), Outcome(0, 5, "")),
        **{2: _pay_reward(1), 3: _pay_reward(-1), 4: _pay_reward(-1), 5: _pay_reward(1)},
    },
    _swap_values(1, -0.9),
    "a later reward never reaches an earlier action",
)
# States 2 and 3 are the control: their step to the rich state 4 is an ordinary one.
_RICH_STATE = {4: _pay_reward(2), **_offer_choice(Outcome(0, 4, ""), Outcome(0.8), 2)}
TERMINATION = Probe(
    "termination",
    "One action pays 0.8. The other pays 0 and terminates, in a state that is otherwise worth 2.",
    _offer_choice(Outcome(0.8), Outcome(0, 4)) | _RICH_STATE,
    _swap_values(0.8, 0),
    "bootstrapping past termination: when terminated is true, nothing follows the reward",
    _swap_values(2, 0.8, 2),
)
TRUNCATION = Probe(
    "truncation",
    "One action pays 0.8. The other pays 0 and is truncated, in a state that is worth 2.",
    _offer_choice(Outcome(0, 4, "truncated"), Outcome(0.8)) | _RICH_STATE,
    _swap_values(2, 0.8),
    "truncation taken as termination: truncated means only that time ran out, so the target must "
    "still include the value of next_observation",
    _swap_values(2, 0.8, 2),
)
BEST_NEXT_ACTION = Probe(
    "the best next action",
    "One action pays 0.4. The other leads to a choice between 1 and -1.",
    _offer_choice(Outcome(0, 2, ""), Outcome(0.4))
    | {2: (Outcome(1), Outcome(-1))}
    | {1: (Outcome(0.4), Outcome(0, 3, "")), 3: (Outcome(1), Outcome(-1))},
    _swap_values(1, 0.4),
    "the next state's value is not that of its best action: it is a mean, a minimum, or the value "
    "of the action that was just taken",
    {2: (1, -1), 3: (1, -1)},
)
DISCOUNT = Probe(
    "the discount",
    f"With a discount of {PROBE_DISCOUNT}, one action pays 1.5 now, and the other 2 a step later.",
    _offer_choice(Outcome(1.5), Outcome(0, 4, ""))
    | {4: _pay_reward(2)}
    | _offer_choice(Outcome(0, 4, ""), Outcome(0.4), 2),
    _swap_values(1.5, 1),
    "a missing discount: multiply what follows a reward by it",
    _swap_values(1, 0.4, 2),
)
