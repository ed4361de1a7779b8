"""Every key binding names an action that exists."""

from pkgutil import resolve_name

import pytest

from tui.app import PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_binding_of_a_page_has_its_action(page):
    page_class = resolve_name(page.class_path)
    actions = {binding.action.partition("(")[0] for binding in page_class.BINDINGS}
    assert [name for name in actions if not hasattr(page_class, f"action_{name}")] == []
