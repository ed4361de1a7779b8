"""Policies that are networks: actor-critic, PPO and continuous control.

The results of these challenges depend on many settings, so most ignore the recipes' presets.
"""

import math

from engine.settings import Value
from policies.course.challenges.clipping import ClipChallenge
from policies.course.challenges.duel import RealTimeDuel
from policies.course.challenges.prediction import PredictChallenge
from policies.course.challenges.tuning import RETURN, BreakChallenge, DebugChallenge, TuneChallenge
from policies.course.chapter import Chapter

_NETWORK: dict[str, Value] = {
    "steps": None,
    "until": None,
    "early_stopping": False,
    "anneal": False,
    "hidden_size": 32,
}
# Short episodes keep a run to about a second.
_CARTPOLE = _NETWORK | {
    "episodes": 240,
    "max_moves": 100,
    "discount": 0.99,
    "parallel": 16,
    "entropy_weight": 0.0,
    "normalize": False,
}
_CARTPOLE_PPO = _CARTPOLE | {
    "episodes": 160,
    "learning_rate": 0.05,
    "clip": 0.2,
    "trace_decay": 0.95,
    "rollout_length": 16,
    "epochs": 10,
    "batch": 256,
}
_PENDULUM = _NETWORK | {"max_moves": 70, "discount": 0.95}
_PENDULUM_PPO: dict[str, Value] = {
    "entropy_weight": 0.03,
    "noise_correlation": 0.0,
    "normalize": False,
    "clip": 0.2,
    "trace_decay": 0.8,
    "rollout_length": 14,
    "epochs": 2,
    "batch": 700,
}
_PENDULUM_SAC: dict[str, Value] = {
    "batch": 64,
    "memory": 100_000,
    "target_rate": 0.05,
    "temperature": 0.2,
    "reward_scale": 0.1,
}
_PARALLEL_PENDULUM_PPO = _PENDULUM | _PENDULUM_PPO | {"learning_rate": 0.02, "parallel": 100}

_ACTOR_CRITIC = Chapter(
    title="Actor-critic",
    reading="Zai and Brown, chapters 4 and 5",
    introduction="The policy can be a network too: the actor. A second network, the critic, learns "
    "what each state is worth. An action becomes likelier if it turned out better than the critic "
    "expected. REINFORCE waits for whole episodes, and A2C only for n steps.",
    equation=("Â = R₁ + γ R₂ + … + γⁿ V(Sₙ) − V(S)", "actor's loss = −Â log π(A|S)"),
    notation="Â is the advantage of action A in state S, π the actor and V the critic.",
    exercise_names=("policy-gradient-loss",),
    challenges=(
        PredictChallenge(
            id="actor-update",
            title="Be the critic",
            task="An actor prefers action A in state S by H(S, A). After a step to S', it adds "
            "α × γᵗ × δ × (1 − π(A|S)) to that, where δ is the critic's TD error. What is the new "
            "H(S, A)?",
            hint="δ = R + γ × V(S') − V(S). It is positive if the step went better than expected.",
            explanation="The TD error is a one-step advantage, and 1 − π(A|S) is the slope of "
            "log π(A|S). A2C makes the same update over n steps, with networks for the tables.",
            environment="windy-gridworld",
            recipe="actor-critic",
            settings={"step_size": 0.5, "value_step_size": 0.5},
            result="new H(S, A)",
            tolerance=0.1,
            skipped_steps=(200, 600),
        ),
        TuneChallenge(
            id="network-baseline",
            title="Hire a critic",
            task="REINFORCE with a network has 240 episodes to learn to balance a pole for 100 "
            "steps. Choose its learning rate, and whether it subtracts a critic's value.",
            hint="It makes only about a dozen updates, so each must be large. Large steps need a "
            "gradient with little noise.",
            explanation="Every return here is positive, so without a baseline every action is "
            "encouraged, even the one that drops the pole. A critic removes that noise.",
            environment="cartpole",
            recipe="neural-reinforce",
            uses_preset=False,
            settings=_CARTPOLE | {"learning_rate": 0.001, "baseline": False},
            adjustable=("learning_rate", "baseline"),
            limits={"learning_rate": (0.0001, 0.3)},
            metric=RETURN,
            seed_count=12,
            thresholds=(45, 58, 70),
        ),
        DebugChallenge(
            id="undecided-actor",
            title="The undecided actor",
            task="A2C should balance the pole for nearly 100 steps by the end of its run. This "
            "one stays close to random play. One setting is wrong. Find it.",
            hint="Its loss has two terms that move the actor, and only one of them depends on the "
            "rewards. Which is winning?",
            explanation="The bonus for entropy outweighed the advantage, so the best policy for "
            "this loss was nearly a coin toss. A weight of about 0.01 is usual.",
            environment="cartpole",
            recipe="a2c",
            uses_preset=False,
            settings=_CARTPOLE
            | {"learning_rate": 0.01, "rollout_length": 16, "entropy_weight": 2.0},
            adjustable=("learning_rate", "discount", "rollout_length", "entropy_weight"),
            limits={"rollout_length": (4, 256)},
            metric=RETURN,
            seed_count=4,
            thresholds=(80,),
            judges_end=True,
        ),
    ),
)

_PPO = Chapter(
    title="PPO",
    reading="Schulman and others, 2017",
    introduction="A2C learns from each rollout once. Proximal policy optimization learns from it "
    "for several epochs, which is safe only near the policy that collected it. So once an action's "
    "probability has moved far enough, moving it further gains nothing.",
    equation=("r = π(A|S) / π_old(A|S)", "maximize min(r Â, clip(r, 1 − ε, 1 + ε) Â)"),
    notation="π_old collected the rollout, Â is the advantage, and ε is usually 0.2.",
    exercise_names=("gae", "ppo-loss"),
    challenges=(
        ClipChallenge(
            id="clipped-sample",
            title="Clipped or not?",
            task="PPO maximizes min(r Â, clip(r, 1 − ε, 1 + ε) Â), where r = π(A|S) / π_old(A|S). "
            "Does this sample's gradient raise π(A|S) or lower it, or is the sample clipped, with "
            "no gradient?",
            hint="Work out r. It is clipped only if r is above 1 + ε with a positive Â, or below "
            "1 − ε with a negative Â. Otherwise the sign of Â decides.",
            explanation="The minimum makes the clip one-sided. It removes the gain from going "
            "further, but never the gradient that undoes a move in the wrong direction.",
            environment="cartpole",
            recipe="ppo",
            uses_preset=False,
            settings=_CARTPOLE_PPO | {"learning_rate": 0.01, "parallel": 4, "epochs": 6},
            skipped_steps=(40, 160),
        ),
        BreakChallenge(
            id="collapse-policy",
            title="Collapse the policy",
            task="This PPO takes large steps, and still learns to balance the pole for 100 steps. "
            "One setting holds it together. Change that one, so that the policy collapses.",
            hint="It takes ten large gradient steps on each rollout. What stops them from moving "
            "the policy as far as they like? Take that limit far away.",
            explanation="With a wide clip, ten epochs push a lucky action's probability to 1. The "
            "actor then never tries the other action, so no later rollout can correct it.",
            environment="cartpole",
            recipe="ppo",
            uses_preset=False,
            settings=_CARTPOLE_PPO,
            adjustable=("discount", "trace_decay", "entropy_weight", "clip", "epochs"),
            limits={
                "discount": (0.9, 1),
                "trace_decay": (0.5, 1),
                "entropy_weight": (0, 0.1),
                "clip": (0.1, 100),
                "epochs": (2, 15),
            },
            metric=RETURN._replace(is_cost=True),
            seed_count=4,
            thresholds=(40,),
            judges_end=True,
        ),
        RealTimeDuel(
            id="lunar-landing",
            title="Land it yourself",
            task="You and PPO each fly a lander from the same start. Tap ↑ for a burst of the "
            "main engine, and ← or → to tilt. Come to rest between the flags, gently and on little "
            "fuel.",
            hint="A tilt keeps growing until you tap the other way. Stay nearly level, tap ↑ "
            "whenever you sink faster than 0.5, and touch down at about 0.2. - slows the clock.",
            explanation="The reward pays for nearing the pad slowly and upright, and charges for "
            "fuel. PPO learned from that alone, in half a minute, and was never shown a landing.",
            environment="lunar-lander",
            recipe="ppo",
            speed=8,
            margins={
                "land without a crash": -math.inf,
                "at most 30 behind PPO": -30,
                "earn more than PPO": 1e-9,
            },
        ),
    ),
)

_CONTINUOUS_CONTROL = Chapter(
    title="Continuous control",
    reading="Haarnoja and others, 2018",
    introduction="A torque is a real number, so there is no list of actions to maximize over. The "
    "actor gives the mean and the spread of a Gaussian instead, and explores by sampling it. PPO "
    "needs no other change. Soft actor-critic (SAC) adds a replay buffer.",
    equation=("A = μ(S) + σ × noise", "SAC maximizes Q(S, A) − α log π(A|S)"),
    notation="μ is the mean and σ the spread. α weighs the entropy, −log π, against Q.",
    challenges=(
        RealTimeDuel(
            id="swing-up",
            title="Swing it up",
            task="Swing the pendulum upright and hold it there, for 200 steps. ← turns it "
            "clockwise and → anticlockwise, until the next key, and ↓ lets go. PPO can choose any "
            "torque in between.",
            hint="The motor is too weak to lift it, so push the way that it swings, and let go "
            "before the top. There, press the key of the side that it leans to. - slows the clock.",
            explanation="With three torques, you must keep switching to stay near the top. The "
            "actor's mean is a real number, so it can answer a small lean with a small push.",
            environment="pendulum",
            recipe="ppo",
            uses_preset=False,
            settings=_PARALLEL_PENDULUM_PPO | {"steps": 200_000, "anneal": True},
            speed=6,
            margins={
                "at most 600 behind PPO": -600,
                "at most 300 behind": -300,
                "at most 100 behind": -100,
            },
            must_terminate=False,
        ),
        DebugChallenge(
            id="myopic-pendulum",
            title="It never swings",
            task="PPO should swing the pendulum up within 1,000 short episodes. This one hardly "
            "improves. One setting is wrong. Find it.",
            hint="A swing-up takes about 50 steps, and begins by gaining speed, which costs "
            "reward. How many steps ahead does this agent look?",
            explanation="A discount of γ looks about 1/(1 − γ) steps ahead: two steps at 0.5. The "
            "reward for a swing comes far later, so it needs about 0.95.",
            environment="pendulum",
            recipe="ppo",
            uses_preset=False,
            settings=_PARALLEL_PENDULUM_PPO | {"episodes": 1000, "discount": 0.5},
            adjustable=("learning_rate", "discount", "entropy_weight", "clip", "epochs"),
            limits={"epochs": (1, 8)},
            metric=RETURN,
            seed_count=3,
            thresholds=(-280,),
            judges_end=True,
        ),
        TuneChallenge(
            id="few-steps",
            title="A real robot",
            task="On a real robot, steps are slow and costly. You get 40 episodes of 70 steps on "
            "the pendulum. Choose the algorithm and its learning rate.",
            hint="One of the two discards each step after a few epochs. The other keeps them all.",
            explanation="SAC is off-policy, so it replays each step many times. PPO needs many "
            "times the steps, but less computation for each, which suits a fast simulator.",
            environment="pendulum",
            recipe="ppo",
            uses_preset=False,
            recipe_choices=("ppo", "sac"),
            settings=_PENDULUM | {"episodes": 40, "parallel": 4, "learning_rate": 0.004},
            recipe_settings={"ppo": _PENDULUM_PPO, "sac": _PENDULUM_SAC},
            adjustable=("learning_rate",),
            limits={"learning_rate": (0.0001, 0.1)},
            metric=RETURN,
            seed_count=3,
            thresholds=(-390, -357, -342),
        ),
    ),
)

CHAPTERS = (_ACTOR_CRITIC, _PPO, _CONTINUOUS_CONTROL)
