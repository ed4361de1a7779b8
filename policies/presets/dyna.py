"""The recipes of the Dyna mazes. Step sizes and planning steps are those of figures 8.2 to 8.5."""

from engine.settings import Value
from policies.core.specs import Preset
from policies.presets.maze import PRESETS as MAZE_PRESETS


def _adapt_network(name: str, **settings: Value) -> Preset:
    """Return the maze's preset `name` with `settings`. Random starts find the only reward early."""
    preset = MAZE_PRESETS[name]
    values = {**preset.settings, "mode": "player", **settings}
    return preset._replace(settings=values, summary="", choices={})


def _create_presets(bonus: float, **dyna_settings: Value) -> dict[str, Preset]:
    return {
        "dyna-q": Preset("dyna-q", dyna_settings),
        "dyna-q-plus": Preset("dyna-q-plus", dyna_settings | {"bonus": bonus}),
        # `until` would end a run before its wall moves.
        "dqn": _adapt_network("fast", episodes=20_000, until=None, symmetry=False),
        "planner": _adapt_network("planner", episodes=3000, until=None),
    }


DYNA_MAZE_PRESETS = _create_presets(0.0001, episodes=500, step_size=0.1, planning_steps=50)
BLOCKING_MAZE_PRESETS = _create_presets(0.0001, episodes=300, step_size=1.0, planning_steps=10)
# With the book's bonus of 0.001, a run often ends with values that lead to an action under test.
SHORTCUT_MAZE_PRESETS = _create_presets(0.0003, episodes=1200, step_size=1.0, planning_steps=50)
