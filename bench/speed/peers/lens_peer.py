"""The whole scan of a GPT-2 checkpoint in TransformerLens, for bench-scan.

Usage: lens_peer.py FOLDER SEQUENCES THREADS OUTPUT; it answers as scan_peer.py does, whose NumPy
measures the weights. Hooks reduce attention as it is made, which is faster than caching it.
"""

import sys
from contextlib import redirect_stdout
from functools import partial
from importlib.metadata import version
from pathlib import Path

import scan_peer  # first, since it holds NumPy's BLAS to one thread

# isort: split
import numpy as np
import torch
from torch import Tensor
from transformer_lens import HookedTransformer
from transformers import AutoModelForCausalLM

HALF = 64
BATCH = 8


def probes(count: int, vocabulary: int, first: int) -> Tensor:
    draws = np.random.RandomState(0).randint(2**32, size=(count, HALF), dtype=np.uint32)
    said = torch.from_numpy((draws % vocabulary).astype(np.int64))
    return torch.cat([torch.full((count, 1), first), said, said], 1)


def scan(folder: Path, count: int, threads: int) -> list[dict[str, float]]:
    rows = scan_peer.scan(folder, 0, threads)
    with redirect_stdout(sys.stderr):
        source = AutoModelForCausalLM.from_pretrained(folder)
        model = HookedTransformer.from_pretrained("gpt2", hf_model=source, device="cpu")
    tokens = probes(count, model.cfg.d_vocab, source.config.bos_token_id)
    del source
    shape = (2, model.cfg.n_layers, model.cfg.n_heads, HALF, 2 * HALF + 1)
    patterns, scores = torch.zeros(shape)

    def add(total: Tensor, values: Tensor, hook: object) -> None:
        total += values[:, :, HALF + 1 :].sum(0)

    hooks = [
        (f"blocks.{layer}.attn.hook_{name}", partial(add, totals[layer]))
        for name, totals in (("pattern", patterns), ("attn_scores", scores))
        for layer in range(model.cfg.n_layers)
    ]
    run = partial(model.run_with_hooks, fwd_hooks=hooks, return_type="loss", loss_per_token=True)
    losses = torch.cat([run(batch) for batch in tokens.split(BATCH)])

    def at(totals: Tensor, back: int) -> list[float]:
        return list((totals.diagonal(HALF + 1 - back, 2, 3).mean(-1) / count).flatten().tolist())

    for back in range(2 * HALF + 1):
        at(scores, back)  # the kernels
    icl_score = float(losses[:, HALF + 1 :].mean() - losses[:, 1:HALF].mean())
    attention = zip(at(patterns, 1), at(patterns, HALF), at(patterns, HALF - 1), strict=True)
    for row, (prev, dup, ind) in zip(rows, attention, strict=True):
        row |= {"prev": prev, "dup": dup, "ind": ind, "icl_score": icl_score}
    return rows


def main() -> None:
    folder, count, threads, output = sys.argv[1:]
    torch.set_num_threads(int(threads))
    torch.set_grad_enabled(False)
    work = partial(scan, Path(folder), int(count), int(threads))
    scan_peer.serve(f"TransformerLens {version('transformer_lens')}", work, Path(output))


if __name__ == "__main__":
    main()
