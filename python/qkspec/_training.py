"""Small models, trained on the paper's task or on text."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._running import call
from ._values import PathLike, frame, is_path, keywords, path_of, plain

if TYPE_CHECKING:
    from pandas import DataFrame

_LONGEST_PATH = 4096


def _text_files(text: PathLike | Iterable[PathLike]) -> list[str]:
    given = [text] if isinstance(text, str | os.PathLike) else list(text)
    if not given:
        raise _core.Error("text is an empty list; name at least one file")
    for one in given:
        if not is_path(one) or "\n" in os.fspath(one) or len(os.fspath(one)) > _LONGEST_PATH:
            raise _core.Error(
                f"text={one!r:.40} is not the path of a file; write the text to one, and pass that"
            )
    return [os.path.expanduser(one) for one in given]


def run_keywords(options: Mapping[str, Any]) -> dict[str, list[str]]:
    """Keywords of `train`, as the library takes them."""
    options = dict(options)
    if options.get("text") is not None:
        options["text"] = _text_files(options["text"])
    if isinstance(seed := options.get("seed"), range):
        if not seed or seed.step != 1:
            raise _core.Error(f"seed is {seed}; give a range of consecutive seeds")
        options["seed"] = f"{seed[0]}-{seed[-1]}"
    if isinstance(qk_bias := plain(options.get("qk_bias")), bool):
        options["qk_bias"] = "on" if qk_bias else "off"
    given = keywords(options)
    if given.get("small", ["True"]) != ["True"]:
        raise _core.Error(f"small is {options['small']}; give True or False")
    return given


def train(
    positions: Literal["ape", "rope", "alibi", "none"] | None = None,
    penalty: Literal["free", "sym", "imag", "placebo", "tied"] | None = None,
    *,
    text: PathLike | Iterable[PathLike] | None = None,
    small: bool = False,
    seed: int | range | str | None = None,
    layers: int | None = None,
    heads: int | None = None,
    context: int | None = None,
    batch: int | None = None,
    vocabulary: int | PathLike | None = None,
    rotary: float | None = None,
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
    save_every: int | None = None,
    threads: int | None = None,
    output: PathLike | None = None,
) -> DataFrame:
    """Trains a small model, with or without a constraint on its heads: a row an evaluation.

    It learns the paper's task, or else to predict `text`, which is the path of a file or a list of
    them. `small` chooses a model that learns the task in seconds. With either, `positions` is
    "rope" by default and `penalty` is "free"; otherwise both are needed.

    The keywords are the options of `qkspec train`, and `attrs` holds the provenance. For a range of
    seeds, `output` is a folder, and `attrs["runs"]` has the provenance of each run.
    """
    options = dict(locals())
    del options["threads"], options["output"]
    import pandas

    given = run_keywords(options)
    runs = call(lambda: _core.train(given, path_of(output)), threads)
    if "-" not in given.get("seed", [""])[0]:
        return frame(*runs[0])
    table = pandas.concat([frame(rows) for rows, _ in runs], ignore_index=True)
    table.attrs = {"runs": [json.loads(provenance) for _, provenance in runs]}
    return table
