"""Holds a model in memory to what qkspec's own forward pass makes of its config and weights.

One short sequence goes through both, and every head's attention and every token's loss are
compared. The model is run in float32 whatever type it is stored in, so that a narrow type's
rounding neither hides an edit nor looks like one.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Smaller differences always pass: in an attention weight, and in a token's loss.
_LEAST_ATTENTION = 2e-4
_LEAST_LOSS = 2e-3
# Larger ones pass if rounding explains them. The model is run a few times with its weights moved
# by a rounding error, and may differ from ours by a multiple of how far that moves it.
_NOISY_RUNS = 4
_MARGIN = 4
_ROUNDING = 2.0**-22
_ROUNDING_ON_GPU = 2.0**-11  # where a float32 product may keep only ten bits


class Trace(NamedTuple):
    """What one stack of a model does with n tokens."""

    stack: str
    tokens: list[int]
    attention: NDArray[np.float32]
    """[layer, head, query, key]. It has no layers if the model's attention cannot be seen."""
    losses: list[float]
    """On each next token, with the first after the last. Empty if the model predicts none."""
    logit_scale: float
    logit_cap: float
    """What a head does to its products: they are scaled, and capped unless this is 0."""


class Difference(NamedTuple):
    """The first place at which the model is not what qkspec runs."""

    words: str
    in_first_layer: bool = False


@contextlib.contextmanager
def _borrowed(model: Any) -> Iterator[None]:  # noqa: ANN401
    """Makes the model ready to be run, and afterwards puts back all that this or a run changed."""
    torch = sys.modules["torch"]
    modules = list(model.modules())
    configs = [vars(one)["config"] for one in modules if "config" in vars(one)]
    configs = [one for one in configs if hasattr(one, "_attn_implementation")]
    tables = [vars(one) for one in (*modules, *configs)]
    tables += [table for one in modules for table in (one._buffers, one._forward_hooks)]
    saved = [dict(table) for table in tables]
    gpus = {one.device.index for one in model.parameters() if one.is_cuda}
    eager = getattr(torch.compiler, "set_stance", contextlib.nullcontext)
    try:
        for module in modules:
            module.training = False
        for config in configs:
            config.use_cache = False
            # Fused kernels show no attention weights, and PyTorch's own leaves out a cap on scores.
            kind = config._attn_implementation or ""
            capped = kind == "sdpa" and getattr(config, "attn_logit_softcapping", None)
            if capped or "flash" in kind or kind == "flex_attention":
                config._attn_implementation = "eager"
        with torch.no_grad(), torch.random.fork_rng(gpus), eager("force_eager"):
            yield
    finally:
        for table, before in zip(tables, saved, strict=True):
            table.clear()
            table.update(before)


def _held_tensors(model: Any) -> dict[int, tuple[Any, float]]:  # noqa: ANN401
    """By the id of each of the model's float tensors: what to run it with, and its rounding error.

    Casting a model rounds its constants too, where qkspec computes them from the config.
    """
    torch = sys.modules["torch"]
    held: dict[int, tuple[Any, float]] = {}
    for module in model.modules():
        for weight in module.parameters(recurse=False):
            held[id(weight)] = weight, _ROUNDING if weight.is_cpu else _ROUNDING_ON_GPU
        rotary = hasattr(module, "rope_type") and hasattr(module, "config")
        exact = dict(type(module)(module.config).named_buffers()) if rotary else {}
        for name, found in {**vars(module), **module._buffers}.items():
            if not (torch.is_tensor(found) and found.is_floating_point()):
                continue
            source = exact.get(name, found).to(found.device)
            casts = [
                kind
                for kind in (torch.bfloat16, torch.float16, found.dtype)
                if torch.equal(source.to(kind).to(found.dtype).float(), found.float())
            ]
            # A rotary frequency's error grows with the position, and would excuse almost anything.
            error = _ROUNDING if rotary or not casts else torch.finfo(casts[0]).eps / 2
            held[id(found)] = source if casts else found, error
    return {key: one for key, one in held.items() if one[0].is_floating_point()}


def _watching(convert: Callable[[Any], Any], seen: list[Any]) -> Any:  # noqa: ANN401
    """A context in which PyTorch converts every argument, and adds each softmax to `seen`."""
    torch = sys.modules["torch"]

    def attention_weights(query: Any, key: Any, value: Any, *args: Any, **kwargs: Any) -> Any:  # noqa: ANN401
        keys = value.shape[-2]
        identity = torch.eye(keys).to(value).expand(*value.shape[:-1], keys)
        attend = torch.nn.functional.scaled_dot_product_attention
        return attend(query, key, identity, *args, **kwargs)

    def run(_: Any, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # noqa: ANN401
        name = getattr(function, "__name__", "")
        if name == "__get__" and not torch.is_tensor(attribute := function(*args)):
            return attribute
        args, kwargs = torch.utils._pytree.tree_map(convert, (args, kwargs or {}))
        # A Trainer may have put autocast inside the model's forward.
        with torch._C._DisableAutocast():
            result = function(*args, **kwargs)
            if name == "softmax":
                seen.append(result.float().cpu().clone())
            elif name == "scaled_dot_product_attention":
                seen.append(attention_weights(*args, **kwargs).float().cpu())
        return result

    return type("Watching", (torch.overrides.TorchFunctionMode,), {"__torch_function__": run})()


def _logits(model: Any, ours: Trace) -> Any:  # noqa: ANN401
    """Runs the stack that `ours` is of. The result is None unless it predicts the next token."""
    torch = sys.modules["torch"]
    ids = torch.tensor([ours.tokens], device=model.device)
    inputs = {"input_ids": ids, "attention_mask": ids.new_ones(ids.shape)}
    head = model.get_output_embeddings() if ours.losses else None
    two_stacks = getattr(model.config, "is_encoder_decoder", False)
    if head is not None and not two_stacks:
        result = model(**inputs)
        return (result["logits"] if isinstance(result, Mapping) else result[0])[0]
    stack = getattr(model.base_model, ours.stack) if two_stacks else model.base_model
    hidden = stack(**inputs)[0][0]
    if not ours.losses:
        return None
    if head is not None:
        return head(hidden)
    # A model without a head is ablated through its tied embeddings, so its last layer counts too.
    logits = torch.nn.functional.linear(hidden, model.get_input_embeddings().weight)
    logits = logits * ours.logit_scale
    return (logits / ours.logit_cap).tanh() * ours.logit_cap if ours.logit_cap else logits


def _trace(model: Any, ours: Trace, seed: int | None = None) -> Trace:  # noqa: ANN401
    """The model's own. With a seed, each of its numbers is moved by a rounding error."""
    torch = sys.modules["torch"]
    random = np.random.default_rng(seed)

    def convert(given: Any) -> Any:  # noqa: ANN401
        if isinstance(given, torch.dtype):
            return torch.float32 if given.is_floating_point and given.itemsize < 4 else given
        if id(given) not in held:
            return given
        tensor, error = held[id(given)]
        tensor = tensor.detach().to(convert(tensor.dtype))
        if seed is None:
            return tensor
        return tensor * tensor.new_tensor(1 + error * random.choice([-1, 1], tensor.shape[-1:]))

    seen: list[Any] = []
    with _borrowed(model):
        held = _held_tensors(model)
        with _watching(convert, seen):
            logits = _logits(model, ours)
    shape = ours.attention.shape[1:]
    maps = [one.numpy() for one in seen if one.shape in (shape, (1, *shape))]
    maps = maps if len(maps) == len(ours.attention) else []
    losses = []
    if logits is not None:
        targets = torch.tensor(ours.tokens).roll(-1)
        losses = torch.nn.functional.cross_entropy(
            logits.float().cpu(), targets, reduction="none"
        ).tolist()
    return ours._replace(attention=np.array(maps, np.float32).reshape(-1, *shape), losses=losses)


def _gaps(theirs: Trace, other: Trace, layers: int) -> NDArray[np.float64]:
    """The largest difference in each layer's attention, and then in the losses."""
    gaps = np.zeros(layers + 1)
    if len(theirs.attention):
        gaps[:-1] = np.abs(theirs.attention - other.attention).max(axis=(1, 2, 3))
    if theirs.losses:
        gaps[-1] = np.abs(np.subtract(theirs.losses, other.losses)).max()
    return gaps


def difference(model: Any, ours: Trace) -> Difference | None:  # noqa: ANN401
    """Nothing if the transformers model does what `ours` says, as nearly as its type allows."""
    layers = len(ours.attention)
    try:
        theirs = _trace(model, ours)
        if not len(theirs.attention) and not theirs.losses:
            return Difference("its attention is not one softmax in each layer")
        gaps = _gaps(theirs, ours, layers)
        allowed = np.array([_LEAST_ATTENTION] * layers + [_LEAST_LOSS])
        for seed in range(_NOISY_RUNS):
            if not np.all(gaps <= allowed):
                noise = _gaps(theirs, _trace(model, ours, seed), layers)
                allowed = np.fmax(allowed, _MARGIN * noise)
    except Exception as error:  # the model's code may be anyone's
        return Difference(f"it fails on a short text ({type(error).__name__}: {error})")
    for layer in np.flatnonzero(~(gaps <= allowed)):
        what = f"the attention of layer {layer}" if layer < layers else "the loss"
        return Difference(f"on a short text, {what} differs by {gaps[layer]:.2g}", bool(layer == 0))
    return None
