"""What heads attend to in a text of the user's."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._picture import draw
from ._running import Head, PathLike, call, head_list
from ._text import load_tokenizer


@dataclass(frozen=True, eq=False, repr=False)
class Attention:
    """Some heads' attention on one text. A notebook draws it."""

    heads: list[str]
    """Such as "4.11"."""
    tokens: list[str]
    """As the tokenizer spells them."""
    labels: list[str]
    """The piece of the text that each token stands for. Tokens that split a character share it."""
    ids: list[int]
    weights: NDArray[np.float32]
    """[head, query, key]. Each query's weights add up to 1."""

    def to_html(self) -> str:
        """A picture of each head, which needs no script and fetches nothing."""
        return draw(self.heads, self.labels, self.weights)

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return f"<Attention of {len(self.heads)} heads on {len(self.tokens)} tokens>"


def attention(
    model: PathLike,
    text: str,
    heads: str | Iterable[Head] | None = None,
    *,
    revision: str | None = None,
    stack: Literal["encoder", "decoder"] | None = None,
    tokenizer: PathLike | None = None,
) -> Attention:
    """Runs `text` through a model, and gives the attention of `heads`, or else of them all.

    The text is split by the model's own tokenizer.json, or by that of `tokenizer`, with whatever
    special tokens it adds. A model with an encoder and a decoder needs `stack`.
    """
    wanted, name = head_list(heads), os.path.expanduser(model)
    encoded = load_tokenizer(model, revision, tokenizer).encode(text)
    ids = encoded.ids
    names, weights = call(lambda: _core.attend(name, revision or "", stack, ids, wanted))
    pairs = zip(encoded.tokens, encoded.offsets, strict=True)
    labels = [text[start:end] or token for token, (start, end) in pairs]
    return Attention(names.split(","), encoded.tokens, labels, ids, weights)
