"""The whole scan of a GPT-2 checkpoint in another library, for bench-scan.

Usage: forward_peer.py lens|transformers|onnx FOLDER SEQUENCES THREADS OUTPUT. It answers as
scan_peer.py does. TransformerLens does the whole job, with scan_peer's NumPy for the weights.
The other two are spared the weight measures and the kernels: they take only attention and losses.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from importlib.metadata import version
from pathlib import Path

import scan_peer  # first, since it holds NumPy's BLAS to one thread

# isort: split
import numpy as np
import torch
from torch import Tensor
from transformers import AutoConfig, AutoModelForCausalLM

HALF = 64
BATCH = 8

Rows = list[dict[str, float]]
# From a batch of tokens: the second half's attention summed over it, and every token's loss.
Forward = Callable[[Tensor], tuple[Tensor, Tensor]]


def probes(folder: Path, count: int) -> Tensor:
    config = AutoConfig.from_pretrained(folder)
    draws = np.random.RandomState(0).randint(2**32, size=(count, HALF), dtype=np.uint32)
    said = torch.from_numpy((draws % config.vocab_size).astype(np.int64))
    return torch.cat([torch.full((count, 1), config.bos_token_id), said, said], 1)


def at(totals: Tensor, back: int) -> list[float]:
    return list(totals.diagonal(HALF + 1 - back, 2, 3).mean(-1).flatten().tolist())


def behaviour(forward: Forward, tokens: Tensor) -> Rows:
    patterns, losses = zip(*map(forward, tokens.split(BATCH)), strict=True)
    mean, loss = torch.stack(patterns).sum(0) / len(tokens), torch.cat(losses)
    icl_score = float(loss[:, HALF + 1 :].mean() - loss[:, 1:HALF].mean())
    heads = zip(at(mean, 1), at(mean, HALF), at(mean, HALF - 1), strict=True)
    return [{"prev": p, "dup": d, "ind": i, "icl_score": icl_score} for p, d, i in heads]


def lens(folder: Path, count: int, threads: int) -> Rows:
    """Hooks reduce attention as it is made, which is faster than caching it."""
    from transformer_lens import HookedTransformer

    weights = scan_peer.scan(folder, 0, threads)
    with redirect_stdout(sys.stderr):
        source = AutoModelForCausalLM.from_pretrained(folder)
        model = HookedTransformer.from_pretrained("gpt2", hf_model=source, device="cpu")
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

    def forward(batch: Tensor) -> tuple[Tensor, Tensor]:
        patterns.zero_()
        loss = model.run_with_hooks(batch, fwd_hooks=hooks, return_type="loss", loss_per_token=True)
        return patterns.clone(), loss

    rows = behaviour(forward, probes(folder, count))
    for back in range(2 * HALF + 1):
        at(scores, back)  # the kernels
    return [first | second for first, second in zip(weights, rows, strict=True)]


class Plain(torch.nn.Module):
    """`transformers` with the fused form of its activation, which is its fastest here."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = AutoModelForCausalLM.from_pretrained(
            folder, attn_implementation="eager", activation_function="gelu_pytorch_tanh"
        )

    def forward(self, batch: Tensor) -> tuple[Tensor, Tensor]:
        out = self.model(batch, output_attentions=True, use_cache=False)
        patterns = torch.stack([layer[:, :, HALF + 1 :].sum(0) for layer in out.attentions])
        logs = out.logits.log_softmax(-1).gather(2, batch.roll(-1, 1).unsqueeze(2))
        return patterns, -logs[:, :-1, 0]


def plain(folder: Path, count: int) -> Rows:
    return behaviour(Plain(folder), probes(folder, count))


def export(folder: Path, graph: Path) -> None:
    with redirect_stdout(sys.stderr):
        example = (probes(folder, BATCH),)
        torch.onnx.export(Plain(folder).eval(), example, graph, input_names=["tokens"])


def onnx(folder: Path, count: int, threads: int, graph: Path) -> Rows:
    """Timed from opening a graph that was exported beforehand."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def forward(batch: Tensor) -> tuple[Tensor, Tensor]:
        patterns, losses = session.run(None, {"tokens": batch.numpy()})
        return torch.from_numpy(patterns), torch.from_numpy(losses)

    return behaviour(forward, probes(folder, count))


def main() -> None:
    library, folder, output = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[5])
    count, threads = int(sys.argv[3]), int(sys.argv[4])
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    if library == "lens":
        name = f"TransformerLens {version('transformer_lens')}"
        scan_peer.serve(name, partial(lens, folder, count, threads), output)
    elif library == "transformers":
        name = f"transformers {version('transformers')}"
        scan_peer.serve(name, partial(plain, folder, count), output)
    else:
        name = f"ONNX Runtime {version('onnxruntime')}"
        with tempfile.TemporaryDirectory() as scratch:
            graph = Path(scratch) / "gpt2.onnx"
            export(folder, graph)
            scan_peer.serve(name, partial(onnx, folder, count, threads, graph), output)


if __name__ == "__main__":
    main()
