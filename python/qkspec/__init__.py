"""Measures attention heads, and tests the paper "Fingerprint, Not Blueprint", on a CPU.

>>> import qkspec
>>> heads = qkspec.scan("openai-community/gpt2", sequences=20)
>>> qkspec.attention("openai-community/gpt2", "The cat sat on the mat", heads=["4.11"])
"""

from pathlib import Path

from . import _core, stats
from ._attention import Attention, attention
from ._commands import ablate, reproduce, scan, train
from ._core import Error, Unavailable
from ._eig import eigvals
from ._running import QkspecWarning
from ._text import tokenize

__all__ = [
    "Attention",
    "Error",
    "QkspecWarning",
    "Unavailable",
    "ablate",
    "attention",
    "eigvals",
    "reproduce",
    "scan",
    "stats",
    "tokenize",
    "train",
]
__version__ = _core.version()

_core.use_data(Path(_core.__file__).parent / "data")
