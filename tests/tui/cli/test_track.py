"""`track`, on a script that knows nothing of this project."""

import json
import subprocess
import sys
from pathlib import Path

from policies.policy_file import read_run
from tests.support import COMMAND
from tui.views import create_episode_view
from tui.views.episode_recording import EpisodeRecording

# It seeds only its first episode, has a module named like one of ours, and fails at its end.
SCRIPT = """\
import sys
import gymnasium as gym
from engine import EPISODE_COUNT

env = gym.make("FrozenLake-v1", map_name="8x8", max_episode_steps=20)
env.reset(seed=int(sys.argv[1]))
env.action_space.seed(0)
states = []
for _ in range(EPISODE_COUNT):
    env.reset()
    ending = ()
    while not any(ending):
        state, reward, *ending, _ = env.step(env.action_space.sample())
        states.append(int(state))
    last_state = state
print(len(states), sum(states), last_state, type(env).__name__, __name__)
sys.exit(3)
"""


def test_a_script_computes_the_same_and_its_last_episode_replays():
    Path("script.py").write_text(SCRIPT)
    Path("engine.py").write_text("EPISODE_COUNT = 30")
    alone = subprocess.run([sys.executable, "script.py", "7"], capture_output=True, text=True)
    command = [COMMAND, "track", "script.py", "--json", "--", "7"]
    tracked = subprocess.run(command, capture_output=True, text=True)
    assert alone.stdout in tracked.stderr
    assert tracked.returncode == 1

    result, (step_count, _, last_state) = json.loads(tracked.stdout), alone.stdout.split()[:3]
    assert (result["episodes"], result["steps"]) == (30, int(step_count))
    assert result["hints"][0].startswith("No reward was ever seen")
    run = read_run(result["policy"])
    assert run.info.env_kwargs == {"map_name": "8x8"}
    recording = run.policy.model.get_recording(run.policy.weights, 0)
    view = create_episode_view(run.info.environment_spec, run.info.create_task())
    episode = EpisodeRecording(view, recording.seed)
    episode.follow_recording(recording)
    assert episode.transitions[-1].next_state == int(last_state)
