#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

Architecture bloom(const Config& config) {
  return {.width = config.size(config.first_of({"n_embed", "hidden_size"})),
          .heads = config.size(config.first_of({"num_attention_heads", "n_head"})),
          .layers = layer_count(config, config.first_of({"num_hidden_layers", "n_layer"})),
          .positions = Positions::Alibi,
          .epsilon = config.number("layer_norm_epsilon", 1e-5),
          .residual = config.flag("apply_residual_connection_post_layernorm", false)
                          ? Residual::FromNorm
                          : Residual::Sequential,
          .fused_by_head = true,
          .names = {.prefix = "transformer.",
                    .tokens = "word_embeddings",
                    .embedding_norm = "word_embeddings_layernorm",
                    .final_norm = "ln_f",
                    .layer = "h",
                    .attention_norm = "input_layernorm",
                    .fused_qkv = "self_attention.query_key_value",
                    .out = "self_attention.dense",
                    .mlp_norm = "post_attention_layernorm",
                    .up = "mlp.dense_h_to_4h",
                    .down = "mlp.dense_4h_to_h"}};
}

}  // namespace qkspec::checkpoint::families
