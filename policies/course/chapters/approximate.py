"""Beyond tables: approximation, traces, policy gradient, DQN and self-play."""

import math

from engine import Maze
from engine.environments.maze import is_book_board
from engine.mazes.cells import Cell
from policies.course.challenges.design import Goal, LayoutChallenge
from policies.course.challenges.duel import LevelDuel, RealTimeDuel
from policies.course.challenges.tuning import RETURN, SCORE, STEPS, DebugChallenge, TuneChallenge
from policies.course.chapter import Chapter, ClassExperiment

_APPROXIMATION = Chapter(
    title="Approximation",
    reading="Sutton and Barto, chapters 9 and 10",
    introduction="A car's position and speed never repeat exactly, so no table can hold them. Tile "
    "coding covers them with overlapping grids, and a value is the sum of a few weights. What is "
    "learned in one state then carries over to its neighbours.",
    equation=("Q(S, A) = w · x(S, A)", "w ← w + α δ x(S, A)"),
    notation="w holds the weights, x is 1 for each active tile and 0 elsewhere, and δ is the TD "
    "error.",
    figure_ids=("10.2",),
    challenges=(
        RealTimeDuel(
            id="mountain-car",
            title="Up the hill",
            task="The engine is too weak to drive straight up. Reach the flag in fewer steps than "
            "an agent that has practised for 500 episodes. ← and → push, and - slows the clock.",
            hint="Always push the way that the car is already moving, and switch as it turns.",
            explanation="The car must first move away from the goal to gain energy. The agent is "
            "told only −1 a step, and finds the same trick by trial and error.",
            environment="mountain-car",
            recipe="sarsa",
            settings={"episodes": 500},
            speed=20,
            margins={
                "reach the flag": -math.inf,
                "in fewer steps than it": 1,
                "in 30 fewer": 30,
            },
        ),
        DebugChallenge(
            id="narrow-tiles",
            title="The slow learner",
            task="After 100 episodes, SARSA should get the car up the hill in under 200 steps. "
            "This one needs over three times as many. One setting is wrong. Find it.",
            hint="How many other states does one update teach it about?",
            explanation="With 60 tiles a side, each covers so little that the agent is back to a "
            "huge table. Wide tiles generalize, and many tilings keep the detail.",
            environment="mountain-car",
            recipe="sarsa",
            settings={"episodes": 100, "step_size": 0.5, "tiles": 60, "max_moves": 1000},
            adjustable=("step_size", "discount", "epsilon", "tilings", "tiles"),
            metric=STEPS,
            seed_count=5,
            thresholds=(200,),
            judges_end=True,
        ),
    ),
)

_TRACES = Chapter(
    title="Eligibility traces",
    reading="Sutton and Barto, chapter 12",
    introduction="Each weight keeps a trace of how recently it was used, which fades by γλ a step. "
    "Every TD error then updates all weights in proportion to their traces. That blends every n at "
    "once, and nothing has to wait.",
    equation=("z ← γ λ z + x(S, A)", "w ← w + α δ z"),
    notation="z holds a trace for each weight in w, x marks the active tiles, and δ is the TD "
    "error.",
    figure_ids=("12.10",),
    challenges=(
        TuneChallenge(
            id="trace-decay",
            title="A long memory",
            task="SARSA(λ) has only 20 episodes on the hill. Choose λ and the step size to spend "
            "the fewest steps on them.",
            hint="An episode lasts hundreds of steps, and a trace about 1/(1 − λ). Try values just "
            "below 1.",
            explanation="With λ near 0.95, one error corrects the last twenty steps. At 1 traces "
            "never fade, and a late error disturbs states that had nothing to do with it.",
            environment="mountain-car",
            recipe="sarsa-lambda",
            settings={"episodes": 20, "trace_decay": 0.0, "max_moves": 1000},
            adjustable=("trace_decay", "step_size"),
            limits={"step_size": (0.05, 1.5)},
            metric=STEPS,
            seed_count=10,
            thresholds=(400, 300, 265),
        ),
    ),
)

_POLICY_GRADIENT = Chapter(
    title="Policy gradient",
    reading="Sutton and Barto, chapter 13",
    introduction="Skip the action values, and adjust the policy itself: make an action more likely "
    "when the return after it was good. Such a policy can settle on any mixture of actions, which "
    "is the best that can be done when different states look alike.",
    equation=("θ ← θ + α [G − b(S)] ∇ log π(A|S)",),
    notation="θ holds the weights of the policy π, G is the return after action A, and b is a "
    "baseline.",
    figure_ids=("13.1", "13.2"),
    challenges=(
        TuneChallenge(
            id="reinforce-baseline",
            title="Better than expected",
            task="In a short corridor all states look alike, and the best policy goes right 59% of "
            "the time. Help REINFORCE earn more over its first 200 episodes.",
            hint="A larger step size alone makes some runs collapse. Reduce the noise first, and "
            "then try one that is forty times as large.",
            explanation="Every return here is negative, so every action taken is discouraged. A "
            "baseline asks only if it was better than usual, which allows far larger steps.",
            environment="short-corridor",
            recipe="reinforce",
            settings={
                "episodes": 200,
                "step_size": 0.00005,
                "baseline": False,
                "value_step_size": 0.02,
            },
            adjustable=("step_size", "baseline"),
            limits={"step_size": (0.00001, 0.01)},
            metric=RETURN,
            seed_count=20,
            thresholds=(-40, -25, -18),
        ),
    ),
)

_DQN = Chapter(
    title="Deep Q-networks",
    reading="Zai and Brown, chapter 3",
    introduction="DQN is Q-learning with a neural network for a table. It learns from a replay "
    "buffer of old steps, and takes its targets from a delayed copy of itself. It can handle "
    "boards that it has never seen, if they are like those that it has.",
    equation=("target = R + γ maxₐ Q_target(S', a)", "loss = (target − Q(S, A))²"),
    notation="Q_target is the delayed copy of the network Q.",
    exercise_names=("dqn-loss",),
    challenges=(
        LayoutChallenge(
            id="defeat-network",
            title="Fool the network",
            task="The book's network has practised on 15,000 boards with one goal, one pit and "
            "one wall, and solves over 90%. Draw a maze that can be solved, but not by it.",
            hint="Look for arrows that point at each other, and move the start there with p. It "
            "is weakest where the route must first lead away from the goal.",
            explanation="It learned patterns in the boards that it was shown, and not how to "
            "search. Unfamiliar boards fool it easily, and so do rare ones that need a detour.",
            opponent=("fast", {"episodes": 15_000, "until": None}),
            maze=Maze.parse("W...\nP..+\n....\n..-."),
            conditions=(
                Goal("it misses the goal", lambda it: it.last_cell != Cell.GOAL),
                Goal("3 walls and pits at most", lambda it: it.obstacle_count <= 3),
                Goal("1 goal, 1 pit and 1 wall", lambda it: is_book_board(it.maze)),
            ),
        ),
        DebugChallenge(
            id="stale-target",
            title="Stuck at one step",
            task="This DQN should solve the book's board from every start. It learns the cell "
            "beside the goal, and little else. One setting is wrong. Find it.",
            hint="Values travel back from the goal through the targets. Where do those come from, "
            "in a run of only about 400 updates?",
            explanation="The target network was never refreshed, so the targets came from random "
            "weights. Each copy lets the goal's value travel about one more step.",
            environment="maze",
            recipe="fast",
            settings={"episodes": 4000, "until": None, "mode": "player", "copy_every": 1000},
            adjustable=("learning_rate", "discount", "epsilon", "batch", "copy_every"),
            limits={"batch": (1, 512), "copy_every": (1, 1000)},
            metric=SCORE,
            seed_count=2,
            thresholds=(0.8,),
            judges_end=True,
        ),
    ),
    experiments=(
        ClassExperiment(
            "Watch a network find the way",
            "The book's first network learns one 4x4 board, whose goal is 7 moves away. Does it "
            "know the way after 10 episodes? After 1,000?",
            "After 10 episodes all five networks fail, and after 1,000 all take the 7-move route. "
            "Open one in Watch and move the goal. Did it learn mazes, or this maze?",
            "maze",
            (("book", {"episodes": 10}), ("book", {})),
        ),
        ClassExperiment(
            "Does replay help?",
            "A DQN plays 128 random boards at once, until it is perfect. How many more episodes "
            "does it need without its replay buffer: none, twice as many, or ten times as many?",
            "About twice as many. 128 games at once already give a varied batch, so replay helps "
            "mostly with the last, rare boards. Would one seed have shown you that?",
            "maze",
            (("fast", {}), ("fast", {"replay": False})),
        ),
    ),
)

_SELF_PLAY = Chapter(
    title="Self-play",
    reading="Sutton and Barto, sections 1.5 and 16.1",
    introduction="In a game, the agent can be its own opponent, and that opponent improves exactly "
    "as fast as it does. Nobody shows it a good move: there are only wins and losses. The danger "
    "is that it learns only the positions that it likes to play.",
    equation=("V(S) ← V(S) + α [V(S') − V(S)]",),
    notation="V is a position's chance of a win, and S' the position after the next greedy move.",
    challenges=(
        LevelDuel(
            id="tictactoe",
            title="Beat the young table",
            task="Each level of tic-tac-toe in Play is the same value table, later in its "
            "training. Climb as far as you can.",
            hint="A table is weakest in positions that it has seldom seen. Set up two threats at "
            "once; v shows what it believes.",
            explanation="The table starts with the values of finished games, so it always takes a "
            "win. Those must spread backwards, game by game, before it avoids a trap.",
            environment="tictactoe",
            game="play",
            levels=(1, 2, 4),
        ),
        TuneChallenge(
            id="self-play-coverage",
            title="Know every position",
            task="The score is the share of all tic-tac-toe positions that the table plays "
            "perfectly. Raise it, with only 2,000 games of self-play.",
            hint="It cannot learn a position that it never meets. Which settings show it more "
            "positions, and which make one game count for eight?",
            explanation="Two greedy players repeat the same few games. Random starts cover the "
            "rest, and symmetry shares each lesson among up to eight positions.",
            environment="tictactoe",
            recipe="book",
            settings={"episodes": 2000},
            adjustable=("epsilon", "step_size", "random_starts", "symmetry"),
            limits={"step_size": (0.05, 1)},
            metric=SCORE,
            seed_count=3,
            thresholds=(0.85, 0.93, 0.98),
            judges_end=True,
        ),
        LevelDuel(
            id="connect-four",
            title="Climb Connect Four",
            task="The final opponent is told only the rules, and learns the rest by playing "
            "against itself. Each win in Play brings a stronger level.",
            hint="Take the middle column, which is part of the most lines, and build two threats "
            "that one move cannot stop.",
            explanation="No table could hold this game. It learns values for small patterns of "
            "cells and adds them up: approximation, TD and self-play together.",
            environment="connect-four",
            game="connect-four",
            levels=(1, 3, 5),
        ),
    ),
    experiments=(
        ClassExperiment(
            "Draws prove nothing",
            "Four tables learn tic-tac-toe with more and more exploration, and each ends up "
            "drawing every game against itself. How many of them play perfectly?",
            "Only the one with random starts. The others know little of the positions that good "
            "play avoids. Open the book's in Play, and press b to beat it.",
            "tictactoe",
            (
                ("book", {"epsilon": 0.0}),
                ("book", {}),
                ("book", {"epsilon": 0.3}),
                ("book", {"epsilon": 0.1, "random_starts": True}),
            ),
        ),
    ),
)

CHAPTERS = (_APPROXIMATION, _TRACES, _POLICY_GRADIENT, _DQN, _SELF_PLAY)
