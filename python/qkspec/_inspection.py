"""All that a scan finds in one model, and its heads' operators."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._measuring import scan_tables
from ._models import Model, Weights, copy_for_operators, located
from ._running import call
from ._values import Head, Ids, PathLike, head_list, table_of

if TYPE_CHECKING:
    from pandas import DataFrame

NULL_DRAWS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """The tables of one model's scan. A notebook draws it."""

    heads: DataFrame
    """A row a head, as `scan` gives it."""
    eigenvalues: DataFrame
    """A row an eigenvalue: `re` and `im`, and a random head's as `null_re` and `null_im`."""
    kernels: DataFrame
    """Each head's mean `attention` and `score` on the probes, by the key's `offset`."""
    composition: DataFrame
    """How much each head's keys read of what each earlier head writes."""
    _model: str | Weights | None = field(default=None)
    _revision: str = ""

    def operator(
        self, head: Head, *, stack: Literal["encoder", "decoder"] | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """A head's `wq` and `wk`, d×k each, with the norm before it folded in: M = wq @ wk.T.

        They are those of the model as it was inspected, even if it has been trained since.
        """
        name, model = head_list([head]) or "", self._model
        if model is None:
            raise _core.Error("operator() needs one checkpoint's own weights; inspect just that")
        if stack is None and self.heads["stack"].nunique() == 1:
            stack = self.heads["stack"].iloc[0]
        (layer, index), wq, wk = call(
            lambda: _core.OpenModel(model, self._revision, stack).factors(name)
        )
        # A folder or a hub model is read again, and may have been replaced.
        rows = self.heads
        rows = rows[(rows["layer"] == layer) & (rows["head"] == index) & (rows["stack"] == stack)]
        radius = np.abs(np.linalg.eigvals(wk.T @ wq)).max()
        if isinstance(model, str) and (abs(rows["spectral_radius"] - radius) > 1e-6 * radius).any():
            raise _core.Error(f"{model}: has changed since it was inspected; inspect it again")
        return wq, wk

    def to_html(self) -> str:
        """The maps of the heads, and the top heads' eigenvalues beside the null."""
        tables = [
            table_of(getattr(self, name), name) for name in ("heads", "eigenvalues", "kernels")
        ]
        return call(lambda: _core.draw_inspection(*tables))[1]

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return f"<Inspection of {len(self.heads)} heads of {self.heads['model'].iloc[0]}>"


def inspect(
    model: Model,
    *,
    revision: str | None = None,
    weights_only: bool = False,
    quick: bool = False,
    settle: bool = False,
    sequences: int | None = None,
    probe_length: int | None = None,
    first_token: int | None = None,
    tokens: PathLike | Ids | None = None,
    stack: Literal["encoder", "decoder"] | None = None,
    composition: str | Iterable[Head] | None = None,
    null: int | None = NULL_DRAWS,
    untrained: bool = False,
    seed: int | None = None,
    solver: str | None = None,
    discard_download: bool = False,
    threads: int | None = None,
    output: PathLike | None = None,
) -> Inspection:
    """Scans one model, and gives all of the scan's tables and any head's operator.

    The model is a hub name, a folder, or a transformers model in memory. The keywords are those of
    `scan`, but each head is compared with 20 random ones unless `null` says otherwise.
    """
    options: dict[str, Any] = dict(locals())
    del options["model"]
    found = located(model, not (weights_only or untrained))
    tables = scan_tables([found], options)
    if untrained or tables["heads"]["revision"].nunique() > 1:
        return Inspection(**tables)
    if not isinstance(found, str):
        return Inspection(**tables, _model=copy_for_operators(found))
    return Inspection(**tables, _model=found, _revision=revision or "")
