import pickle
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

from policies.core.code_errors import UserCodeError
from policies.training import train
from policies.training.sweep import run_sweep
from policies.user_code.source import AgentFile

AGENT = """
{top_level}
class Agent:
    def __init__(self, observation_space, action_space, rng):
        pass

    def select_action(self, observation, greedy):
        {select_action}

    def update(self, *transition):
        {update}
"""


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def format_agent(top_level="", select_action="return 0", update="pass"):
    return AGENT.format(top_level=top_level, select_action=select_action, update=update)


def create_agent(path):
    return AgentFile.read_file(path).load_class()(None, None, None)


def sweep_first_step(agents, seeds):
    """Up gives -1 and right, into the cliff, gives -100."""
    plot = run_sweep("cliff-walking", agents, {}, seeds=seeds, episodes=1, max_moves=1)
    return [series.y[0] for series in plot.series]


@pytest.mark.parametrize(
    ("statement", "helper_path"),
    [
        ("import config", "config.py"),
        ("import importlib; config = importlib.import_module('config')", "config.py"),
        ("from tools import config", "tools/config.py"),
        ("import sys; sys.path.append(__file__ + '.lib'); import config", "{}.py.lib/config.py"),
    ],
)
def test_each_agent_of_a_sweep_has_its_own_helper_modules(statement, helper_path):
    for name, action in (("a", 0), ("b", 3)):
        write_files(
            {
                f"{name}/{name}.py": format_agent(statement, "return config.ACTION"),
                f"{name}/{helper_path.format(name)}": f"ACTION = {action}",
            }
        )
    assert sweep_first_step(["a/a.py", "b/b.py"], seeds=2) == [-1, -100]


def test_no_state_of_a_helper_module_lasts_from_seed_to_seed():
    code = format_agent("import table", "return table.action", "table.action = 3")
    write_files({"a.py": code, "table.py": "action = 0"})
    assert sweep_first_step(["a.py"], seeds=3) == [-1]


def test_an_edited_helper_module_is_read_again():
    for action in (1, 2):
        code = format_agent("from config import ACTION", "return ACTION")
        write_files({"a.py": code, "config.py": f"ACTION = {action}"})
        run = train("cliff-walking", "a.py", episodes=1, max_moves=1)
        assert run.agent.select_action(0, True) == action


@pytest.mark.parametrize("name", ["policies", "engine", "tui", "tests", "click", "notebook_module"])
def test_a_helper_module_may_have_a_name_that_is_taken(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "notebook_module", ModuleType("notebook_module"))
    original = __import__(name)
    write_files(
        {
            "a.py": format_agent(f"import {name}, other", f"return other.read() + {name}.ACTION"),
            "other.py": f"def read():\n    from {name} import ACTION\n    return ACTION",
            f"{name}.py": "ACTION = 1",
        }
    )
    assert train("cliff-walking", "a.py", episodes=1, max_moves=1).agent.select_action(0, True) == 2
    assert sys.modules[name] is original


def test_a_helper_package_may_be_named_like_ours():
    write_files(
        {
            "a.py": format_agent("import policies.models", "return policies.models.ACTION"),
            "policies/__init__.py": "",
            "policies/models.py": "from .training import ACTION",
            "policies/training.py": "ACTION = 2",
        }
    )
    assert create_agent("a.py").select_action(0, True) == 2


def test_a_late_import_finds_the_agents_own_module_after_another_is_loaded():
    code = format_agent("", "import config; config.count += 1; return config.count")
    write_files({"a/a.py": code, "a/config.py": "count = 0"})
    write_files({"b/b.py": code, "b/config.py": "count = 10"})
    agents = [create_agent("a/a.py"), create_agent("b/b.py")]
    assert [agent.select_action(0, True) for agent in agents * 2] == [1, 11, 2, 12]


def test_other_agents_and_plain_directories_hide_no_library():
    code = format_agent("import random, numpy, click", "return random.Random, numpy.e, click.echo")
    write_files({"click.py": code, "random.py": code, "numpy/notes.txt": ""})
    assert create_agent("click.py").select_action(0, True)[1] == pytest.approx(2.71828, abs=1e-5)


def test_a_pickle_names_a_helper_module_as_plain_python_does():
    code = format_agent("import network", "return network.Network")
    write_files({"a.py": code, "network.py": "class Network: pass"})
    assert pickle.dumps(create_agent("a.py").select_action(0, True), 0).startswith(b"cnetwork\n")


def test_a_file_that_parses_arguments_gets_its_defaults(monkeypatch):
    monkeypatch.setattr(sys, "argv", arguments := ["rlbook-tui", "check", "--action", "1"])
    parsing = (
        "import argparse; parser = argparse.ArgumentParser(); "
        "parser.add_argument('--action', default=2); ACTION = parser.parse_args().action"
    )
    code = format_agent(parsing, "import options; return ACTION + options.ACTION")
    write_files({"a.py": code, "options.py": parsing})
    assert create_agent("a.py").select_action(0, True) == 4
    assert sys.argv is arguments


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
@pytest.mark.parametrize("name", ["a.py", "helper.py"])
def test_a_file_that_is_not_utf8_is_named(name, encoding):
    write_files({"a.py": format_agent("import helper"), "helper.py": "\n\n"})
    Path(name).write_text(Path(name).read_text() + "# café", encoding)
    with pytest.raises(UserCodeError, match=rf"^{name} is not UTF-8 text; save it"):
        create_agent("a.py")


def test_a_byte_order_mark_is_accepted():
    Path("a.py").write_text(format_agent("", "return 'é'"), "utf-8-sig")
    assert create_agent("a.py").select_action(0, True) == "é"


def test_a_traceback_through_an_import_has_only_the_users_frames():
    write_files({"a.py": format_agent("import engine"), "engine.py": "1 // 0"})
    with pytest.raises(UserCodeError, match=r"a\.py, line 2: ZeroDivisionError") as raised:
        create_agent("a.py")
    lines = [line for line in raised.value.traceback.splitlines() if "File" in line]
    assert [Path(line.split('"')[1]).name for line in lines] == ["a.py", "engine.py"]


def test_torch_is_seeded_even_if_the_file_is_the_first_to_import_it():
    mock_torch = "seed = None\ndef manual_seed(value):\n    global seed\n    seed = value"
    write_files({"torch.py": mock_torch, "a/a.py": format_agent("import torch; print(torch.seed)")})
    script = (
        "from policies.user_code.global_generators import seed_global_generators\n"
        "from policies.user_code.source import AgentFile\n"
        "seed_global_generators(7); AgentFile.read_file('a/a.py').load_class()"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "7\n"


def test_runs_that_differ_only_in_a_helper_module_are_not_repeats():
    write_files({"a.py": format_agent("import config", "return config.ACTION")})
    digests = []
    for action in (0, 1, 0):
        write_files({"config.py": f"ACTION = {action}"})
        run = train("cliff-walking", agent="a.py", episodes=1, max_moves=1)
        digests.append(run.info.agent_digest)
    assert digests[0] == digests[2] != digests[1]
