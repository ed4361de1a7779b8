"""How an exception that no command handles ends the program."""

from itertools import count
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


def test_piped_progress_has_each_line_once_and_not_the_result(run_command, monkeypatch):
    monkeypatch.setattr("tui.cli.output.monotonic", count(step=2).__next__)  # a line is always due
    result = run_command("train tictactoe --episodes 3000").partition(", in ")[0]
    assert "episodes" in run_command.stderr
    assert result not in run_command.stderr
    run_command("train tictactoe --episodes 50 --seeds 2")
    lines = run_command.stderr.splitlines()
    assert lines.count("0 of 2 seeds done") == 1
    assert "2 of 2 seeds done" not in lines
