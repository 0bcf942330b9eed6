"""The paper's claims, judged."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from . import _core
from ._running import call, warn
from ._values import PathLike, keywords

if TYPE_CHECKING:
    from pandas import DataFrame


class _Page(str):
    """Keeps a whole report from flooding the screen when `attrs` is shown."""

    figures: dict[str, str]

    def __repr__(self) -> str:
        return "<the page that qkspec.report draws>"


def reproduce(
    claim: str | list[str] | None = None,
    *,
    evidence: str | list[str] | None = None,
    headline: bool = False,
    strict: bool = False,
    own_tables: PathLike | list[PathLike] | None = None,
    live_tables: PathLike | list[PathLike] | None = None,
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
    """
    options = dict(locals())
    del options["threads"]
    import pandas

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
