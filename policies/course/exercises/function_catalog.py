"""The exercises that ask for one function, as data."""

from policies.course.exercises.exercise import Exercise

_GRADIENT_NOTE = """\
The check compares the loss and its gradient. Every float tensor here can take
a gradient, as it could in your own agent, so detach what must not get one."""


def _define_exercise(
    name: str, title: str, reading: str, summary: str, signature: str, text: str
) -> Exercise:
    check = f"function_checks:{name.replace('-', '_').upper()}"
    return Exercise(name, title, reading, summary, "", check, {}, text, signature)


FUNCTION_EXERCISES = (
    _define_exercise(
        "value-iteration",
        "Value iteration",
        "4.4",
        "Compute the optimal values of a known model.",
        "value_iteration(P, discount)",
        """\
P[s][a] is a list of (probability, next_state, reward, terminated), as in
Gymnasium. States and actions are integers from 0. Repeat, for every state,

    V(s) <- max over a of the sum of probability * (reward + discount * V(s'))

until no value changes by more than 1e-8. If terminated is true, nothing follows
the reward. Return V, with a number for each state.""",
    ),
    _define_exercise(
        "discounted-returns",
        "Discounted returns",
        "3.3",
        "Sum the rewards that follow each step.",
        "discounted_returns(rewards, terminated, discount)",
        """\
rewards and terminated are numpy arrays with an entry for each step of one or
more episodes, laid end to end. Return the return of each step,

    G[t] = rewards[t] + discount * G[t + 1]

If terminated[t] is true, nothing follows rewards[t]. The last step terminates.""",
    ),
    _define_exercise(
        "gae",
        "Generalized advantages",
        "Schulman and others, 2016",
        "Blend the TD errors that follow each step.",
        "gae(rewards, values, next_values, terminated, truncated, discount, trace_decay)",
        """\
The first five are numpy arrays with an entry for each step of a rollout, which
may span episodes. values[t] is V(S), and next_values[t] is V(S'). Return the
advantage of each step,

    delta[t] = rewards[t] + discount * next_values[t] - values[t]
    A[t] = delta[t] + discount * trace_decay * A[t + 1]

If terminated[t] is true, next_values[t] counts as 0. If terminated[t] or
truncated[t] is true, or t is the last step, A[t + 1] counts as 0.""",
    ),
    _define_exercise(
        "dqn-loss",
        "DQN's loss",
        "Zai and Brown, chapter 3",
        "Move Q(S, A) towards a fixed target.",
        "dqn_loss(q, next_q, actions, rewards, terminated, discount)",
        f"""\
q and next_q are torch tensors of the shape (batch, actions), for S and S'.
actions, rewards and the booleans terminated have the shape (batch,). Return

    target = R + discount * max Q(S', .)
    loss = mean((Q(S, A) - target) ** 2)

If terminated is true, the target is the reward alone. Only q is to learn.

{_GRADIENT_NOTE}""",
    ),
    _define_exercise(
        "policy-gradient-loss",
        "Policy gradient loss",
        "Zai and Brown, chapters 4 and 5",
        "Make an action likelier in proportion to its advantage.",
        "policy_gradient_loss(logits, actions, returns, values)",
        f"""\
logits is a torch tensor of the shape (batch, actions), whose softmax is the
policy. The others have the shape (batch,), and values is the critic's. Return

    loss = -mean((G - V(S)) * log pi(A|S))

Only logits is to learn from this loss.

{_GRADIENT_NOTE}""",
    ),
    _define_exercise(
        "ppo-loss",
        "PPO's loss",
        "Schulman and others, 2017",
        "Clip the gain from moving a probability far.",
        "ppo_loss(log_probabilities, old_log_probabilities, advantages, clip)",
        f"""\
The first three are torch tensors of the shape (batch,), for the actions that
were taken. Use advantages as they are. Return

    r = pi(A|S) / pi_old(A|S)
    loss = -mean(min(r * advantage, clamp(r, 1 - clip, 1 + clip) * advantage))

Only log_probabilities is to learn.

{_GRADIENT_NOTE}""",
    ),
)
