"""Bandits, Markov decision processes and dynamic programming."""

from engine import Maze
from engine.mazes.cells import Cell
from engine.mazes.gallery import BOOK_MAZE
from engine.settings import Value
from policies.course.challenges.design import RULE_LIMITS, Goal, LayoutChallenge, RulesChallenge
from policies.course.challenges.duel import EpisodeDuel
from policies.course.challenges.prediction import PredictChallenge
from policies.course.challenges.tuning import REWARD, TuneChallenge
from policies.course.chapter import Chapter, ClassExperiment

# With these limits, an exit at any distance in these mazes changes a value by more than θ.
_PLANNER: dict[str, Value] = {"discount": 0.9, "threshold": 1e-10}

_BANDITS = Chapter(
    title="Bandits",
    reading="Sutton and Barto, chapter 2",
    introduction="Ten levers pay noisy rewards, and you learn about one only by pulling it. Each "
    "pull spent on finding a better lever is one not spent on the best so far. ε-greedy explores "
    "at random. UCB, the upper confidence bound, gives each lever a bonus that shrinks as it is "
    "tried.",
    equation=("Q(A) ← Q(A) + [R − Q(A)] / N(A)", "UCB pulls argmax Q(a) + c √(ln t / N(a))"),
    notation="Q(a) is an arm's average reward, from N(a) of the t pulls so far, and c weighs the "
    "bonus.",
    figure_ids=("2.2", "2.3", "2.4", "2.5", "2.6"),
    exercise_names=("epsilon-greedy", "ucb"),
    challenges=(
        EpisodeDuel(
            id="beat-ucb",
            title="Out-earn UCB",
            task="UCB (upper confidence bound) pulls the arm with the highest average reward plus "
            "a bonus, which is large for an arm that it has seldom tried. You each get 100 pulls "
            "on the same ten arms. Earn more, with the keys 1 to 0.",
            hint="Try each arm once, retry the best two or three, and then stay with the leader.",
            explanation="UCB explores as if the game never ended. You know that it ends at pull "
            "100, and information is worth less the less time there is to use it.",
            environment="bandit",
            recipe="ucb",
            margins={"earn more than UCB": 1e-9, "by 10 or more": 10, "by 25 or more": 25},
            must_terminate=False,
        ),
        PredictChallenge(
            id="bandit-update",
            title="The running average",
            task="An ε-greedy agent has just pulled an arm for the N(A)th time, and received R. "
            "Its estimate Q(A) is the average of that arm's rewards. What is the new Q(A)?",
            hint="Move the old estimate towards the reward, by 1/N(A) of the gap between them.",
            explanation="New estimate = old estimate + step size × (target − old estimate). Nearly "
            "every algorithm in the course is this line, with another target.",
            environment="bandit",
            recipe="epsilon-greedy",
            settings={"epsilon": 0.5},
            result="new Q(A)",
            skipped_steps=(5, 12),
        ),
        TuneChallenge(
            id="bandit-exploration",
            title="Explore just enough",
            task="This agent wastes half of its 200 pulls on random arms. Change its settings to "
            "raise the mean reward. An empty step size means a plain average.",
            hint="Random pulls are not the only way to explore. What does a greedy agent do if it "
            "expects too much of every arm?",
            explanation="An optimistic start makes a greedy agent try arms until one meets its "
            "hopes or all are tried, and then stop. ε pays for exploring to the last pull.",
            environment="bandit",
            recipe="epsilon-greedy",
            settings={"episodes": 200, "epsilon": 0.5},
            adjustable=("epsilon", "initial_value", "step_size"),
            limits={"initial_value": (-200, 200)},
            metric=REWARD,
            seed_count=200,
            thresholds=(1.05, 1.2, 1.33),
        ),
    ),
)

_DECISION_PROCESSES = Chapter(
    title="Decision processes",
    reading="Sutton and Barto, chapter 3",
    introduction="Now actions change the state, and the agent maximizes its return: the sum of "
    "rewards, each discounted by γ for every step of delay. It does what the rewards say, which "
    "may not be what you meant. Here you write the rewards, and the agent is perfect.",
    equation=("G = R₁ + γ R₂ + γ² R₃ + …",),
    notation="G is the return, R₁ the next reward, and γ the discount, from 0 to 1.",
    figure_ids=("3.2", "3.5"),
    challenges=(
        RulesChallenge(
            id="near-exit",
            title="The near exit",
            task="The pit on the left is an exit that pays 1, and the far goal pays 10. Change the "
            "rules until the optimal agent takes the near exit. It replans at every change.",
            hint="There are two ways to make time expensive: discount the future, or charge for "
            "each step.",
            explanation="A low discount shrinks a distant reward, and a step cost taxes the walk "
            "to it. Either makes a small reward now better than a large one later.",
            maze=Maze.parse("....W...\n-.P.W.W.\n......W+"),
            settings=_PLANNER | {"step_reward": 0.0, "pit_reward": 1.0},
            exit_names={(1, 0): "near exit", (2, 7): "far exit"},
            conditions=(
                Goal("it takes the near exit", lambda it: it.get_end_probability(1, 0) > 0.5),
                Goal(
                    "exits still pay 1 and 10",
                    lambda it: not it.changed_settings & {"goal_reward", "pit_reward"},
                ),
                Goal("discount 0.9 or more", lambda it: it.get_setting("discount") >= 0.9),
            ),
        ),
        RulesChallenge(
            id="far-exit",
            title="The far exit",
            task="Both goals pay the same, and the near one lies across a bridge between pits. "
            "Change the rules until the optimal agent prefers the long way.",
            hint="A bridge is only dangerous if you can slip. A tiny risk is enough for an agent "
            "that is in no hurry.",
            explanation="The agent weighs the expected loss on the bridge against the cost of the "
            "extra steps. With free steps and γ = 0.99, even a slip of 0.01 is too much.",
            maze=Maze.parse("W---W....\n+...P.WW.\nW---W.W+."),
            settings=_PLANNER,
            exit_names={(1, 0): "near goal", (2, 7): "far goal"},
            conditions=(
                Goal("it takes the far goal", lambda it: it.get_end_probability(2, 7) > 0.5),
                Goal("slip 0.02 or less", lambda it: it.rules.slip <= 0.02),
                Goal("a pit costs 10 or less", lambda it: it.rules.pit_reward >= -10),
            ),
        ),
        RulesChallenge(
            id="cliff-edge",
            title="The cliff's edge",
            task="One move in five slips sideways, and a fall costs 100, so the optimal agent "
            "keeps away from the cliff. Make it take the shortest route, along the edge.",
            hint="Make delay hurt more than falling: a very large prize that loses much of its "
            "value with every step.",
            explanation="An optimal agent has no fear, only expected returns. When two extra steps "
            "cost more than the chance of a fall, the edge is the careful choice.",
            maze=Maze.parse("......\n......\nP.....\nW----+"),
            settings=_PLANNER | {"slip": 0.2, "pit_reward": -100.0},
            conditions=(
                Goal(
                    "it walks along the edge",
                    lambda it: it.last_cell == Cell.GOAL and len(it.steps) == 6,
                ),
                Goal("slip 0.2 or more", lambda it: it.rules.slip >= 0.2),
                Goal("a fall costs 100 or more", lambda it: it.rules.pit_reward <= -100),
            ),
        ),
        RulesChallenge(
            id="never-leave",
            title="Never leave",
            task="Change the rules until the optimal agent never ends its episode. For three "
            "stars, the goal must still pay and every ordinary step must still cost.",
            hint="Look for a reward that can be collected again and again. What if a pit did not "
            "end the episode?",
            explanation="A reward that can be repeated can beat a larger one that ends the game. "
            "Real agents find such loops too, which is called reward hacking.",
            maze=BOOK_MAZE,
            settings=_PLANNER,
            adjustable=(*RULE_LIMITS, "pit_returns"),
            conditions=(
                Goal("it never leaves", lambda it: it.end_probabilities.sum() < 0.005),
                Goal("the goal pays 10 or more", lambda it: it.rules.goal_reward >= 10),
                Goal("a step costs 1 or more", lambda it: it.rules.step_reward <= -1),
            ),
        ),
    ),
    experiments=(
        ClassExperiment(
            "You get what you reward",
            "A pit (−10) is one step to the left, and the goal (+10) is 31 steps to the right, at "
            "−1 a step. Which agent walks to the goal: the one with discount 0.8, or with 0.99?",
            "The short-sighted one. At 0.99 the walk is worth −18.6, so all five agents jump into "
            "the pit, and they are right. At 0.8 no walk can cost more than 5.",
            "maze",
            (("q-learning", {"discount": 0.8}), ("q-learning", {"discount": 0.99})),
            Maze.parse(f"-P{'.' * 30}+"),
        ),
    ),
)

_DYNAMIC_PROGRAMMING = Chapter(
    title="Dynamic programming",
    reading="Sutton and Barto, chapter 4",
    introduction="If you know the rules, you need no experience. A state is worth its next reward "
    "plus the discounted value of the state after it. Apply that to every state, sweep after "
    "sweep, and values spread out from the rewards until they are exact.",
    equation=("V(s) ← maxₐ Σ p(s', r | s, a) [r + γ V(s')]",),
    notation="p is the probability that action a in state s leads to state s' and reward r.",
    figure_ids=("4.1",),
    exercise_names=("value-iteration",),
    challenges=(
        PredictChallenge(
            id="value-backup",
            title="One backup",
            task="Value iteration is about to back up a state S. Each action pays R, and leads to "
            "a state whose value is given. What is the new V(S)?",
            hint="Work out R + γ × V(after) for the actions that look good, and take the largest.",
            explanation="This is the Bellman optimality equation, used as an assignment. When it "
            "no longer changes any state, the values are optimal.",
            environment="gridworld",
            recipe="value-iteration",
            result="new V(S)",
            skipped_steps=(25, 400),
        ),
        LayoutChallenge(
            id="rational-despair",
            title="Not worth the walk",
            task="A step costs 1, a pit costs 10, the goal pays 10, and γ is 0.99. Draw a maze in "
            "which the goal can be reached, but the optimal agent jumps into a pit.",
            hint="Beside a pit, it gives up if the goal is 21 or more steps away. You may move the "
            "start and the goal, and one long wall can do the work of many.",
            explanation="Values add up every cost on the way. Once the walk is worth less than "
            "−10, ending the episode in a pit is the best that the agent can do.",
            maze=Maze.parse("\n".join(["P-.......", *["........."] * 5, "........+"])),
            settings=_PLANNER | {"discount": 0.99},
            conditions=(
                Goal("it jumps into a pit", lambda it: it.last_cell == Cell.PIT),
                Goal("12 walls and pits at most", lambda it: it.obstacle_count <= 12),
                Goal("9 at most", lambda it: it.obstacle_count <= 9),
            ),
        ),
    ),
)

CHAPTERS = (_BANDITS, _DECISION_PROCESSES, _DYNAMIC_PROGRAMMING)
