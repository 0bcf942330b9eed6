"""`scan` and `ablate`: the commands' options are keywords, and their tables are DataFrames."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._models import Model, Weights, all_located, several
from ._running import call, warn
from ._text import Tokenizer, passages_of, tokenize
from ._values import (
    Head,
    Ids,
    PathLike,
    frame,
    head_list,
    id_rows,
    is_path,
    keywords,
    path_of,
    refuse_table,
    unpadded,
)

if TYPE_CHECKING:
    from pandas import DataFrame


def _take_ids(options: dict[str, Any], name: str) -> list[list[int]]:
    """Ids in memory leave the options, where the name of a file of them stays."""
    given = options.get(name)
    return [] if given is None or is_path(given) else id_rows(options.pop(name), name)


def scan_tables(
    models: list[str | Weights], options: dict[str, Any], progress: bool = True
) -> dict[str, DataFrame]:
    """All the tables of a scan, by their names. `options` has the keywords of `scan`."""
    options = {**options, "composition": head_list(options.get("composition"))}
    threads, output = options.pop("threads", None), path_of(options.pop("output", None))
    probes = _take_ids(options, "tokens")
    tables = call(lambda: _core.scan(models, keywords(options), probes, output), threads, progress)
    return {name: frame(*table) for name, table in tables.items()}


def scan(
    model: Model | Iterable[Model],
    *,
    revision: str | list[str] | None = None,
    weights_only: bool = False,
    quick: bool = False,
    settle: bool = False,
    sequences: int | None = None,
    probe_length: int | None = None,
    first_token: int | None = None,
    tokens: PathLike | Ids | None = None,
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
    """Measures every attention head of a model: a row a head.

    The model is a hub name, a folder, a folder of checkpoints, or a transformers model in memory.
    The keywords are the options of `qkspec scan`, and `attrs` holds the provenance. With `output`
    the table is also saved, with the scan's other tables beside it, and a stopped scan resumes.
    """
    options = dict(locals())
    del options["model"]
    if composition is None and output is None:
        options["composition"] = "none"  # nobody would see it
    return scan_tables(all_located(model, not (weights_only or untrained)), options)["heads"]


def _corpus_ids(corpus: Any) -> Any:  # noqa: ANN401
    """The path or the rows that `corpus=` was given. It is never text."""
    if is_path(corpus):
        name = os.fspath(corpus)
        if os.path.exists(os.path.expanduser(name)) or name == "-":
            return corpus
        raise _core.Error(
            f"corpus={name!r:.200} names no file; check the path, or pass text as corpus_text="
        )
    rows = unpadded(corpus)
    refuse_table(rows, "corpus")
    rows = list(rows)
    if any(isinstance(row, str) for row in rows):
        raise _core.Error("corpus takes token ids, or a file of them; pass text as corpus_text=")
    return rows


def ablate(
    model: Model | Iterable[Model],
    remove: Literal["head", "phase", "antisymmetric", "symmetric"],
    *,
    heads: str | Iterable[Head] | None = None,
    loss: Literal["induction", "corpus"] | None = None,
    revision: str | list[str] | None = None,
    sequences: int | None = None,
    probe_length: int | None = None,
    first_token: int | None = None,
    tokens: PathLike | Ids | None = None,
    corpus: PathLike | Ids | None = None,
    corpus_text: str | Iterable[str] | None = None,
    paragraphs: bool = False,
    tokenizer: Tokenizer | None = None,
    seed: int | None = None,
    threads: int | None = None,
    output: PathLike | None = None,
) -> DataFrame:
    """Measures how far the loss rises with a head, or a part of its scores, removed.

    The keywords are the options of `qkspec ablate`, and `attrs` holds the provenance. "3.10+3.2"
    among the `heads` removes both at once. `corpus` is lists of token ids, or the path of a file of
    them. `corpus_text` is the text itself, which is split as `tokenize` does with `paragraphs` and
    `tokenizer`.
    """
    options = dict(locals())
    for name in ("model", "corpus_text", "paragraphs", "tokenizer", "threads", "output"):
        del options[name]
    given = several(model)
    models = all_located(given)
    if corpus is not None and corpus_text is not None:
        raise _core.Error("corpus and corpus_text are both given; keep one")
    if corpus is not None:
        options["corpus"] = _corpus_ids(corpus)
    if corpus_text is not None:
        if len(models) != 1 and tokenizer is None:
            raise _core.Error("text needs one tokenizer; give one model, or tokenizer=")
        text = passages_of(corpus_text, paragraphs)
        if re.fullmatch(r"[\s\[]*[0-9][0-9\s,\[\]]*", " ".join(text)):
            raise _core.Error(
                "corpus_text has only numbers; pass token ids as corpus=, "
                "or if it is text, pass corpus=qkspec.tokenize(model, text)"
            )
        first = revision[0] if isinstance(revision, list) else revision
        options["corpus"] = tokenize(given[0], text, revision=first, tokenizer=tokenizer)
    elif paragraphs or tokenizer is not None:
        warn(f"{'paragraphs' if paragraphs else 'tokenizer'} is not used, since there is no text")
    options["heads"] = head_list(heads)
    ids = _take_ids(options, "tokens"), _take_ids(options, "corpus")
    words, path = keywords(options), path_of(output)
    return frame(*call(lambda: _core.ablate(models, words, *ids, path), threads))
