"""The result of checking one file, and the mistakes that a check can name."""

from dataclasses import dataclass
from enum import Enum


class Mistake(Enum):
    """Each value is a name, a colon and advice."""

    PAST_TERMINATION = (
        "bootstrapping past termination: when terminated is true, nothing follows the reward, "
        "whatever the values of next_observation are"
    )
    STOPS_AT_TRUNCATION = (
        "not bootstrapping on truncation: truncated means only that time ran out, so the target "
        "still includes the value of next_observation"
    )
    MISSING_DISCOUNT = "a missing discount: multiply what follows the reward by discount"
    ADDED_DISCOUNT = (
        "a discount that is added, not multiplied: the target is R + discount × the next value"
    )
    MAXIMUM_FROM_ZERO = (
        "a maximum that starts at 0: if every Q(S', a) is negative, so is the highest of them"
    )
    UNSPLIT_TIES = (
        "probabilities that sum to more than 1: actions that tie for the highest value must share "
        "1 − epsilon"
    )
    SWAPPED_ARGUMENTS = (
        "terminated and next_observation are swapped: the order is update(self, observation, "
        "action, reward, next_observation, terminated, truncated)"
    )
    Q_LEARNING_TARGET = "the wrong algorithm's target: it uses Q-learning's, the highest next value"
    SARSA_TARGET = "the wrong algorithm's target: it uses SARSA's, Q(S', A') for one next action"
    EXPECTED_SARSA_TARGET = (
        "the wrong algorithm's target: it uses Expected SARSA's, the mean of Q(S', ·) under the "
        "policy"
    )
    MONTE_CARLO_TARGET = (
        "the wrong algorithm's target: it waits for the return of the episode, as Monte Carlo does"
    )
    UNWEIGHTED_MEAN = "an unweighted mean: weight each Q(S', a) by the probability of selecting a"
    SAME_ACTION = "the wrong next action: it uses Q(S', A), with the action that was just taken"
    NO_UPDATE = "no update: the values that get_action_values returns do not change"
    MISSING_STEP_SIZE = "a missing step size: the target replaces the value instead of moving it"
    MISSING_SUBTRACTION = "a missing subtraction: the error is the target minus the present value"
    SHARED_COUNT = "one count for all actions: an average divides by that action's own count"
    COUNT_OFF_BY_ONE = "a count that is off by one: the first reward must be divided by 1"
    LAST_VISIT = (
        "last visits instead of first: a backward loop that skips the pairs it has seen keeps the "
        "last visit of each"
    )
    IGNORES_TRUNCATION = (
        "ignoring truncation: a truncated episode is over too, so its steps must not join the next"
    )
    SAME_TABLE = (
        "the wrong algorithm's target: as in Q-learning, one table both selects and evaluates the "
        "next action"
    )
    ONE_TABLE_LEARNS = "only one table learns: update each in about half of the steps"
    BIASED_COIN = "a biased coin: update each table with probability 0.5"
    ARGMAX_IN_WRONG_STATE = (
        "the argmax is taken in S, not S': select the best action from the values of "
        "next_observation"
    )
    NO_PLANNING = "no planning: each real step must be followed by planning_steps simulated ones"
    NARROW_PLANNING = (
        "too little planning: make planning_steps updates, each of a random pair that was tried"
    )
    NO_EXPLORATION = "no exploration: with greedy=False it always selects the highest value"
    EXPLORATION_RATE = "the wrong rate of exploration: explore with probability epsilon"
    UNEXPLORED_ACTION = "an action that is never explored: draw from all action_space.n actions"
    EXCLUDES_BEST_ACTION = (
        "exploring among the other actions only: a random action can be the best one too"
    )
    STALE_NEXT_ACTION = (
        "A' survives into the next episode: forget it when terminated or truncated is true"
    )
    EXPLORES_WHEN_GREEDY = (
        "exploring when greedy: with greedy=True it must select an action of the highest value"
    )
    UNTESTED_ARM = "ignoring an untested arm: an arm with N(a) = 0 comes before all others"
    WRONG_BONUS = "the wrong bonus: it is confidence × √(ln t / N(a))"
    MEAN_FOR_MAXIMUM = "a mean in place of the maximum: an optimal policy takes the best action"
    ONE_SWEEP = "a single sweep: repeat the sweeps until no value changes"
    ACROSS_EPISODES = "a sum that runs across episodes: start it anew wherever an episode ends"
    ENDS_ONE_STEP_EARLY = "an index that is off by one: terminated[t] cuts off what follows step t"
    REVERSED = "a reversed result: after a backward loop, restore the order of the steps"
    MISSING_DECAY = "a missing trace_decay: the next advantage counts discount × trace_decay"
    RETURNS_FOR_ADVANTAGES = "returns in place of advantages: do not add values back"
    MISSING_DETACH = (
        "a missing detach: a gradient flows into an input that must stay fixed; call .detach() on "
        "it, or compute it under torch.no_grad()"
    )
    NO_GRADIENT = (
        "no gradient: .item(), .detach(), numpy or a new torch.tensor has cut the loss off from "
        "the input that must learn"
    )
    BROADCAST = (
        "a (batch, 1) tensor against a (batch,) one: they broadcast to (batch, batch), so squeeze "
        "the result of gather"
    )
    MAXIMUM_OF_BATCH = "one maximum for the whole batch: take max(dim=1).values"
    SUM_FOR_MEAN = "a sum in place of the mean: the size of a step must not depend on the batch's"
    FLIPPED_SIGN = "a flipped sign: an optimizer minimizes, so the loss is minus the objective"
    MISSING_BASELINE = "a missing baseline: subtract values from returns"
    MISSING_LOGARITHM = "a missing logarithm: use log_softmax, and not softmax"
    MISSING_SOFTMAX = "logits in place of log probabilities: apply log_softmax first"
    SOFTMAX_OVER_BATCH = "a softmax over the batch: it belongs over the actions, with dim=1"
    MISSING_CLIP = "no clipping: take the minimum of the clipped and the unclipped gain"
    MISSING_MINIMUM = "a missing minimum: a ratio that moved the wrong way must keep its gradient"
    MINIMUM_OF_RATIOS = (
        "the minimum of the ratios: multiply by the advantage first, since it may be negative"
    )
    MAXIMUM_FOR_MINIMUM = "a maximum in place of the minimum: the objective is the lesser gain"
    INVERTED_RATIO = "an inverted ratio: it is exp(log_probabilities − old_log_probabilities)"
    RATIO_OF_LOGARITHMS = "a ratio of logarithms: subtract them, and take the exponential"

    @property
    def label(self) -> str:
        return self.value.partition(":")[0]


@dataclass(frozen=True)
class CheckResult:
    passed: bool
    evidence: str  # what was checked, or what went wrong first
    mistakes: tuple[Mistake, ...] = ()
    traceback: str = ""  # if the agent raised an exception
    output: str = ""  # the end of what it printed
    hint: str = ""  # stands in for `mistakes` if there are none

    @property
    def diagnosis(self) -> str:
        advice = [f"Likely mistake: {mistake.value}." for mistake in self.mistakes] or [self.hint]
        return "\n".join([self.evidence, *advice]).rstrip()


def create_failure(evidence: str, *mistakes: Mistake, hint: str = "") -> CheckResult:
    return CheckResult(False, evidence, mistakes, hint=hint)
