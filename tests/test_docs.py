import doctest
import re
import subprocess

import pytest

from tests.support import COMMAND, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_python_examples_run_as_shown():
    page = ROOT / "docs" / "python.md"
    for line in re.findall(r"^rlbook-tui (.*)", page.read_text("utf-8"), re.MULTILINE):
        subprocess.run([COMMAND, *line.split()], check=True, capture_output=True)
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted > 20
    assert result.failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).is_file()
        if anchor:
            headings = re.findall(
                r"(?m)^#+ (.*)", (page.parent / target).read_text("utf-8").lower()
            )
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
