"""The paper's claims, judged."""

from __future__ import annotations

import json
import os
import tempfile
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _core
from ._callback import ScanCallback
from ._inspection import Inspection
from ._running import call, warn
from ._values import PathLike, is_path, keywords, table_of

if TYPE_CHECKING:
    from pandas import DataFrame

    Tables: TypeAlias = PathLike | DataFrame | Inspection | ScanCallback


class _Page(str):
    """Keeps a whole report from flooding the screen when `attrs` is shown."""

    figures: dict[str, str]

    def __repr__(self) -> str:
        return "<the page that qkspec.report draws>"


def _save(table: Any, path: str) -> None:  # noqa: ANN401
    """With its provenance, which the library uses only if the table is still as it was measured."""
    rows = table_of(table, os.path.basename(path))
    facts = {key: one for key, one in table.attrs.items() if isinstance(one, str | int | float)}
    call(lambda: _core.save_table(path, rows, facts))


def _folders(given: Any, option: str, scratch: str) -> list[PathLike]:  # noqa: ANN401
    """The folders among `given`, and one in `scratch` that holds its tables in memory."""
    folders = []
    listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
    for place, one in enumerate(listed, 1):
        if is_path(one):
            folders.append(one)
            continue
        parts = {"": one.heads if isinstance(one, Inspection | ScanCallback) else one}
        if not hasattr(parts[""], "columns"):
            raise TypeError(
                f"{option} has a {type(one).__name__}; "
                "pass a folder, what scan, inspect, ablate or train returns, or a ScanCallback"
            )
        if parts[""].empty:
            raise _core.Error(f"table {place} of {option} has no rows; measure something first")
        if isinstance(one, Inspection):
            parts |= {".composition": one.composition, ".eigenvalues": one.eigenvalues}
        folder = os.path.join(scratch, option)
        for ending, table in parts.items():
            if not table.empty:
                _save(table, os.path.join(folder, f"table {place}{ending}.csv"))
        if folder not in folders:
            folders.append(folder)
    return folders


def reproduce(
    claim: str | list[str] | None = None,
    *,
    evidence: str | list[str] | None = None,
    headline: bool = False,
    strict: bool = False,
    own_tables: Tables | list[Tables] | None = None,
    live_tables: Tables | list[Tables] | None = None,
    no_record: bool = False,
    author_tables: PathLike | None = None,
    unpinned: bool = False,
    expected: PathLike | None = None,
    write_expected: PathLike | None = None,
    threads: int | None = None,
    out: PathLike | None = None,
) -> DataFrame:
    """Judges the paper's claims: a row for each claim and kind of evidence.

    The keywords are the options of `qkspec reproduce`. The columns are the fields of a verdict in
    verdicts.json, and `attrs` has its other fields, such as `summary`. An outcome that is not the
    expected one gives a warning. With `strict`, it is an error if a verdict did not run.
    `report` draws the result, and with `out` the report is saved in that folder.
    `own_tables` and `live_tables` take tables in memory as well as folders.
    """
    options = dict(locals())
    del options["threads"]
    import pandas

    with tempfile.TemporaryDirectory(prefix="qkspec-") as scratch:
        for option in ("own_tables", "live_tables"):
            options[option] = _folders(options[option], option, scratch)
        text, (html, _, figures), status, reasons = call(
            lambda: _core.reproduce(keywords(options)), threads
        )
    if status > 1:
        raise _core.Error("; ".join(reasons))
    if status == 1:
        warn("; ".join(reasons))
    results = json.loads(text)
    table = pandas.DataFrame(results.pop("verdicts"))
    page = _Page(html)
    page.figures = dict(figures)
    table.attrs = {**results, "report": page}
    return table
