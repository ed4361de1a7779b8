"""Every environment and algorithm. One file and one line here add either.

An entry point is "module:Class", imported on first use. An algorithm fits an environment that
provides all the capabilities that it requires, where "a|b" stands for either:

    control     episodes in which the agent selects actions, through `Task.create_environment`
    box-control the same, with actions from a `Box` in place of `Discrete` ones
    discrete    `Discrete` observations
    continuous  `Box` observations
    model       a `TabularModel` as `task.model`, with the step limit `task.max_steps`
    prediction  a small model with a fixed policy to evaluate: `task.fixed_policy`, or a random one
    maze        a `MazeSet`, through `MazeSetTask`
    bandit      episodes of one action, with no state
    aliased     different states give the same observation, so the best policy can be stochastic
    mirror      two actions, which swap their effects when the observation is negated
    game        a two-player `Game`, through `GameTask`
    game-tree   a game that is small enough to enumerate, through `SmallGameTask`
    bitboards   Connect Four, whose rules compiled code applies through `engine.games.bitboards`
"""

import os
import re
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from engine import InputError
from policies.core.gym_arguments import EnvKwargs
from policies.core.gym_description import PREFIX, BoxObservations, GymDescription
from policies.core.specs import AlgorithmSpec, EnvironmentSpec
from policies.gym.cartpole import CARTPOLE
from policies.gym.lunar_lander import LUNAR_LANDER
from policies.presets.maze import OWN_MAZE_RECIPE

ENVIRONMENTS: dict[str, EnvironmentSpec] = {}
ALGORITHMS: dict[str, AlgorithmSpec] = {}
# By Gymnasium's id, the module or file that the user has named for it, which saved runs then use.
_NAMED_MODULES: dict[str, str] = {}
_FILE_NAME = re.compile(rf"(?!{PREFIX})(.+\.py):?(\w*)")


def register_environment(id: str, *args: Any, **kwargs: Any) -> None:
    """Takes the fields of `EnvironmentSpec`."""
    ENVIRONMENTS[id] = EnvironmentSpec(id, *args, **kwargs)


def register_algorithm(id: str, *args: Any, **kwargs: Any) -> None:
    """Takes the fields of `AlgorithmSpec`."""
    ALGORITHMS[id] = AlgorithmSpec(id, *args, **kwargs)


def _name_gym_presets(gym: GymDescription, observation_kind: str) -> str:
    if gym.id == "Taxi-v4" and gym.model == "deterministic":
        return "TAXI"
    return "BOX_ACTIONS" if gym.box_actions else (gym.model or observation_kind).upper()


def create_gym_spec(gym: GymDescription) -> EnvironmentSpec:
    is_continuous = isinstance(gym.observations, BoxObservations)
    kind = "continuous" if is_continuous else "discrete"
    return EnvironmentSpec(
        PREFIX + gym.id,
        "policies.gym.task:GymTask",
        ("box-control" if gym.box_actions else "control", kind, *["model"] * bool(gym.model)),
        f"Gymnasium's {gym.id}.",
        title=gym.id,
        default_recipe="ppo" if is_continuous or gym.box_actions else "q-learning",
        evaluator="policies.evaluation."
        + ("model:ModelEvaluator" if gym.model else "sampled:SampledEvaluator"),
        policy="policies.gym.policy:GymPolicy",
        presets=f"policies.presets.gym:{_name_gym_presets(gym, kind)}",
        score_meaning="from random or stalling to " + ("best" if gym.model else "threshold"),
        gym=gym,
        gym_module=_NAMED_MODULES.get(gym.id, ""),
    )


def is_environment_name(name: str) -> bool:
    """Return whether `name` has the form of an argument of `find_environment`."""
    return name in ENVIRONMENTS or name.startswith(PREFIX) or bool(_FILE_NAME.fullmatch(name))


def find_environment(id: str, env_kwargs: EnvKwargs | None = None) -> EnvironmentSpec:
    """Return the environment `id`, with the keyword arguments `env_kwargs` if it is Gymnasium's.

    For "gym:ID", "gym:MODULE:ID" or "FILE.py[:CLASS]" this runs the environment's code. So `id`
    must come from the user; a saved run has `RunInfo.environment_spec`.
    """
    if match := _FILE_NAME.fullmatch(id):
        path = Path(os.path.expanduser(match[1])).absolute()  # noqa: PTH111 (pathlib's can raise)
        id = f"{PREFIX}{path}:{resolve_name('policies.gym.modules:find_file_id')(path, match[2])}"
    if id.startswith(PREFIX):
        module, _, gym_id = id.removeprefix(PREFIX).rpartition(":")
        describe_environment = resolve_name("policies.gym.inspection:describe_environment")
        gym = describe_environment(gym_id, module, env_kwargs or {})
        if module:
            _NAMED_MODULES[gym.id] = module
        return create_gym_spec(gym)
    if id not in ENVIRONMENTS:
        choices = ", ".join([*ENVIRONMENTS, f"{PREFIX}ID", "FILE.py"])
        raise InputError(f"there is no environment {id!r}; choose from {choices}")
    if env_kwargs:
        gym = ENVIRONMENTS[id].gym
        raise InputError(
            f"{id} takes no --env-arg or env_kwargs, which are for {PREFIX}ID; "
            + (f"use {PREFIX}{gym.id}" if gym else "it has settings instead")
        )
    return ENVIRONMENTS[id]


def resolve_environment(environment: str | EnvironmentSpec) -> EnvironmentSpec:
    """Return `environment` itself or, if it is an id, the result of `find_environment`."""
    return find_environment(environment) if isinstance(environment, str) else environment


def list_games() -> list[str]:
    """Return the ids of the two-player games."""
    return [id for id, environment in ENVIRONMENTS.items() if "game" in environment.provides]


_register_maze = partial(
    register_environment,
    provides=("control", "discrete", "model", "maze"),
    evaluator="policies.mazes.evaluator:MazeTaskEvaluator",
    policy="policies.mazes.policy:MazePolicy",
    warnings="policies.mazes.warnings:list_warnings",
    algorithm_configs=(("dqn", "policies.mazes.q_functions:MazeNetworkConfig"),),
)
_register_maze(
    "maze",
    "engine.environments.maze:MazeTask",
    summary="Reach the goal in few moves, and avoid the pits.",
    default_recipe="fast",
    layout_recipe=OWN_MAZE_RECIPE,
    presets="policies.presets.maze:PRESETS",
    derived_defaults="policies.mazes.defaults:derive_defaults",
)
register_small_game = partial(
    register_environment,
    provides=("game", "game-tree"),
    default_recipe="td-self-play",
    evaluator="policies.games.tables.evaluator:TableEvaluator",
    policy="policies.games.tables.policy:TablePolicy",
    score_meaning="positions played perfectly",
)
register_small_game(
    "tictactoe",
    "engine.games.tictactoe:TicTacToeTask",
    summary="Three in a row, learned by playing against itself.",
    title="tic-tac-toe",
    default_recipe="fast",
    presets="policies.presets.tictactoe:PRESETS",
)
register_environment(
    "connect-four",
    "engine.games.connect_four:ConnectFourTask",
    ("game", "bitboards"),
    "Four in a row: too many positions for a table, learned by self-play.",
    title="Connect Four",
    default_recipe="fast",
    evaluator="policies.games.connect_four.evaluator:ConnectFourEvaluator",
    policy="policies.games.connect_four.policy:ConnectFourPolicy",
    presets="policies.presets.connect_four:PRESETS",
    score_meaning="optimal moves, without search",
)
register_environment(
    "bandit",
    "engine.environments.bandit:BanditTask",
    ("bandit",),
    "Ten arms with unknown mean rewards: find the best while pulling it.",
    default_recipe="ucb",
    evaluator="policies.evaluation.bandit:BanditEvaluator",
    score_meaning="from a random arm to the best",
)
register_environment(
    "gridworld",
    "engine.environments.gridworld:GridworldTask",
    ("control", "discrete", "model", "prediction"),
    "A 5x5 grid with two cells that pay and teleport, and no end.",
    evaluator="policies.evaluation.model:ModelEvaluator",
    presets="policies.presets.finite:GRIDWORLD",
)
register_environment(
    "small-gridworld",
    "engine.environments.small_gridworld:SmallGridworldTask",
    ("control", "discrete", "model", "prediction"),
    "A 4x4 grid: reach either of two corners.",
    evaluator="policies.evaluation.model:ModelEvaluator",
    presets="policies.presets.finite:SMALL_GRIDWORLD",
)
register_environment(
    "blackjack",
    "engine.environments.blackjack:BlackjackTask",
    ("control", "discrete", "model", "prediction"),
    "Hit or stick, against a dealer with an infinite deck.",
    default_recipe="monte-carlo-es",
    evaluator="policies.evaluation.model:ModelEvaluator",
    presets="policies.presets.finite:BLACKJACK",
)
register_environment(
    "random-walk",
    "engine.environments.random_walk:RandomWalkTask",
    ("discrete", "model", "prediction"),
    "A walk with no choices: predict how it ends.",
    default_recipe="n-step-td",
    evaluator="policies.evaluation.model:ModelEvaluator",
)
register_environment(
    "windy-gridworld",
    "engine.environments.windy_gridworld:WindyGridworldTask",
    ("control", "discrete", "model", "prediction"),
    "Cross a grid against an upward wind.",
    evaluator="policies.evaluation.model:ModelEvaluator",
    presets="policies.presets.finite:LARGE_GRIDWORLD",
)
register_environment(
    "cliff-walking",
    "engine.environments.cliff_walking:CliffWalkingTask",
    ("control", "discrete", "model", "prediction"),
    "The shortest route runs along the edge of a cliff.",
    evaluator="policies.evaluation.model:ModelEvaluator",
    presets="policies.presets.finite:LARGE_GRIDWORLD",
)
register_environment(
    "maximization-bias",
    "engine.environments.maximization_bias:MaximizationBiasTask",
    ("control", "discrete"),
    "Noisy rewards make the worse of two actions look better.",
    default_recipe="double-q-learning",
    evaluator="policies.evaluation.model:ModelEvaluator",
)
_register_maze(
    "dyna-maze",
    "engine.environments.dyna_mazes:DynaMazeTask",
    summary="A small maze whose only reward is at the goal.",
    default_recipe="dyna-q",
    presets="policies.presets.dyna:DYNA_MAZE_PRESETS",
)
_register_maze(
    "blocking-maze",
    "engine.environments.dyna_mazes:BlockingMazeTask",
    summary="A maze whose wall moves and blocks the route.",
    default_recipe="dyna-q-plus",
    presets="policies.presets.dyna:BLOCKING_MAZE_PRESETS",
)
_register_maze(
    "shortcut-maze",
    "engine.environments.dyna_mazes:ShortcutMazeTask",
    summary="A maze whose wall moves and opens a shortcut.",
    default_recipe="dyna-q-plus",
    presets="policies.presets.dyna:SHORTCUT_MAZE_PRESETS",
)
register_environment(
    "mountain-car",
    "engine.environments.mountain_car:MountainCarTask",
    ("control", "continuous"),
    "Rock an underpowered car back and forth until it climbs the hill.",
    default_recipe="fast",
    presets="policies.presets.mountain_car:PRESETS",
    score_meaning="from stalling to a return of -110",
)
register_environment(
    "short-corridor",
    "engine.environments.short_corridor:ShortCorridorTask",
    ("control", "discrete", "aliased"),
    "Three cells that look alike, so that the best policy is stochastic.",
    default_recipe="reinforce",
    evaluator="policies.evaluation.short_corridor:ShortCorridorEvaluator",
    warnings="policies.evaluation.short_corridor:list_warnings",
)
register_environment(
    "cartpole",
    "policies.gym.cartpole:CartPoleTask",
    ("control", "continuous", "mirror"),
    "Balance a pole on a cart for 500 steps: Gymnasium's CartPole-v1.",
    default_recipe="dqn",
    policy="policies.gym.policy:GymPolicy",
    presets="policies.presets.gym:CARTPOLE",
    gym=CARTPOLE,
)
register_environment(
    "pendulum",
    "engine.environments.pendulum:PendulumTask",
    ("box-control", "continuous"),
    "Swing a pendulum up and hold it there, with a torque of any size.",
    default_recipe="ppo",
    presets="policies.presets.control:PENDULUM",
    score_meaning="from random play to a return of -175",
)
register_environment(
    "acrobot",
    "engine.environments.acrobot:AcrobotTask",
    ("control", "continuous"),
    "Swing a chain of two links above a line, with a motor at the joint alone.",
    default_recipe="ppo",
    presets="policies.presets.control:ACROBOT",
    score_meaning="from stalling to a return of -100",
)
register_environment(
    "lunar-lander",
    "policies.gym.lunar_lander:LunarLanderTask",
    ("control", "continuous"),
    "Land between two flags with three engines: Gymnasium's LunarLander-v3.",
    default_recipe="ppo",
    policy="policies.gym.policy:GymPolicy",
    presets="policies.presets.control:LUNAR_LANDER",
    score_meaning="from random play to a return of 200",
    gym=LUNAR_LANDER,
)

register_algorithm(
    "q-learning",
    "policies.algorithms.tabular.q_learning:QLearning",
    ("control",),
    "Learns action values from the best next action.",
)
register_algorithm(
    "sarsa",
    "policies.algorithms.tabular.sarsa:Sarsa",
    ("control",),
    "Learns action values from the next action that it really takes.",
)
register_algorithm(
    "expected-sarsa",
    "policies.algorithms.tabular.expected_sarsa:ExpectedSarsa",
    ("control",),
    "Learns action values from the average next action.",
)
register_algorithm(
    "monte-carlo",
    "policies.algorithms.tabular.monte_carlo:MonteCarlo",
    ("control",),
    "Learns action values from whole episodes, once they end.",
    loss_name="Return error²",
)
register_algorithm(
    "monte-carlo-es",
    "policies.algorithms.tabular.monte_carlo_es:MonteCarloES",
    ("control", "model"),
    "Averages the returns of greedy episodes that start with a random state and action.",
    loss_name="Return error²",
)
register_algorithm(
    "double-q-learning",
    "policies.algorithms.tabular.double_q_learning:DoubleQLearning",
    ("control",),
    "Q-learning with two estimates: one selects the next action, and the other evaluates it.",
    presets="policies.presets.double_q_learning:SETTINGS",
)
register_algorithm(
    "n-step-sarsa",
    "policies.algorithms.tabular.n_step_sarsa:NStepSarsa",
    ("control",),
    "SARSA that learns from the next n rewards before it uses an estimate.",
)
register_algorithm(
    "sarsa-lambda",
    "policies.algorithms.tabular.sarsa_lambda:SarsaLambda",
    ("control",),
    "SARSA that passes each error back to recent steps by eligibility traces.",
)
register_algorithm(
    "dyna-q",
    "policies.algorithms.tabular.dyna_q:DynaQ",
    ("discrete", "control"),
    "Planning with a learned model: Q-learning on real and on simulated steps.",
)
register_algorithm(
    "dyna-q-plus",
    "policies.algorithms.tabular.dyna_q_plus:DynaQPlus",
    ("discrete", "control"),
    "Planning with a learned model, and a bonus for actions that it has not tested lately.",
)
register_algorithm(
    "reinforce",
    "policies.algorithms.tabular.reinforce:Reinforce",
    ("control",),
    "Learns action probabilities from whole episodes, by policy gradient.",
    loss_name="Return error²",
    presets="policies.presets.policy_gradient:REINFORCE",
)
register_algorithm(
    "actor-critic",
    "policies.algorithms.tabular.actor_critic:ActorCritic",
    ("control",),
    "Learns action probabilities at every step, from the TD error of learned state values.",
    presets="policies.presets.policy_gradient:ACTOR_CRITIC",
)
register_algorithm(
    "dqn",
    "policies.algorithms.deep.dqn:DQN",
    ("control",),
    "A neural network that learns action values.",
    config="policies.algorithms.deep.dqn:MLPConfig",
    loss_name="Loss",
)
_register_policy_gradient = partial(
    register_algorithm,
    requires=("control|box-control",),
    excludes=("maze",),
    loss_name="Critic's loss",
)
_register_policy_gradient(
    "neural-reinforce",
    "policies.algorithms.deep.reinforce:NeuralReinforce",
    summary="A network that learns action probabilities from whole episodes.",
)
_register_policy_gradient(
    "a2c",
    "policies.algorithms.deep.a2c:A2C",
    summary="An actor network that learns every few steps, from a critic network's advantages.",
)
_register_policy_gradient(
    "ppo",
    "policies.algorithms.deep.ppo:PPO",
    summary="An actor-critic that reuses each rollout, but clips how far its policy moves.",
)
register_algorithm(
    "sac",
    "policies.algorithms.deep.sac:SAC",
    ("box-control",),
    "Learns continuous actions from a replay buffer, and keeps them as random as it can.",
    loss_name="Critics' loss",
)
register_algorithm(
    "pqn",
    "policies.algorithms.deep.pqn:PQN",
    ("control",),
    "Deep Q-learning from many parallel episodes, with no replay buffer or target network.",
    excludes=("maze",),
    loss_name="Loss",
)
register_algorithm(
    "planner",
    "policies.algorithms.deep.dqn:DQN",
    ("maze",),
    "A network with planning built in, which learns how cells behave and solves mazes of any size.",
    config="policies.mazes.q_functions:PlannerConfig",
    loss_name="Loss",
)
register_algorithm(
    "policy-evaluation",
    "policies.algorithms.tabular.policy_evaluation:PolicyEvaluation",
    ("model",),
    "Planning with a model: computes the values of a fixed policy.",
    loss_name="Change²",
    samples_episodes=False,
)
register_algorithm(
    "policy-iteration",
    "policies.algorithms.tabular.policy_iteration:PolicyIteration",
    ("model",),
    "Planning with a model: evaluates a policy and makes it greedy, in turn.",
    loss_name="Change²",
    samples_episodes=False,
)
register_algorithm(
    "value-iteration",
    "policies.algorithms.tabular.value_iteration:ValueIteration",
    ("model",),
    "Planning with a model: backs up each state from its best action.",
    loss_name="Change²",
    samples_episodes=False,
)
register_algorithm(
    "monte-carlo-prediction",
    "policies.algorithms.tabular.monte_carlo_prediction:MonteCarloPrediction",
    ("prediction",),
    "Learns the state values of a fixed policy from whole episodes.",
    loss_name="Return error²",
)
register_algorithm(
    "n-step-td",
    "policies.algorithms.tabular.n_step_td:NStepTD",
    ("prediction",),
    "Learns the state values of a fixed policy from the next n rewards; n = 1 is TD(0).",
)
register_algorithm(
    "epsilon-greedy",
    "policies.algorithms.bandits.epsilon_greedy:EpsilonGreedy",
    ("bandit",),
    "Pulls the arm that looks best, or sometimes any arm.",
    loss_name="Reward error²",
)
register_algorithm(
    "ucb",
    "policies.algorithms.bandits.ucb:UCB",
    ("bandit",),
    "Pulls the arm with the highest upper confidence bound.",
    loss_name="Reward error²",
)
register_algorithm(
    "gradient-bandit",
    "policies.algorithms.bandits.gradient_bandit:GradientBandit",
    ("bandit",),
    "Learns a preference for each arm by gradient ascent.",
    loss_name="Reward error²",
)
register_algorithm(
    "thompson",
    "policies.algorithms.bandits.thompson:Thompson",
    ("bandit",),
    "Pulls each arm with the probability that it is the best.",
    loss_name="Reward error²",
)
register_algorithm(
    "td-self-play",
    "policies.algorithms.self_play.td_self_play:TDSelfPlay",
    ("game-tree",),
    "Two value tables that learn by playing each other.",
)
register_algorithm(
    "n-tuple-td",
    "policies.algorithms.self_play.n_tuple_learner:NTupleTD",
    ("bitboards",),
    "Values of small patterns of cells, learned by self-play.",
)
