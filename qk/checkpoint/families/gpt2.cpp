#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

Architecture gpt2(const Config& config) {
  return {.width = config.size("n_embd"),
          .heads = config.size("n_head"),
          .layers = config.size("n_layer"),
          .stored_transposed = true,
          .names = {.prefix = "transformer.",
                    .tokens = "wte",
                    .final_norm = "ln_f",
                    .layer = "h",
                    .attention_norm = "ln_1",
                    .fused_qkv = "attn.c_attn",
                    .out = "attn.c_proj"}};
}

}  // namespace qkspec::checkpoint::families
