import json
import sys

import pytest

from tui.cli.main import main


@pytest.fixture
def run_command(monkeypatch, capsys):
    """Run a command in this process. Return stderr for status 2, else stdout or its JSON."""

    def run_line(line, *arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["rlbook-tui", *line.split(), *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        stdout, run_line.stderr = capsys.readouterr()
        assert (exit_info.value.code or 0) == status, run_line.stderr
        return (
            run_line.stderr if status == 2 else json.loads(stdout) if "--json" in line else stdout
        )

    return run_line
