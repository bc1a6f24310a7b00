"""The gallery collects the figures that a node shows, returns or leaves open."""

import functools
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import plotly.io
from matplotlib.figure import Figure
from plotly.basedatatypes import BaseFigure

from runtime.nodes.sources import NodeError
from runtime.protocol import PLOT_BYTES, PLOTS_PER_JOB


@dataclass
class Gallery:
    # The folder is None while an ancestor runs, since its plots are not kept.
    folder: Path | None = None
    image_type: str = "png"
    count: int = 0
    shown: list[Any] = field(default_factory=list)


_gallery = Gallery()


@contextmanager
def collecting(folder: Path | None) -> Iterator[None]:
    global _gallery
    _gallery = Gallery(folder)
    plotly.io.show = lambda figure, *_, **__: show(figure)
    try:
        yield
    except Exception:
        # What was drawn before a failure often explains it, but must not hide it.
        with suppress(Exception):
            show_open_figures()
        raise
    finally:
        plt.close("all")
        _gallery = Gallery()


def set_output_image_type(image_type: str) -> None:
    if str(image_type).lower() not in ("png", "svg"):
        raise NodeError(f"The image type is “png” or “svg”, not “{image_type}”.")
    _gallery.image_type = image_type.lower()


def output_image_type(image_type: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def with_image_type(*args: Any, **kwargs: Any) -> Any:
            set_output_image_type(image_type)
            return function(*args, **kwargs)

        return with_image_type

    return decorate


def figure_of(value: Any) -> Figure | BaseFigure | None:
    """Returns the figure that a value is or belongs to, as axes and seaborn's grids do."""
    if isinstance(value, Figure | BaseFigure):
        return value
    if type(value).__module__.partition(".")[0] in ("matplotlib", "mpl_toolkits", "seaborn"):
        figure = getattr(value, "figure", None)
        return figure if isinstance(figure, Figure) else None
    return None


def show_returned(value: Any) -> None:
    # Open figures come first, in the order that they were made.
    show_open_figures()
    figure = figure_of(value)
    if figure is not None and not any(figure is shown for shown in _gallery.shown):
        show(figure)


def show_open_figures() -> None:
    for figure in map(plt.figure, plt.get_fignums()):
        # `plt.clf()` after a plot leaves a blank figure.
        if len(figure.get_children()) > 1:
            show(figure)
        plt.close(figure)


def show(figure: Any) -> None:
    if _gallery.folder is None:
        return
    if isinstance(figure, Figure):
        plt.close(figure)
    if _is_full():
        return
    _gallery.shown.append(figure)
    if isinstance(figure, Figure):
        buffer = io.BytesIO()
        figure.savefig(buffer, format=_gallery.image_type, bbox_inches="tight")
        keep(_gallery.image_type, buffer.getvalue())
    else:
        keep("json", plotly.io.to_json(figure).encode())


def _is_full() -> bool:
    if _gallery.count >= PLOTS_PER_JOB:
        print(f"[A plot was left out: a node shows at most {PLOTS_PER_JOB}.]", file=sys.stderr)
    return _gallery.count >= PLOTS_PER_JOB


def keep(suffix: str, content: bytes) -> None:
    if _gallery.folder is None or _is_full():
        return
    if len(content) > PLOT_BYTES:
        print(f"[A plot was left out: it is larger than {PLOT_BYTES // 1_000_000} MB.]", file=sys.stderr)
        return
    # The file is renamed into place, so that a crash leaves no partial plot.
    unfinished = _gallery.folder / "unfinished-plot"
    unfinished.write_bytes(content)
    _gallery.count += 1
    unfinished.rename(_gallery.folder / f"plot-{_gallery.count}.{suffix}")
