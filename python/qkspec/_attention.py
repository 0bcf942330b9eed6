"""What heads attend to in a text of the user's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._models import Model, located
from ._picture import MOST_HEADS, draw
from ._running import call, warn
from ._text import Tokenizer, load_tokenizer
from ._values import Head, Ids, head_list, id_rows, plain, refuse_table, unpadded

# The columns of a scan that give a head its role, from this share of its attention.
_ROLES = {
    "prev": "looks at the token before",
    "ind": "looks at what followed an earlier copy",
    "dup": "looks at an earlier copy",
    "next": "looks at the token after",
}
_LEAST_SHARE = 0.25
_HEADS_A_ROLE = 3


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
    telling: dict[str, str] = field(default_factory=dict)
    """If no heads were named: those that are drawn, each with what it does."""

    def select(self, heads: str | Iterable[Head]) -> Attention:
        """Only these heads, without running the model again."""
        names = [name.strip() for name in (head_list(heads) or "").split(",")]
        for name in names:
            if name not in self.heads:
                raise _core.Error(f"the head '{name}' is not here; choose from .heads")
        rows = [self.heads.index(name) for name in names]
        return replace(self, heads=names, weights=self.weights[rows], telling={})

    def to_html(self) -> str:
        """A picture of each head, which needs no script and fetches nothing."""
        return draw(self.heads, self.telling, self.labels, self.weights)

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return f"<Attention of {len(self.heads)} heads on {len(self.tokens)} tokens>"


class Attentions(list[Attention]):
    """An `Attention` for each of several texts. A notebook draws them all."""

    def to_html(self) -> str:
        return "".join(one.to_html() for one in self)

    def _repr_html_(self) -> str:
        return self.to_html()


def _telling(view: Attention, scores: Mapping[str, Any]) -> dict[str, str]:
    """The best heads of each role on probes, and then the most focused on this text."""
    chosen: dict[str, str] = {}
    for place in range(min(_HEADS_A_ROLE, len(view.heads))):
        for column, role in _ROLES.items():
            best = np.argsort(-scores[column], kind="stable")[place]
            if (share := scores[column][best]) >= _LEAST_SHARE:
                chosen.setdefault(view.heads[best], f"{role} ({column} {share:.2f})")
    # Idle heads rest on the first token, the last (an encoder's separator) or their own.
    others = 1 - np.eye(len(view.ids), dtype=np.float32)[:, 1:-1]
    focus = [(grid[:, 1:-1] * others).max(-1, initial=0).mean() for grid in view.weights]
    for head in np.argsort(focus, kind="stable")[::-1]:
        if len(chosen) < MOST_HEADS:
            chosen.setdefault(view.heads[head], "is among the most focused on this text")
    return chosen


def _sentences(text: Any) -> tuple[list[Any], bool]:  # noqa: ANN401
    """Each string or list of ids, and whether one was given alone."""
    text = unpadded(text)
    if isinstance(text, str):
        return [text], True
    if isinstance(text, bytes | Mapping) or not isinstance(text, Iterable):
        raise TypeError(
            f"the text is of the type {type(text).__name__}; pass a string or token ids"
        )
    refuse_table(text, "the text")
    given = [plain(one) for one in plain(text)]
    if given and all(isinstance(one, str) for one in given):
        return given, False
    alone = not any(isinstance(one, Iterable) for one in given)
    return id_rows([given] if alone else given, "the text"), alone


def _spelled(sentence: str | list[int], splitter: Any) -> tuple[list[str], list[str], list[int]]:  # noqa: ANN401
    """The tokens, labels and ids. Without a tokenizer, a token is spelled by its number."""
    if isinstance(sentence, str):
        encoded = splitter.encode(sentence)
        pairs = zip(encoded.tokens, encoded.offsets, strict=True)
        return encoded.tokens, [sentence[a:b] or token for token, (a, b) in pairs], encoded.ids
    tokens = [splitter and splitter.id_to_token(i) or str(i) for i in sentence]
    pieces = [splitter and splitter.decode([i]) for i in sentence]
    return tokens, [piece or token for piece, token in zip(pieces, tokens, strict=True)], sentence


@overload
def attention(
    model: Model,
    text: str | Iterable[int],
    heads: str | Iterable[Head] | None = None,
    *,
    revision: str | None = None,
    stack: Literal["encoder", "decoder"] | None = None,
    tokenizer: Tokenizer | None = None,
    first_token: int | None = None,
    threads: int | None = None,
) -> Attention: ...
@overload
def attention(
    model: Model,
    text: Iterable[str] | Ids,
    heads: str | Iterable[Head] | None = None,
    *,
    revision: str | None = None,
    stack: Literal["encoder", "decoder"] | None = None,
    tokenizer: Tokenizer | None = None,
    first_token: int | None = None,
    threads: int | None = None,
) -> Attentions: ...
def attention(
    model: Model,
    text: str | Iterable[int] | Iterable[str] | Ids,
    heads: str | Iterable[Head] | None = None,
    *,
    revision: str | None = None,
    stack: Literal["encoder", "decoder"] | None = None,
    tokenizer: Tokenizer | None = None,
    first_token: int | None = None,
    threads: int | None = None,
) -> Attention | Attentions:
    """Runs `text` through a model, and gives the attention of `heads`.

    Without `heads` it gives that of them all, and draws the most telling. `text` is a string or
    token ids; a list of either gives a list of results. A string is split by the model's own
    tokenizer, or by `tokenizer`, with whatever special tokens that adds. A model with an encoder
    and a decoder needs `stack`. `first_token` starts the probes that find the most telling heads,
    as in `scan`; it is not added to `text`.
    """
    wanted, found = head_list(heads), located(model)
    sentences, alone = _sentences(text)
    if revision and not isinstance(found, str):
        warn("revision is not used, since the model is in memory")
    source = call(lambda: _core.OpenModel(found, revision or "", stack))
    try:
        splitter = load_tokenizer(model, revision, tokenizer)
    except _core.Error:
        if tokenizer is not None or isinstance(sentences[0], str):
            raise
        splitter = None
    spelled = [_spelled(sentence, splitter) for sentence in sentences]
    names, grids = call(lambda: source.attend([ids for *_, ids in spelled], wanted), threads)
    views = [
        Attention(names.split(","), *about, weights)
        for about, weights in zip(spelled, grids, strict=True)
    ]
    if wanted is None:
        first = None if first_token is None else id_rows([[first_token]], "first_token")[0][0]
        scores = dict(call(lambda: source.roles(first), threads).columns())
        views = [replace(view, telling=_telling(view, scores)) for view in views]
    elif first_token is not None:
        warn("first_token is not used, since heads are named and no probes are run")
    return views[0] if alone else Attentions(views)
