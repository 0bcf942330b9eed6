"""Compares qkspec.attention with transformers on awkward text. Usage: text.py MODEL..."""

import sys

import qkspec
import torch
from transformers import AutoModel, AutoTokenizer

TOLERANCE = 1e-4
TEXT = "Zoë's café, cafe\u0301 🙂👩‍🔬! Привет, мир. 東京は晴れ。 مرحبا <b>bold</b> Zoë's café"


def gap(name: str) -> float:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModel.from_pretrained(name, attn_implementation="eager", dtype=torch.float64)
    ids = tokenizer(TEXT, return_tensors="pt").input_ids
    expected = torch.cat(model(ids, output_attentions=True).attentions)
    heads = [(layer, head) for layer in range(len(expected)) for head in range(expected.shape[1])]
    view = qkspec.attention(name, TEXT, heads)
    if view.tokens != tokenizer.convert_ids_to_tokens(ids[0]):
        sys.exit(f"{name}: the tokens are not those of transformers")
    worst = float((torch.tensor(view.weights) - expected.flatten(0, 1)).abs().max())
    print(f"{name}  {len(heads)} heads  {len(view.tokens)} tokens  attention {worst:.1e}")
    return worst


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    gaps = [gap(name) for name in sys.argv[1:]]
    sys.exit(0 if all(one < TOLERANCE for one in gaps) else 1)
