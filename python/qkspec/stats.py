"""The procedures of `qkspec stats`, on arrays.

Each returns the fields that the command prints, and names its `method`. A NaN is a missing value:
its row is left out, with a warning.
"""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._running import run

__all__ = ["adjust", "bootstrap", "mann_whitney", "pearson", "permutation_test", "spearman"]

Alternative = Literal["two-sided", "greater", "less"]
Result = dict[str, Any]


def _numbers(values: ArrayLike) -> list[float]:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim != 1 or array.size == 0:
        raise _core.Error(f"a sample has the shape {array.shape}; give one dimension, not empty")
    return list(array.tolist())


def _procedure(name: str, columns: Mapping[str, Sequence[object]], **options: object) -> Result:
    if len(lengths := {len(column) for column in columns.values()}) > 1:
        raise _core.Error(f"the arrays have the lengths {sorted(lengths)}; make them one length")
    with TemporaryDirectory(prefix="qkspec-") as folder:
        path = Path(folder, "arrays")
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        try:
            text = run("stats", [name, path], {"json": True, "decimal": "point", **options})
        except _core.Error as error:
            raise _core.Error(str(error).removeprefix(f"{path}: ")) from None
    return dict(json.loads(text))


def _compare(name: str, x: ArrayLike, y: ArrayLike, **options: object) -> Result:
    first, second = _numbers(x), _numbers(y)
    columns: dict[str, Sequence[object]] = {"group": "x" * len(first) + "y" * len(second)}
    columns["value"] = first + second
    return _procedure(name, columns, value="value", group="group", **options)


def _correlate(
    name: str, x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike], way: str
) -> Result:
    others = {f"control {i}": _numbers(control) for i, control in enumerate(controls)}
    columns = {"x": _numbers(x), "y": _numbers(y), **others}
    return _procedure(name, columns, x="x", y="y", control=list(others), alternative=way)


def mann_whitney(x: ArrayLike, y: ArrayLike, alternative: Alternative = "two-sided") -> Result:
    """Tests whether x tends to be larger than y, by ranks. The p is exact where that is quick."""
    return _compare("mann-whitney", x, y, alternative=alternative)


def permutation_test(
    x: ArrayLike,
    y: ArrayLike,
    alternative: Alternative = "two-sided",
    *,
    draws: int | None = None,
    seed: int = 0,
) -> Result:
    """Tests the difference of the means, over every split of the values or over random `draws`."""
    return _compare("permutation", x, y, alternative=alternative, draws=draws, seed=seed)


def spearman(
    x: ArrayLike,
    y: ArrayLike,
    alternative: Alternative = "two-sided",
    *,
    controls: Sequence[ArrayLike] = (),
) -> Result:
    """The correlation of the ranks of x and y, beyond what the `controls` explain."""
    return _correlate("spearman", x, y, controls, alternative)


def pearson(
    x: ArrayLike,
    y: ArrayLike,
    alternative: Alternative = "two-sided",
    *,
    controls: Sequence[ArrayLike] = (),
) -> Result:
    """The correlation of x and y, beyond what the `controls` explain."""
    return _correlate("pearson", x, y, controls, alternative)


def bootstrap(
    values: ArrayLike, *, clusters: ArrayLike | None = None, draws: int | None = None, seed: int = 0
) -> Result:
    """A 95% interval of the mean, from `low` to `high`. A cluster's values are drawn together."""
    import pandas

    columns: dict[str, Sequence[object]] = {"value": _numbers(values)}
    if clusters is not None:
        codes = pandas.factorize(pandas.Series(clusters))[0]
        columns["cluster"] = [code if code >= 0 else "" for code in codes]
    cluster = None if clusters is None else "cluster"
    return _procedure("bootstrap", columns, value="value", cluster=cluster, draws=draws, seed=seed)


def adjust(
    p: ArrayLike, method: Literal["bh", "by", "holm", "bonferroni"] = "bh"
) -> NDArray[np.float64]:
    """The p-values, corrected for their number. A missing one stays missing, and does not count."""
    return np.array(_procedure("adjust", {"p": _numbers(p)}, value="p", method=method)["q"], float)
