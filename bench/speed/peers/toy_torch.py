"""The constrained-training model in PyTorch: the trainer's peer, and the source of its fixture."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

SYMBOLS, LENGTH, WIDTH, HEADS, HEAD_WIDTH, LAYERS = 64, 256, 128, 4, 32, 2
PAIRS = HEAD_WIDTH // 2
PENALTY_WEIGHT = 10.0


class Layer(nn.Module):
    """Attention only. The fused projection's outputs are ordered head, part (Q, K, V), column."""

    def __init__(self, positions: str, tied: bool) -> None:
        super().__init__()
        self.positions, self.tied = positions, tied
        self.norm = nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH)
        place = torch.arange(LENGTH, dtype=torch.float64)
        angles = place[:, None] * 10000.0 ** (-torch.arange(PAIRS, dtype=torch.float64) / PAIRS)
        self.cos, self.sin = angles.cos().float(), angles.sin().float()
        offset = (place[None, :] - place[:, None]).float()
        slopes = 4.0 ** -torch.arange(1, HEADS + 1)
        self.alibi = (slopes[:, None, None] * offset).masked_fill(offset > 0, -torch.inf)[None]

    def weights(self) -> Tensor:
        """[head, part, column, input]."""
        weight = self.qkv.weight.view(HEADS, 3, HEAD_WIDTH, WIDTH)
        if not self.tied:
            return weight
        signs = torch.tensor([1.0, -1.0]).repeat(PAIRS)[:, None]
        return torch.stack([weight[:, 0], weight[:, 0] * signs, weight[:, 2]], dim=1)

    def rotate(self, x: Tensor) -> Tensor:
        a, b = x[..., :PAIRS], x[..., PAIRS:]
        return torch.cat([a * self.cos - b * self.sin, b * self.cos + a * self.sin], dim=-1)

    def forward(self, x: Tensor) -> Tensor:
        fused = functional.linear(self.norm(x), self.weights().view(-1, WIDTH), self.qkv.bias)
        parts = fused.view(-1, LENGTH, HEADS, 3, HEAD_WIDTH).unbind(3)
        q, k, v = (part.transpose(1, 2) for part in parts)
        if self.positions == "rope":
            q, k = self.rotate(q), self.rotate(k)
        mask = self.alibi if self.positions == "alibi" else None
        mixed = functional.scaled_dot_product_attention(q, k, v, mask, is_causal=mask is None)
        result: Tensor = x + self.out(mixed.transpose(1, 2).reshape(-1, LENGTH, WIDTH))
        return result


class Model(nn.Module):
    def __init__(self, positions: str, arm: str = "free", rotation: Tensor | None = None) -> None:
        super().__init__()
        self.positions, self.arm, self.rotation = positions, arm, rotation
        rows = SYMBOLS + (LENGTH if positions == "ape" else 0)
        self.embedding = nn.Parameter(torch.empty(rows, WIDTH))
        self.blocks = [Layer(positions, arm == "tied") for _ in range(LAYERS)]
        self.layers = nn.Sequential(*self.blocks)
        self.norm = nn.LayerNorm(WIDTH)
        self.unembedding = nn.Linear(WIDTH, SYMBOLS)
        for name, parameter in self.named_parameters():
            if parameter.dim() == 2:
                nn.init.normal_(parameter, std=0.8 / WIDTH**0.5)
            elif name.endswith("bias"):
                nn.init.zeros_(parameter)

    def forward(self, tokens: Tensor) -> Tensor:
        """The mean next-token cross-entropy."""
        x = functional.embedding(tokens, self.embedding)
        if self.positions == "ape":
            x = x + self.embedding[SYMBOLS:]
        logits = self.unembedding(self.norm(self.layers(x)))
        targets = functional.pad(tokens[:, 1:], (0, 1), value=-100)
        return functional.cross_entropy(logits.view(-1, SYMBOLS), targets.view(-1))

    def penalty(self) -> Tensor:
        """Straight from the definitions, forming each operator."""
        if self.arm in ("free", "tied"):
            return torch.zeros(())
        weights = torch.cat([layer.weights() for layer in self.blocks])
        query, key = weights[:, 0], weights[:, 1]
        if self.arm == "imag":
            a, c = query[:, :PAIRS, :, None], query[:, PAIRS:, :, None]
            b, e = key[:, :PAIRS, None, :], key[:, PAIRS:, None, :]
            banned = (c * b - a * e).square().sum((1, 2, 3))
            whole = banned + (a * b + c * e).square().sum((1, 2, 3))
        else:
            operator = query.mT @ (key if self.rotation is None else key @ self.rotation.T)
            banned = ((operator - operator.mT) / 2).square().sum((1, 2))
            whole = operator.square().sum((1, 2))
        return (banned / (whole.detach() + 1e-8)).mean()


class Trainer:
    def __init__(self, model: Model, compiled: bool = False) -> None:
        self.model = model
        self.loss: Callable[[Tensor], Tensor] = torch.compile(model) if compiled else model
        self.optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.01, fused=True)
        self.steps = 0

    def differentiate(self, tokens: Tensor) -> tuple[float, float]:
        self.optimiser.zero_grad()
        loss, penalty = self.loss(tokens), self.model.penalty()
        torch.autograd.backward(loss + PENALTY_WEIGHT * penalty)
        return loss.item(), penalty.item()

    def step(self, tokens: Tensor) -> float:
        loss, _ = self.differentiate(tokens)
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, foreach=True)
        self.optimiser.param_groups[0]["lr"] = 1e-3 * min(1.0, self.steps / 200)
        self.optimiser.step()
        self.steps += 1
        return loss
