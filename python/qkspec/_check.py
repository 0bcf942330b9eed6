"""`check`: does a model have the fingerprint?"""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _core
from ._measuring import scan_tables
from ._models import Model, all_located
from ._report import Report, report
from ._running import call
from ._values import PathLike, table_of

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """The answer of `qkspec check`, which prints as that command's words.

    For one model, `found["rotation"]` is short for `found.answers[0]["rotation"]`.
    """

    answers: list[dict[str, Any]]
    """For each stack of each model, what `qkspec check --json` prints."""
    heads: DataFrame
    """A row a head, as `scan` gives it with `quick=True`."""
    report: Report
    """The answer with its charts."""
    _words: str

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401
        if len(self.answers) > 1:
            raise _core.Error(f"there are {len(self.answers)} answers; choose one from .answers")
        return self.answers[0][name]

    def __repr__(self) -> str:
        return self._words.rstrip()


def check(
    model: Model | Iterable[Model],
    *,
    revision: str | list[str] | None = None,
    sequences: int | None = None,
    first_token: int | None = None,
    threads: int | None = None,
    output: PathLike | None = None,
) -> Check:
    """Says whether a model has the paper's fingerprint, and how easily chance would give that.

    The model is a hub name, a folder, or a transformers model in memory. The keywords are the
    options of `qkspec check`, and `output` saves the report.
    """
    options = {name: value for name, value in locals().items() if name not in ("model", "output")}
    tables = scan_tables(
        all_located(model), {**options, "quick": True, "settle": sequences is None}
    )
    heads = table_of(tables["heads"], "heads")
    words, lines = call(lambda: _core.check(heads))
    drawn = report(tables["heads"], tables["eigenvalues"], tables["kernels"])
    if output is not None:
        drawn.save(output)
    return Check(
        [json.loads(line) for line in lines.split("\n")[:-1]], tables["heads"], drawn, words
    )
