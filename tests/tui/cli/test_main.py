"""How an exception that no command handles ends the program."""

from unittest.mock import Mock

import pytest

from tui.cli.listing import list_registry


def test_an_eof_error_is_not_reported_as_an_interruption(run_command, monkeypatch):
    monkeypatch.setattr(list_registry, "callback", Mock(side_effect=EOFError("Ran out of input")))
    with pytest.raises(EOFError, match="Ran out of input"):
        run_command("list")


def test_a_keyboard_interrupt_exits_with_status_130(run_command, monkeypatch):
    monkeypatch.setattr(list_registry, "callback", Mock(side_effect=KeyboardInterrupt))
    assert run_command("list", status=130) == ""
