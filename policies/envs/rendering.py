"""The render modes that both environments support."""

from gymnasium.error import UnsupportedMode

from engine import InputError

RENDER_MODES = ["ansi"]


class RenderModeError(InputError, UnsupportedMode):
    """An unsupported `render_mode`, caught as this project's error or as Gymnasium's."""


def check_render_mode(render_mode: str | None) -> None:
    if render_mode is not None and render_mode not in RENDER_MODES:
        raise RenderModeError(f"render_mode must be None or in {RENDER_MODES}, not {render_mode!r}")
