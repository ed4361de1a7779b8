"""The text of each main screen after real key presses. `make snapshots` accepts a change."""

import re
from dataclasses import replace
from datetime import datetime
from random import Random

import pytest
from msgspec import structs
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from policies.games.levels import FIRST_RATING, NAMED_LEVELS
from policies.policy_file import read_run
from tests.policies.test_policy_file import FORMAT_1
from tests.support import create_untrained_run, save_run
from tests.tui.driver import LARGE, SMALL, open_app
from tui.screens.play.record import store_level_ratings
from tui.state.score_keeper import ScoreKeeper

# The screen, the keys pressed on it, and the words that show when it has settled.
SCENES = {
    "course": ("course", "right", "Out-earn UCB"),
    "course-design": ("course", "down right enter left", "It enters the near exit"),
    "train": ("train", "", "Ready"),
    "train-finished": ("train", "right space", "Saved as"),
    "train-one-update": ("train", "down right right right right n n n", "Update 3"),
    "watch": ("watch", "right right x", "Step 2"),
    "watch-editor": ("watch", "o down down down enter e right right w", "Editing"),
    "play": ("play", "v q", "last: O"),
    "connect-four": ("play", "g 4", "Why ○ played"),
    "race": ("race", "m", "move for move"),
    "runs": ("runs", "down space down space", "What differs"),
    "help": ("play", "f1", "Help"),
    "glossary": ("play", "f1 right end up up up up up up", "TD error"),
}


class TextFile(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


@pytest.fixture(autouse=True)
def same_every_time(home, monkeypatch):
    """Stored policies, since a network trains a little differently on each kind of processor."""
    for minute, path in enumerate(sorted(FORMAT_1.glob("*.safetensors"))):
        run, created = read_run(path), datetime(2027, 1, 4, 12, minute).astimezone()
        save_run(replace(run, info=structs.replace(run.info, created=created)), home / path.name)
    for module in ("watch.maze_session", "play.session", "race.session"):
        monkeypatch.setattr(f"tui.screens.{module}.Random", lambda: Random(0))


def save_blank_opponent(home):
    """Every weight is zero, so that the screen does not depend on how weights are initialized."""
    run = create_untrained_run()
    weights = {name: 0 * each for name, each in run.policy.weights.items()}
    store_level_ratings(ScoreKeeper(), run, [FIRST_RATING] * len(NAMED_LEVELS))
    save_run(replace(run, policy=replace(run.policy, weights=weights)), home / "blank.safetensors")


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "160x48"])
@pytest.mark.parametrize("scene", SCENES)
async def test_screen(scene, size, snapshot, home):
    screen, keys, settled = SCENES[scene]
    if scene == "connect-four":
        save_blank_opponent(home)
    async with open_app(screen, size) as user:
        await user.press(keys)
        await user.wait_for_text(settled)
        if scene == "connect-four":
            await user.wait_until(lambda: not user.screen.session.is_animating)
        text = "\n".join(line.rstrip() for line in user.lines)
    text = re.sub(r"(?s)(?<=A recent game).*?╯", " …", text)
    text = re.sub(r"after .* s\. Saved as .*", "after … s. Saved as …", text)
    text = re.sub(r"\S+ updates/s +", "… updates/s  ", text)
    assert text + "\n" == snapshot(extension_class=TextFile)
