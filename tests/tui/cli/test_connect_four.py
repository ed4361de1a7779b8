import pytest

from tests.support import save_run, train_connect_four


@pytest.fixture
def agent(home):
    return save_run(train_connect_four(), home / "agent.safetensors")


def test_train_eval_and_compete_at_connect_four(run_command, agent, monkeypatch):
    monkeypatch.setattr("tui.cli.games.MATCH_SIMULATIONS", 50)
    novice = run_command("train connect-four --episodes 10 --json")
    assert sum(novice["rates"].values()) == pytest.approx(1)
    result = run_command("eval --json", agent)
    assert novice["score"] < result["score"] < result["search_score"]
    match = run_command("compete --games 10 --simulations 0 --json", agent, novice["policy"])
    assert match["first_wins"] >= 8
    assert match["first_wins"] + match["second_wins"] + match["draws"] == 10


def test_compete_refuses_mixed_games_and_bad_counts(run_command, agent, table):
    assert "a connect-four one is needed" in run_command("compete", agent, table, status=2)
    assert "a tictactoe one is needed" in run_command("compete", table, agent, status=2)
    assert "games must be" in run_command("compete --games 0", agent, status=2)
    assert "simulations must be" in run_command("compete --simulations -1", agent, status=2)
    assert "does not search" in run_command("compete --simulations 5", table, status=2)
