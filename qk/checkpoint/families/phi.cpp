#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

Architecture phi(const Config& config) {
  const bool head_norms = config.flag("qk_layernorm", false);
  Architecture a{.width = config.size("hidden_size"),
                 .heads = config.size("num_attention_heads"),
                 .layers = layer_count(config, "num_hidden_layers"),
                 .key_heads = config.size("num_key_value_heads", 0),
                 .mlp_width = config.size("intermediate_size", 0),
                 .epsilon = config.number("layer_norm_eps", 1e-5),
                 .activation = activation(config, "hidden_act", "gelu_new"),
                 .residual = Residual::Parallel,
                 .tied = false,
                 .names = {.prefix = "model.",
                           .tokens = "embed_tokens",
                           .final_norm = "final_layernorm",
                           .layer = "layers",
                           .attention_norm = "input_layernorm",
                           .query = "self_attn.q_proj",
                           .key = "self_attn.k_proj",
                           .value = "self_attn.v_proj",
                           .query_norm = head_norms ? "self_attn.q_layernorm" : "",
                           .key_norm = head_norms ? "self_attn.k_layernorm" : "",
                           .out = "self_attn.dense",
                           .mlp_norm = "input_layernorm",
                           .up = "mlp.fc1",
                           .down = "mlp.fc2"}};
  read_rotary(a, config, 10000, 0.5);
  return a;
}

}  // namespace qkspec::checkpoint::families
