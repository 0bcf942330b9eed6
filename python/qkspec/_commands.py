"""The program's commands, with their options as keywords and their tables as DataFrames."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._running import Head, PathLike, head_list, run
from ._text import tokenize

if TYPE_CHECKING:
    from pandas import DataFrame

Models = PathLike | Sequence[PathLike]
Ids = PathLike | Iterable[Iterable[int]]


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


def _models(model: Models) -> list[PathLike]:
    return [model] if isinstance(model, str | os.PathLike) else list(model)


def _ids_file(ids: Ids | None, path: Path) -> PathLike | None:
    if ids is None or isinstance(ids, str | os.PathLike):
        return ids
    rows: Any = ids.tolist() if hasattr(ids, "tolist") else ids
    path.write_text("".join(f"[{' '.join(map(str, row))}]\n" for row in rows))
    return path


def scan(
    model: Models,
    *,
    revision: str | list[str] | None = None,
    weights_only: bool = False,
    sequences: int | None = None,
    probe_length: int | None = None,
    tokens: Ids | None = None,
    stack: Literal["encoder", "decoder"] | None = None,
    composition: str | Iterable[Head] | None = None,
    null: int | None = None,
    untrained: bool = False,
    seed: int | None = None,
    solver: str | None = None,
    discard_download: bool = False,
    threads: int | None = None,
    output: PathLike | None = None,
) -> DataFrame:
    """Measures every attention head of a hub model, a folder or a training run: a row a head.

    The keywords are the options of `qkspec scan`, and `attrs` holds the provenance. With `output`
    the table is also saved, with its long tables beside it, and a stopped scan resumes.
    """
    options = dict(locals())
    del options["model"]
    with _scratch() as scratch:
        options["output"] = output or scratch / "heads.csv"
        options["tokens"] = _ids_file(tokens, scratch / "tokens.txt")
        options["composition"] = head_list(composition) or (None if output else "none")
        run("scan", _models(model), options)
        return _read_table(options["output"])


def _is_file_name(corpus: object) -> bool:
    if isinstance(corpus, str):
        return len(corpus.split()) == 1 and corpus.isascii() or os.path.isfile(corpus)
    return isinstance(corpus, os.PathLike)


def ablate(
    model: Models,
    remove: Literal["head", "phase", "antisymmetric", "symmetric"],
    *,
    heads: str | Iterable[Head] | None = None,
    loss: Literal["induction", "corpus"] | None = None,
    revision: str | list[str] | None = None,
    sequences: int | None = None,
    probe_length: int | None = None,
    tokens: Ids | None = None,
    corpus: str | Iterable[str] | Ids | None = None,
    tokenizer: PathLike | None = None,
    seed: int | None = None,
    threads: int | None = None,
    output: PathLike | None = None,
) -> DataFrame:
    """Measures how far the loss rises with a head, or a part of its scores, removed.

    The keywords are the options of `qkspec ablate`, and `attrs` holds the provenance. "3.10+3.2"
    among the `heads` removes both at once. `corpus` is text, as `tokenize` takes it; or lists of
    token ids; or the path of a file of ids.
    """
    options = dict(locals())
    del options["model"], options["tokenizer"]
    models = _models(model)
    given: Any = corpus
    if given is not None and not _is_file_name(given):
        given = given if isinstance(given, str) or hasattr(given, "tolist") else list(given)
        if all(isinstance(line, str) for line in given):
            if len(models) > 1 and tokenizer is None:
                raise _core.Error("text needs one tokenizer; give one model, or tokenizer=")
            first = revision[0] if isinstance(revision, list) else revision
            given = tokenize(models[0], given, revision=first, tokenizer=tokenizer)
    with _scratch() as scratch:
        options["output"] = output or scratch / "effects.csv"
        options["heads"] = head_list(heads)
        options["tokens"] = _ids_file(tokens, scratch / "tokens.txt")
        options["corpus"] = _ids_file(given, scratch / "corpus.txt")
        run("ablate", models, options)
        return _read_table(options["output"])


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


def reproduce(
    claim: str | list[str] | None = None,
    *,
    evidence: str | list[str] | None = None,
    headline: bool = False,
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
    expected one gives a warning. With `out`, the report is saved in that folder.
    """
    options = dict(locals())
    import pandas

    with _scratch() as scratch:
        folder = options["out"] = Path(out or scratch)
        run("reproduce", [], options)
        results = json.loads((folder / "verdicts.json").read_text(encoding="utf-8"))
    table = pandas.DataFrame(results.pop("verdicts"))
    table.attrs = results
    return table
