"""Draws random configs of each family, and holds qkspec's scan to what transformers computes.

Usage: differential.py QKSPEC [DRAWS [FAMILY...]]. Each config must give the same attention and
loss, or be refused with the name of one of its keys. One that transformers cannot run is redrawn.
"""

import dataclasses
import json
import random
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import torch
import transformers
from reference import ENCODERS, behaviour, gaps, load_stacks, model_class, scan

Config = dict[str, Any]
FAMILIES = (
    *("gpt2", "gpt_bigcode", "gpt_neo", "gpt_neox", "gptj", "opt", "bloom", "falcon", "mpt"),
    *("llama", "mistral", "qwen2", "qwen3", "olmo", "olmo2", "phi", "phi3", "granite", "smollm3"),
    *("gemma", "gemma2", "gemma3_text", "gemma3", "stablelm", "starcoder2", "bart", *ENCODERS),
)
TOLERANCE = 1e-4
WIDTH, LAYERS, VOCABULARY = 32, 3, 19
ACTIVATIONS = ["gelu", "gelu_new", "gelu_fast", "gelu_pytorch_tanh", "relu", "silu", "swish"]
KINDS = ["sliding_attention", "full_attention"]

# Keys that a family's config class declares. These are always given, to keep the model tiny.
SIZES: dict[str, list[Any]] = {
    "hidden_size n_embd d_model dim": [WIDTH],
    "num_hidden_layers n_layer num_layers n_layers encoder_layers": [LAYERS],
    "decoder_layers": [2],
    "num_attention_heads n_head num_heads n_heads encoder_attention_heads": [2, 4],
    "decoder_attention_heads": [2, 4],
    "intermediate_size ffn_dim hidden_dim encoder_ffn_dim decoder_ffn_dim": [10, 20],
    "num_key_value_heads": [1, 2, 2, None],
    "vocab_size": [VOCABULARY],
    "max_position_embeddings n_positions max_seq_len": [16, 40],
    "bos_token_id eos_token_id pad_token_id decoder_start_token_id": [0, 1, 2],
    "rotary_dim": [4, 8],
}
# Likewise, but each is given only half of the time. The other flags and fractions are drawn too.
# Any that the class allows to be null is sometimes null.
DECLARED: dict[str, list[Any]] = {
    "hidden_act activation_function activation hidden_activation": [*ACTIVATIONS, "tanh"],
    "layer_norm_epsilon layer_norm_eps rms_norm_eps norm_epsilon norm_eps": [1e-6, 0.05],
    "n_inner ffn_hidden_size word_embed_proj_dim": [12, WIDTH, None],
    "sliding_window window_size local_attention": [2, 4, 7],
    "max_window_layers no_rope_layer_interval num_kv_heads num_ln_in_parallel_attn": [1, 2],
    "type_vocab_size pretraining_tp expansion_ratio": [1, 2],
    "attn_logit_softcapping final_logit_softcapping clip_qkv": [1.5, None],
    "query_pre_attn_scalar": [3, 20],
    "embedding_multiplier logits_scaling residual_multiplier attention_multiplier": [0.3, 1.5],
    "no_rope_layers": [[0, 1, 1], [1, 0, 0]],
    "attn_config": [{"clip_qkv": 1.5}, {"softmax_scale": 0.5}, {"alibi_bias_max": 4}, {}],
}
# Keys that transformers may read of any family, declared or not.
STRAY: dict[str, list[Any]] = {
    "is_causal attention_bias mlp_bias use_bidirectional_attention": [True, False],
    "head_dim": [8, 16],
    "sliding_window attention_chunk_size": [3, 5],
    "sliding_window_pattern global_attn_every_n_layers": [2, 3],
    "rope_theta rotary_emb_base rope_local_base_freq local_rope_theta global_rope_theta": [
        7.0,
        90.0,
    ],
    "partial_rotary_factor rotary_pct": [0.5, 1.0],
    "original_max_position_embeddings": [8, 16],
    "layer_types": [[KINDS[0], KINDS[1], KINDS[0]], [KINDS[1], KINDS[1], KINDS[0]]],
}


def draw_rotary(rng: random.Random) -> Config:
    kind = rng.choice(["default", "linear", "dynamic", "llama3", "yarn", "longrope"])
    group: Config = {rng.choice(["rope_type", "type"]): kind}
    optional: Config = {"rope_theta": 30.0}
    if kind != "default":
        group["factor"] = rng.choice([2.0, 8.0])
    if kind in ("llama3", "yarn", "longrope"):
        optional["original_max_position_embeddings"] = rng.choice([8, 12, 14])
    if kind == "llama3":
        group |= {"low_freq_factor": 1.0, "high_freq_factor": 4.0}
    if kind == "yarn":
        optional |= {"beta_fast": 2.0, "beta_slow": 0.2, "truncate": False, "attention_factor": 1.3}
        optional |= {"mscale": 0.7, "mscale_all_dim": 1.2}
    if kind == "longrope":
        pairs = rng.choice([4, 8])
        for name in ("short_factor", "long_factor"):
            group[name] = [rng.uniform(1, 4) for _ in range(pairs)]
    if rng.random() < 0.2:
        group["partial_rotary_factor"] = 0.5
    return group | {key: value for key, value in optional.items() if rng.random() < 0.5}


def draw_config(family: str, rng: random.Random) -> Config:
    if family == "gemma3":
        vision = {"hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 1}
        vision |= {"num_attention_heads": 1, "image_size": 4, "patch_size": 2}
        parts = {"text_config": draw_config("gemma3_text", rng), "vision_config": vision}
        return {"model_type": family, "mm_tokens_per_image": 4, **parts}
    kind = transformers.CONFIG_MAPPING[family]
    fields = {field.name: field.default for field in dataclasses.fields(kind)}
    config: Config = {"model_type": family}
    for name, default in fields.items():
        if isinstance(default, bool) and name not in ("return_dict", "is_encoder_decoder"):
            config |= {name: not default} if rng.random() < 0.3 else {}
        elif "drop" in name and rng.random() < 0.3:
            config[name] = 0.1
    for table, chance in ((SIZES, 1), (DECLARED, 0.5), (STRAY, 0.12)):
        for names, values in table.items():
            for name in names.split():
                if (name in fields or table is STRAY) and rng.random() < chance:
                    config[name] = rng.choice(values)
    if fields.get("head_dim"):
        config["head_dim"] = rng.choice([8, 16])
    if family == "gpt_neo":
        config["attention_types"] = [[rng.choices(["global", "local"], k=LAYERS), 1]]
    for field in dataclasses.fields(kind):
        if "None" in str(field.type) and "_token_id" not in field.name and rng.random() < 0.1:
            config[field.name] = None
    for alias, name in kind.attribute_map.items():
        if name in config and rng.random() < 0.15:
            config[alias] = rng.choice([2, 4]) if "heads" in alias else config[name]
    if "rope_parameters" in fields and rng.random() < 0.3:
        config["rope_scaling"] = rng.choice([draw_rotary(rng), draw_rotary(rng), {}, None])
    if "rope_parameters" in fields and rng.random() < 0.4:
        two = family in ("gemma3_text", "modernbert")
        config["rope_parameters"] = (
            {k: draw_rotary(rng) for k in KINDS} if two else draw_rotary(rng)
        )
    return config


def expect(config: Config, folder: Path, probes: torch.Tensor) -> list[dict[str, torch.Tensor]]:
    (folder / "config.json").write_text(json.dumps(config))
    settings = transformers.AutoConfig.from_pretrained(folder)
    model = model_class(config["model_type"]).from_config(settings)
    for parameter in model.parameters():
        parameter.normal_(0.5 if parameter.dim() == 1 else 0, 0.2)
    model.save_pretrained(folder)
    (folder / "config.json").write_text(json.dumps(config))
    return [behaviour(stack, probes) for stack in load_stacks(folder)]


def try_one(qkspec: str, config: Config) -> str:
    said = torch.randint(VOCABULARY, (2, 6))
    probes = torch.cat([torch.ones(2, 1, dtype=torch.long), said, said], 1)
    with tempfile.TemporaryDirectory() as name:
        try:
            expected = expect(config, Path(name), probes)
        except Exception:  # transformers has no one type for a config that it cannot run
            return "redrawn"
        rows, messages = scan(qkspec, name, probes)
    if not rows:
        words = set(json.dumps(config).split('"')[1::2]) - {config["model_type"]}
        named = "not supported" in messages or "' is null" in messages
        if named and any(word in messages for word in words):
            return "refused by name"
    elif max((worst := gaps(rows, expected)).values()) < TOLERANCE:
        return "equal"
    print(json.dumps(config), worst if rows else messages, sep="\n", flush=True)
    return "WRONG"


def main() -> None:
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    transformers.logging.disable_progress_bar()
    draws = int(sys.argv[2]) if len(sys.argv) > 2 else 30
    total: Counter[str] = Counter()
    for family in sys.argv[3:] or FAMILIES:
        rng = random.Random(family)
        torch.manual_seed(0)
        counts: Counter[str] = Counter()
        while counts.total() - counts["redrawn"] < draws and counts.total() < 20 * draws:
            counts[try_one(sys.argv[1], draw_config(family, rng))] += 1
        counts["WRONG"] += counts["equal"] == 0
        print(family, dict(+counts), flush=True)
        total += counts
    print("in all", dict(total))
    sys.exit(1 if total["WRONG"] else 0)


if __name__ == "__main__":
    main()
