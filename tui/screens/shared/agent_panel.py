"""The parts of the agent panel that Watch, Play and Race share."""

from engine.mazes.cells import Outcome
from policies.training.pool import JobHandle
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas, truncate_text
from tui.drawing.learning_curve import draw_learning_curve
from tui.formats import format_count, format_percent
from tui.screens.shared.agent_selection import AgentSelection
from tui.screens.shared.maze_plan import MazePlan

_MIN_CHART_HEIGHT = 6


def draw_agent_header(canvas: Canvas, agent: AgentSelection, title: str, detail: str) -> bool:
    """Draw `title`, `detail` and the run's name, and return whether `agent` has a checkpoint."""
    canvas.title = title
    if agent.handle:
        _draw_training_progress(canvas, agent.handle)
    elif not agent.run:
        canvas.write_notice("None yet")
    else:
        canvas.title = f"{title} · {detail}"
        if len(agent.checkpoints) > 1:
            indices = range(len(agent.checkpoints))
            markers = "".join("●" if index == agent.checkpoint_index else "·" for index in indices)
            canvas.subtitle = f"[ {markers} ]"
        canvas.write_text(
            0, 0, truncate_text(agent.run.info.name, canvas.width), canvas.palette.accent
        )
        return True
    return False


def _draw_training_progress(canvas: Canvas, handle: JobHandle) -> None:
    """Draw the score of `handle` as its progress, since these jobs end at a score near 1."""
    score = handle.report.now["score"] if handle.report else None
    canvas.write_text(0, 0, f"Training {handle.job.recipe.name}", canvas.palette.success, bold=True)
    canvas.write_right(0, "loading" if score is None else format_percent(score))
    draw_bar(canvas.create_window(0, 1, height=1), score or 0, canvas.palette.success)


def describe_training(agent: AgentSelection, unit: str = "episode") -> str:
    """Return how much training the checkpoint of `agent` has had, counted in `unit`."""
    if not (agent.run and agent.checkpoint and len(agent.run.curve)):
        return "imported"
    episode_count = agent.checkpoint.info.episodes
    return format_count(episode_count, unit) if episode_count else "untrained"


def draw_score_curve(canvas: Canvas, agent: AgentSelection, caption: str) -> None:
    """Draw the score of `agent` with its checkpoint marked, if `canvas` is tall enough."""
    run, checkpoint = agent.run, agent.checkpoint
    if run and checkpoint and len(run.curve) and canvas.height >= _MIN_CHART_HEIGHT:
        canvas.write_text(0, 0, truncate_text(caption, canvas.width), canvas.palette.muted)
        draw_learning_curve(
            canvas.create_window(0, 1), run.metrics, "score", [(checkpoint.info.episodes, "")]
        )


def draw_plan_summary(
    canvas: Canvas, plan: MazePlan, best_return: float | None, label: str = "best route"
) -> None:
    """Draw two rows: how `plan` ends, and its return beside `label` and `best_return`."""
    palette, steps = canvas.palette, format_count(len(plan.steps), "step")
    if plan.outcome is None:
        return
    if plan.outcome == Outcome.GOAL:
        text = f"reaches the goal in {steps}"
        text = text if len(text) <= canvas.width else f"goal in {steps}"
        canvas.write_text(0, 0, text, palette.success, bold=True)
    else:
        text = f"hits a pit in {steps}" if plan.outcome == Outcome.PIT else "never reaches a goal"
        canvas.write_text(0, 0, text, palette.error, bold=True)
    text = f"return {plan.episode_return:+g}"
    if best_return is not None:
        value = f"{round(best_return, 2):+g}"
        fits = len(f"{text} · {label} {value}") <= canvas.width
        text += f" · {label if fits else 'best'} {value}"
    canvas.write_text(0, 1, text)
