"""NumPy's or PyTorch's eigvals, for bench-eigen.

Usage: eig_peer.py numpy|torch THREADS. It prints its version. Each line of standard input then
gives an order, whether to save the values, and a folder of raw float64 matrices; it prints the
seconds. Neither library shares a batch among threads, so the batch is split here.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np


def main() -> None:
    library, threads = import_module(sys.argv[1]), int(sys.argv[2])
    pool = ThreadPoolExecutor(threads)

    @cache
    def parts(folder: str, order: int) -> list[Any]:
        matrices = np.fromfile(f"{folder}/matrices").reshape(-1, order, order)
        return [library.asarray(part) for part in np.array_split(matrices, threads) if len(part)]

    print(sys.argv[1], library.__version__, flush=True)
    for line in sys.stdin:
        order, save, folder = line.rstrip("\n").split(" ", 2)
        batch = parts(folder, int(order))
        start = time.perf_counter()
        values = list((pool.map if len(batch) > 1 else map)(library.linalg.eigvals, batch))
        seconds = time.perf_counter() - start
        if save == "1":
            np.concatenate(values).astype(np.complex128).tofile(f"{folder}/values")
        print(seconds, flush=True)


if __name__ == "__main__":
    main()
