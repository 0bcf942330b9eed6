"""Compares every head of real encoders with transformers. Usage: encoders.py QKSPEC MODEL...

On the eight encoder and BART checkpoints of the record, attention has matched to 4e-6, and D_head
and dir_frac have matched a float64 computation to 1e-14.
"""

import sys

import numpy as np
import torch
from reference import Module, behaviour, gaps, load_stacks, scan
from torch import Tensor
from transformers import AutoTokenizer

TOLERANCE = 1e-4


def spectra(stack: Module, probes: Tensor) -> dict[str, Tensor]:
    """D_head and dir_frac, from each projection and the norm that was last run before it."""
    gains: list[Tensor] = []
    factors: list[Tensor] = []

    def fold(weight: Tensor) -> None:
        folded = weight.double() * gains[-1]
        factors.append(folded - folded.mean(1, keepdim=True))

    def watch(name: str, module: Module) -> None:
        if isinstance(module, torch.nn.LayerNorm):
            gains.append(module.weight.double())
        elif name.endswith((".query", ".key", "q_lin", "k_lin", "q_proj", "k_proj")):
            fold(module.weight)
        elif name.endswith("Wqkv"):
            for part in module.weight.chunk(3)[:2]:
                fold(part)

    for name, module in stack.named_modules():
        module.register_forward_hook(lambda module, _, __, name=name: watch(name, module))
    heads = stack(probes[:1], output_attentions=True).attentions[0].shape[1]
    queries, keys = (torch.stack(factors[i::2]).unflatten(1, (heads, -1)) for i in (0, 1))
    queries, keys = queries.flatten(0, 1), keys.flatten(0, 1)
    values = torch.linalg.eigvals(keys @ queries.mT)
    operators = (query.T @ key for query, key in zip(queries, keys, strict=True))
    return {
        "D_head": values.imag.abs().sum(1) / values.abs().sum(1),
        "dir_frac": torch.stack([(m - m.T).norm() / 2 / m.norm() for m in operators]),
    }


def first_probe(model: str, vocabulary: int) -> Tensor:
    """As qkspec should make it: the tokenizer's first token, then draws of std::mt19937(0)."""
    said = (np.random.RandomState(0).randint(2**32, size=64, dtype=np.uint32) % vocabulary).tolist()
    return torch.tensor([[AutoTokenizer.from_pretrained(model)("a").input_ids[0], *said, *said]])


def main() -> None:
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    passed = True
    for model in sys.argv[2:]:
        said = torch.randint(20_000, (2, 64))
        said[0, 5] = 1  # RoBERTa's pad
        probes = torch.cat([torch.zeros(2, 1, dtype=torch.long), said, said], 1)
        rows, messages = scan(sys.argv[1], model, probes)
        stacks = load_stacks(model)
        worst = gaps(rows, [behaviour(one, probes) | spectra(one, probes) for one in stacks])
        own = first_probe(model, stacks[0].config.vocab_size)
        rows, more = scan(sys.argv[1], model, None)
        worst["own probe"] = max(gaps(rows, [behaviour(one, own) for one in stacks]).values())
        messages += more
        print(model, *(f"{name} {gap:.1e}" for name, gap in worst.items()), sep="  ", flush=True)
        passed &= max(worst.values()) < TOLERANCE and "warning" not in messages
        print(*(line for line in messages.splitlines(True) if "warning" in line), end="")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
