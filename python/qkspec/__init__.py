"""Measures attention heads, and tests the paper "Fingerprint, Not Blueprint", on a CPU.

>>> import qkspec
>>> qkspec.check("EleutherAI/pythia-70m")
>>> found = qkspec.inspect("openai-community/gpt2", sequences=20)
>>> found.heads.nlargest(3, "prev")
>>> qkspec.attention("openai-community/gpt2", "The cat sat on the mat", heads=["4.11"])
"""

from pathlib import Path

from . import _core, stats
from ._attention import Attention, Attentions, attention
from ._callback import ScanCallback
from ._check import Check, check
from ._comparing import Comparison, compare
from ._core import Error, Unavailable
from ._eig import eigvals
from ._inspection import Inspection, inspect
from ._measuring import ablate, scan
from ._report import Report, report
from ._running import QkspecWarning
from ._text import tokenize
from ._training import train
from ._verdicts import reproduce

__all__ = [
    "Attention",
    "Attentions",
    "Check",
    "Comparison",
    "Error",
    "Inspection",
    "QkspecWarning",
    "Report",
    "ScanCallback",
    "Unavailable",
    "ablate",
    "attention",
    "check",
    "compare",
    "eigvals",
    "inspect",
    "report",
    "reproduce",
    "scan",
    "stats",
    "tokenize",
    "train",
]
__version__ = _core.version()

_core.use_data(Path(_core.__file__).parent / "data")
