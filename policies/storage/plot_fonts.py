"""Selects installed fonts for a plot's text, since matplotlib's default lacks many scripts."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from matplotlib.font_manager import FontEntry, findfont, findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font

DEFAULT_FAMILY = "DejaVu Sans"  # it comes with matplotlib
_PLACEHOLDER_FAMILIES = ("Last Resort", "LastResort")  # they have a box for every character


class FontSelection(NamedTuple):
    families: list[str]  # matplotlib takes each glyph from the first that has it
    missing_characters: frozenset[str]

    def escape_text(self, text: str) -> str:
        """Return `text` with a code such as \\ud55c for each character that no font can draw."""
        return "".join(
            ascii(character)[1:-1] if character in self.missing_characters else character
            for character in _compose_characters(text)
        )

    @property
    def warning(self) -> str | None:
        if not self.missing_characters:
            return None
        example = min(self.missing_characters)
        return (
            "No installed font has some of this plot's characters, so they appear as codes, such "
            f"as {self.escape_text(example)} for {unicodedata.name(example, 'one with no name')}. "
            "Install a font that has them, and export again."
        )


def select_fonts(texts: Iterable[str]) -> FontSelection:
    """Return the default font, followed by as few others as the characters of `texts` need."""
    missing = set(_compose_characters("".join(texts))) - {"\n"}
    missing -= _find_supported_characters(findfont(DEFAULT_FAMILY), missing)
    families = [DEFAULT_FAMILY]
    coverage = {
        font.name: _find_supported_characters(font.fname, missing)
        for font in (_list_installed_fonts() if missing else ())
    }
    while any(characters & missing for characters in coverage.values()):
        families.append(max(coverage, key=lambda name: len(coverage[name] & missing)))
        missing -= coverage[families[-1]]
    return FontSelection(families, frozenset(missing))


def _compose_characters(text: str) -> str:
    """Join the parts of each character in `text`, which file names from macOS keep separate."""
    return unicodedata.normalize("NFC", text)


def _list_installed_fonts() -> list[FontEntry]:
    """Return the most regular font of each family, with sans-serif families first."""
    # matplotlib lists the fonts once, and keeps that list on disk whatever is installed later.
    for path in sorted(set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError):  # such as a font of bitmaps
            fontManager.addfont(path)

    def rank_font(font: FontEntry) -> tuple[bool, bool, bool, str]:
        is_sans_serif = "Sans" in font.name or "Gothic" in font.name
        return font.style != "normal", font.weight != 400, not is_sans_serif, font.name

    fonts: dict[str, FontEntry] = {}
    for font in sorted(fontManager.ttflist, key=rank_font):
        if not font.name.lstrip(".").startswith(_PLACEHOLDER_FAMILIES):
            fonts.setdefault(font.name, font)
    return list(fonts.values())


def _find_supported_characters(font_path: str, characters: set[str]) -> set[str]:
    try:
        font = FT2Font(font_path)
    except (OSError, RuntimeError):  # it was removed or damaged after matplotlib listed it
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}
