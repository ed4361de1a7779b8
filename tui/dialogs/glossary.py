"""The terms of reinforcement learning, each with its use in the app and a textbook reference."""

from typing import NamedTuple

SUTTON_BARTO = "Sutton and Barto, 2nd edition"
ZAI_BROWN = "Zai and Brown, chapter 3"


class GlossaryEntry(NamedTuple):
    definition: str
    usage: str  # where the app shows it
    reference: str


GLOSSARY = {
    "Action": GlossaryEntry(
        "One of the choices that the agent has in a state.",
        "Up, down, left or right in a maze, and a free square in tic-tac-toe. Watch lists the "
        "four actions beside the maze, and marks the chosen one.",
        f"{SUTTON_BARTO}, section 3.1",
    ),
    "Actor-critic": GlossaryEntry(
        "A policy-gradient method with two parts. The actor is the policy, and the critic a value "
        "function that tells it whether an action turned out better than expected.",
        "The recipes actor-critic, a2c, ppo and sac.",
        f"{SUTTON_BARTO}, section 13.5; Zai and Brown, chapter 5",
    ),
    "Advantage (Â)": GlossaryEntry(
        "How much better an action is than the policy's average in its state, Q(s, a) − V(s). It "
        "is estimated by a return minus the critic's value, or by the TD error.",
        "n in Train shows the advantage of one sample of a2c or ppo.",
        "Zai and Brown, chapter 5",
    ),
    "Afterstate": GlossaryEntry(
        "The position just after the agent's move, before any reply. Different moves can lead to "
        "the same one, so learning its value takes less experience than learning Q-values.",
        "Both games in Play value a move by its afterstate. v shows those values.",
        f"{SUTTON_BARTO}, section 6.8",
    ),
    "Agent": GlossaryEntry(
        "The learner and decision maker. It observes a state, takes an action and gets a reward.",
        "The yellow piece in Watch, and your opponent in Play and Race.",
        f"{SUTTON_BARTO}, section 3.1",
    ),
    "Bandit": GlossaryEntry(
        "A task with one state and several actions, its arms. Each pull pays a noisy reward, so "
        "the only problem is when to explore.",
        "The environment bandit. In Watch, c lets you pull the arms yourself.",
        f"{SUTTON_BARTO}, sections 2.1 to 2.3",
    ),
    "Baseline": GlossaryEntry(
        "A number that a gradient method subtracts from each return, usually an estimate of the "
        "state's value. It lowers the variance of an update and leaves its mean unchanged.",
        "The baseline setting of reinforce and gradient-bandit.",
        f"{SUTTON_BARTO}, sections 2.8 and 13.4",
    ),
    "Checkpoint": GlossaryEntry(
        "A copy of the policy, saved part of the way through training.",
        "[ and ] go through a run's checkpoints in Watch. Play's levels and Race's strengths are "
        "checkpoints too.",
        "",
    ),
    "Discount (γ)": GlossaryEntry(
        "The factor by which a reward counts for less with each step of delay. A reward that "
        "comes k steps after the next one is multiplied by γ to the power k.",
        "At γ = 0.9 the goal's +10 counts as 9 from one step further back, which is one reason "
        "that values fall with the distance from the goal.",
        f"{SUTTON_BARTO}, section 3.3",
    ),
    "DQN": GlossaryEntry(
        "Deep Q-network: Q-learning with a neural network in place of a table, so that what it "
        "learns in one state carries over to similar ones. It usually has a replay buffer and a "
        "target network.",
        "The maze recipes fast, book and replay.",
        f"{SUTTON_BARTO}, section 16.5; {ZAI_BROWN}",
    ),
    "Dynamic programming": GlossaryEntry(
        "Computing values from a known model, with no experience. A sweep backs up every state "
        "from the values of its successors.",
        "The recipes policy-evaluation, policy-iteration and value-iteration. In Watch, [ and ] "
        "go through their sweeps.",
        f"{SUTTON_BARTO}, chapter 4",
    ),
    "Eligibility trace (z)": GlossaryEntry(
        "A memory of how recently each value was used, which fades by γλ at each step. Every TD "
        "error changes every value in proportion to its trace.",
        "The recipe sarsa-lambda. Slow it down in Train to see the traces on a grid.",
        f"{SUTTON_BARTO}, chapter 12",
    ),
    "Entropy": GlossaryEntry(
        "How random a policy is: the mean of −log π(a|s). A bonus for entropy keeps a policy "
        "exploring. If it falls to 0 early, the policy has stopped trying alternatives.",
        "y in Train plots it. entropy weight sets the bonus of a2c and ppo.",
        "Mnih and others, 2016",
    ),
    "Environment": GlossaryEntry(
        "Everything outside the agent. It answers each action with a reward and the next state.",
        "A maze with its rules, or the tic-tac-toe board together with the other player.",
        f"{SUTTON_BARTO}, section 3.1",
    ),
    "Episode": GlossaryEntry(
        "One sequence of steps from a start state until it is terminated or truncated.",
        "One attempt at a maze, or one game of tic-tac-toe. Training curves count episodes.",
        f"{SUTTON_BARTO}, section 3.3",
    ),
    "Epsilon (ε)": GlossaryEntry(
        "The probability that an ε-greedy policy takes a random action instead of the one with "
        "the highest value.",
        "A setting in Train, which you can change during a run.",
        f"{SUTTON_BARTO}, section 2.2",
    ),
    "Expected SARSA": GlossaryEntry(
        "Like SARSA, but its target averages the next state's action values, weighted by the "
        "policy's probabilities. That removes the noise of sampling the next action.",
        "The recipe expected-sarsa.",
        f"{SUTTON_BARTO}, section 6.6",
    ),
    "Exploration": GlossaryEntry(
        "Trying an action that does not look best, to learn whether it is. Exploitation is taking "
        "the action that looks best now. An agent needs both.",
        "Training episodes explore and evaluations do not, so the two can give different results.",
        f"{SUTTON_BARTO}, sections 1.1 and 2.1",
    ),
    "Greedy policy": GlossaryEntry(
        "The policy that always takes an action with the highest estimated value.",
        "Watch, Play and Race show the greedy policy, with no exploration.",
        f"{SUTTON_BARTO}, sections 2.2 and 4.2",
    ),
    "Loss": GlossaryEntry(
        "The mean squared difference between predictions and their targets. It need not fall "
        "while the policy improves, because the targets move too.",
        "Train plots it on a logarithmic scale.",
        f"{SUTTON_BARTO}, section 9.3; {ZAI_BROWN}",
    ),
    "Maximization bias": GlossaryEntry(
        "The highest of several noisy estimates tends to be too high, so a target that takes a "
        "maximum overestimates. Double learning selects with one table and evaluates with "
        "another.",
        "On maximization-bias, compare q-learning with double-q-learning.",
        f"{SUTTON_BARTO}, section 6.7",
    ),
    "Model and planning": GlossaryEntry(
        "A model predicts the next state and reward of an action. Planning computes a policy "
        "from a model; a model-free method learns from experience alone.",
        "Dynamic programming is given the model, and dyna-q learns one from its steps. The "
        "recipe planner has value iteration built in, and learns how each kind of cell behaves.",
        f"{SUTTON_BARTO}, sections 4.4, 8.1 and 8.2",
    ),
    "Monte Carlo": GlossaryEntry(
        "Learning from complete episodes. The target is the return G that actually followed, so "
        "the error is G − Q(s, a). That is not a TD error: no estimate is part of the target.",
        "The recipe monte-carlo, which updates only when an episode has ended.",
        f"{SUTTON_BARTO}, chapter 5",
    ),
    "n-step method": GlossaryEntry(
        "Its target sums the next n rewards before it uses an estimate. n = 1 is one-step TD, and "
        "a large n approaches Monte Carlo.",
        "The recipes n-step-td and n-step-sarsa.",
        f"{SUTTON_BARTO}, chapter 7",
    ),
    "n-tuple": GlossaryEntry(
        "A fixed group of n cells, with a table of weights for each way of filling them. A "
        "position's value is computed from one entry for each tuple, so positions that share a "
        "pattern share what they learn.",
        "w in Connect Four lights the tuples that weigh most.",
        f"Sparse features, as in {SUTTON_BARTO}, section 9.5",
    ),
    "On- and off-policy": GlossaryEntry(
        "An on-policy method learns the values of the policy that it follows, exploration "
        "included. An off-policy method learns those of another, usually the greedy one.",
        "On cliff-walk, off-policy Q-learning takes the edge and on-policy SARSA keeps away.",
        f"{SUTTON_BARTO}, sections 5.4, 5.5 and 6.5",
    ),
    "Optimal value": GlossaryEntry(
        "The highest value that any policy achieves from a state or an action.",
        "x in Watch shows it in brackets. A solver computes it from the rules, and the agent "
        "never sees it.",
        f"{SUTTON_BARTO}, section 3.6",
    ),
    "Policy (π)": GlossaryEntry(
        "The agent's rule for choosing: the probability of each action in each state.",
        "The arrows on a maze. In Watch, [ and ] show how they changed during training.",
        f"{SUTTON_BARTO}, section 3.5",
    ),
    "Policy gradient": GlossaryEntry(
        "Learning the probabilities of actions directly, by moving the policy's parameters along "
        "the gradient of the expected return. It can learn a policy that must be random.",
        "The recipes reinforce and actor-critic; short-corridor needs one.",
        f"{SUTTON_BARTO}, chapter 13",
    ),
    "PPO": GlossaryEntry(
        "Proximal policy optimization: an actor-critic that learns from each rollout several "
        "times. A sample is clipped, and has no gradient, once the ratio of its new probability "
        "to its old one has moved more than ε from 1 in the direction of its advantage.",
        "The recipe ppo, whose setting clip is ε.",
        "Schulman and others, 2017",
    ),
    "Q-learning": GlossaryEntry(
        "Off-policy TD control. It moves Q(s, a) towards r + γ max Q(s', ·), whichever action "
        "the agent takes next.",
        "The recipe q-learning.",
        f"{SUTTON_BARTO}, section 6.5",
    ),
    "Q-value": GlossaryEntry(
        "The action value Q(s, a): the expected discounted return after taking action a in state "
        "s and then following the policy.",
        "Watch shows the agent's four estimates for its cell.",
        f"{SUTTON_BARTO}, section 3.5",
    ),
    "Rating": GlossaryEntry(
        "Elo's measure of strength. A player who is rated 400 higher is expected to score ten "
        "points for each one of the other's.",
        "Connect Four rates its levels by games among them, and you by your games against them. "
        "The numbers compare only with each other.",
        "",
    ),
    "Replay buffer": GlossaryEntry(
        "A store of recent transitions, from which training samples its batches. It reuses "
        "experience and breaks the correlation between consecutive steps. Prioritised replay "
        "samples large errors more often.",
        "The replay setting of a DQN in Train.",
        f"{SUTTON_BARTO}, section 16.5; {ZAI_BROWN}",
    ),
    "Return (G)": GlossaryEntry(
        "The sum of the rewards from a step to the end of the episode. Values estimate the "
        "discounted return, r₁ + γ r₂ + γ² r₃ + …",
        "The return in Watch is the plain sum, with no discount.",
        f"{SUTTON_BARTO}, section 3.3",
    ),
    "Reward": GlossaryEntry(
        "The number that the environment gives after each action. It defines the task.",
        "By default a maze pays +10 on a goal, −10 in a pit and −1 for any other step. "
        "Tic-tac-toe pays only at the end: 1 for a win, 0.5 for a draw and 0 for a loss. A "
        "discount moves late wins and losses towards 0.5.",
        f"{SUTTON_BARTO}, section 3.2",
    ),
    "SAC": GlossaryEntry(
        "Soft actor-critic: an off-policy method for continuous actions, which maximizes reward "
        "plus entropy. It learns from a replay buffer, so it needs few steps.",
        "The recipe sac, on pendulum.",
        "Haarnoja and others, 2018",
    ),
    "SARSA": GlossaryEntry(
        "On-policy TD control. It moves Q(s, a) towards r + γ Q(s', a'), where a' is the action "
        "that the agent really takes next.",
        "The recipe sarsa.",
        f"{SUTTON_BARTO}, section 6.4",
    ),
    "Score": GlossaryEntry(
        "This app's evaluation of the greedy policy: the share of mazes solved by a shortest "
        "route, or of a game's positions played perfectly. Elsewhere it places the return between "
        "that of random play or of stalling, whichever is better (0), and the best (1).",
        "In a maze, a longer route scores nothing, so compare returns too. Lists put a score in "
        "parentheses where the return disagrees with it.",
        "",
    ),
    "Seed": GlossaryEntry(
        "The number that fixes a run's random choices. Runs that differ only in their seed can "
        "end very differently, so compare methods over several.",
        "m in Train repeats the settings over several seeds.",
        "",
    ),
    "Self-play": GlossaryEntry(
        "Learning a game by playing both sides, so that the opponent improves with the learner.",
        "How the tic-tac-toe and Connect Four agents are trained.",
        f"{SUTTON_BARTO}, sections 1.5 and 16.1",
    ),
    "State": GlossaryEntry(
        "The situation in which the agent chooses. What the agent receives of it is the "
        "observation.",
        "A maze table observes the agent's cell, and a network the whole maze. In tic-tac-toe it "
        "is the nine squares.",
        f"{SUTTON_BARTO}, section 3.1",
    ),
    "Step": GlossaryEntry(
        "One action, with the reward and the next state that follow. Together with the state "
        "before it, that is a transition.",
        "← and → in Watch go through an episode one step at a time.",
        f"{SUTTON_BARTO}, section 3.1",
    ),
    "Step size (α)": GlossaryEntry(
        "The fraction of the error that one update removes: estimate ← estimate + α (target − "
        "estimate). A network's counterpart is its learning rate.",
        "A setting in Train. A large one learns quickly, but stays noisy.",
        f"{SUTTON_BARTO}, sections 2.4 and 2.5",
    ),
    "Supervised learning": GlossaryEntry(
        "Learning from examples of the right answer. Unsupervised learning finds structure with "
        "no feedback at all. Reinforcement learning is neither: it gets rewards, often late, for "
        "experience that its own choices produce.",
        "No agent here is shown a right action, so Train needs no data set.",
        f"{SUTTON_BARTO}, section 1.1",
    ),
    "Target network": GlossaryEntry(
        "A copy of the Q-network that computes the targets and is refreshed only now and then, "
        "so that they do not move with every update.",
        "The target network setting of a DQN in Train.",
        f"{SUTTON_BARTO}, section 16.5; {ZAI_BROWN}",
    ),
    "TD error (δ)": GlossaryEntry(
        "The temporal-difference error r + γ V(s') − V(s): the gap between an estimate and a "
        "target built from the next estimate, which is called bootstrapping. Monte Carlo's error "
        "uses the actual return instead, and is not a TD error.",
        "n in Train shows one update with its numbers.",
        f"{SUTTON_BARTO}, section 6.1",
    ),
    "Terminated": GlossaryEntry(
        "The episode ended in a terminal state. No reward can follow, so the target is the last "
        "reward alone. Compare Truncated.",
        "A goal or a pit, or a finished game of tic-tac-toe.",
        f"{SUTTON_BARTO}, section 3.3",
    ),
    "Tile coding": GlossaryEntry(
        "Features for continuous states: several grids, each shifted a little, cover the space. A "
        "value is the sum of one weight from each grid, so nearby states share what they learn.",
        "How table methods run on mountain-car and cartpole.",
        f"{SUTTON_BARTO}, section 9.5.4",
    ),
    "Tree search": GlossaryEntry(
        "Planning at the moment of a decision. Each simulation follows promising moves a little "
        "further ahead and backs up the value that it finds. The most visited move is played.",
        "Connect Four's top levels search, guided by their learned values. v shows each column's "
        "visits, and any result that the search has proven.",
        f"{SUTTON_BARTO}, sections 8.8 to 8.11",
    ),
    "Truncated": GlossaryEntry(
        "The episode was cut off by a step limit. Its last state is not terminal, so a TD target "
        "still includes that state's value. Compare Terminated.",
        "Watch truncates an episode after as many steps as the maze has cells.",
        "The term is Gymnasium's",
    ),
    "UCB": GlossaryEntry(
        "Upper confidence bound: pull the arm with the highest Q + c √(ln t / N), so that an arm "
        "with few pulls N gets the benefit of the doubt.",
        "The recipe ucb on the bandit.",
        f"{SUTTON_BARTO}, section 2.7",
    ),
    "Value function": GlossaryEntry(
        "The expected discounted return from a state, V(s), when the agent follows its policy "
        "from there. An agent learns an estimate of it.",
        "The heat map in Watch shows each cell's highest Q-value. v in Play shows the value of "
        "the position after each move.",
        f"{SUTTON_BARTO}, section 3.5",
    ),
}
