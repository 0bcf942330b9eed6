#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

Architecture gptj(const Config& config) {
  Architecture a{.width = config.size("n_embd"),
                 .heads = config.size("n_head"),
                 .layers = layer_count(config, "n_layer"),
                 .mlp_width = config.size("n_inner", 0),
                 .rotary = {.interleaved = true},
                 .epsilon = config.number("layer_norm_epsilon", 1e-5),
                 .activation = activation(config, "activation_function", "gelu_new"),
                 .residual = Residual::Parallel,
                 .tied = false,
                 .names = {.prefix = "transformer.",
                           .tokens = "wte",
                           .final_norm = "ln_f",
                           .layer = "h",
                           .attention_norm = "ln_1",
                           .query = "attn.q_proj",
                           .key = "attn.k_proj",
                           .value = "attn.v_proj",
                           .out = "attn.out_proj",
                           .mlp_norm = "ln_1",
                           .up = "mlp.fc_in",
                           .down = "mlp.fc_out"}};
  refuse_if(config.is_null("rotary_dim"), config, "a rotary_dim of null");
  set_rotary(a, config, 10000, config.size("rotary_dim", 64));
  return a;
}

}  // namespace qkspec::checkpoint::families
