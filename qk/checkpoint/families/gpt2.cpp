#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

Architecture gpt2(const Config& config) {
  return {.width = config.size("n_embd"),
          .heads = config.size("n_head"),
          .layers = layer_count(config, "n_layer"),
          .mlp_width = config.size("n_inner", 0),
          .epsilon = config.number("layer_norm_epsilon", 1e-5),
          .activation = activation(config, "activation_function", "gelu_new"),
          .score_scale = config.flag("scale_attn_weights", true) ? 0.0 : 1.0,
          .scale_by_layer = config.flag("scale_attn_by_inverse_layer_idx", false),
          .stored_transposed = true,
          .names = {.prefix = "transformer.",
                    .tokens = "wte",
                    .position_table = "wpe",
                    .final_norm = "ln_f",
                    .layer = "h",
                    .attention_norm = "ln_1",
                    .fused_qkv = "attn.c_attn",
                    .out = "attn.c_proj",
                    .mlp_norm = "ln_2",
                    .up = "mlp.c_fc",
                    .down = "mlp.c_proj"}};
}

}  // namespace qkspec::checkpoint::families
