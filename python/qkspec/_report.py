"""The charts of `qkspec report`, for tables in memory."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

from . import _core
from ._callback import ScanCallback
from ._inspection import Inspection
from ._running import call
from ._values import PathLike, is_path, table_of

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class Report:
    """Charts that need no script and fetch nothing. A notebook draws them."""

    _page: str
    _fragment: str
    _figures: Iterable[tuple[str, str]] = field(compare=False)
    _inputs: tuple[str, ...] = ()

    @property
    def figures(self) -> dict[str, str]:
        """Each chart as the text of an SVG file, by the name that `report --figures` gives it."""
        return dict(self._figures)

    def to_html(self) -> str:
        """A whole page."""
        return self._page

    def save(self, path: PathLike) -> None:
        """Writes the page to a file, such as "report.html"."""
        call(lambda: _core.save_page(os.path.expanduser(path), self._page, list(self._inputs)))

    def _repr_html_(self) -> str:
        return self._fragment

    def __repr__(self) -> str:
        return "<Report: a notebook draws it, and save('report.html') writes it>"


def _framed(page: str) -> str:
    """A whole page inside a notebook's cell, where its styles reach nothing else."""
    style = "width:100%;height:80vh;border:0"
    return f'<iframe title="qkspec report" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _tables(given: Any, place: int) -> list[_core.Table]:  # noqa: ANN401
    if is_path(given):
        return [call(lambda: _core.read_table(os.path.expanduser(given)))]
    if isinstance(given, Inspection):
        frames = [given.heads, given.eigenvalues, given.kernels]
    else:
        frames = [given.heads if isinstance(given, ScanCallback) else given]
    if not hasattr(frames[0], "columns"):
        raise TypeError(
            f"report() was given a {type(given).__name__}; pass what scan, inspect, ablate, train "
            "or reproduce returns, a ScanCallback, or the path of a table"
        )
    if frames[0].empty:
        raise _core.Error(f"table {place} has no rows; measure something first")
    return [table_of(one, f"table {place}") for one in frames if not one.empty]


def report(*tables: DataFrame | Inspection | ScanCallback | PathLike) -> Report:
    """Draws scans, inspections, ablations, training runs or verdicts, from memory or from files.

    Several steps of one model are drawn as its heads forming. Two models of one shape also get a
    map of what differs, head by head, with the heads that moved most.
    """
    given: list[Any] = [
        one for some in tables for one in (some if isinstance(some, list | tuple) else [some])
    ]
    if not given:
        raise TypeError("report() needs a table; pass what scan, inspect, ablate or train returns")
    paths = tuple(os.path.expanduser(one) for one in given if is_path(one))
    if len(paths) == len(given):
        page, _, figures = call(lambda: _core.draw_files(list(paths)))
        return Report(page, _framed(page), figures, paths)
    if pages := [one.attrs["report"] for one in given if "report" in getattr(one, "attrs", {})]:
        if len(given) > 1:
            raise _core.Error("verdicts have a report of their own; pass them alone")
        return Report(
            str(pages[0]), _framed(pages[0]), list(getattr(pages[0], "figures", {}).items())
        )
    parts = [part for place, one in enumerate(given, 1) for part in _tables(one, place)]
    return Report(*call(lambda: _core.draw_tables(parts)), paths)
