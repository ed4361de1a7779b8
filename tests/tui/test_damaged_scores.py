"""A damaged score file is reported, and never written."""

import sqlite3
from contextlib import closing

import pytest

from engine import InputError
from policies.storage.score_store import FILE_NAME, add_scores, read_scores
from tests.tui.driver import open_app

PAGE_BYTES = 4096


def store_text_as_count(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE tallies SET count = 'three'")


@pytest.mark.parametrize(
    "damage_file",
    [
        lambda path: path.write_text("not a database"),
        lambda path: path.write_bytes(path.read_bytes()[:PAGE_BYTES]),
        lambda path: path.write_bytes(path.read_bytes()[:-10]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"race.wins", b"race.wina", 1)),
        store_text_as_count,
    ],
)
def test_a_damaged_file_is_neither_read_nor_changed(home, damage_file):
    add_scores({"race.wins": 3})
    damage_file(path := home / FILE_NAME)
    content = path.read_bytes()
    for access_scores in (read_scores, lambda: add_scores({"race.losses": 1})):
        with pytest.raises(InputError, match=f"{FILE_NAME}: the file is damaged"):
            access_scores()
    assert path.read_bytes() == content


async def test_each_page_that_shows_scores_reports_the_damage(home, table):
    home.joinpath(FILE_NAME).write_text("not a database")
    async with open_app("play") as user:
        assert "the file is damaged" in user.notifications
        user.app.clear_notifications()
        await user.press("f6")
        assert not user.notifications
        await user.press("f8")
        assert "Cannot read your stars and scores" in user.notifications
