"""The weights-only scan of a GPT-2 checkpoint in NumPy, for bench-scan.

Usage: scan_peer.py FOLDER DRAWS THREADS OUTPUT. It prints its version, then answers each line of
standard input by scanning, writing the heads table to OUTPUT and printing the seconds taken.
Heads go to one single-threaded process a core, which beats threading BLAS at these sizes.
"""

import json
import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
shared: dict[str, Array] = {}  # inherited by the workers


def read_tensors(folder: Path) -> dict[str, Array]:
    data = np.memmap(folder / "model.safetensors", dtype=np.uint8, mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors = {}
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name.endswith("weight") and "mlp" not in name:
            begin, end = entry["data_offsets"]
            values = np.frombuffer(data[start + begin : start + end], dtype="<f4")
            short = name.removeprefix("transformer.").removesuffix(".weight")
            tensors[short] = values.astype(np.float64).reshape(entry["shape"])
    return tensors


def centre(columns: Array) -> Array:
    return np.asarray(columns - columns.mean(axis=-2, keepdims=True))


def factors(layer: int, head: int, k: int) -> list[Array]:
    """Wq, Wk, Wv and the transpose of Wo."""
    fused, gain = shared[f"h.{layer}.attn.c_attn"], shared[f"h.{layer}.ln_1"]
    starts = [part * len(fused) + head * k for part in range(3)]
    out = shared[f"h.{layer}.attn.c_proj"][head * k : (head + 1) * k].T
    return [*(centre(fused[:, s : s + k] * gain[:, None]) for s in starts), centre(out)]


def ratios(cores: Array, square_norm: float) -> dict[str, Array]:
    values = np.linalg.eigvals(cores)
    imaginary, size = np.abs(values.imag).sum(-1), np.abs(values)
    return {
        "dir_frac": np.sqrt((1 - (values**2).sum(-1).real / square_norm) / 2),
        "D_head": imaginary / size.sum(-1),
        "imag_mass": imaginary / np.sqrt(square_norm),
        "henrici": np.sqrt(1 - (size**2).sum(-1) / square_norm),
    }


def measure_head(
    layer: int, head: int, k: int, draws: int
) -> tuple[dict[str, float], Array, Array]:
    query, key, value, out = factors(layer, head, k)
    r = np.asarray(np.linalg.qr(np.hstack([query, key]), mode="r"))
    small = r[:, :k] @ r[:, k:].T
    singular = np.linalg.svd(small[:k], compute_uv=False)
    square_norm = float((singular**2).sum())
    row = {name: float(x) for name, x in ratios(key.T @ query, square_norm).items()}

    random = np.random.default_rng([layer, head])
    cores = np.empty((draws, k, k))
    for core in cores:
        q, triangles = np.linalg.qr(centre(random.standard_normal((2, *query.shape))))
        frames = q * np.sign(np.diagonal(triangles, axis1=1, axis2=2))[:, None, :]
        core[:] = singular[:, None] * (frames[0].T @ frames[1])
    for name, null in ratios(cores, square_norm).items() if draws else ():
        mean, deviation = float(null.mean()), float(null.std(ddof=1))
        row |= {f"{name}_null_mean": mean, f"{name}_null_std": deviation}
        row[f"{name}_z"] = (row[name] - mean) / deviation

    symmetric = np.linalg.eigvalsh(small + small.T)
    row["rank"] = float((singular > 1e-9 * singular[0]).sum())
    row["content_pos_frac"] = symmetric.clip(min=0).sum() / np.abs(symmetric).sum()
    size = len(shared["wte"])
    gram_query, gram_key = shared["gram"] @ query, shared["gram"] @ key
    diagonal, total = (gram_query * key).sum(), (shared["sum"] @ query) @ (shared["sum"] @ key)
    spread = np.sqrt(((query.T @ gram_query) * (key.T @ gram_key)).sum()) / size
    row["self_match"] = (diagonal / size - (total - diagonal) / (size * (size - 1))) / spread
    row["copying"] = (np.linalg.eigvals(out.T @ shared["round_trip"] @ value).real > 0).mean()
    reader, writer = r[:k, :k] @ key.T, np.linalg.qr(value, mode="r") @ out.T
    return row, reader / np.linalg.norm(reader), writer / np.linalg.norm(writer)


def composition(layer: int, heads: int, k: int) -> Array:
    readers = shared["readers"][layer * heads * k : (layer + 1) * heads * k]
    overlaps = readers @ shared["writers"][: layer * heads * k].T
    return np.asarray(np.sqrt((overlaps.reshape(heads, k, -1, k) ** 2).sum((1, 3))))


def scan(folder: Path, draws: int, threads: int) -> list[dict[str, float]]:
    config = json.loads((folder / "config.json").read_text())
    layers, heads = config["n_layer"], config["n_head"]
    k = config["n_embd"] // heads
    shared.update(read_tensors(folder))
    tokens = shared["wte"]
    shared.update(gram=tokens.T @ tokens, sum=tokens.sum(0))
    covariance = shared["gram"] - np.outer(shared["sum"], shared["sum"]) / len(tokens)
    shared["round_trip"] = shared["ln_f"][:, None] * covariance
    context = multiprocessing.get_context("fork")
    jobs = [(layer, head, k, draws) for layer in range(layers) for head in range(heads)]
    with context.Pool(threads) as pool:
        rows, readers, writers = zip(*pool.starmap(measure_head, jobs, chunksize=1), strict=True)
    shared.update(readers=np.vstack(readers), writers=np.vstack(writers))
    with context.Pool(threads) as pool:
        pool.starmap(composition, [(layer, heads, k) for layer in range(1, layers)], chunksize=1)
    shared.clear()
    return list(rows)


def serve(name: str, work: Callable[[], list[dict[str, float]]], output: Path) -> None:
    print(name, flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        rows = work()
        lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
        output.write_text("\n".join(lines) + "\n")
        print(time.perf_counter() - start, flush=True)


def main() -> None:
    folder, draws, threads, output = sys.argv[1:]
    work = partial(scan, Path(folder), int(draws), int(threads))
    serve(f"NumPy {np.__version__}", work, Path(output))


if __name__ == "__main__":
    main()
