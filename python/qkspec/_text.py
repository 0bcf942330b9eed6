"""Text to token ids, by the model's own tokenizer."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _core
from ._models import Model, unwrapped
from ._running import call, warn
from ._values import is_path, refuse_table

LENGTH = 128  # of the sequences in the paper's corpus

Tokenizer = Any
"""A hub name, a folder, a tokenizer.json, or a tokenizer of transformers or of tokenizers."""


def _splits_special_tokens(file: Path) -> bool:
    """Whether text that spells a special token is ordinary text, which only this file says."""
    settings = file.with_name("tokenizer_config.json")
    try:
        return settings.is_file() and bool(
            json.loads(settings.read_text("utf-8-sig")).get("split_special_tokens")
        )
    except (ValueError, AttributeError):
        raise _core.Error(f"{settings}: is not a JSON object; save the tokenizer again") from None


def load_tokenizer(model: Model, revision: str | None, tokenizer: Tokenizer | None) -> Any:  # noqa: ANN401
    """A copy of `tokenizer`, or else the one that lies beside the model's weights."""
    import tokenizers

    if tokenizer is None or is_path(tokenizer):
        origin = tokenizer or (model if is_path(model) else unwrapped(model).config._name_or_path)
        if not origin:
            raise _core.Error("the model was made in memory, with no tokenizer; add tokenizer=")
        name = os.path.expanduser(origin)
        file = Path(name) / "tokenizer.json" if os.path.isdir(name) else Path(name)
        if not file.is_file():
            file = call(lambda: _core.tokenizer_file(name, "" if tokenizer else revision or ""))
        try:
            loaded = tokenizers.Tokenizer.from_file(str(file))
        except Exception as error:  # the only type that tokenizers raises
            raise _core.Error(f"{file}: is not a tokenizer ({error}); save it again") from None
        loaded.encode_special_tokens = _splits_special_tokens(file)
    else:
        backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
        if not isinstance(backend, tokenizers.Tokenizer):
            raise TypeError(
                f"the tokenizer is of the type {type(tokenizer).__name__}; "
                "pass a fast tokenizer, a hub name, a folder or a tokenizer.json"
            )
        loaded = tokenizers.Tokenizer.from_str(backend.to_str())
        loaded.encode_special_tokens = getattr(
            tokenizer, "split_special_tokens", backend.encode_special_tokens
        )
    loaded.no_truncation()
    loaded.no_padding()
    return loaded


def passages_of(text: str | Iterable[str], paragraphs: bool) -> list[str]:
    """The strings that each become a sequence."""
    if isinstance(text, os.PathLike):
        raise TypeError("this takes the text itself, and not its file; pass path.read_text()")
    refuse_table(text, "the text")
    if not paragraphs:
        return text.splitlines() if isinstance(text, str) else list(text)
    return [
        " ".join(line.strip() for line in paragraph.splitlines()).strip()
        for one in ([text] if isinstance(text, str) else text)
        for paragraph in re.split(r"\n\s*\n", "\n".join(one.splitlines()))
    ]


def tokenize(
    model: Model,
    text: str | Iterable[str],
    *,
    revision: str | None = None,
    tokenizer: Tokenizer | None = None,
    length: int = LENGTH,
    paragraphs: bool = False,
) -> list[list[int]]:
    """Token ids for a corpus: a sequence for each line of `text`, or for each string of a list.

    With `paragraphs`, only a blank line ends a sequence, and other line ends become spaces: use it
    for prose that is wrapped by hand. A sequence of more than `length` tokens goes on in the next.
    A piece of one token has nothing to predict, and is left out with a warning.
    """
    if length < 2:
        raise _core.Error(f"length is {length}; give 2 or more")
    passages = [passage for passage in passages_of(text, paragraphs) if passage.strip()]
    if passages and all(os.path.isfile(os.path.expanduser(one)) for one in passages):
        raise _core.Error(
            f"the text {passages[0]!r:.60} is the name of a file; pass that file's content"
        )
    encode = load_tokenizer(model, revision, tokenizer).encode
    encoded = (encode(passage).ids for passage in passages)
    pieces = [ids[at : at + length] for ids in encoded for at in range(0, len(ids), length)]
    sequences = [piece for piece in pieces if len(piece) > 1]
    if not sequences:
        raise _core.Error("the text has no line of two or more tokens; give more text")
    if lone := len(pieces) - len(sequences):
        warn(f"{lone} pieces of a single token are left out")
    return sequences
