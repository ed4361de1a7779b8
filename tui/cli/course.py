"""The `progress` and `chapter` commands."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from policies.core.files import write_atomically
from policies.course.challenges.challenge import MAX_STARS
from policies.course.exercises.catalog import EXERCISES
from policies.course.own_chapters import add_chapter, read_chapter
from policies.storage.csv_export import encode_csv, escape_formula, has_header
from policies.storage.output_paths import FileKind, check_output_path, resolve_output_path
from policies.storage.score_store import read_scores
from tui.cli.options import force_option, format_examples, json_option
from tui.cli.output import print_message, print_result
from tui.formats import format_count
from tui.state.course_progress import CourseProgress


class ProgressRow(NamedTuple):
    chapter: str
    kind: str
    id: str
    title: str
    earned: int  # stars, or 1 for an exercise that has passed
    maximum: int


PROGRESS_EXPORT = FileKind(
    "CSV of progress", (".csv", ".txt"), partial(has_header, ProgressRow._fields)
)


@click.command("progress", epilog=format_examples("progress", "progress --out progress.csv"))
@click.option("--out", metavar="FILE.csv", help="Save a row for each challenge and exercise.")
@force_option
@json_option
def report_progress(out: str | None, force: bool, as_json: bool) -> None:
    """Print your stars and exercises in the Course, or write them as CSV."""
    read_scores()  # a damaged file is an error here, and not a student with no stars
    progress = CourseProgress()
    for error in progress.chapter_errors:
        print_message(f"rlbook-tui: warning: {error}")
    rows = list(_list_rows(progress))
    challenges = [row for row in rows if row.kind != "Exercise"]
    stars, max_stars = sum(row.earned for row in challenges), MAX_STARS * len(challenges)
    passed = [row.id for row in rows if row.kind == "Exercise" and row.earned]
    lines = [f"{stars} of {max_stars} stars, and {len(passed)} of {len(EXERCISES)} exercises"]
    if out is None:
        lines = [*_format_rows(rows), *lines]
    else:
        path = resolve_output_path(out, "progress.csv")
        if check_output_path(path, PROGRESS_EXPORT, force=force):
            print_message(f"Replacing {path}")
        table = [[escape_formula(str(each)) for each in row] for row in rows]
        write_atomically(path, encode_csv([ProgressRow._fields, *table]))
        lines.append(f"Saved {path}")
    entries = [row._asdict() for row in rows]
    data = {"stars": stars, "max_stars": max_stars, "exercises": passed, "entries": entries}
    print_result(as_json, data, lines)


def _list_rows(progress: CourseProgress) -> Iterator[ProgressRow]:
    for chapter in progress.chapters:
        for each in chapter.challenges:
            stars = progress.get_stars(each)
            yield ProgressRow(chapter.title, each.kind, each.id, each.title, stars, MAX_STARS)
        for name in chapter.exercise_names:
            is_passed = int(progress.has_passed(name))
            yield ProgressRow(chapter.title, "Exercise", name, EXERCISES[name].title, is_passed, 1)


def _format_rows(rows: list[ProgressRow]) -> Iterator[str]:
    for index, row in enumerate(rows):
        if not index or row.chapter != rows[index - 1].chapter:
            yield row.chapter
        mark = "★" * row.earned + "☆" * (row.maximum - row.earned)
        yield f"  {' ✓'[row.earned] if row.kind == 'Exercise' else mark:<4}{row.kind:<9}{row.title}"


@click.command("chapter", epilog=format_examples("chapter week-3", "chapter week-3 --add"))
@click.argument("directory", type=Path)
@click.option("--add", is_flag=True, help="Copy it into your Course, in place of any of its name.")
@json_option
def check_chapter(directory: Path, add: bool, as_json: bool) -> None:
    """Check a teacher's chapter, a directory of TOML files. This runs no code."""
    chapter = read_chapter(directory)
    lines = [f"{chapter.title}: {format_count(len(chapter.challenges), 'challenge')}"]
    lines += [
        f"  {each.kind:<7}{each.title}: {'; '.join(each.goals)}" for each in chapter.challenges
    ]
    if add:
        lines.append(f"Added to the Course, as {add_chapter(directory)}")
    ids = [each.id for each in chapter.challenges]
    print_result(as_json, {"title": chapter.title, "challenges": ids}, lines)
