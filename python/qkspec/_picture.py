"""Attention as inline SVG."""

import unicodedata
import uuid
from html import escape

import numpy as np
from numpy.typing import NDArray

MOST_HEADS = 12
FIRST_SHOWN = 4
MOST_TOKENS = 200
LONGEST_LABEL = 14
FAINTEST = 0.01
CELL = 16
INK = "#0b4f9e"


def _visible(label: str) -> str:
    """Control characters and bare spaces get a mark, and a long label is cut."""
    label = label.strip(" ") or "␣" * len(label)
    label = label.replace("\n", "↵").replace("\t", "⇥")
    label = "".join("�" if unicodedata.category(c) == "Cc" else c for c in label)
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"


def _as_text(label: str) -> str:
    # Notebooks would take a pair of dollars, or a backslash, for the start of a formula.
    return escape(label).replace("$", "&#36;").replace("\\", "&#92;")


def _columns(label: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in label)


def _head(name: str, role: str, labels: list[str], weights: NDArray[np.float32]) -> str:
    margin = 12 + 8 * max(map(_columns, labels))
    side = CELL * len(labels)
    texts = [_as_text(label) for label in labels]
    parts = [f'<rect width="{side}" height="{side}" fill="#f4f6f8" stroke="#c5ccd3"/>']
    for i, text in enumerate(texts):
        middle = CELL * i + CELL // 2 + 4
        parts.append(f'<text x="-5" y="{middle}" text-anchor="end">{text}</text>')
        parts.append(f'<text transform="translate({middle} -5) rotate(-90)">{text}</text>')
    for query, key in np.argwhere(weights >= FAINTEST):
        weight = weights[query, key]
        parts.append(
            f'<rect x="{CELL * key}" y="{CELL * query}" width="{CELL}" height="{CELL}" '
            f'fill="{INK}" fill-opacity="{weight:.2f}">'
            f"<title>{texts[query]} → {texts[key]}: {weight:.2f}</title></rect>"
        )
    size = margin + side + 1
    return (
        f'<figure style="margin:0;max-width:100%;overflow-x:auto"><figcaption><b>Head {name}</b>'
        f"{role and ' ' + role}</figcaption>"
        f'<svg role="img" aria-label="The attention of head {name}" width="{size}" '
        f'height="{size}" viewBox="{-margin} {-margin} {size} {size}" font-size="12" fill="#111" '
        f'style="max-width:none">{"".join(parts)}</svg></figure>'
    )


def _chooser(heads: list[str], figures: list[str]) -> str:
    """A box to tick for each head. It works by CSS alone, since notebooks strip scripts."""
    own = f"qkspec-{uuid.uuid4().hex}"  # a page may show several, or one twice
    ticked = ' checked="checked"'
    boxes = "".join(
        f'<input type="checkbox" id="{own}-{i}"{ticked if i < FIRST_SHOWN else ""}/>'
        f'<label for="{own}-{i}" style="margin:0 12px 0 3px">{name}</label>'
        for i, name in enumerate(heads)
    )
    hidden = ",".join(
        f"#{own}-{i}:not(:checked)~div figure:nth-child({i + 1})" for i in range(len(heads))
    )
    return f"<style>{hidden}{{display:none}}</style>Show the heads: {boxes}{_row(figures)}"


def _row(figures: list[str]) -> str:
    style = "display:flex;flex-wrap:wrap;gap:16px;margin-top:8px"
    return f'<div style="{style}">{"".join(figures)}</div>'


def draw(
    heads: list[str], roles: dict[str, str], labels: list[str], weights: NDArray[np.float32]
) -> str:
    """A grid for each head, with a row for each token that looks and a column for each it sees.

    If some heads have `roles`, only those are drawn, and the reader chooses among them.
    """
    shown = [_visible(label) for label in labels[:MOST_TOKENS]]
    drawn = list(roles) or heads[:MOST_HEADS]
    cut = weights[:, :MOST_TOKENS, :MOST_TOKENS]
    figures = [_head(name, roles.get(name, ""), shown, cut[heads.index(name)]) for name in drawn]
    note = "Each row shows where its token looks: white is no attention, and dark blue is all."
    if len(drawn) < len(heads):
        which = "most telling" if roles else "first"
        note += f" These are the {which} {len(drawn)} of {len(heads)} heads; select() draws others."
    if len(labels) > MOST_TOKENS:
        note += f" Only the first {MOST_TOKENS} tokens are drawn."
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="font:14px sans-serif;color:#111;'
        'background:#fff;padding:8px">'
        + (_chooser(drawn, figures) if roles else _row(figures))
        + f"<p>{note}</p></div>"
    )
