"""How each environment is drawn. An environment that has no line here is shown as text."""

from pkgutil import resolve_name

from engine.environments.interfaces import BaseTask, Discrete
from policies.core.specs import EnvironmentSpec
from tui.views.base import View
from tui.views.game import GameView
from tui.views.text import TextView

_GRID = "tui.views.grid:GridView"
_CAR = "tui.views.mountain_car:MountainCarView"
_PENDULUM = "tui.views.pendulum:PendulumView"
_ACROBOT = "tui.views.acrobot:AcrobotView"
_POLE = "tui.views.cartpole:CartPoleView"

# By the id of an environment or, failing that, by one of its capabilities.
VIEWS = {
    "maze": "tui.views.maze:MazeView",
    "game": "tui.views.game:GameView",
    "tictactoe": "tui.views.tictactoe:TicTacToeView",
    "connect-four": "tui.views.connect_four:ConnectFourView",
    "gridworld": _GRID,
    "small-gridworld": _GRID,
    "windy-gridworld": _GRID,
    "cliff-walking": _GRID,
    "blackjack": "tui.views.blackjack:BlackjackView",
    "random-walk": "tui.views.random_walk:RandomWalkView",
    "bandit": "tui.views.bandit:BanditView",
    "maximization-bias": "tui.views.maximization_bias:MaximizationBiasView",
    "short-corridor": "tui.views.short_corridor:ShortCorridorView",
    "mountain-car": _CAR,
    "gym:MountainCar-v0": _CAR,
    "cartpole": _POLE,
    "gym:CartPole-v0": _POLE,
    "gym:CartPole-v1": _POLE,
    "pendulum": _PENDULUM,
    "gym:Pendulum-v1": _PENDULUM,
    "acrobot": _ACROBOT,
    "gym:Acrobot-v1": _ACROBOT,
    "lunar-lander": "tui.views.lunar_lander:LunarLanderView",
}


def get_view_class(environment: EnvironmentSpec) -> type[View]:
    keys = (environment.id, *environment.provides)
    entry_point = next((VIEWS[key] for key in keys if key in VIEWS), None)
    if (gym := environment.gym) and not entry_point:
        is_grid = (
            gym.model
            and isinstance(space := gym.observations.space, Discrete)
            and space.columns > 1
        )
        entry_point = _GRID if is_grid else "tui.views.gym:GymView"
    return resolve_name(entry_point) if entry_point else TextView


def create_view(environment: EnvironmentSpec, task: BaseTask) -> View:
    return get_view_class(environment)(task)


def create_game_view(environment: EnvironmentSpec, task: BaseTask) -> GameView:
    """Create the view of an `environment` that is known to be a two-player game."""
    view = create_view(environment, task)
    assert isinstance(view, GameView)
    return view


def create_episode_view(environment: EnvironmentSpec, task: BaseTask) -> TextView:
    """Create the view of an `environment` that is known not to be a two-player game."""
    view = create_view(environment, task)
    assert isinstance(view, TextView)
    return view
