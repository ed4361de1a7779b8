"""The two themes, and the colours that drawings take from whichever theme is on."""

from dataclasses import dataclass, replace

from textual.color import Color
from textual.theme import Theme

DARK = Theme(
    name="rlbook-dark",
    background="#12141d",
    surface="#1b1e2b",
    panel="#262a3c",
    foreground="#dfe3f0",
    primary="#3d8bff",
    secondary="#a55cff",
    accent="#00c2d1",
    success="#1fc060",
    warning="#ffb000",
    error="#ff3348",
)
LIGHT = Theme(
    name="rlbook-light",
    dark=False,
    background="#fafaf7",
    surface="#eeeee9",
    panel="#dfe1e6",
    foreground="#1d2130",
    primary="#2f7fff",
    secondary="#a64dff",
    accent="#00a5b8",
    success="#17b355",
    warning="#e88f00",
    error="#ff3348",
)


@dataclass(frozen=True)
class Palette:
    background: Color
    surface: Color
    line: Color
    muted: Color
    foreground: Color
    primary: Color
    secondary: Color
    accent: Color
    success: Color
    warning: Color
    error: Color

    @property
    def series(self) -> tuple[Color, ...]:
        """Categorical colors, for series that have no inherent meaning."""
        return self.primary, self.warning, self.success, self.secondary, self.error, self.accent

    def tint_color(self, color: Color, opacity: float = 0.25) -> Color:
        """Return `color` blended into the background, so that text on it stays readable."""
        return self.background.blend(color, opacity)


_palettes: dict[str, Palette] = {}  # by theme name, since `Theme` is unhashable


def get_palette(theme: Theme) -> Palette:
    if theme.name not in _palettes:
        _palettes[theme.name] = _create_palette(theme)
    return _palettes[theme.name]


def _create_palette(theme: Theme) -> Palette:
    if theme.ansi:  # ANSI colors cannot be blended, so keep only the terminal's background
        palette = get_palette(DARK if theme.dark else LIGHT)
        return replace(palette, background=palette.background._replace(ansi=-1))
    variables = theme.to_color_system().generate()
    background, foreground = (Color.parse(variables[name]) for name in ("background", "foreground"))
    surface, line, muted = (background.blend(foreground, factor) for factor in (0.07, 0.36, 0.62))
    hues = ("primary", "secondary", "accent", "success", "warning", "error")
    text_colors = (Color.parse(variables[f"text-{hue}"]) for hue in hues)
    return Palette(background, surface, line, muted, foreground, *text_colors)
