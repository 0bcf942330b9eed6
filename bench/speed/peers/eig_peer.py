"""NumPy's eigvals, PyTorch's, or that of a user's file, for bench-eigen.

Usage: eig_peer.py numpy|torch|FILE.py THREADS. It prints a name. Each line of standard input then
gives an order and a folder of raw float64 matrices; it saves their eigenvalues there, and prints
the seconds, or an error after "!". Each thread takes an equal part of a batch.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

Function = Callable[[Any], Any]


def load(source: str) -> tuple[Function, Function]:
    """The solver, and what makes its argument from a NumPy array."""
    if source in ("numpy", "torch"):
        library = import_module(source)
        return library.linalg.eigvals, library.asarray
    module = sys.modules["peer"] = ModuleType("peer")
    module.__file__ = source
    sys.path.append(str(Path(source).parent))
    code = compile(Path(source).read_bytes(), source, "exec")
    exec(code, vars(module))
    # One that the file never names came with `import *`, and is another's solver.
    if "eigvals" not in code.co_names or not callable(getattr(module, "eigvals", None)):
        raise LookupError("it must define a function eigvals(stack)")
    return module.eigvals, lambda stack: stack


def serve(answer: Callable[[object], None], requests: Iterable[str]) -> None:
    import numpy as np

    solve, convert = load(sys.argv[1])
    threads = int(sys.argv[2])
    pool = ThreadPoolExecutor(threads)

    @cache
    def parts(folder: str, order: int) -> list[Any]:
        matrices = np.fromfile(f"{folder}/matrices").reshape(-1, order, order)
        return [part for part in np.array_split(matrices, threads) if len(part)]

    def solve_now(part: object) -> np.ndarray[Any, Any]:
        """Making an array of the answer is timed too, since a lazy one does its work then."""
        return np.asarray(solve(part), dtype=np.complex128)

    def lap(order: str, folder: str) -> float:
        batch = [convert(part.copy()) for part in parts(folder, int(order))]  # it may overwrite
        start = time.perf_counter()
        values = list((pool.map if len(batch) > 1 else map)(solve_now, batch))
        seconds = time.perf_counter() - start
        for given, found in zip(batch, values, strict=True):
            if found.shape != given.shape[:2]:
                raise ValueError(f"eigvals gave shape {found.shape}, not {given.shape[:2]}")
        np.concatenate(values).tofile(f"{folder}/values")
        return seconds

    answer(sys.argv[1])
    for line in requests:
        try:
            answer(lap(*line.rstrip("\n").split(" ", 1)))
        except Exception as error:
            answer(f"!{type(error).__name__}: {error}")


def main() -> None:
    # What the solver prints must not be taken for an answer, nor may it read a request.
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def answer(text: object) -> None:
        sys.stdout.flush()
        print(*str(text).splitlines(), file=answers, flush=True)

    try:
        serve(answer, requests)
    except Exception as error:
        answer(f"!does not load in {sys.executable} ({type(error).__name__}: {error})")
    os._exit(0)  # without waiting for any thread of the solver's


if __name__ == "__main__":
    main()
