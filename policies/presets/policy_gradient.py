"""The settings of the policy-gradient methods that differ from their defaults, by environment."""

from engine.settings import Value

Settings = dict[str, Value]

# Long early episodes have returns so large that one update can make the policy deterministic, after
# which it never explores again. A low `max_moves` bounds them, and the baseline supplies the rest.
_GRID: Settings = dict(episodes=100_000, step_size=0.0006, value_step_size=0.01, max_moves=50)
_BLACKJACK: Settings = dict(step_size=0.05, value_step_size=0.01)
_CARTPOLE: Settings = dict(episodes=1000, until=1.0, tilings=4, tiles=4)

REINFORCE: dict[str, Settings] = {
    "short-corridor": dict(episodes=20_000, step_size=2**-13, value_step_size=2**-10),
    "cliff-walking": _GRID,
    "windy-gridworld": _GRID,
    "blackjack": _BLACKJACK,
    "mountain-car": dict(episodes=20_000, step_size=0.0005, value_step_size=0.003, max_moves=200),
    "cartpole": _CARTPOLE | dict(step_size=0.03, value_step_size=0.05),
}

# With a faster critic, the actor settles on a longer route.
_SLOW_CRITIC: Settings = dict(episodes=20_000, step_size=0.02, value_step_size=0.02)

ACTOR_CRITIC: dict[str, Settings] = {
    # No setting solves this task. These are slow enough to show the policy passing the best one.
    "short-corridor": dict(episodes=1000, step_size=0.002, value_step_size=0.01),
    "maze": _SLOW_CRITIC | dict(discount=0.95),
    "cliff-walking": _SLOW_CRITIC,
    "windy-gridworld": _SLOW_CRITIC,
    "blackjack": _BLACKJACK,
    "mountain-car": dict(step_size=0.03, value_step_size=0.3),
    "cartpole": _CARTPOLE | dict(step_size=0.3, value_step_size=0.3, initial_value=100.0),
}
