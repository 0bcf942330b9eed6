"""Text to token ids, by the model's own tokenizer."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _core
from ._running import PathLike, QkspecWarning, call

LENGTH = 128  # of the sequences in the paper's corpus


def load_tokenizer(model: PathLike, revision: str | None, tokenizer: PathLike | None) -> Any:  # noqa: ANN401
    """From the tokenizer.json of `tokenizer`, which is that file or a model; or else of `model`."""
    from tokenizers import Tokenizer

    name = os.path.expanduser(tokenizer or model)
    file = Path(name) / "tokenizer.json" if os.path.isdir(name) else Path(name)
    if not file.is_file():
        file = call(lambda: _core.tokenizer_file(name, "" if tokenizer else revision or ""))
    try:
        loaded = Tokenizer.from_file(str(file))
    except Exception as error:  # the only type that tokenizers raises
        raise _core.Error(f"{file}: is not a tokenizer ({error}); save it again") from None
    loaded.no_truncation()
    loaded.no_padding()
    return loaded


def tokenize(
    model: PathLike,
    text: str | Iterable[str],
    *,
    revision: str | None = None,
    tokenizer: PathLike | None = None,
    length: int = LENGTH,
) -> list[list[int]]:
    """Token ids for a corpus: a sequence for each line of `text`, or for each string of a list.

    A longer line than `length` tokens goes on in the next sequence. A piece of one token has
    nothing to predict, and is left out with a warning.
    """
    if length < 2:
        raise _core.Error(f"length is {length}; give 2 or more")
    lines = [
        line for line in (text.splitlines() if isinstance(text, str) else text) if line.strip()
    ]
    encode = load_tokenizer(model, revision, tokenizer).encode
    encoded = (encode(line).ids for line in lines)
    pieces = [ids[at : at + length] for ids in encoded for at in range(0, len(ids), length)]
    sequences = [piece for piece in pieces if len(piece) > 1]
    if not sequences:
        raise _core.Error("the text has no line of two or more tokens; give more text")
    if lone := len(pieces) - len(sequences):
        warnings.warn(f"{lone} pieces of a single token are left out", QkspecWarning, stacklevel=2)
    return sequences
