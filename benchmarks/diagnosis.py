"""`diagnose`, on six correct agents and on faults that are written into them."""

from collections.abc import Iterator
from pathlib import Path
from time import process_time
from typing import NamedTuple

from benchmarks.measuring import BenchmarkRow
from policies.core.code_errors import UserCodeError
from policies.diagnosis.ladder import PROBE_SECONDS, diagnose_agent
from policies.user_code.source import AgentFile

DIRECTORY = Path(__file__).parent / "agents"


class Fault(NamedTuple):
    agent: str
    right: str
    wrong: str
    cause: str  # what the likely cause must say


STEP, PAST, TRUNCATION = "self.optimizer.step()", "past termination", "truncation taken"
FAULTS = (
    Fault("q_table", "0 if terminated else", "0 if False else", PAST),
    Fault("q_table", "if terminated else", "if terminated or truncated else", TRUNCATION),
    Fault("q_table", "self.discount * next_value", "next_value", "missing discount"),
    Fault("q_table", ".argmax()", ".argmin()", "argmin"),
    Fault("q_table", "self.rng.random() < self.epsilon", "False", "no exploration"),
    Fault("q_table", "].max()", "].mean()", "its best action"),
    Fault("dqn", ".squeeze(1)", "", "broadcast"),
    Fault("dqn", "% 200 == 0", "== 0", "never copied"),
    Fault("dqn", " * ~dones", "", PAST),
    Fault("dqn", "terminated))", "terminated or truncated))", TRUNCATION),
    Fault("dqn", STEP, "pass", "missing optimizer step"),
    Fault("dqn", "Adam(self.network", "Adam(self.target", "another network's"),
    Fault("double_dqn", "= self.rewards[rows] +", "= -self.rewards[rows] +", "flipped sign"),
    Fault("double_dqn", "fast.data, 0.02", "slow.data, 0.02", "never copied"),
    Fault("reinforce", "loss = -(", "loss = (", "flipped sign"),
    Fault("reinforce", "each + self.gamma * total", "each", "later reward"),
    Fault("actor_critic", "0 if terminated else", "0 if False else", PAST),
    Fault("actor_critic", "self.critic += 0.1", "self.critic += 0.0", "critic does not learn"),
    Fault("ppo", "-gains.mean()", "gains.mean()", "flipped sign"),
    Fault("ppo", "- old[rows])", "- old[rows, None])", "broadcast"),
)
# These were first run after the probes and their explanations were finished.
UNSEEN_FAULTS = (
    Fault("q_table", "+= 0.1 * error", "-= 0.001 * error", "flipped sign"),
    Fault("q_table", "self.q[next_observation].max()", "self.q[next_observation, action]", "just"),
    Fault("dqn", "loss.backward()", "pass", "backward is missing"),
    Fault("dqn", "self.target(next_states)", "self.target(states)", "next state's value"),
    Fault("dqn", "self.network(states)", "self.network(next_states)", "swapped with next_obs"),
    Fault("double_dqn", "l1_loss(values, targets)", "l1_loss(values, targets[:, 0])", "broadcast"),
    Fault("double_dqn", "1 - terminated", "1 - (terminated or truncated)", TRUNCATION),
    Fault("reinforce", STEP, "pass", "missing optimizer step"),
    Fault("actor_critic", "self.actor += ", "self.actor -= ", "flipped sign"),
    Fault("ppo", "next_values * ~terminated", "next_values", PAST),
)


def diagnose_code(
    agent: str, right: str = "", wrong: str = "", seconds: float = PROBE_SECONDS
) -> str:
    """Return the failure of the agent called `agent`, with `wrong` in place of `right`."""
    code = (path := DIRECTORY / f"{agent}.py").read_text()
    assert right in code
    try:
        *_, diagnosis = diagnose_agent(
            AgentFile(path, code.replace(right, wrong).encode()), seconds
        )
    except UserCodeError as error:
        return str(error)
    return diagnosis.failure


def measure_diagnosis() -> Iterator[BenchmarkRow]:
    seconds = []

    def time_diagnosis(*arguments: str) -> str:
        started = process_time()
        failure = diagnose_code(*arguments)
        seconds.append(process_time() - started)
        return failure

    agents = sorted(path.stem for path in DIRECTORY.glob("*.py"))
    accused = [agent for agent in agents if time_diagnosis(agent)]
    yield BenchmarkRow("Correct agents that it accuses", len(accused), "", str(accused), at_most=0)
    for name, faults in (("Faults", FAULTS), ("Unseen faults", UNSEEN_FAULTS)):
        failures = {fault: time_diagnosis(*fault[:3]) for fault in faults}
        wrong = [it for it, text in failures.items() if it.cause not in text.partition("cause")[2]]
        caught = 100 * sum(map(bool, failures.values())) / len(faults)
        yield BenchmarkRow(f"{name}: caught", caught, "%", at_least=90)
        detail = "; ".join(f"not {it.agent}: {it.cause}" for it in wrong)
        yield BenchmarkRow(
            "  named", 100 - 100 * len(wrong) / len(faults), "%", detail, at_least=85
        )
    yield BenchmarkRow("Slowest diagnosis", max(seconds), " s", "of CPU time", at_most=60)


ALL = (measure_diagnosis,)
