"""Times qkspec.eigvals, and the whole command `qkspec eig`, beside numpy.linalg.eigvals.

Usage: OPENBLAS_NUM_THREADS=1 python beside_numpy.py QKSPEC, with the package installed.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import qkspec

ROUNDS = 5
COUNTS = {4: 1_000_000, 16: 50_000, 32: 10_000, 64: 2_000}


def race(program: str, order: int, folder: Path) -> None:
    matrices = np.random.default_rng(0).standard_normal((COUNTS[order], order, order))
    np.save(folder / "in.npy", matrices)
    command = [program, "eig", f"{folder}/in.npy", "-o", f"{folder}/out.npy", "--threads", "1"]
    calls: list[Callable[[], object]] = [
        partial(np.linalg.eigvals, matrices),
        partial(qkspec.eigvals, matrices, threads=1),
        partial(subprocess.run, command, check=True, capture_output=True),
    ]
    calls[2]()
    expected = np.sort(np.linalg.eigvals(matrices))
    for found in (qkspec.eigvals(matrices), np.load(folder / "out.npy")):
        np.testing.assert_allclose(np.sort(found), expected, atol=1e-8)
    seconds = np.empty((ROUNDS, len(calls)))
    for turn, contender in np.ndindex(*seconds.shape):
        start = time.perf_counter()
        calls[contender]()
        seconds[turn, contender] = time.perf_counter() - start
    numpy, package, whole = np.median(seconds, axis=0)
    print(f"{order},{len(matrices)},{numpy:.2f},{numpy / package:.1f},{numpy / whole:.1f}")


if __name__ == "__main__":
    print("order,matrices,numpy_seconds,package_speedup,command_speedup")
    with tempfile.TemporaryDirectory() as scratch:
        for size in COUNTS:
            race(sys.argv[1], size, Path(scratch))
