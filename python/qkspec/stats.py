"""The procedures of `qkspec stats`, on arrays.

Each returns the fields that the command prints, and names its `method`. NaN, None, NaT and masked
values are missing: their rows are left out, with a warning.
"""

import json
from collections.abc import Mapping, Sequence, Sized
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._running import call
from ._values import keywords, table_of

__all__ = [
    "adjust",
    "bootstrap",
    "mann_whitney",
    "pearson",
    "permutation_test",
    "spearman",
    "wilcoxon",
]

Alternative = Literal["two-sided", "greater", "less"]
Result = dict[str, Any]


def _sample(values: Any) -> Any:  # noqa: ANN401
    """As a masked array of one dimension."""
    import pandas

    if getattr(getattr(values, "dtype", None), "tz", None):
        values = pandas.DatetimeIndex(values).tz_convert(None)
    array = np.ma.asarray(values)
    if array.ndim != 1 or array.size == 0:
        raise _core.Error(f"a sample has the shape {array.shape}; give one dimension, not empty")
    if array.dtype.kind == "c":
        raise _core.Error("a sample has complex numbers; give their abs, real or imag")
    return array


def _numbers(*samples: ArrayLike) -> NDArray[np.float64]:
    """The samples end to end, with NaN for each missing value. Times get one unit, the finest."""
    import pandas

    arrays = [_sample(values) for values in samples]
    joined = np.concatenate([array.data for array in arrays])
    masked = np.concatenate([np.ma.getmaskarray(array) for array in arrays])
    present = ~(masked | pandas.isna(joined))
    given = joined[present]
    numbers = np.full(len(joined), np.nan)
    numbers[present] = given.astype(np.float64)
    if given.dtype.kind in "iumM" and len(np.unique(given)) > len(np.unique(numbers[present])):
        raise _core.Error(
            "different values would tie in a 64-bit float; subtract the smallest from them all"
        )
    return numbers


def _require_one_length(*arrays: Sized) -> None:
    if len(lengths := {len(array) for array in arrays}) > 1:
        raise _core.Error(f"the arrays have the lengths {sorted(lengths)}; make them one length")


def _procedure(name: str, columns: Mapping[str, Sized], **options: object) -> Result:
    _require_one_length(*columns.values())
    table = table_of(columns, "the arrays")
    return dict(json.loads(call(lambda: _core.statistics(name, table, keywords(options)))))


def _compare(name: str, x: ArrayLike, y: ArrayLike, paired: bool, **options: object) -> Result:
    first, second = _sample(x), _sample(y)
    columns: dict[str, Sized] = {
        "group": ["x"] * len(first) + ["y"] * len(second),
        "value": _numbers(first, second),
    }
    if paired:
        _require_one_length(first, second)
        columns["pair"], options["pair"] = np.tile(np.arange(len(first)), 2), "pair"
    return _procedure(name, columns, value="value", group="group", **options)


def _correlate(
    name: str, x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike], way: str
) -> Result:
    others = {f"control {i}": _numbers(control) for i, control in enumerate(controls)}
    columns = {"x": _numbers(x), "y": _numbers(y), **others}
    return _procedure(name, columns, x="x", y="y", control=list(others), alternative=way)


def mann_whitney(
    x: ArrayLike, y: ArrayLike, alternative: Alternative = "two-sided", *, paired: bool = False
) -> Result:
    """Tests whether x tends to be larger than y, by ranks. The p is exact where that is quick.

    With `paired`, it is `wilcoxon`.
    """
    return _compare("mann-whitney", x, y, paired, alternative=alternative)


def wilcoxon(x: ArrayLike, y: ArrayLike, alternative: Alternative = "two-sided") -> Result:
    """Tests whether x[i] tends to be larger than y[i], by the signed ranks of their differences."""
    return mann_whitney(x, y, alternative, paired=True)


def permutation_test(
    x: ArrayLike,
    y: ArrayLike,
    alternative: Alternative = "two-sided",
    *,
    paired: bool = False,
    draws: int | None = None,
    seed: int = 0,
) -> Result:
    """Tests the difference of the means, over every split of the values or over random `draws`.

    With `paired`, x[i] and y[i] belong together, as two runs from one seed do, and the test flips
    the signs of their differences.
    """
    return _compare("permutation", x, y, paired, alternative=alternative, draws=draws, seed=seed)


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

    columns: dict[str, Sized] = {"value": _numbers(values)}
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
