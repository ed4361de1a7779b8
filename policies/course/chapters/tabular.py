"""Learning tables from experience: Monte Carlo, TD, n-step methods and planning."""

import math

from engine.mazes.gallery import GALLERY
from policies.course.challenges.duel import EpisodeDuel, LevelDuel
from policies.course.challenges.prediction import PredictChallenge
from policies.course.challenges.tuning import (
    RETURN,
    STEPS,
    VALUE_ERROR,
    DebugChallenge,
    TuneChallenge,
)
from policies.course.chapter import Chapter, ClassExperiment

_MONTE_CARLO = Chapter(
    title="Monte Carlo",
    reading="Sutton and Barto, chapter 5",
    introduction="Without the rules, play and keep score. A Monte Carlo method waits for the end "
    "of an episode, and moves each estimate towards the return that really followed. It needs no "
    "model, but it learns only about what it tries, and only from episodes that end.",
    equation=("V(S) ← V(S) + α [G − V(S)]",),
    notation="G is the return that followed state S, and α the step size.",
    figure_ids=("5.1", "5.2"),
    exercise_names=("discounted-returns", "monte-carlo"),
    challenges=(
        PredictChallenge(
            id="monte-carlo-update",
            title="After the episode",
            task="A random walk has ended. It passed through state S, received R on the next "
            "step, and then the return from S'. What is the new V(S)?",
            hint="The target is the whole return, R + γ × the return from S'. Move V(S) by α of "
            "the way towards it.",
            explanation="The target is what really happened, so it is unbiased but noisy: one "
            "lucky walk pulls every state that it visited the same way.",
            environment="random-walk",
            recipe="monte-carlo-prediction",
            settings={"step_size": 0.2},
            result="new V(S)",
            tolerance=0.015,
            skipped_steps=(10, 60),
        ),
        DebugChallenge(
            id="unreachable-reward",
            title="The agent that never wins",
            task="Monte Carlo control should learn a small maze, whose goal is seven moves "
            "away, within 500 episodes. One setting is wrong. Find it.",
            hint="The return never rises above −5. Has this agent ever seen the goal's reward?",
            explanation="Its episodes were cut off after five moves, two short of the goal. No "
            "method can learn from a reward that it never receives.",
            environment="maze",
            recipe="monte-carlo",
            settings={
                "episodes": 500,
                "step_size": 0.1,
                "epsilon": 0.2,
                "epsilon_floor": None,
                "discount": 0.95,
                "max_moves": 5,
            },
            adjustable=("step_size", "discount", "epsilon", "max_moves", "initial_value"),
            limits={"max_moves": (1, 1000)},
            metric=RETURN,
            seed_count=20,
            thresholds=(-3.5,),
            judges_end=True,
        ),
    ),
)

_TEMPORAL_DIFFERENCE = Chapter(
    title="Temporal difference",
    reading="Sutton and Barto, chapter 6",
    introduction="Why wait for the end? After one step, the reward plus the next estimate is "
    "already a better guess than the last one. SARSA takes that estimate from the action that it "
    "will really take, and Q-learning from the best one. On a cliff, that matters.",
    equation=("δ = R + γ maxₐ Q(S', a) − Q(S, A)", "Q(S, A) ← Q(S, A) + α δ"),
    notation="δ is Q-learning's TD error. SARSA has Q(S', A') in place of the maximum.",
    figure_ids=("example-6.2", "example-6.5", "example-6.6", "6.5"),
    exercise_names=("sarsa", "q-learning", "expected-sarsa", "double-q-learning"),
    challenges=(
        PredictChallenge(
            id="q-learning-update",
            title="Be Q-learning",
            task="Q-learning has taken action A in state S, received R and arrived in S'. What is "
            "the new Q(S, A)?",
            hint="The target is R + γ × the greatest Q(S', ·). Move Q(S, A) by α of the way to it.",
            explanation="The target uses the best next action, whichever the agent then takes. So "
            "Q-learning learns the greedy policy's values even while it explores.",
            environment="cliff-walking",
            recipe="q-learning",
            result="new Q(S, A)",
            skipped_steps=(200, 600),
        ),
        PredictChallenge(
            id="next-arrow",
            title="The next arrow",
            task="An arrow shows a state's best action. Q-learning has just followed the arrow of "
            "S (▲) to S' (●), and will update that action's value. Where will the arrow point?",
            hint="Only the value of the action taken changes, by α × (R + γ × max Q(S', ·) − its "
            "old value). Does it fall below the second best?",
            explanation="Values start at 0 and every step costs, so an action that is tried looks "
            "worse than the others. The arrows keep turning until the values are true.",
            environment="windy-gridworld",
            recipe="q-learning",
            result="new Q(S, A)",
            asks_action=True,
            skipped_steps=(200, 600),
        ),
        EpisodeDuel(
            id="windy-walk",
            title="Against the wind",
            task="In the middle columns a wind blows you upwards, one cell for each arrow "
            "below. Walk to the goal with the arrow keys, in as few steps as Q-learning.",
            hint="You cannot reach the goal from the left. Go past it, to where the air is still, "
            "and come back from below.",
            explanation="The best route passes the goal and turns back. The agent has no idea of "
            "distance to mislead it, only values that were passed back step by step.",
            environment="windy-gridworld",
            recipe="q-learning",
            margins={"reach the goal": -math.inf, "at most 4 steps behind": -4, "match it": 0},
        ),
        TuneChallenge(
            id="cliff-return",
            title="Stay off the cliff",
            task="One action in ten is random, and you cannot change that. Choose the algorithm "
            "and its step size to earn the most over 200 episodes beside the cliff.",
            hint="One of the three averages over its next action instead of sampling it. With no "
            "noise in its target, how large can its step size be?",
            explanation="Both SARSAs allow for their own random moves, and keep off the edge. "
            "Expected SARSA's target has no noise here, so even a step size of 1 is safe.",
            environment="cliff-walking",
            recipe="q-learning",
            recipe_choices=("q-learning", "sarsa", "expected-sarsa"),
            settings={"episodes": 200, "epsilon": 0.1, "step_size": 0.1},
            adjustable=("step_size",),
            limits={"step_size": (0.05, 1)},
            metric=RETURN,
            seed_count=20,
            thresholds=(-70, -52, -35),
        ),
    ),
    experiments=(
        ClassExperiment(
            "Q-learning against SARSA",
            "Both learn to pass a cliff, with the same step size, and one move in five is random. "
            "Which finds the shorter route, and which falls less often while it learns?",
            "Q-learning takes the 13-move route along the edge, and falls far more often. SARSA "
            "keeps further in. Which is the better agent if it must go on exploring?",
            "maze",
            (("q-learning", {"step_size": 0.1}), ("sarsa", {})),
            GALLERY["cliff-walk"],
        ),
    ),
)

_N_STEP = Chapter(
    title="n-step methods",
    reading="Sutton and Barto, chapter 7",
    introduction="TD looks one step ahead, and Monte Carlo all the way. Between them lies a dial: "
    "add up n real rewards, and estimate the rest. A larger n carries news back faster, and brings "
    "more noise with it. The best n is usually at neither end.",
    equation=("G = R₁ + γ R₂ + … + γⁿ⁻¹ Rₙ + γⁿ V(Sₙ)", "V(S) ← V(S) + α [G − V(S)]"),
    notation="Sₙ is the state n steps after S.",
    figure_ids=("7.2",),
    challenges=(
        PredictChallenge(
            id="n-step-update",
            title="Four steps later",
            task="4-step SARSA took action A in state S four steps ago. The rewards since then are "
            "summed below, and it is now about to take A' in S'. What is the new Q(S, A)?",
            hint="The target is the discounted rewards + γⁿ × Q(S', A'). Move α of the way to it.",
            explanation="Four real rewards replace part of an estimate that may be wrong. Each "
            "update comes late, but it carries news four states back instead of one.",
            environment="windy-gridworld",
            recipe="n-step-sarsa",
            settings={"step_size": 0.5, "n": 4},
            result="new Q(S, A)",
            skipped_steps=(200, 600),
        ),
        TuneChallenge(
            id="best-n",
            title="Turn the dial",
            task="Learn the values of a 19-state random walk from only 10 episodes. Choose n and "
            "the step size for the least error.",
            hint="The two settings interact: the larger n is, the smaller the best step size.",
            explanation="With n = 1, news moves about one state an episode. With a large n, every "
            "state gets the same noisy return. About four steps is the best trade here.",
            environment="random-walk",
            recipe="n-step-td",
            settings={"episodes": 10, "states": 19, "initial_value": 0.0, "step_size": 0.1},
            adjustable=("n", "step_size"),
            limits={"n": (1, 100), "step_size": (0.05, 1)},
            metric=VALUE_ERROR,
            seed_count=50,
            thresholds=(0.4, 0.32, 0.27),
        ),
    ),
)

_PLANNING = Chapter(
    title="Planning",
    reading="Sutton and Barto, chapter 8",
    introduction="An agent that remembers what each action did has a model, and can practise in "
    "it. Dyna-Q makes several imagined updates for each real step. A model can go out of date, so "
    "Dyna-Q+ adds a bonus for actions that it has not tried lately.",
    equation=("R, S' ← Model(S, A)", "Q(S, A) ← Q(S, A) + α δ"),
    notation="δ is Q-learning's TD error for that imagined step. Dyna-Q+ adds κ √τ to R, for an "
    "action that was last tried τ steps ago.",
    figure_ids=("8.2", "8.4", "8.5"),
    exercise_names=("dyna-q",),
    challenges=(
        TuneChallenge(
            id="planning-budget",
            title="Think before you walk",
            task="Real steps are expensive. Get Dyna-Q through a maze ten times in as few as "
            "you can, with at most five planning updates for each.",
            hint="With planning, most steps go into the first, blind search. The goal pays 1: what "
            "if untried actions looked promising, and tried ones lost that look at once?",
            explanation="Planning spreads the first reward, but cannot find it. With optimistic "
            "values and a large step size, it also steers the search to untried actions.",
            environment="dyna-maze",
            recipe="dyna-q",
            settings={"episodes": 10, "planning_steps": 0},
            adjustable=("planning_steps", "step_size", "epsilon", "initial_value"),
            limits={"planning_steps": (0, 5), "step_size": (0.05, 1), "initial_value": (0, 1)},
            metric=STEPS,
            seed_count=20,
            thresholds=(160, 100, 60),
        ),
        DebugChallenge(
            id="restless-planner",
            title="The restless planner",
            task="Dyna-Q+ should settle on a route of about 20 steps, and this one wanders for "
            "thousands. The goal pays 1. One setting is wrong. Find it.",
            hint="It plans with an invented reward on every step, and the goal pays only once. "
            "What do the invented ones add up to?",
            explanation="Each bonus is only about 0.1, but they never end. Their discounted sum is "
            "about 3, so wandering is worth more than the goal's 1.",
            environment="dyna-maze",
            recipe="dyna-q-plus",
            settings={"episodes": 30, "step_size": 0.5, "planning_steps": 10, "bonus": 0.01},
            adjustable=("step_size", "discount", "epsilon", "planning_steps", "bonus"),
            limits={"step_size": (0.05, 1), "planning_steps": (5, 20), "bonus": (0, 0.1)},
            metric=STEPS,
            seed_count=10,
            thresholds=(25,),
            judges_end=True,
        ),
        LevelDuel(
            id="race",
            title="Race the planner",
            task="A network with planning built in runs mazes that it has never seen. Reach the "
            "goal first, in Race. Each level is larger, and the agent faster.",
            hint="The clock starts with your first step, so plan the whole route before you move.",
            explanation="You did what it does: spend computation on a model before acting. It "
            "passes values back from the goal, cell by cell, as value iteration does.",
            environment="maze",
            maze=GALLERY["four-rooms"],
            game="race",
            page="race",
            levels=(1, 3, 5),
        ),
    ),
)

CHAPTERS = (_MONTE_CARLO, _TEMPORAL_DIFFERENCE, _N_STEP, _PLANNING)
