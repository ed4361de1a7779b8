"""The recipes of Connect Four."""

from policies.core.specs import Preset

PRESETS = {
    "fast": Preset("n-tuple-td", {}, "Self-play for about a minute on two cores."),
    "strong": Preset(
        "n-tuple-td",
        dict(episodes=3_600_000),
        "Three times the games of fast: about three minutes on two cores.",
    ),
}
