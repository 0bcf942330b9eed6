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

}  // namespace qkspec::checkpoint::families
