"""A greedy policy's metrics in words, for the app and the command line."""

from policies.core.metrics import Row, is_score_at_odds, to_optional
from tui.formats import format_percent

ENDING_METRICS = ("mean_steps", "optimal_steps", "goal_rate", "truncation_rate")
_MIN_REPORTED_RATE = 0.001  # a smaller one would read as 0.0%


def format_return(value: float) -> str:
    return f"{value + 0.0:,.0f}" if abs(value) >= 1000 else f"{round(value, 3) + 0.0:.4g}"


def describe_return(metrics: Row) -> str:
    """Return text such as "return -4 (best -2)", or "" if `metrics` has no return."""
    mean, best = (to_optional(metrics.get(name)) for name in ("mean_return", "optimal_return"))
    if mean is None:
        return ""
    return f"return {format_return(mean)}" + (
        "" if best is None else f" (best {format_return(best)})"
    )


def describe_ending(metrics: Row) -> str:
    """Return how the episodes end, such as "reaches the goal in 15 steps" or "never finishes".

    The result is empty where there is nothing to add to the return.
    """
    mean_steps, optimal_steps, goal_rate, truncation_rate = (
        to_optional(metrics.get(name)) for name in ENDING_METRICS
    )
    if truncation_rate == 1:
        return "never finishes"
    if truncation_rate and truncation_rate >= _MIN_REPORTED_RATE:
        return f"does not finish {format_percent(truncation_rate)} of episodes"
    if goal_rate == 0:
        return "never reaches the goal"
    if goal_rate and goal_rate < 1 - 1e-9:
        return f"reaches the goal {format_percent(goal_rate)} of the time"
    if not (goal_rate or optimal_steps):
        return ""
    text = f"{'reaches the goal' if goal_rate else 'ends'} in {mean_steps:.4g} steps"
    is_detour = optimal_steps and mean_steps and mean_steps > optimal_steps + 1e-4
    return f"{text} (best {optimal_steps:.4g})" if is_detour else text


def describe_score(metrics: Row) -> str:
    """Return the score in words, such as "score 95.4%"; after the return, if the two disagree."""
    if (score := to_optional(metrics.get("score"))) is None:
        return ""
    if is_score_at_odds(metrics):
        return f"{describe_return(metrics)}, but {format_percent(score)} shortest routes"
    return f"score {format_percent(score)}"


def format_score(metrics: Row) -> str:
    """Return the score for a table: in parentheses, if the return disagrees with it."""
    text = format_percent(metrics["score"])
    return f"({text})" if is_score_at_odds(metrics) else text


def describe_error(metrics: Row) -> str:
    """Return text such as "RMS error of values 0.0312", or "" if `metrics` has no error."""
    error = to_optional(metrics.get("rms_error"))
    return "" if error is None else f"RMS error of values {error:.3g}"


def describe_evaluation(metrics: Row) -> str:
    parts = describe_ending(metrics), describe_return(metrics), describe_error(metrics)
    return ", ".join(filter(None, parts))


def describe_policy(metrics: Row) -> str:
    kind = "Fixed" if describe_error(metrics) else "Greedy"
    return f"{kind} policy: {describe_evaluation(metrics)}"
