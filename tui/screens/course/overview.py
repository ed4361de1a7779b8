"""The Course screen: the chapters, what each contains, and the user's stars."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import OptionList

from policies.course.challenges.challenge import MAX_STARS, Challenge
from policies.course.chapter import EXPERIMENT_SEED_COUNT, Chapter, ClassExperiment
from policies.course.exercises.catalog import EXERCISES
from policies.course.figures.catalog import FIGURES
from tui.dialogs.dialog import Answer, Offer
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas
from tui.keys import bind_key
from tui.navigation import NavigationRequest
from tui.screens.course.challenge_page import Note, open_challenge
from tui.screens.course.panels import draw_environment, draw_goals, format_stars
from tui.screens.shared.page import Page
from tui.services import AppServices
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel

# The player's rank, by the least fraction of all stars that earns it.
_RANKS = {
    0.0: "Random policy",
    0.04: "Explorer",
    0.2: "Greedy learner",
    0.4: "Bootstrapper",
    0.6: "Planner",
    0.8: "Nearly converged",
    1.0: "Optimal policy",
}
_MIN_PICTURE_HEIGHT = 9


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


class CourseList(OptionList):
    BINDINGS = [
        bind_key("up", "cursor_up", "choose", "Choose a chapter, or an entry of it", "↑↓"),
        bind_key("enter", "select", "open", "Open the chapter or the entry"),
        bind_key("left,escape", "screen.focus_chapters", "chapters", "Go to the chapters", "←"),
        bind_key("right", "screen.focus_items", "contents", "Go to the chapter's entries", "→"),
    ]

    def replace_prompts(self, prompts: list[Content], index: int) -> None:
        if prompts != [option.prompt for option in self.options]:
            self.set_options(prompts)
        self.highlighted = index


class CourseScreen(Page):
    AUTO_FOCUS = "#chapters"
    BINDINGS = [
        bind_key("space", "continue_course", "continue", "Open a challenge that lacks stars"),
        bind_key("h", "toggle_note('hint')", "hint", "Show a hint"),
        bind_key("y", "toggle_note('explanation')", "why", "Show the explanation or the answer"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._chapter_list = CourseList(id="chapters", classes="framed")
        self._chapter_list.border_title = "Chapters"
        self._item_list = CourseList(id="items", classes="framed")
        self._item_list.border_title = "In this chapter"
        self._chapters = self.app.course_progress.chapters
        self._chapter = self._chapters[0]
        self._items = list(list_items(self.app, self._chapter))
        self._note: Note = ""

    def compose_body(self) -> ComposeResult:
        yield Container(self._chapter_list, Panel(self._draw_progress, "rank"), id="syllabus")
        yield Container(
            Panel(self._draw_introduction, "introduction"),
            self._item_list,
            Panel(self._draw_item, "item"),
            id="chapter",
        )

    def on_mount(self) -> None:
        if errors := self.app.course_progress.chapter_errors:
            self.app.show_notification(f"A chapter is left out: {errors[0]}", is_error=True)

    @property
    def item(self) -> Item:
        return self._items[self._item_list.highlighted or 0]

    def handle_resume(self) -> None:
        self.app.course_progress.scores.reload_counts()
        self._show_chapter(self._chapter, self._item_list.highlighted or 0)

    def handle_request(self, request: NavigationRequest) -> None:
        self.handle_resume()
        self._select_challenge(request.course_item)

    def _select_challenge(self, id: str) -> None:
        challenge = self.app.course_progress.challenges[id]
        chapter = next(each for each in self._chapters if challenge in each.challenges)
        self._show_chapter(chapter, chapter.challenges.index(challenge))
        self.action_focus_items()

    def _show_chapter(self, chapter: Chapter, item_index: int) -> None:
        self._chapter, self._items = chapter, list(list_items(self.app, chapter))
        self._item_list.replace_prompts(list(map(_format_item, self._items)), item_index)
        self._update_chapter_list()

    def _update_chapter_list(self) -> None:
        prompts = [self._format_chapter(*each) for each in enumerate(self._chapters, 1)]
        with self.prevent(OptionList.OptionHighlighted):
            self._chapter_list.replace_prompts(prompts, self._chapters.index(self._chapter))

    def _format_chapter(self, number: int, chapter: Chapter) -> Content:
        stars = self.app.course_progress.count_stars(chapter.challenges)
        total = MAX_STARS * len(chapter.challenges)
        color = "$text-success" if stars == total else "$text-warning" if stars else "$text-muted"
        count = "✓" if stars == total else f"{stars}/{total}"
        line = Content.assemble(
            (f"{number:>2} ", "bold $text-accent"), f"{chapter.title:<19}", (f"{count:>5}", color)
        )
        if self.app.size.height < 48:
            return line
        marks = Content.assemble(("★" * stars, "$text-warning"), ("☆" * (total - stars), "dim"))
        return Content.assemble(line, "\n   ", marks)

    def on_resize(self) -> None:
        self._update_chapter_list()

    @on(OptionList.OptionHighlighted)
    @user_action
    def _follow_cursor(self) -> None:
        self._note = ""
        if (chapter := self._chapters[self._chapter_list.highlighted or 0]) is not self._chapter:
            self._show_chapter(chapter, 0)

    @on(OptionList.OptionSelected, "#items")
    @user_action
    def _open_item(self) -> None:
        self.item.open_item()

    def on_descendant_focus(self) -> None:
        self.set_class(self.focused is self._item_list, "-browsing")

    def _draw_progress(self, canvas: Canvas) -> None:
        progress, palette = self.app.course_progress, canvas.palette
        challenges = progress.challenges.values()
        stars, total = progress.count_stars(challenges), MAX_STARS * len(challenges)
        canvas.title = f"★ {stars} of {total}"
        rank = _RANKS[max(fraction for fraction in _RANKS if fraction <= stars / total)]
        x = canvas.write_text(0, 0, rank, palette.warning, bold=True)
        draw_bar(canvas.create_window(x + 1, 0, height=1), stars / total, palette.warning)
        if challenge := progress.find_next_challenge():
            canvas.write_text(0, 1, challenge.title, palette.accent)
            canvas.subtitle = "space opens it"
            canvas.add_button(self.action_continue_course)

    def _draw_introduction(self, canvas: Canvas) -> None:
        chapter, palette = self._chapter, canvas.palette
        canvas.title, canvas.subtitle = chapter.title, chapter.reading
        y = canvas.write_paragraph(0, chapter.introduction) + 1
        x = (canvas.width - max(map(len, chapter.equation))) // 2 if canvas.width < 60 else 4
        for index, line in enumerate(chapter.equation):
            canvas.write_text(x, y + index, line, palette.warning, bold=True)
        canvas.write_paragraph(y + len(chapter.equation) + 1, chapter.notation, palette.muted)

    def _draw_item(self, canvas: Canvas) -> None:
        item, palette, y = self.item, canvas.palette, 0
        canvas.title, gap = f"{item.kind} · {item.title}", int(canvas.height > 12)
        if gap or not self._note:
            y = canvas.write_paragraph(0, item.description) + gap
        if self._note == "hint":
            y = canvas.write_paragraph(y, f"Hint: {item.hint}", palette.accent) + gap
        elif self._note:
            y = canvas.write_paragraph(y, item.explanation, palette.success) + gap
        if challenge := item.challenge:
            y = y if gap else canvas.height - MAX_STARS
            draw_goals(
                canvas.create_window(0, y), challenge, self.app.course_progress.get_stars(challenge)
            )
            picture = canvas.create_window(0, y + MAX_STARS + 1)
            if picture.height >= _MIN_PICTURE_HEIGHT:
                draw_environment(picture, challenge)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_browsing = self.focused is self._item_list
        if action == "toggle_note":
            note = self.item.hint if parameters == ("hint",) else self.item.explanation
            return is_browsing and bool(note)
        return {"focus_chapters": is_browsing, "focus_items": not is_browsing}.get(action, True)

    def action_focus_chapters(self) -> None:
        self.set_focus(self._chapter_list)

    @on(OptionList.OptionSelected, "#chapters")
    def action_focus_items(self) -> None:
        self._follow_cursor()  # its message may still be queued behind the next keys
        self.set_focus(self._item_list)

    @user_action
    def action_toggle_note(self, note: Note) -> None:
        self._note = "" if note == self._note else note

    @user_action
    def action_continue_course(self) -> None:
        if challenge := self.app.course_progress.find_next_challenge():
            self._select_challenge(challenge.id)
            self.item.open_item()
        else:
            self.app.show_notification("You have every star.")


def _format_item(item: Item) -> Content:
    kind_style = "bold $text-accent" if item.challenge else "$text-muted"
    return Content.assemble(
        (f"{item.mark:<4}", "$text-warning"), (f"{item.kind:<9}", kind_style), item.title
    )
