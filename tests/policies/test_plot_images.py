"""Users' labels in exported images. These tests need only the fonts that come with matplotlib."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.font_manager import fontManager

from policies.core.plot import Plot, PlotPanel, PlotSeries
from policies.storage import plot_fonts
from policies.storage.plot_export import export_plot

pytestmark = pytest.mark.filterwarnings("error:Glyph")  # matplotlib's warning of a box

STIX_CHARACTER = "\N{SCRIPT SMALL G}"  # DejaVu Sans lacks it
UNASSIGNED_CHARACTER = "\u0378"


def export_labels(*labels):
    """Return the warning and the SVG, which has a comment for each text that it draws."""
    x = np.arange(2.0)
    series = tuple(PlotSeries("Return", label, x, x, x, 1) for label in labels)
    warning = export_plot(Plot("Title", "", (PlotPanel("Return", "Episode"),), series), "a.svg")
    return warning, Path("a.svg").read_text(encoding="utf-8")


def test_underscores_and_dollar_signs_stay_text():
    labels = ["_agent.py", "_nolegend_", r"$\unknown{$"]
    warning, svg = export_labels(*labels)
    assert warning is None
    assert all(f"<!-- {label} -->" in svg for label in labels)


def test_a_character_that_the_default_font_lacks_comes_from_another():
    assert len(plot_fonts.select_fonts([STIX_CHARACTER]).families) == 2
    warning, svg = export_labels(STIX_CHARACTER)
    assert warning is None
    assert f"<!-- {STIX_CHARACTER} -->" in svg


def test_a_character_without_a_font_appears_as_a_code_with_a_warning():
    warning, svg = export_labels(f"a{UNASSIGNED_CHARACTER}")
    assert r"such as \u0378" in warning
    assert r"<!-- a\u0378 -->" in svg
    assert "No installed font" in svg


def test_fonts_that_were_installed_or_removed_since_matplotlib_listed_them(monkeypatch):
    paths = [font.fname for font in fontManager.ttflist if font.name == "STIXGeneral"]
    fonts = [font for font in fontManager.ttflist if font.name == plot_fonts.DEFAULT_FAMILY]
    removed_font = replace(fonts[0], name="Removed", fname="removed.ttf")
    monkeypatch.setattr(fontManager, "ttflist", [*fonts, removed_font])
    monkeypatch.setattr(plot_fonts, "findSystemFonts", lambda: paths)
    assert plot_fonts.select_fonts([STIX_CHARACTER]).families[1:] == ["STIXGeneral"]
