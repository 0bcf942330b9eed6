"""What the user calls a model: a hub name, a folder, or a transformers model in memory.

PyTorch and transformers are never imported here. Whoever has such a model has imported them.
"""

from __future__ import annotations

import copy
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._agreement import Trace, difference
from ._running import call
from ._values import is_path

Model = Any
"""A hub name, a folder, or a transformers model."""

_TYPES = {"float64": "F64", "float32": "F32", "float16": "F16", "bfloat16": "BF16"}
_MLP = re.compile(r"\.(mlp|ffn|block_sparse_moe|intermediate|fc1|fc2)\.")
_MERGE = "merge it into the weights first, as PEFT's merge_and_unload does"


Tensor = tuple[str, str, list[int], NDArray[np.uint8]]
"""A name, a type, a shape and the bytes."""


class Weights(NamedTuple):
    """A model in memory, as the library takes it."""

    name: str
    revision: str
    origin: str
    config: str
    tensors: list[Tensor]
    verified: bool = False
    """Whether the model's own forward pass has been seen to agree with the library's."""


def in_memory(model: object) -> bool:
    return "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module)


def several(models: Model) -> list[Model]:
    """One model, or each of a list."""
    alone = is_path(models) or in_memory(models) or isinstance(models, Mapping | bytes)
    return [models] if alone or not isinstance(models, Iterable) else list(models)


def unwrapped(model: Model) -> Any:  # noqa: ANN401
    """The transformers model inside whatever wraps it: torch.compile, DDP, PEFT or your own."""

    def outermost(module: Any) -> list[Any]:  # noqa: ANN401
        if any(kind.__name__ == "PreTrainedModel" for kind in type(module).__mro__):
            return [module]
        if hasattr(type(module), "get_prompt") and module.active_peft_config.is_prompt_learning:
            raise _core.Error(
                "the model has a learned prompt or prefix, which no weights can stand for; "
                "to measure the model without it, pass model.get_base_model()"
            )
        return [found for child in module.children() for found in outermost(child)]

    found = outermost(model) if in_memory(model) else []
    if not found:
        remedy = "pass a hub name, a folder, or a transformers model"
        if isinstance(model, Mapping):
            remedy += ": a state_dict lacks the config, so pass the model that it came from"
        raise TypeError(f"the model is of the type {type(model).__name__}; {remedy}")
    if len(set(found)) > 1:
        raise TypeError(f"the {type(model).__name__} holds {len(found)} models; pass one of them")
    return found[0]


def _is_adapter(layer: Any) -> bool:  # noqa: ANN401
    return hasattr(type(layer), "merge") and "base_layer" in layer._modules


def _effective(layer: Any) -> dict[str, Any] | None:  # noqa: ANN401
    """The weights with which one of PEFT's layers computes, or None for any other layer."""
    layer = layer._modules.get("token_adapter", layer)
    if _is_adapter(layer):
        # An adapter that is tied to another holds views of its weights, which deepcopy refuses.
        torch = sys.modules["torch"]
        held = torch.utils._pytree.tree_leaves([vars(one) for one in layer.modules()])
        views = [one for one in held if torch.is_tensor(one) and not one.is_leaf]
        merged = copy.deepcopy(layer, {id(one): one.detach().clone() for one in views}).cpu()
        if any(tensor.element_size() < 4 for tensor in merged.parameters()):
            merged.float()  # a 16-bit sum would lose a small update
        # An adapter may wrap another, and then acts on what that one gives.
        for one in reversed(list(filter(_is_adapter, merged.modules()))):
            if one.disable_adapters and one.merged:
                one.unmerge()
            elif not one.disable_adapters and not one.merged:
                one.merge()
        return dict(merged.get_base_layer().state_dict())
    if {"original_module", "modules_to_save"} <= layer._modules.keys():
        active = [name for name in layer.active_adapters if name in layer.modules_to_save]
        used = active and not layer.disable_adapters
        return dict(
            (layer.modules_to_save[active[0]] if used else layer.original_module).state_dict()
        )
    return None


def _weights(model: Any, name: str) -> dict[str, Any]:  # noqa: ANN401
    """As they would be saved, with any adapter merged in a copy of each layer that has one."""
    for key, tensor in model.named_parameters():
        sharded = any(hasattr(tensor, mark) for mark in ("ds_id", "_fsdp_flattened", "device_mesh"))
        if sharded or tensor.is_meta:
            raise _core.Error(
                f"{name}: this process does not hold all of {key}, which is sharded or offloaded; "
                "save the model with save_pretrained, and pass the folder"
            )
    if getattr(model.config, "quantization_config", None):
        raise _core.Error(f"{name}: is quantised; load it in a float type")
    weights = dict(model.state_dict())
    inside: tuple[str, ...] = ()
    for path, layer in model.named_modules(remove_duplicate=False):
        # Gradient checkpointing's wrapper leaves its name out of the state_dict.
        prefix = f"{path}.".replace("_checkpoint_wrapped_module.", "")
        try:
            effective = None if prefix.startswith(inside) else _effective(layer)
        except Exception as error:  # PEFT has no one type for an adapter that it cannot merge
            raise _core.Error(
                f"{name}: PEFT cannot merge the adapter of {path} ({error}); "
                "to measure the model without it, do so inside `with model.disable_adapter():`"
            ) from None
        if effective is not None:
            inside += (prefix,)
            weights = {key: one for key, one in weights.items() if not key.startswith(prefix)}
            weights.update({prefix + key: one for key, one in effective.items()})
        elif type(layer).__module__.startswith("peft.") and not prefix.startswith(inside):
            raise _core.Error(f"{name}: {path} is an adapter that qkspec cannot merge; {_MERGE}")
    return weights


def _agrees(model: Any, weights: Weights, runs: bool) -> bool:  # noqa: ANN401
    """Whether the model computes what the library makes of `weights`. Fails where it has to.

    It has to if it `runs`. The measures of weights alone rest only on how a layer makes its scores,
    which the first layer shows, and on any adapter having been merged rightly.
    """
    adapters = list(filter(_is_adapter, model.modules()))
    if any(one.disable_adapters and one.merged for one in adapters):
        return False  # to run such a model is to have PEFT change its weights
    needed = runs or bool(adapters)
    try:
        traces = call(lambda: _core.trace(weights._replace(verified=True)), progress=False)
    except _core.Error:
        if needed:
            raise
        return False
    differences = [one for ours in traces if (one := difference(model, Trace(*ours)))]
    for found in differences:
        if needed or found.in_first_layer:
            raise _core.Error(
                f"{weights.name}: is not the {model.config.model_type} model that its config "
                f"describes, which is what qkspec runs: {found.words}; undo any change to its "
                "modules, hooks or settings, or merge any adapter into its weights"
            )
    return bool(traces) and not differences


def _tensor(name: str, tensor: Any) -> Tensor:  # noqa: ANN401
    torch = sys.modules["torch"]
    kind = str(tensor.dtype).removeprefix("torch.")
    if tensor.is_floating_point() and kind not in _TYPES:
        tensor, kind = tensor.float(), "float32"
    data = tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
    return name, _TYPES.get(kind, kind), list(tensor.shape), data


def snapshot(model: Model, runs: bool = True) -> Weights:
    """The model as the library reads it. Weights on the CPU are shared, and not copied.

    `runs` is whether text will be run through it, or only its weights measured.
    """
    inner = unwrapped(model)
    origin = str(inner.config._name_or_path or "")
    name = os.path.basename(os.path.abspath(origin)) if os.path.isdir(origin) else origin
    name = name or inner.config.model_type
    weights = _weights(inner, name)
    tensors = [_tensor(key, one) for key, one in weights.items() if hasattr(one, "dtype")]
    found = Weights(name, "main", origin, inner.config.to_json_string(use_diff=False), tensors)
    return found._replace(verified=_agrees(inner, found, runs))


def copy_for_operators(weights: Weights) -> Weights:
    """What the heads' operators need, in a copy that later training does not change."""
    kept = [one for one in weights.tensors if not _MLP.search(one[0])]
    return weights._replace(tensors=[(*one[:3], one[3].copy()) for one in kept])


def located(model: Model, runs: bool = True) -> str | Weights:
    """One model, for the library."""
    return os.path.expanduser(model) if is_path(model) else snapshot(model, runs)


def all_located(models: Model, runs: bool = True) -> list[str | Weights]:
    """Models in memory that have one name are told apart by their place in the list."""
    found = [located(model, runs) for model in several(models)]
    names = [one if isinstance(one, str) else one.name for one in found]
    for place, one in enumerate(found):
        if isinstance(one, Weights) and names.count(one.name) > 1:
            found[place] = one._replace(name=f"{one.name} ({place + 1})")
    return found
