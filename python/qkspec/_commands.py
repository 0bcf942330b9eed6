"""The program's commands, with their options as keywords and their tables as DataFrames."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal

from . import _core
from ._program import PathLike, run

if TYPE_CHECKING:
    from pandas import DataFrame


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="qkspec-") as name:
        yield Path(name)


def _read_table(path: PathLike) -> DataFrame:
    import pandas

    names = dict.fromkeys(("model", "revision", "heads"), str)
    table = pandas.read_csv(path, dtype=names, keep_default_na=False, na_values="")
    table.attrs = json.loads(Path(f"{os.fspath(path)}.json").read_text(encoding="utf-8"))
    return table


def train(
    positions: Literal["ape", "rope", "alibi"],
    penalty: Literal["free", "sym", "imag", "placebo", "tied"],
    *,
    seed: int | range | str | None = None,
    streams: Literal["own", "paper"] | None = None,
    weight: float | None = None,
    rate: float | None = None,
    denominator: Literal["constant", "live"] | None = None,
    qk_bias: bool | Literal["on", "off"] | None = None,
    steps: int | None = None,
    eval_every: int | None = None,
    heads_every: int | None = None,
    stop_after_formation: int | None = None,
    stop_at_loss: float | None = None,
    save: PathLike | None = None,
    threads: int | None = None,
    output: PathLike | None = None,
) -> DataFrame:
    """Trains the paper's two-layer model under a constraint on its heads: a row an evaluation.

    The keywords are the options of `qkspec train`, and `attrs` holds the provenance. For a range of
    seeds, `output` is a folder, and `attrs["runs"]` has the provenance of each run.
    """
    options = dict(locals())
    import pandas

    if isinstance(seed, range):
        if not seed or seed.step != 1:
            raise _core.Error(f"seed is {seed}; give a range of consecutive seeds")
        options["seed"] = f"{seed[0]}-{seed[-1]}"
    if isinstance(qk_bias, bool):
        options["qk_bias"] = "on" if qk_bias else "off"
    with _scratch() as scratch:
        path = options["output"] = Path(output or scratch / "run")
        run("train", [], options)
        if not path.is_dir():
            return _read_table(path)
        first, last = map(int, options["seed"].split("-"))
        names = pandas.read_csv(path / "formation.csv")["table"].tail(last - first + 1)
        runs = [_read_table(path / name) for name in names]
    table = pandas.concat(runs, ignore_index=True)
    table.attrs = {"runs": [one.attrs for one in runs]}
    return table
