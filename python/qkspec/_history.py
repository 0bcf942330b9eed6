"""The file in which a ScanCallback keeps its rows, and who may write it."""

from __future__ import annotations

import json
import os
import weakref
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from . import _core
from ._models import Weights
from ._running import call
from ._values import frame, table_of

if TYPE_CHECKING:
    from pandas import DataFrame

NEW_RUN = "for a new run choose another output, or delete this one"
_SIGNS = 1024
# Two models that were initialised apart agree in half of the signs, give or take 0.016.
_LEAST_AGREEMENT = 0.58


def signs_of(weights: Weights) -> str:
    """The signs of a fixed sample of the model's weights, in hex. Training keeps most of them."""
    matrices = sorted(
        (one for one in weights.tensors if len(one[2]) == 2),
        key=lambda one: one[0].replace("_orig_mod.", ""),
    )
    matrices = [one for one in matrices if one[3].size]
    signs = []
    for draw, share in enumerate(np.random.RandomState(0).random_sample(_SIGNS)):
        _, _, (rows, columns), data = matrices[draw % len(matrices)]
        place = int(share * rows * columns)
        signs.append(data[(place + 1) * (data.size // (rows * columns)) - 1] >> 7)
    return np.packbits(signs).tobytes().hex()


def are_related(signs: str, others: str) -> bool:
    """Whether one of the two models may have been trained from the other."""
    return (int(signs, 16) ^ int(others, 16)).bit_count() <= (1 - _LEAST_AGREEMENT) * _SIGNS


_locks: weakref.WeakValueDictionary[tuple[int, str], _core.OutputLock] = (
    weakref.WeakValueDictionary()
)


class History:
    """An output. It is replaced only if it is still as this object last read or wrote it.

    That settles who has it within a process, where a notebook may hold on to the callback of a run
    that is long over. Between processes there is a lock too.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._file = os.path.abspath(path)
        self._lock: _core.OutputLock | None = None
        self._seen = self._stamp()

    def _stamp(self) -> tuple[int, int] | None:
        if not os.path.isfile(self._file):
            return None
        status = os.stat(self._file)
        return status.st_ino, status.st_mtime_ns

    def read(self) -> tuple[dict[int, DataFrame], dict[int, str]]:
        """The rows at each step, and the signs of the weights at those steps that have them."""
        if self._seen is None:
            return {}, {}
        table = frame(call(lambda: _core.read_table(self._file)))
        if not {"model", "step", "layer", "head"} <= set(table):
            raise _core.Error(
                f"{self.path}: was not written by a ScanCallback; choose another output"
            )
        try:
            facts = json.loads(Path(f"{self._file}.json").read_bytes())
        except (OSError, ValueError):  # the table may have been copied without its provenance
            facts = {}
        pairs = (one.split(":") for one in facts.get("weight_signs", "").split())
        scans = {int(step): rows for step, rows in table.groupby("step")}
        return scans, {int(step): signs for step, signs in pairs}

    def is_deleted(self) -> bool:
        return self._seen is not None and self._stamp() is None

    def claim(self) -> None:
        """Fails if another callback has the file."""
        key = os.getpid(), os.path.realpath(self._file)
        lock = _locks.get(key) or _locks.setdefault(key, _core.OutputLock(key[1]))
        if self._stamp() not in (None, self._seen):
            raise _core.Error(
                f"{self.path}: another callback has written it since this one read it; "
                "give each callback an output of its own"
            )
        self._lock = lock

    def release(self) -> None:
        self._lock = None

    def write(self, heads: DataFrame, signs: dict[int, str]) -> None:
        self.claim()
        rows = table_of(heads, self.path)
        facts = {
            "command": "qkspec.ScanCallback",
            "weight_signs": " ".join(f"{step}:{one}" for step, one in sorted(signs.items())),
        }
        call(lambda: _core.save_table(self._file, rows, facts))
        self._seen = self._stamp()
