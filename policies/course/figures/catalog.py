"""The figures of Sutton and Barto's second edition, under its numbers."""

from engine.environments.tabular import MAX_EPISODE_STEPS
from engine.settings import Value
from policies.core.plot import PlotPanel
from policies.course.figures.measurements import (
    CumulativeMeasurement,
    ValueErrorMeasurement,
)
from policies.course.figures.spec import FigureSpec, Line
from policies.course.figures.tables import TableMeasurement
from policies.training.sweep_measurements import EpisodeMeasurement


def _list_powers_of_two(first: int, last: int) -> tuple[float, ...]:
    return tuple(2.0**exponent for exponent in range(first, last + 1))


_BANDIT_REWARD = PlotPanel("Average reward", "Step")
_OPTIMAL_ACTION = PlotPanel("Optimal action (%)", "Step", y_limits=(0, 100))
_RETURN = EpisodeMeasurement(("episode_return",))
_STEPS = EpisodeMeasurement(("episode_steps",))
_TABLE_DEFAULTS: dict[str, Value] = {"initial_value": 0.0, "epsilon": 0.1, "max_moves": None}
_DYNA_SETTINGS = _TABLE_DEFAULTS | {"step_size": 1.0, "discount": 0.95}
_DYNA_LINES = (Line("Dyna-Q", "dyna-q"), Line("Dyna-Q+", "dyna-q-plus"))
_CAR: dict[str, Value] = {
    "epsilon": 0.0,
    "initial_value": 0.0,
    "tilings": 8,
    "tiles": 8,
    "max_moves": None,
}
# With no step limit, an episode is still cut off in the end. Its true length is then unknown.
_CAR_STEPS = EpisodeMeasurement(("episode_steps",), MAX_EPISODE_STEPS)
_CORRIDOR_PANEL = PlotPanel("Return per episode", "Episode", reference=("Best possible", -11.66))

_BANDIT_FIGURES = (
    FigureSpec(
        id="2.2",
        title="ε-greedy action selection on the 10-armed bandit",
        caption="The greedy agent settles on one of the first arms that pay, and stays there. "
        "Exploring costs a little on every step, but finds the best arm far more often.",
        environment="bandit",
        run_count=2000,
        settings={"episodes": 1000, "step_size": None, "initial_value": 0.0},
        lines=tuple(
            Line("ε = {epsilon}", "epsilon-greedy", {"epsilon": epsilon})
            for epsilon in (0.0, 0.01, 0.1)
        ),
        measurement=EpisodeMeasurement(("episode_return", "optimal")),
        panels=(_BANDIT_REWARD, _OPTIMAL_ACTION),
    ),
    FigureSpec(
        id="2.3",
        title="Optimistic initial values",
        caption="Estimates that start too high make even a greedy agent try every arm. It does "
        "worse at first, and better later, because its exploration ends.",
        environment="bandit",
        run_count=2000,
        settings={"episodes": 1000, "step_size": 0.1},
        lines=(
            Line(
                "Initial value 5, ε = 0", "epsilon-greedy", {"initial_value": 5.0, "epsilon": 0.0}
            ),
            Line(
                "Initial value 0, ε = 0.1", "epsilon-greedy", {"initial_value": 0.0, "epsilon": 0.1}
            ),
        ),
        measurement=EpisodeMeasurement(("optimal",)),
        panels=(_OPTIMAL_ACTION,),
    ),
    FigureSpec(
        id="2.4",
        title="Upper-confidence-bound action selection",
        caption="UCB explores the arms that it is least sure of, and overtakes ε-greedy. It spikes "
        "at step 11: it has tried each arm once, all bonuses are equal, and the best sample wins.",
        environment="bandit",
        run_count=2000,
        settings={"episodes": 1000, "step_size": None, "initial_value": 0.0},
        lines=(
            Line("UCB, c = {confidence}", "ucb", {"confidence": 2.0}),
            Line("ε-greedy, ε = {epsilon}", "epsilon-greedy", {"epsilon": 0.1}),
        ),
        measurement=_RETURN,
        panels=(_BANDIT_REWARD,),
    ),
    FigureSpec(
        id="2.5",
        title="The gradient bandit, with and without a baseline",
        caption="Rewards lie around 4, so without a baseline every arm that is pulled gains "
        "preference. Subtracting the average reward removes that noise.",
        environment="bandit",
        run_count=2000,
        settings={"episodes": 1000, "mean_reward": 4.0},
        lines=tuple(
            Line(f"α = {size}, {name}", "gradient-bandit", {"step_size": size, "baseline": is_on})
            for size in (0.1, 0.4)
            for name, is_on in (("with baseline", True), ("without baseline", False))
        ),
        measurement=EpisodeMeasurement(("optimal",)),
        panels=(_OPTIMAL_ACTION,),
    ),
    FigureSpec(
        id="2.6",
        title="A parameter study of bandit algorithms",
        caption="Each point is the mean of a whole learning curve. Every method is best at an "
        "intermediate setting, and UCB peaks highest.",
        environment="bandit",
        run_count=1000,
        settings={"episodes": 1000, "initial_value": 0.0},
        lines=(
            Line(
                "ε-greedy (ε)",
                "epsilon-greedy",
                {"step_size": None},
                ("epsilon", _list_powers_of_two(-7, -2)),
            ),
            Line(
                "Gradient bandit (α)",
                "gradient-bandit",
                {"baseline": True},
                ("step_size", _list_powers_of_two(-5, 1)),
            ),
            Line("UCB (c)", "ucb", {}, ("confidence", _list_powers_of_two(-4, 2))),
            Line(
                "Optimistic greedy (initial value)",
                "epsilon-greedy",
                {"epsilon": 0.0, "step_size": 0.1},
                ("initial_value", _list_powers_of_two(-2, 2)),
            ),
        ),
        measurement=_RETURN,
        panels=(
            PlotPanel("Average reward over all steps", "ε, α, c or initial value", log_x=True),
        ),
    ),
)

_VALUE_TABLE_FIGURES = (
    FigureSpec(
        id="3.2",
        title="State values of the random policy in the gridworld",
        caption="The cell that pays 10 is worth less than 10, because it leads to the bottom edge, "
        "where random moves are penalized. The cell that pays 5 is worth more than 5.",
        environment="gridworld",
        settings={"discount": 0.9},
        lines=(Line("Random policy", "policy-evaluation"),),
        measurement=TableMeasurement(),
    ),
    FigureSpec(
        id="3.5",
        title="Optimal values and policy in the gridworld",
        caption="The optimal policy returns to the cell that pays 10 every five steps. Each step "
        "without a reward on the way there multiplies the value by the discount.",
        environment="gridworld",
        settings={"discount": 0.9},
        lines=(Line("Optimal policy", "value-iteration"),),
        measurement=TableMeasurement(shows_actions=True),
    ),
    FigureSpec(
        id="4.1",
        title="Iterative policy evaluation on a small grid",
        caption="The random policy's values spread from the terminal corners, sweep by sweep. The "
        "greedy actions are optimal after three sweeps, long before the values converge.",
        environment="small-gridworld",
        settings={"discount": 1.0},
        lines=(Line("At the end", "policy-evaluation"),),
        measurement=TableMeasurement((0, 1, 2, 3, 10), shows_actions=True),
    ),
    FigureSpec(
        id="5.1",
        title="Monte Carlo prediction in blackjack",
        caption="The policy sticks only on 20 or 21, so only those sums are worth much. Hands with "
        "a usable ace are rare, and their estimates stay noisy for longer.",
        environment="blackjack",
        run_count=1,
        settings={"episodes": 500_000, "discount": 1.0, "step_size": None},
        lines=(
            Line("Monte Carlo", "monte-carlo-prediction"),
            Line(
                "Dynamic programming",
                "policy-evaluation",
                measurement=TableMeasurement(is_reference=True),
            ),
        ),
        measurement=TableMeasurement((10_000,)),
    ),
    FigureSpec(
        id="5.2",
        title="Monte Carlo control with exploring starts in blackjack",
        caption="With a usable ace it pays to hit (H) up to 17 or 18. Without one, it pays to "
        "stick (S) early against a 2 to 6, and to hit up to 16 against any other card.",
        environment="blackjack",
        run_count=1,
        settings={"episodes": 5_000_000, "discount": 1.0},
        lines=(
            Line("Monte Carlo", "monte-carlo-es"),
            Line(
                "Dynamic programming",
                "value-iteration",
                measurement=TableMeasurement(shows_actions=True, is_reference=True),
            ),
        ),
        measurement=TableMeasurement(shows_actions=True),
    ),
)

_TABULAR_FIGURES = (
    FigureSpec(
        id="example-6.2",
        title="TD(0) and Monte Carlo on the random walk",
        caption="TD(0) learns the five values sooner than Monte Carlo at any of these step sizes. "
        "A larger step size is faster at first, and then stays noisier.",
        environment="random-walk",
        run_count=100,
        settings={
            "episodes": 100,
            "states": 5,
            "discount": 1.0,
            "initial_value": 0.5,
            "first_visit": False,
        },
        lines=(
            *(
                Line(f"{{n}}-step TD, α = {size}", "n-step-td", {"step_size": size, "n": 1})
                for size in (0.05, 0.1, 0.15)
            ),
            *(
                Line(f"Monte Carlo, α = {size}", "monte-carlo-prediction", {"step_size": size})
                for size in (0.01, 0.02, 0.03, 0.04)
            ),
        ),
        measurement=ValueErrorMeasurement(),
        panels=(PlotPanel("RMS error", "Episode"),),
    ),
    FigureSpec(
        id="example-6.5",
        title="SARSA in the windy gridworld",
        caption="The curve steepens as episodes get shorter. The shortest route takes 15 steps, "
        "but SARSA is still exploring and learning at the end, and averages over 20.",
        environment="windy-gridworld",
        run_count=100,
        settings=_TABLE_DEFAULTS | {"steps": 8000, "step_size": 0.5, "discount": 1.0},
        lines=(Line("SARSA", "sarsa"),),
        measurement=CumulativeMeasurement("episodes"),
        panels=(PlotPanel("Episodes completed", "Step"),),
    ),
    FigureSpec(
        id="example-6.6",
        title="SARSA and Q-learning on the cliff",
        caption="Q-learning learns the shortest route, along the edge, and falls off when it "
        "explores. SARSA allows for its own exploration, and earns more on a safer route.",
        environment="cliff-walking",
        run_count=50,
        settings=_TABLE_DEFAULTS | {"episodes": 500, "step_size": 0.5, "discount": 1.0},
        lines=(Line("SARSA", "sarsa"), Line("Q-learning", "q-learning")),
        measurement=_RETURN,
        panels=(PlotPanel("Return per episode", "Episode", y_limits=(-100, 0)),),
    ),
    FigureSpec(
        id="6.5",
        title="Maximization bias",
        caption="Going left loses 0.1 on average, but the maximum of ten noisy estimates is "
        "positive, so Q-learning prefers it at first. Double Q-learning is not misled.",
        environment="maximization-bias",
        run_count=1000,
        settings={
            "episodes": 300,
            "step_size": 0.1,
            "discount": 1.0,
            "epsilon": 0.1,
            "initial_value": 0.0,
        },
        lines=(Line("Q-learning", "q-learning"), Line("Double Q-learning", "double-q-learning")),
        measurement=EpisodeMeasurement(("left",)),
        panels=(
            PlotPanel(
                "Left actions from A (%)",
                "Episode",
                y_limits=(0, 100),
                reference=("Best with ε = 0.1", 5),
            ),
        ),
    ),
    FigureSpec(
        id="7.2",
        title="n-step TD on the 19-state random walk",
        caption="Each point is the mean error over a run's episodes. An intermediate n beats both "
        "one-step TD and the Monte Carlo limit, and a larger n needs a smaller step size.",
        environment="random-walk",
        run_count=100,
        settings={"episodes": 10, "states": 19, "discount": 1.0, "initial_value": 0.0},
        lines=tuple(
            Line(
                f"n = {n}",
                "n-step-td",
                {"n": n},
                ("step_size", (0.0001, 0.025, 0.05, *(tenth / 10 for tenth in range(1, 11)))),
            )
            for n in map(int, _list_powers_of_two(0, 9))
        ),
        measurement=ValueErrorMeasurement(),
        panels=(PlotPanel("Average RMS error", "Step size α", y_limits=(0.24, 0.56)),),
    ),
    FigureSpec(
        id="8.2",
        title="Dyna-Q in a maze",
        caption="Planning replays remembered steps, which carries the goal's reward back along the "
        "route. With 50 planning steps, about three episodes are enough.",
        environment="dyna-maze",
        run_count=30,
        settings=_TABLE_DEFAULTS | {"episodes": 50, "step_size": 0.1, "discount": 0.95},
        lines=tuple(
            Line(f"{count} planning steps", "dyna-q", {"planning_steps": count})
            for count in (0, 5, 50)
        ),
        measurement=_STEPS,
        panels=(PlotPanel("Steps per episode", "Episode", reference=("Shortest route", 14)),),
        first_episode=2,
        note="As in the book, episode 1 is left out: there is no reward to plan with yet.",
    ),
    FigureSpec(
        id="8.4",
        title="Dyna-Q and Dyna-Q+ in the blocking maze",
        caption="At step 1,000 the wall moves and blocks the route, so the curves go flat. The "
        "bonus for untested actions leads Dyna-Q+ to the new gap sooner.",
        environment="blocking-maze",
        run_count=50,
        settings=_DYNA_SETTINGS | {"steps": 3000, "planning_steps": 10, "bonus": 0.0001},
        lines=_DYNA_LINES,
        measurement=CumulativeMeasurement("reward"),
        panels=(PlotPanel("Cumulative reward", "Step"),),
        task_settings=("change_step",),
    ),
    FigureSpec(
        id="8.5",
        title="Dyna-Q and Dyna-Q+ in the shortcut maze",
        caption="At step 3,000 a shortcut opens. Dyna-Q's model says that the wall is still there; "
        "Dyna-Q+ tests it again, and its curve steepens.",
        environment="shortcut-maze",
        run_count=50,
        settings=_DYNA_SETTINGS | {"steps": 6000, "planning_steps": 50, "bonus": 0.001},
        lines=_DYNA_LINES,
        measurement=CumulativeMeasurement("reward"),
        panels=(PlotPanel("Cumulative reward", "Step"),),
        task_settings=("change_step",),
    ),
)

_APPROXIMATION_FIGURES = (
    FigureSpec(
        id="10.2",
        title="Semi-gradient SARSA with tile coding on Mountain Car",
        caption="Values start at 0, which is optimistic, so the car explores without any random "
        "action. The largest of these step sizes learns fastest.",
        environment="mountain-car",
        run_count=10,
        settings=_CAR | {"episodes": 500, "discount": 1.0},
        lines=tuple(
            Line("α = {step_size}/{tilings}", "sarsa", {"step_size": size})
            for size in (0.1, 0.2, 0.5)
        ),
        measurement=_CAR_STEPS,
        panels=(PlotPanel("Steps per episode", "Episode", log_y=True),),
        task_settings=("max_moves",),
    ),
    FigureSpec(
        id="12.10",
        title="SARSA(λ) with replacing traces on Mountain Car",
        caption="Each point is a mean over episodes. Traces shorten early learning a great deal, "
        "until λ and the step size α are so large that the values diverge.",
        environment="mountain-car",
        run_count=30,
        settings=_CAR | {"episodes": 50, "discount": 1.0, "accumulating_traces": False},
        lines=tuple(
            Line(
                "λ = {trace_decay}",
                "sarsa-lambda",
                {"trace_decay": decay},
                ("step_size", tuple(quarter / 4 for quarter in range(1, 8))),
            )
            for decay in (0.0, 0.5, 0.95, 0.99)
        ),
        measurement=_CAR_STEPS,
        panels=(PlotPanel("Average steps per episode", "Step size α × number of tilings"),),
        note="The book differs: 100 runs, other α, and λ = 0, 0.68, 0.84, 0.92, 0.96, 0.98, 0.99.",
        task_settings=("max_moves",),
    ),
    FigureSpec(
        id="13.1",
        title="REINFORCE on the short corridor",
        caption="All three states look alike, so the best policy is stochastic. 2^-13 finds it "
        "soonest on average. 2^-12 is lowest: a few runs overshoot, and stay at −1,000.",
        environment="short-corridor",
        run_count=100,
        settings={"episodes": 1000, "discount": 1.0, "baseline": False},
        lines=tuple(
            Line(f"α = 2^{exponent}", "reinforce", {"step_size": 2.0**exponent})
            for exponent in (-12, -13, -14)
        ),
        measurement=_RETURN,
        panels=(_CORRIDOR_PANEL,),
    ),
    FigureSpec(
        id="13.2",
        title="REINFORCE with a baseline on the short corridor",
        caption="Subtracting a learned state value lowers the variance of the gradient. That "
        "allows a much larger step size, and learning takes a fraction of the episodes.",
        environment="short-corridor",
        run_count=100,
        settings={"episodes": 1000, "discount": 1.0, "value_step_size": 2.0**-6},
        lines=(
            Line(
                "Without baseline, α = 2^-13",
                "reinforce",
                {"step_size": 2.0**-13, "baseline": False},
            ),
            Line("With baseline, α = 2^-9", "reinforce", {"step_size": 2.0**-9, "baseline": True}),
        ),
        measurement=_RETURN,
        panels=(_CORRIDOR_PANEL,),
    ),
)

FIGURES = {
    figure.id: figure
    for figure in (
        *_BANDIT_FIGURES,
        *_VALUE_TABLE_FIGURES,
        *_TABULAR_FIGURES,
        *_APPROXIMATION_FIGURES,
    )
}
