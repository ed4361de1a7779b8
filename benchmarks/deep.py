"""The deep algorithms' default recipes, judged on Gymnasium's own environments."""

import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

from benchmarks import deep_peers as peers
from benchmarks.measuring import BenchmarkRow, format_spread, measure_peak_megabytes, run_training
from policies import load
from policies.core.policy import Policy
from policies.policy_file import read_run

FIRST_SEED = 200  # tuning used seeds below this
SEED_COUNT = int(os.environ.get("DEEP_SEEDS", 10))
SLOW_PEER_SEED_COUNT = int(os.environ.get("PEER_SEEDS", 3))


class Peer(NamedTuple):
    name: str
    measure_seconds: Callable[[float, int], float]  # of a return and a seed
    target_return: float
    target_ratio: float
    seed_count: int = SLOW_PEER_SEED_COUNT


def get_action_selector(policy: Policy) -> Callable[[Any], Any]:
    return partial(policy.model.select_actions, policy.weights)


def measure_saved_return(policy_path: str, gym_id: str) -> float:
    return peers.measure_return(get_action_selector(load(policy_path)), gym_id)


def find_seconds_to_reach(run: dict[str, Any], gym_id: str, target: float) -> float:
    """Return `seconds` at the first checkpoint of `run` that reaches `target`."""
    saved = read_run(run["policy"])
    for checkpoint in saved.history:
        if peers.has_reached(get_action_selector(checkpoint.policy), gym_id, target):
            return saved.metrics["seconds"][saved.metrics["updates"] >= checkpoint.info.updates][0]
    return math.inf


def report_runs(
    line: str,
    gym_id: str,
    target: float,
    *peer_list: Peer,
    max_seconds: float = math.inf,
    seed_count: int = SEED_COUNT,
) -> Iterator[BenchmarkRow]:
    """Run `train LINE` on each seed, by turns with each peer, and report returns and times."""
    runs, peer_seconds = [], {peer: [] for peer in peer_list if peer.seed_count}
    for index in range(seed_count):
        started = perf_counter()
        run = run_training(line, FIRST_SEED + index)
        runs.append(run | {"command_seconds": perf_counter() - started})
        for peer, seconds in peer_seconds.items():
            if (index + 1) * peer.seed_count // seed_count > len(seconds):  # evenly spread
                seconds.append(peer.measure_seconds(peer.target_return, len(seconds)))

    returns = [measure_saved_return(run["policy"], gym_id) for run in runs]
    count = sum(each >= target for each in returns)
    name, detail = f"{line}: seeds at {target:g}", format_spread(returns, "")
    yield BenchmarkRow(name, count, f" of {len(runs)}", detail, at_least=len(runs))
    for key, limit in (("seconds", max_seconds), ("command_seconds", math.inf)):
        times = [run[key] for run in runs]
        yield BenchmarkRow(f"  {key}", median(times), " s", format_spread(times, ""), at_most=limit)
    for peer, seconds in peer_seconds.items():
        times = [run["seconds"] for run in runs]
        if peer.target_return < target:  # we pass it on the way
            times = [find_seconds_to_reach(run, gym_id, peer.target_return) for run in runs]
        yield BenchmarkRow(
            f"  to {peer.target_return:g}, against {peer.name}",
            median(seconds) / median(times),
            "x",
            f"ours {format_spread(times, ' s')}, theirs {format_spread(seconds, ' s')}",
            at_least=peer.target_ratio,
        )


def measure_cartpole_ppo() -> Iterator[BenchmarkRow]:
    peer = Peer("Stable-Baselines3", peers.CARTPOLE_PPO.measure_seconds, 475, 10, SEED_COUNT)
    yield from report_runs("cartpole --recipe ppo", "CartPole-v1", 475, peer)


def measure_pendulum() -> Iterator[BenchmarkRow]:
    rltools = Peer("RLtools", peers.measure_rltools_seconds, -175, 2, SEED_COUNT)
    ppo = Peer("Stable-Baselines3", peers.PENDULUM_PPO.measure_seconds, -175, 25)
    yield from report_runs("pendulum", "Pendulum-v1", -175, rltools, ppo)


def measure_pendulum_sac() -> Iterator[BenchmarkRow]:
    peer = Peer("Stable-Baselines3", peers.PENDULUM_SAC.measure_seconds, -175, 5)
    yield from report_runs("pendulum --recipe sac", "Pendulum-v1", -175, peer)


def measure_acrobot() -> Iterator[BenchmarkRow]:
    peer = Peer("Stable-Baselines3", peers.ACROBOT_DQN.measure_seconds, -85, 50)
    yield from report_runs("acrobot", "Acrobot-v1", -85, peer)


def measure_lunar_lander() -> Iterator[BenchmarkRow]:
    peer = Peer("Stable-Baselines3", peers.LUNAR_LANDER_PPO.measure_seconds, 200, 40)
    yield from report_runs("lunar-lander", "LunarLander-v3", 250, peer, max_seconds=30)


def measure_continuous_car() -> Iterator[BenchmarkRow]:
    gym_id = "MountainCarContinuous-v0"
    yield from report_runs(f"gym:{gym_id}", gym_id, 90, max_seconds=30)


def measure_dqn_control() -> Iterator[BenchmarkRow]:
    for environment, gym_id, target in (
        ("acrobot", "Acrobot-v1", -90),
        ("mountain-car", "MountainCar-v0", -120),
        ("gym:Taxi-v4", "Taxi-v4", 7),
    ):
        yield from report_runs(f"{environment} --recipe dqn", gym_id, target, max_seconds=60)


def measure_deep_memory() -> Iterator[BenchmarkRow]:
    for line, step_count in (("pendulum", 100_000), ("lunar-lander", 60_000)):
        short, long = (
            measure_peak_megabytes(f"train {line} --steps {step_count * factor}")
            for factor in (1, 10)
        )
        yield BenchmarkRow(f"{line}: memory", long, " MiB", at_most=600)
        yield BenchmarkRow("  at ten times the steps", long / short, "x", at_most=1.1)


ALL = (
    measure_cartpole_ppo,
    measure_pendulum,
    measure_pendulum_sac,
    measure_acrobot,
    measure_lunar_lander,
    measure_continuous_car,
    measure_dqn_control,
    measure_deep_memory,
)
