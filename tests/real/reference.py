"""What transformers makes of a checkpoint, in the terms of qkspec's heads table."""

import csv
import io
import subprocess
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

Module = Any
ENCODERS = ("bert", "roberta", "xlm-roberta", "distilbert", "modernbert")


def model_class(family: str) -> Module:
    if family == "bart":
        return transformers.AutoModelForSeq2SeqLM
    return transformers.AutoModel if family in ENCODERS else transformers.AutoModelForCausalLM


def load_stacks(source: str | Path) -> list[Module]:
    """The encoder, if there is one, comes first."""
    config = transformers.AutoConfig.from_pretrained(source)
    # Eager attention ignores this flag, which means what is_causal does.
    if config.model_type == "gemma" and config.use_bidirectional_attention:
        config.is_causal = False
    options = {"dtype": torch.float32, "attn_implementation": "eager"}
    model = model_class(config.model_type).from_pretrained(source, config=config, **options)
    if config.model_type != "bart":
        return [model]
    decoder = transformers.BartForCausalLM.from_pretrained(source, **options)
    decoder.model.decoder.load_state_dict(model.model.decoder.state_dict())
    decoder.lm_head.load_state_dict(model.lm_head.state_dict())
    return [model.model.encoder, decoder]


def behaviour(stack: Module, probes: Tensor) -> dict[str, Tensor]:
    """A value for each head."""
    result = stack(probes, output_attentions=True)
    weights = torch.stack(result.attentions).mean(1).flatten(0, 1)
    half = probes.shape[1] // 2
    queries = torch.arange(half + 1, 2 * half + 1)
    offsets = {"prev": -1, "dup": -half, "ind": 1 - half}
    found = {name: weights[:, queries, queries + by].mean(1) for name, by in offsets.items()}
    found["next"] = weights[:, queries[:-1], queries[1:]].mean(1)
    if hasattr(result, "logits"):
        logits, targets = result.logits[:, half + 1 : -1], probes[:, half + 2 :]
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten())
        found["induction_loss"] = loss.expand(len(weights))
    return found


def scan(qkspec: str, model: str | Path, probes: Tensor | None) -> tuple[list[dict[str, str]], str]:
    """The rows, of which there are none if the model is refused, and standard error.

    Without probes, qkspec makes one of its own.
    """
    which = ["--sequences", "1"] if probes is None else ["--tokens", "-"]
    done = subprocess.run(
        [qkspec, "scan", str(model), *which, "--composition", "none"],
        input="" if probes is None else str(probes.tolist()),
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 2), done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout))), done.stderr


def gaps(rows: list[dict[str, str]], stacks: list[dict[str, Tensor]]) -> dict[str, float]:
    """The largest difference in each column."""
    worst: dict[str, float] = {}
    for expected in stacks:
        count = len(expected["prev"])
        own, rows = rows[:count], rows[count:]
        for name, values in expected.items():
            ours = torch.tensor([float(row[name] or "inf") for row in own], dtype=torch.float64)
            worst[name] = max(worst.get(name, 0), float((ours - values).abs().max()))
    assert not rows
    return worst
