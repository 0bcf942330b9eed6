#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

Architecture gpt_neox(const Config& config) {
  Architecture a{.width = config.size("hidden_size"),
                 .heads = config.size("num_attention_heads"),
                 .layers = layer_count(config, "num_hidden_layers"),
                 .mlp_width = config.size("intermediate_size", 0),
                 .epsilon = config.number("layer_norm_eps", 1e-5),
                 .activation = activation(config, "hidden_act", "gelu"),
                 .residual = config.flag("use_parallel_residual", true) ? Residual::Parallel
                                                                        : Residual::Sequential,
                 .tied = false,
                 .fused_by_head = true,
                 .names = {.prefix = "gpt_neox.",
                           .tokens = "embed_in",
                           .final_norm = "final_layer_norm",
                           .unembedding = "embed_out",
                           .layer = "layers",
                           .attention_norm = "input_layernorm",
                           .fused_qkv = "attention.query_key_value",
                           .out = "attention.dense",
                           .mlp_norm = "post_attention_layernorm",
                           .up = "mlp.dense_h_to_4h",
                           .down = "mlp.dense_4h_to_h"}};
  read_rotary(a, config, config.number("rotary_emb_base", 10000),
              config.number("rotary_pct", 0.25));
  return a;
}

}  // namespace qkspec::checkpoint::families
