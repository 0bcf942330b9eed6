"""The answer of `qkspec check` for a GPT-2 checkpoint, as a script with transformers and NumPy.

Usage: check_peer.py FOLDER SEQUENCES THREADS. bench-scan times it from its start to its one line of
output: the five heads, and their scores by rotation and by size.
"""

import json
import sys

import numpy as np
import torch
from transformers import AutoModel

HALF = 64


def main() -> None:
    folder, count, threads = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    model = AutoModel.from_pretrained(  # without the logits, which the answer does not need
        folder, attn_implementation="eager", activation_function="gelu_pytorch_tanh"
    )
    config = model.config
    draws = np.random.RandomState(0).randint(2**32, size=(count, HALF), dtype=np.uint32)
    said = torch.from_numpy((draws % config.vocab_size).astype(np.int64))
    tokens = torch.cat([torch.full((count, 1), config.bos_token_id), said, said], 1)
    patterns = torch.cat(model(tokens, output_attentions=True, use_cache=False).attentions, 1)
    prev = patterns.diagonal(-1, 2, 3)[..., HALF:].mean((0, 2)).numpy()

    cores = []
    for block in model.h:
        folded = (block.attn.c_attn.weight * block.ln_1.weight[:, None]).double()
        query, key, _ = (folded - folded.mean(0)).view(len(folded), 3, config.n_head, -1).unbind(1)
        cores.append(torch.einsum("dhi,dhj->hij", key, query).numpy())
    values = np.linalg.eigvals(np.concatenate(cores))
    sizes = np.abs(values)
    top = np.argsort(-prev)[:5]
    answer: dict[str, object] = {
        "heads": [f"{i // config.n_head}.{i % config.n_head}" for i in top]
    }
    measures = {"rotation": np.abs(values.imag).sum(1) / sizes.sum(1), "size": sizes.max(1)}
    for name, measure in measures.items():
        ranks = (measure.argsort().argsort() + 1) / len(measure)
        answer[name] = {"score": float(np.median(ranks[top]))}
    print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
