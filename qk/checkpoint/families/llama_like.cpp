// Llama, and the families that are a few changes from it.
#include <cmath>

#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

Architecture llama_like(const Config& config, LlamaDefaults defaults) {
  Architecture a{.width = config.size("hidden_size"),
                 .heads = config.size("num_attention_heads"),
                 .layers = layer_count(config, "num_hidden_layers"),
                 .key_heads = config.is_null("num_key_value_heads")
                                  ? 0
                                  : config.size("num_key_value_heads", defaults.key_heads),
                 .head_width = config.size("head_dim", defaults.head_width),
                 .mlp_width = config.size("intermediate_size", 0),
                 .norm = NormKind::Rms,
                 .epsilon = config.number("rms_norm_eps", 1e-6),
                 .activation = activation(config, "hidden_act", "silu"),
                 .tied = false,
                 .names = {.prefix = "model.",
                           .tokens = "embed_tokens",
                           .final_norm = "norm",
                           .layer = "layers",
                           .attention_norm = "input_layernorm",
                           .query = "self_attn.q_proj",
                           .key = "self_attn.k_proj",
                           .value = "self_attn.v_proj",
                           .out = "self_attn.o_proj",
                           .mlp_norm = "post_attention_layernorm",
                           .gate = "mlp.gate_proj",
                           .up = "mlp.up_proj",
                           .down = "mlp.down_proj"}};
  read_rotary(a, config);
  return a;
}

Architecture llama(const Config& config) { return llama_like(config, {}); }

Architecture mistral(const Config& config) {
  Architecture a = llama_like(config, {.key_heads = 8});
  set_windows(a, config, 0, 1);
  return a;
}

Architecture olmo(const Config& config) {
  Architecture a = llama_like(config, {});
  a.norm = NormKind::LayerWithoutParameters;
  a.epsilon = 1e-5;
  a.qkv_clamp = config.number("clip_qkv", 0);
  return a;
}

namespace {

Architecture qwen(const Config& config, LlamaDefaults defaults) {
  Architecture a = llama_like(config, defaults);
  if (config.flag("use_sliding_window", false))
    set_windows(a, config, config.index("max_window_layers", 28), 1);
  return a;
}

}  // namespace

Architecture qwen2(const Config& config) { return qwen(config, {}); }

Architecture qwen3(const Config& config) {
  Architecture a = qwen(config, {.head_width = 128});
  a.names.query_norm = "self_attn.q_norm";
  a.names.key_norm = "self_attn.k_norm";
  return a;
}

namespace {

Architecture gemma_like(const Config& config, std::size_t key_heads, const std::string& key) {
  Architecture a = llama_like(config, {.key_heads = key_heads, .head_width = 256});
  a.norm = NormKind::RmsAroundOne;
  a.activation = activation(config, key, "gelu_pytorch_tanh");
  a.embedding_scale = std::sqrt(static_cast<double>(a.width));
  a.tied = true;
  return a;
}

}  // namespace

Architecture gemma(const Config& config) {
  Architecture a = gemma_like(config, 16, "hidden_act");
  // Early configs say "gelu" for models that were trained with the tanh form.
  if (a.activation == Activation::Gelu) a.activation = Activation::GeluTanh;
  return a;
}

Architecture gemma2(const Config& config) {
  Architecture a = gemma_like(config, 4, "hidden_activation");
  a.score_scale = 1 / std::sqrt(config.number("query_pre_attn_scalar", 256));
  a.score_cap = unless_null(config, "attn_logit_softcapping", 50);
  a.logit_cap = unless_null(config, "final_logit_softcapping", 30);
  set_windows(a, config, 0, 2);
  a.names.attention_output_norm = "post_attention_layernorm";
  a.names.mlp_norm = "pre_feedforward_layernorm";
  a.names.mlp_output_norm = "post_feedforward_layernorm";
  return a;
}

}  // namespace qkspec::checkpoint::families
