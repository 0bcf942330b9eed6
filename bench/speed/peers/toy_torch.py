"""The trainer's model in PyTorch: its peer, and the source of its fixture."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

HEAD_WIDTH = 32
PENALTY_WEIGHT = 10.0


@dataclass(frozen=True)
class Shape:
    """A language model has an MLP, no output bias and its own optimiser settings."""

    language: bool
    layers: int
    heads: int
    context: int
    batch: int
    vocabulary: int
    rotary: float

    @property
    def width(self) -> int:
        return self.heads * HEAD_WIDTH

    @property
    def pairs(self) -> int:
        return int(self.rotary * HEAD_WIDTH) // 2

    @property
    def sequence(self) -> int:
        """A window of text has one more token, so that its last position has a target."""
        return self.context + self.language


class Layer(nn.Module):
    """The fused projection's outputs are ordered head, part (Q, K, V), column."""

    def __init__(self, shape: Shape, positions: str, tied: bool) -> None:
        super().__init__()
        self.shape, self.positions, self.tied = shape, positions, tied
        self.norm = nn.LayerNorm(shape.width)
        self.qkv = nn.Linear(shape.width, 3 * shape.width)
        self.out = nn.Linear(shape.width, shape.width)
        if shape.language:
            self.mlp_norm = nn.LayerNorm(shape.width)
            self.up = nn.Linear(shape.width, 4 * shape.width)
            self.down = nn.Linear(4 * shape.width, shape.width)
        place = torch.arange(shape.context, dtype=torch.float64)
        pair = torch.arange(shape.pairs, dtype=torch.float64)
        angles = place[:, None] * 10000.0 ** (-pair / shape.pairs)
        self.cos, self.sin = angles.cos().float(), angles.sin().float()
        offset = (place[None, :] - place[:, None]).float()
        slopes = 2.0 ** (-8 * torch.arange(1, shape.heads + 1) / shape.heads)  # for 2, 4, 8… heads
        self.alibi = (slopes[:, None, None] * offset).masked_fill(offset > 0, -torch.inf)[None]

    def weights(self) -> Tensor:
        """[head, part, column, input]."""
        weight = self.qkv.weight.view(self.shape.heads, 3, HEAD_WIDTH, -1)
        if not self.tied:
            return weight
        signs = torch.tensor([1.0, -1.0]).repeat(HEAD_WIDTH // 2)[:, None]
        return torch.stack([weight[:, 0], weight[:, 0] * signs, weight[:, 2]], dim=1)

    def rotate(self, x: Tensor) -> Tensor:
        pairs = self.shape.pairs
        a, b, rest = x.split([pairs, pairs, HEAD_WIDTH - 2 * pairs], dim=-1)
        cos, sin = self.cos.to(x.dtype), self.sin.to(x.dtype)
        return torch.cat([a * cos - b * sin, b * cos + a * sin, rest], dim=-1)

    def forward(self, x: Tensor) -> Tensor:
        fused = functional.linear(self.norm(x), self.weights().flatten(0, 2), self.qkv.bias)
        parts = fused.unflatten(-1, (self.shape.heads, 3, HEAD_WIDTH)).unbind(3)
        q, k, v = (part.transpose(1, 2) for part in parts)
        if self.positions == "rope":
            q, k = self.rotate(q), self.rotate(k)
        mask = self.alibi if self.positions == "alibi" else None
        mixed = functional.scaled_dot_product_attention(q, k, v, mask, is_causal=mask is None)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        if self.shape.language:
            x = x + self.down(functional.gelu(self.up(self.mlp_norm(x))))
        return x


class Model(nn.Module):
    def __init__(self, shape: Shape, positions: str, arm: str = "free") -> None:
        super().__init__()
        self.shape, self.positions, self.arm = shape, positions, arm
        rows = shape.vocabulary + (shape.context if positions == "ape" else 0)
        self.embedding = nn.Parameter(torch.empty(rows, shape.width))
        self.blocks = [Layer(shape, positions, arm == "tied") for _ in range(shape.layers)]
        self.layers = nn.Sequential(*self.blocks)
        self.norm = nn.LayerNorm(shape.width)
        self.unembedding = nn.Linear(shape.width, shape.vocabulary, bias=not shape.language)
        for name, parameter in self.named_parameters():
            if parameter.dim() == 2:
                nn.init.normal_(parameter, std=0.8 / shape.width**0.5)
            elif name.endswith("bias"):
                nn.init.zeros_(parameter)

    def forward(self, tokens: Tensor) -> Tensor:
        """The mean next-token cross-entropy."""
        context = self.shape.context
        x = functional.embedding(tokens[:, :context], self.embedding)
        if self.positions == "ape":
            x = x + self.embedding[self.shape.vocabulary :]
        logits = self.unembedding(self.norm(self.layers(x)))
        targets = functional.pad(tokens[:, 1:], (0, 1), value=-100)[:, :context]
        return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())

    def penalty(self) -> Tensor:
        """Straight from the definitions, forming each operator."""
        if self.arm in ("free", "tied"):
            return torch.zeros(())
        weights = torch.cat([layer.weights() for layer in self.blocks])
        query, key = weights[:, 0], weights[:, 1]
        if self.arm == "imag":
            pairs = self.shape.pairs
            a, c = query[:, :pairs, :, None], query[:, pairs : 2 * pairs, :, None]
            b, e = key[:, :pairs, None, :], key[:, pairs : 2 * pairs, None, :]
            banned = (c * b - a * e).square().sum((1, 2, 3))
            whole = banned + (a * b + c * e).square().sum((1, 2, 3))
        else:
            operator = query.mT @ key
            banned = ((operator - operator.mT) / 2).square().sum((1, 2))
            whole = operator.square().sum((1, 2))
        return (banned / (whole.detach() + 1e-8)).mean()


class Trainer:
    def __init__(self, model: Model, compiled: bool = False, bfloat16: bool = False) -> None:
        self.model, self.bfloat16 = model, bfloat16
        self.loss: Callable[[Tensor], Tensor] = torch.compile(model) if compiled else model
        language = model.shape.language
        self.rate, self.warm_up = (2e-3, 100) if language else (1e-3, 200)
        decays = {2: 0.1, 1: 0.0} if language else {2: 0.01, 1: 0.01}
        groups = [
            {"params": [p for p in model.parameters() if p.dim() == dim], "weight_decay": decay}
            for dim, decay in decays.items()
        ]
        betas = (0.9, 0.95 if language else 0.999)
        self.optimiser = torch.optim.AdamW(groups, betas=betas, fused=True)
        self.steps = 0

    def differentiate(self, tokens: Tensor) -> tuple[float, float]:
        self.optimiser.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16):
            loss = self.loss(tokens)
        penalty = self.model.penalty()
        torch.autograd.backward(loss + PENALTY_WEIGHT * penalty)
        return loss.item(), penalty.item()

    def step(self, tokens: Tensor) -> float:
        loss, _ = self.differentiate(tokens)
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, foreach=True)
        for group in self.optimiser.param_groups:
            group["lr"] = self.rate * min(1.0, self.steps / self.warm_up)
        self.optimiser.step()
        self.steps += 1
        return loss
