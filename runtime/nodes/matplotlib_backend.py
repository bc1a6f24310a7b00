"""With this matplotlib backend, showing a figure in a kernel adds it to the job's plots."""

from typing import Any

from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

from runtime.nodes import plots


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        plots.show(self.canvas.figure)

    @classmethod
    def pyplot_show(cls, **_: Any) -> None:
        plots.show_open_figures()


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
