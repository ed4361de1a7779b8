"""A sweep or a figure that another process computes, and the result so far."""

from policies.core.plot import Plot, PlotStatus
from policies.training.sweep_runner import PlotRequest, start_plot_process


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
