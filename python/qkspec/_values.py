"""Python's values as the library takes them, and the library's tables as DataFrames."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core

if TYPE_CHECKING:
    from pandas import DataFrame

PathLike = str | os.PathLike[str]
Head = str | tuple[int, int]
Ids = Iterable[Iterable[int]]


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def path_of(path: PathLike | None) -> str | None:
    return None if path is None else os.path.expanduser(path)


def keywords(options: Mapping[str, object]) -> dict[str, list[str]]:
    """For the library, which checks each against its option. None and False leave one out."""
    given = {}
    for name, value in options.items():
        values = map(plain, value if isinstance(value, list | tuple) else [value])
        words = [
            os.path.expanduser(one) if is_path(one) else str(one)
            for one in values
            if one is not None and one is not False
        ]
        if words:
            given[name] = words
    return given


def head_list(heads: str | Iterable[Head] | None) -> str | None:
    """As the commands spell it: "5.2,4.11"."""
    if heads is None or isinstance(heads, str):
        return heads
    if isinstance(heads, tuple) and [type(one) for one in heads] == [np.ndarray] * 2:
        raise TypeError("two arrays may be numpy.where's layers and heads; pass a list of pairs")
    names = []
    for head in heads if isinstance(heads, Iterable) else [heads]:
        if not isinstance(head, Iterable):
            raise TypeError(f"a head is a string such as '3.10', or a pair, and not {head!r}")
        names.append(head if isinstance(head, str) else ".".join(f"{part:g}" for part in head))
    if not names:
        raise _core.Error("the list of heads is empty; name at least one")
    return ",".join(names)


def plain(values: Any) -> Any:  # noqa: ANN401
    """An array's or a tensor's numbers as Python's own."""
    return values.tolist() if hasattr(values, "tolist") else values


def refuse_table(value: object, name: str) -> None:
    """To go through a table is to go through the names of its columns."""
    if isinstance(value, Mapping) or hasattr(value, "columns"):
        raise TypeError(f"{name} is a whole {type(value).__name__}; pass one of its columns")


def unpadded(value: Any) -> Any:  # noqa: ANN401
    """The ids in what a tokenizer returns, without their padding. Anything else stays as it is."""
    if not isinstance(value, Mapping) or "input_ids" not in value:
        return value

    def kept(ids: Any, mask: Any) -> list[Any]:  # noqa: ANN401
        pairs = zip(map(plain, plain(ids)), map(plain, plain(mask)), strict=True)
        return [kept(one, real) if isinstance(one, list) else one for one, real in pairs if real]

    ids = value["input_ids"]
    return kept(ids, value["attention_mask"]) if "attention_mask" in value else ids


def id_rows(ids: Ids, name: str) -> list[list[int]]:
    """Sequences of token ids, from lists, an array, a tensor or a tokenizer."""

    def checked(token: Any) -> int:  # noqa: ANN401
        whole = int(token) if isinstance(token, float) and token.is_integer() else token
        if not hasattr(whole, "__index__") or not 0 <= operator.index(whole) < 2**31:
            raise _core.Error(f"{name} has {token!r:.40}; a token id is a whole number from 0")
        return operator.index(whole)

    ids = unpadded(ids)
    refuse_table(ids, name)
    rows = [plain(row) for row in plain(ids)]
    if not all(isinstance(row, Iterable) and not isinstance(row, str) for row in rows):
        raise TypeError(f"{name} must hold sequences of token ids, such as [[1, 5, 6]]")
    rows = [[checked(token) for token in row] for row in rows]
    if not rows or not all(rows):
        raise _core.Error(f"{name} is empty or has an empty sequence; give token ids in each")
    return rows


def frame(table: _core.Table, provenance: str = "{}") -> DataFrame:
    """With the types that pandas would give the table's file: whole numbers, and NaN for a gap."""
    import pandas

    columns: dict[str, Any] = {}
    for name, cells in table.columns():
        if isinstance(cells, list):
            columns[name] = [cell or np.nan for cell in cells]
        else:
            whole = np.all((np.abs(cells) < 2**53) & (cells == np.floor(cells)))
            columns[name] = cells.astype(np.int64) if whole else cells
    result = pandas.DataFrame(columns)
    result.attrs = json.loads(provenance)
    return result


def table_of(columns: Mapping[Any, Any] | DataFrame, source: str) -> _core.Table:
    """`source` is what the library's messages call the table."""
    import pandas

    table = _core.Table(source)
    for name, cells in columns.items():
        if np.ma.isMaskedArray(cells):
            cells = pandas.Series(cells)  # which makes its masked values missing
        if hasattr(cells, "isna") and cells.dtype.kind in "fiub":  # pandas has its own gaps
            cells = cells.to_numpy(np.float64, na_value=np.nan)
        elif hasattr(cells, "isna"):
            cells = cells.astype(object).where(cells.notna(), "")
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiub":
            table.set_numbers(str(name), np.ascontiguousarray(cells, np.float64))
        else:
            table.set_texts(str(name), [str(cell) for cell in cells])
    return table
