"""A sweep or a figure that another process computes, and the drawing of its result so far."""

from policies.core.plot import Plot, PlotStatus
from policies.training.sweep_runner import PlotRequest, start_plot_process
from tui.drawing.canvas import Canvas, truncate_text, wrap_text
from tui.drawing.plot_lines import draw_line_panels
from tui.drawing.plot_tables import draw_value_tables
from tui.formats import format_duration, format_sentence

_PROGRESS_BAR_WIDTH = 16
_MIN_CHART_HEIGHT = 14  # the caption and the notes get the remaining rows


class PlotSession:
    def __init__(self, request: PlotRequest, file_stem: str) -> None:
        self.process = start_plot_process(request)
        self.file_stem = file_stem  # the default for an export
        self.page_index = 0
        self.page_count = 1  # as it was last drawn

    @property
    def plot(self) -> Plot | None:
        return self.process.result

    @property
    def is_running(self) -> bool:
        return not self.process.is_finished

    @property
    def is_complete(self) -> bool:
        return self.plot is not None and self.plot.status == PlotStatus.FINISHED

    def change_page(self, offset: int) -> None:
        self.page_index = (self.page_index + offset) % self.page_count


def draw_plot(session: PlotSession, canvas: Canvas) -> None:
    plot, content = session.plot, canvas.create_window(1, 0, canvas.width - 2)
    canvas.subtitle = _format_status(session)
    if plot:
        canvas.title = plot.title
        content = content.create_window(
            0, 0, height=content.height - _draw_caption(content, session, plot)
        )
    if error := session.process.error:
        content.write_notice(format_sentence(error), canvas.palette.error)
    elif plot and (plot.tables or any(series.run_count for series in plot.series)):
        session.page_count = (
            draw_value_tables(content, plot.tables, session.page_index)
            if plot.tables
            else draw_line_panels(content, plot, session.page_index)
        )
        if session.page_count > 1:
            page_number = session.page_index % session.page_count + 1
            canvas.subtitle = f"page {page_number} of {session.page_count} · {canvas.subtitle}"
    elif not session.is_running:
        content.write_notice("Stopped before the first run had finished.")
    elif plot and plot.status == PlotStatus.RUNNING:
        content.write_notice("Waiting for the first run to finish…")
    else:
        content.write_notice("Loading and compiling, which is slow only on first use…")


def _format_status(session: PlotSession) -> str:
    plot = session.plot
    if session.process.error:
        return "failed"
    if plot and session.is_complete:
        return f"computed in {format_duration(max(0.05, plot.seconds))}"
    progress = plot.progress if plot else 0
    if not session.is_running:
        return f"stopped at {progress:.0%}"
    if not plot or plot.status == PlotStatus.COMPILING:
        return "compiling"
    bar = ("█" * round(progress * _PROGRESS_BAR_WIDTH)).ljust(_PROGRESS_BAR_WIDTH, "░")
    return f"{bar} {progress:4.0%}"


def _draw_caption(canvas: Canvas, session: PlotSession, plot: Plot) -> int:
    """Write the caption and the notes in the last rows, and return how many they take."""
    notes = list(plot.notes)
    if not (session.is_running or session.is_complete):
        notes = ["It was stopped, so the means are over only the runs that had finished."]
    for table in plot.tables[:1]:
        if table.row_title != "row":
            notes.insert(0, f"Rows: {table.row_title}. Columns: {table.column_title}.")
    lines = [
        (line, color)
        for text, color in ((plot.caption, None), (" ".join(notes), canvas.palette.muted))
        for line in wrap_text(text, canvas.width)
    ]
    max_row_count = max(1, min(canvas.height - _MIN_CHART_HEIGHT, canvas.height // 4 + 1))
    if len(lines) > max_row_count:
        line, color = lines[max_row_count - 1]
        lines[max_row_count - 1 :] = [(truncate_text(f"{line} …", canvas.width), color)]
    for y, (line, color) in enumerate(lines, canvas.height - len(lines)):
        canvas.write_text(0, y, line, color)
    return len(lines)
