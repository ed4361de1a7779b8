"""The entries of a chapter's list: its challenges, figures, exercises and experiments."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from policies.course.challenges.challenge import Challenge
from policies.course.chapter import EXPERIMENT_SEED_COUNT, Chapter, ClassExperiment
from policies.course.exercises.catalog import EXERCISES
from policies.course.figures.catalog import FIGURES
from tui.dialogs.dialog import Answer, Offer
from tui.navigation import NavigationRequest
from tui.screens.course.challenge_page import open_challenge
from tui.screens.course.panels import format_stars
from tui.services import AppServices


class Item(NamedTuple):
    kind: str
    title: str
    description: str
    open_item: Callable[[], object]
    mark: str = ""  # the user's result
    challenge: Challenge | None = None
    hint: str = ""
    explanation: str = ""  # if the user may see it already


def list_items(app: AppServices, chapter: Chapter) -> Iterator[Item]:
    progress = app.course_progress
    for challenge in chapter.challenges:
        stars = progress.get_stars(challenge)
        yield Item(
            challenge.kind,
            challenge.title,
            challenge.task,
            partial(open_challenge, app, challenge),
            format_stars(stars),
            challenge,
            challenge.hint,
            challenge.explanation if stars else "",
        )
    for experiment in chapter.experiments:
        yield Item(
            "Class",
            experiment.title,
            experiment.question,
            partial(_confirm_experiment, app, experiment),
            explanation=experiment.finding,
        )
    for figure in map(FIGURES.__getitem__, chapter.figure_ids):
        request = NavigationRequest("figures", figure_id=figure.id)
        title = f"{figure.id.replace('example-', 'Ex ')} {figure.title}"
        yield Item("Figure", title, figure.caption, partial(app.open_request, request))
    for exercise in map(EXERCISES.__getitem__, chapter.exercise_names):
        yield Item(
            "Exercise",
            exercise.title,
            f"{exercise.summary} Write it in Python, and a check diagnoses any mistake.",
            partial(app.open_request, NavigationRequest("exercise", course_item=exercise.name)),
            " ✓" * progress.has_passed(exercise.name),
        )


def _confirm_experiment(app: AppServices, experiment: ClassExperiment) -> None:
    def start_runs() -> None:
        jobs = experiment.create_jobs()
        app.open_request(NavigationRequest("runs", jobs=jobs, question=experiment.question))
        app.show_notification("F8 returns to the course, where y gives the answer.")

    text = (
        f"{experiment.question}\n\nMake a prediction first. Runs will then train "
        f"{len(experiment.variants)} settings with {EXPERIMENT_SEED_COUNT} seeds each."
    )
    app.push_screen(Offer(experiment.title, text, [Answer("r", "run it", start_runs)]))
