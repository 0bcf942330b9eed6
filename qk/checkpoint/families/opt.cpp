#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

Architecture opt(const Config& config) {
  const std::size_t width = config.size("hidden_size");
  // OPT-350m has the first two. With no norm before a block there is nothing to fold.
  refuse_if(!config.flag("do_layer_norm_before", true), config, "do_layer_norm_before = false");
  refuse_if(config.size("word_embed_proj_dim", width) != width, config,
            "a word_embed_proj_dim other than the width");
  refuse_if(config.flag("_remove_final_layer_norm", false), config, "_remove_final_layer_norm");
  return {.width = width,
          .heads = config.size("num_attention_heads"),
          .layers = layer_count(config, "num_hidden_layers"),
          .mlp_width = config.size("ffn_dim"),
          .first_position_row = 2,
          .norm = config.flag("layer_norm_elementwise_affine", true)
                      ? NormKind::Layer
                      : NormKind::LayerWithoutParameters,
          .activation = activation(config, "activation_function", "relu"),
          .names = {.prefix = "model.",
                    .tokens = "decoder.embed_tokens",
                    .position_table = "decoder.embed_positions",
                    .final_norm = "decoder.final_layer_norm",
                    .layer = "decoder.layers",
                    .attention_norm = "self_attn_layer_norm",
                    .query = "self_attn.q_proj",
                    .key = "self_attn.k_proj",
                    .value = "self_attn.v_proj",
                    .out = "self_attn.out_proj",
                    .mlp_norm = "final_layer_norm",
                    .up = "fc1",
                    .down = "fc2"}};
}

}  // namespace qkspec::checkpoint::families
