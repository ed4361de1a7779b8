"""Two differently written solutions of each exercise, and the edits that make them wrong."""

from pathlib import Path

from policies.course.exercises.catalog import EXERCISES
from policies.course.exercises.judge import judge_agent
from policies.course.exercises.result import Mistake
from policies.user_code.source import AgentFile


def judge_code(name, code):
    return judge_agent(EXERCISES[name], AgentFile(Path("solution.py").absolute(), code.encode()))


# The first style: arrays, the given rng, and ties broken by the first action.
ARRAY_TEMPLATE = """
import numpy as np

class Agent:
    def __init__(self, observation_space, action_space, rng, step_size=0.5, discount=1.0,
                 epsilon=0.1{parameters}):
        self.q = np.zeros((observation_space.n, action_space.n))
        self.rng, self.alpha, self.gamma, self.epsilon = rng, step_size, discount, epsilon
        self.n, self.pending = action_space.n, None
        {setup}

    def draw_action(self, observation, greedy=False):
        values = self.get_action_values(observation)
        if not greedy and self.rng.random() < self.epsilon:
            return self.rng.integers(self.n)
        return values.argmax()

    def select_action(self, observation, greedy):
        {selection}

    def get_action_values(self, observation):
        return {values}

    def learn(self, q, s, a, r, next_value, terminated, truncated):
        error = r + (0 if terminated else self.gamma * next_value) - q[s, a]
        q[s, a] += self.alpha * error
        return error

    def update(self, s, a, r, s2, terminated, truncated):
        {update}
"""
MAXIMUM = "self.q[s2].max()"
EXPECTATION = "self.epsilon * self.q[s2].mean() + (1 - self.epsilon) * self.q[s2].max()"
SAMPLE = "self.q[s2, self.draw_action(s2)]"
LEARN = "return self.learn(self.q, s, a, r, {}, terminated, truncated)"


def fill_template(template, **parts):
    return template.format(
        **{name: text.strip("\n").replace("\n", "\n" + " " * 8) for name, text in parts.items()}
    )


def write_array_agent(update, **parts):
    defaults = dict(
        parameters="",
        setup="",
        selection="return self.draw_action(observation, greedy)",
        values="self.q[observation]",
    )
    return fill_template(ARRAY_TEMPLATE, **defaults | parts, update=update)


ARRAY_SOLUTIONS = {
    "epsilon-greedy": write_array_agent(LEARN.format(MAXIMUM)),
    "ucb": write_array_agent(
        "self.counts[a] += 1\n" + LEARN.format(MAXIMUM),
        parameters=", confidence=2.0",
        setup="self.counts, self.c = np.zeros(self.n), confidence",
        selection="""
if not greedy and not self.counts.all():
    return self.counts.argmin()
bonus = 0 if greedy else self.c * np.sqrt(np.log(self.counts.sum()) / self.counts)
return (self.q[0] + bonus).argmax()""",
    ),
    "monte-carlo": write_array_agent(
        """
self.episode.append((s, a, r))
if terminated or truncated:
    g = (0 if terminated else self.q[s2].max())
    for s, a, r in reversed(self.episode):
        g = r + self.gamma * g
        self.q[s, a] += self.alpha * (g - self.q[s, a])
    self.episode = []""",
        setup="self.episode = []",
    ),
    "sarsa": write_array_agent(
        "a2 = self.draw_action(s2)\nself.pending = None if terminated or truncated else a2\n"
        + LEARN.format("self.q[s2, a2]"),
        selection="""
if greedy or self.pending is None:
    return self.draw_action(observation, greedy)
return self.pending""",
    ),
    "q-learning": write_array_agent(LEARN.format(MAXIMUM)),
    "expected-sarsa": write_array_agent(LEARN.format(EXPECTATION)),
    "double-q-learning": write_array_agent(
        """
own, other = (self.q, self.q2) if self.rng.random() < 0.5 else (self.q2, self.q)
return self.learn(own, s, a, r, other[s2, own[s2].argmax()], terminated, truncated)""",
        setup="self.q2 = self.q.copy()",
        values="self.q[observation] + self.q2[observation]",
    ),
    "dyna-q": write_array_agent(
        """
self.learn(self.q, s, a, r, self.q[s2].max(), terminated, truncated)
self.model[s, a] = r, s2, terminated
for _ in range(self.planning_steps):
    s, a = list(self.model)[self.rng.integers(len(self.model))]
    r, s2, done = self.model[s, a]
    self.learn(self.q, s, a, r, self.q[s2].max(), done, False)""",
        parameters=", planning_steps=5",
        setup="self.model, self.planning_steps = {}, planning_steps",
    ),
}

# The second style: dictionaries of float32, the global generators, and ties broken at random.
DICT_TEMPLATE = """
import math, random
from collections import defaultdict
import numpy as np

class Agent:
    def __init__(self, states, actions, rng, *, epsilon=0.2, discount=0.9{parameters}):
        self.actions, self.epsilon, self.discount = range(actions.n), epsilon, discount
        self.table = defaultdict(lambda: np.float32({initial}))
        self.counts, self.memory = defaultdict(int), []
        {setup}

    def get_action_values(self, state):
        return [{value} for action in self.actions]

    def choose_best(self, values):
        return random.choice([a for a in self.actions if values[a] == max(values)])

    def choose_action(self, state, greedy):
        if greedy or np.random.rand() >= self.epsilon:
            return self.choose_best(self.get_action_values(state))
        return random.choice(self.actions)

    def move(self, key, target):
        self.counts[key] += 1
        rate = getattr(self, "step_size", 1 / self.counts[key])
        self.table[key] = np.float32((1 - rate) * self.table[key] + rate * target)

    def select_action(self, state, greedy):
        {selection}

    def update(self, state, action, reward, after, terminated, truncated):
        {update}
"""


def write_dict_agent(update, has_step_size=True, parameters="", setup="", **parts):
    defaults = dict(
        parameters=", step_size=0.1" * has_step_size + parameters,
        setup="self.step_size = step_size\n" * has_step_size + setup,
        initial="1.5",
        value="self.table[state, action]",
        selection="return self.choose_action(state, greedy)",
    )
    return fill_template(DICT_TEMPLATE, **defaults | parts, update=update)


DICT_SOLUTIONS = {
    "epsilon-greedy": write_dict_agent("self.move((0, action), reward)", has_step_size=False),
    "ucb": write_dict_agent(
        "self.move((0, action), reward)",
        has_step_size=False,
        parameters=", c=1",
        setup="self.c, self.t = c, 0",
        selection="""
self.t += 1
bonus = lambda n: self.c * math.sqrt(math.log(self.t) / n) if n else math.inf
return self.choose_best(
    [self.table[0, a] + (0 if greedy else bonus(self.counts[0, a])) for a in self.actions]
)""",
    ),
    "monte-carlo": write_dict_agent(
        """
self.memory.append(((state, action), reward))
if terminated or truncated:
    keys, rewards = zip(*self.memory)
    for key in set(keys):
        later = rewards[keys.index(key):]
        self.move(key, sum(r * self.discount**k for k, r in enumerate(later)))
    self.memory.clear()""",
        has_step_size=False,
    ),
    "sarsa": write_dict_agent(
        """
if terminated:
    self.move((state, action), reward)
else:
    self.memory.append(((state, action), reward))
    if truncated:
        self.select_action(after, False)""",
        selection="""
action = self.choose_action(state, greedy)
if self.memory and not greedy:
    key, reward = self.memory.pop()
    self.move(key, reward + self.discount * self.table[state, action])
return action""",
    ),
    "q-learning": write_dict_agent(
        "best = max(self.get_action_values(after))\n"
        "self.move((state, action), reward + self.discount * best * (not terminated))"
    ),
    "expected-sarsa": write_dict_agent(
        """
values = self.get_action_values(after)
weights = [self.epsilon / len(values)] * len(values)
weights[self.choose_best(values)] += 1 - self.epsilon
self.move((state, action), reward + self.discount * np.dot(weights, values) * (not terminated))"""
    ),
    "double-q-learning": write_dict_agent(
        """
side = random.getrandbits(1)
best = self.choose_best([self.table[side, after, a] for a in self.actions])
future = 0 if terminated else self.table[1 - side, after, best]
self.move((side, state, action), reward + self.discount * future)""",
        initial="0",
        value="(self.table[0, state, action] + self.table[1, state, action]) / 2",
    ),
    "dyna-q": write_dict_agent(
        """
replayed = random.choices(self.memory, k=self.replays) if self.memory else []
self.memory.append(((state, action), reward, after, terminated))
for key, reward, after, done in [*replayed, self.memory[-1]]:
    self.move(key, reward + self.discount * max(self.get_action_values(after)) * (not done))""",
        parameters=", n=10",
        setup="self.replays = n",
    ),
}

# Further ways to be right.
SARSA_ONE_STEP_LATE = write_array_agent(
    """
if self.pending:
    self.learn(self.q, *self.pending, self.q[s, a], False, False)
self.pending = None if terminated or truncated else (s, a, r)
if not self.pending:
    self.learn(self.q, s, a, r, self.q[s2, self.draw_action(s2)], terminated, truncated)"""
)
SARSA_RESAMPLING = write_array_agent(LEARN.format(SAMPLE))

BANDITS = ("epsilon-greedy", "ucb")
ONE_STEP = ("sarsa", "q-learning", "expected-sarsa", "double-q-learning", "dyna-q")
EPSILON_GREEDY = ("epsilon-greedy", "monte-carlo", *ONE_STEP)

OTHER_ACTION = "(values.argmax() + self.rng.integers(1, self.n)) % self.n"
RANDOM_ARM = "return self.rng.integers(self.n)"

# A mistake, the exercises to which it applies, and the edit of their first solution that makes it.
EDITS = [
    (Mistake.PAST_TERMINATION, ARRAY_SOLUTIONS, "0 if terminated else", "0 if False else"),
    (Mistake.STOPS_AT_TRUNCATION, ONE_STEP, "0 if terminated", "0 if terminated or truncated"),
    (Mistake.MISSING_DISCOUNT, ("monte-carlo", *ONE_STEP), "self.gamma * ", ""),
    (Mistake.NO_EXPLORATION, EPSILON_GREEDY, "if not greedy and", "if False and"),
    (Mistake.NO_EXPLORATION, ["ucb"], "0 if greedy else", "0 if True else"),
    (Mistake.EXPLORES_WHEN_GREEDY, EPSILON_GREEDY, "if not greedy and", "if"),
    (Mistake.EXPLORES_WHEN_GREEDY, ["ucb"], "0 if greedy", "0 if not self.counts.all()"),
    (Mistake.Q_LEARNING_TARGET, ["sarsa"], "self.q[s2, a2]", MAXIMUM),
    (Mistake.Q_LEARNING_TARGET, ["expected-sarsa"], EXPECTATION, MAXIMUM),
    (Mistake.EXPECTED_SARSA_TARGET, ["sarsa"], "self.q[s2, a2]", EXPECTATION),
    (Mistake.EXPECTED_SARSA_TARGET, ["q-learning", "dyna-q"], MAXIMUM, EXPECTATION),
    (Mistake.SARSA_TARGET, ["q-learning", "dyna-q"], MAXIMUM, SAMPLE),
    (Mistake.SARSA_TARGET, ["expected-sarsa"], EXPECTATION, SAMPLE),
    (Mistake.SAME_TABLE, ["double-q-learning"], "other[s2, own", "own[s2, own"),
    (Mistake.ONE_TABLE_LEARNS, ["double-q-learning"], "< 0.5", "< 2"),
    (Mistake.SAME_ACTION, ["sarsa"], "self.q[s2, a2]", "self.q[s2, a]"),
    (Mistake.UNWEIGHTED_MEAN, ["expected-sarsa"], EXPECTATION, "self.q[s2].mean()"),
    (Mistake.MISSING_STEP_SIZE, ["q-learning", *BANDITS], "self.alpha * error", "error"),
    (Mistake.MISSING_SUBTRACTION, ["q-learning", *BANDITS], ") - q[s, a]", ")"),
    (Mistake.NO_UPDATE, ["sarsa", "double-q-learning", "ucb"], "self.alpha * error", "0"),
    (Mistake.EXPLORATION_RATE, ["epsilon-greedy"], "< self.epsilon", "> self.epsilon"),
    (Mistake.UNEXPLORED_ACTION, ["epsilon-greedy"], "integers(self.n)", "integers(self.n - 1)"),
    (Mistake.WRONG_BONUS, ["ucb"], "np.log(", "np.log10("),
    (Mistake.IGNORES_TRUNCATION, ["monte-carlo"], "if terminated or truncated", "if terminated"),
    (
        Mistake.LAST_VISIT,
        ["monte-carlo"],
        "self.alpha * (g - self.q[s, a])",
        "self.alpha * (g - self.q[s, a]) * ((s, a) not in self.episode); "
        "self.episode.append((s, a))",
    ),
    (Mistake.MAXIMUM_FROM_ZERO, ["q-learning", "dyna-q"], MAXIMUM, "max(0, *self.q[s2])"),
    (Mistake.UNEXPLORED_ACTION, EPSILON_GREEDY, "integers(self.n)", "integers(3)"),
    (Mistake.EXCLUDES_BEST_ACTION, ["q-learning"], "self.rng.integers(self.n)", OTHER_ACTION),
    (Mistake.EXPLORATION_RATE, ["q-learning"], "< self.epsilon", "< 0.3"),
    (Mistake.STALE_NEXT_ACTION, ["sarsa"], "None if terminated or truncated else a2", "a2"),
    (Mistake.STALE_NEXT_ACTION, ["sarsa"], "if terminated or truncated", "if terminated"),
    (Mistake.UNSPLIT_TIES, ["expected-sarsa"], MAXIMUM, f"self.q[s2] @ (self.q[s2] == {MAXIMUM})"),
    (Mistake.ARGMAX_IN_WRONG_STATE, ["double-q-learning"], "own[s2]", "own[s]"),
    (Mistake.BIASED_COIN, ["double-q-learning"], "< 0.5", "< 0.75"),
    (Mistake.ADDED_DISCOUNT, ["sarsa", "q-learning"], "self.gamma * ", "self.gamma + "),
    (
        Mistake.ADDED_DISCOUNT,
        ["sarsa"],
        "(0 if terminated else self.gamma * next_value)",
        "self.gamma - (0 if terminated else next_value)",
    ),
    (Mistake.UNTESTED_ARM, ["ucb"], "return self.counts.argmin()", RANDOM_ARM),
    (Mistake.NARROW_PLANNING, ["dyna-q"], "(len(self.model))", "(min(8, len(self.model)))"),
    (Mistake.NO_PLANNING, ["dyna-q"], "range(self.planning_steps)", "range(0)"),
    (Mistake.NARROW_PLANNING, ["dyna-q"], "(self.planning_steps)", "(self.planning_steps > 0)"),
    (Mistake.PAST_TERMINATION, ["dyna-q"], "done, False", "False, False"),
    (
        Mistake.STOPS_AT_TRUNCATION,
        ["dyna-q"],
        "= r, s2, terminated",
        "= r, s2, terminated or truncated",
    ),
]
