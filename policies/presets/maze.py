"""The recipes of the maze."""

from engine.settings import Value
from policies.core.specs import Preset

OWN_MAZE_RECIPE = "planner"  # the default on a maze other than the book's

_BOOK_MODES = {"mode": ("static", "player", "random")}
_MAZE_TABLE: dict[str, Value] = {"episodes": 3000, "epsilon": 0.2}
_DYNA_TABLE: dict[str, Value] = {"episodes": 500, "step_size": 0.5}

PRESETS = {
    "fast": Preset(
        "dqn",
        dict(
            mode="random",
            episodes=300_000,
            until=1.0,
            epsilon=0.25,
            max_moves=16,
            learning_rate=0.015,
            final_rate=0.002,
            replay=True,
            memory=262_144,  # nearly the whole run, so that the rarest boards are still replayed
            batch=256,
            prioritised=True,
            importance_weights=False,
            target_network=True,
            copy_every=10,
            parallel=128,
            adam_beta2=0.99,
            symmetry=True,
            noise=0.0,
            init_gain=1.7,
        ),
        "The book's network, trained until it is perfect on every random board.",
        _BOOK_MODES,
    ),
    "book": Preset(
        "dqn",
        dict(epsilon=1.0, epsilon_floor=0.1, max_moves=None),
        "Zai and Brown's first DQN: one board, one update a move.",
        _BOOK_MODES,
    ),
    "replay": Preset(
        "dqn",
        dict(
            mode="random",
            episodes=5000,
            epsilon=0.3,
            max_moves=50,
            replay=True,
            target_network=True,
            noise=0.01,
        ),
        "Zai and Brown's last DQN: random boards, replay and a target network.",
        _BOOK_MODES,
    ),
    "planner": Preset(
        "planner",
        dict(
            mode="generated",
            episodes=10_000,
            until=1.0,
            epsilon=0.5,
            # Below 0.9, wandering for ever beats a pit, so a far goal is still worth the walk.
            discount=0.85,
            max_moves=20,
            learning_rate=0.05,
            replay=True,
            memory=10_000,
            batch=64,
            prioritised=True,  # in a long corridor, few moves ever come near the goal
            importance_weights=False,
            target_network=True,
            copy_every=10,
            parallel=32,
            adam_beta2=0.99,
        ),
        choices={"mode": ("static", "player", "generated")},
        unsupported=("slip", "pit_returns"),  # its backup knows only the neighbor that it faces
    ),
    "q-learning": Preset("q-learning", _MAZE_TABLE),
    "sarsa": Preset("sarsa", _MAZE_TABLE),
    "expected-sarsa": Preset("expected-sarsa", _MAZE_TABLE),
    "double-q-learning": Preset("double-q-learning", _MAZE_TABLE),
    "n-step-sarsa": Preset("n-step-sarsa", _MAZE_TABLE),
    "sarsa-lambda": Preset("sarsa-lambda", _MAZE_TABLE),
    "monte-carlo": Preset("monte-carlo", _MAZE_TABLE | dict(epsilon=1.0, epsilon_floor=0.1)),
    "dyna-q": Preset("dyna-q", _DYNA_TABLE),
    "dyna-q-plus": Preset("dyna-q-plus", _DYNA_TABLE),
    "dqn": Preset("dqn", {}, choices=_BOOK_MODES),
}
