// Encoders, and the two stacks of BART.
#include <cmath>

#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {
namespace {

Architecture bert(const Config& config) {
  const bool decoder = config.flag("is_decoder", false);
  const std::string positions = config.text("position_embedding_type", "absolute");
  refuse_if(config.is_null("position_embedding_type"), config, "a position_embedding_type of null");
  refuse_if(positions != "absolute", config, "the position_embedding_type '" + positions + "'");
  Architecture a{.stack = decoder ? Stack::Decoder : Stack::Encoder,
                 .causal = decoder,
                 .width = config.size("hidden_size"),
                 .heads = config.size("num_attention_heads"),
                 .layers = layer_count(config, "num_hidden_layers"),
                 .mlp_width = config.size("intermediate_size", 3072),
                 .epsilon = config.number("layer_norm_eps", 1e-12),
                 .activation = activation(config, "hidden_act", "gelu"),
                 .norms_follow = true,
                 .names = {.tokens = "embeddings.word_embeddings",
                           .position_table = "embeddings.position_embeddings",
                           .token_types = "embeddings.token_type_embeddings",
                           .embedding_norm = "embeddings.LayerNorm",
                           .unembedding = "",
                           .masked_word_head = "cls.predictions.decoder|lm_head.decoder",
                           .layer = "encoder.layer",
                           .attention_norm = "attention.output.LayerNorm",
                           .query = "attention.self.query",
                           .key = "attention.self.key",
                           .value = "attention.self.value",
                           .out = "attention.output.dense",
                           .mlp_norm = "output.LayerNorm",
                           .up = "intermediate.dense",
                           .down = "output.dense",
                           .unread = "*cls.* *pooler.* *lm_head.*"}};
  read_mask(a, config);
  return a;
}

Architecture roberta(const Config& config) {
  Architecture a = bert(config);
  a.positionless_token = config.index("pad_token_id", 1);
  a.first_position_row = *a.positionless_token + 1;
  return a;
}

Architecture distilbert(const Config& config) {
  return {.stack = Stack::Encoder,
          .causal = false,
          .width = config.size(config.first_of({"hidden_size", "dim"})),
          .heads = config.size(config.first_of({"num_attention_heads", "n_heads"})),
          .layers = layer_count(config, config.first_of({"num_hidden_layers", "n_layers"})),
          .mlp_width = config.size("hidden_dim", 3072),
          .epsilon = 1e-12,
          .activation = activation(config, "activation", "gelu"),
          .norms_follow = true,
          .names = {.tokens = "embeddings.word_embeddings",
                    .position_table = "embeddings.position_embeddings",
                    .embedding_norm = "embeddings.LayerNorm",
                    .unembedding = "",
                    .masked_word_head = "vocab_projector",
                    .layer = "transformer.layer",
                    .attention_norm = "sa_layer_norm",
                    .query = "attention.q_lin",
                    .key = "attention.k_lin",
                    .value = "attention.v_lin",
                    .out = "attention.out_lin",
                    .mlp_norm = "output_layer_norm",
                    .up = "ffn.lin1",
                    .down = "ffn.lin2",
                    .unread = "*vocab_*"}};
}

Architecture modernbert(const Config& config) {
  const bool biased = config.flag("attention_bias", false);
  Architecture a{
      .stack = Stack::Encoder,
      .width = config.size("hidden_size"),
      .heads = config.size("num_attention_heads"),
      .layers = layer_count(config, "num_hidden_layers"),
      .mlp_width = config.size("intermediate_size", 1152),
      .epsilon = config.number("norm_eps", 1e-5),
      .activation = activation(config, "hidden_activation", "gelu"),
      .first_layer_has_norm = false,
      .biases = {biased, biased, config.flag("mlp_bias", false), config.flag("norm_bias", false)},
      .names = {.tokens = "embeddings.tok_embeddings",
                .embedding_norm = "embeddings.norm",
                .final_norm = "final_norm",
                .unembedding = "",
                .masked_word_head = "decoder",
                .layer = "layers",
                .attention_norm = "attn_norm",
                .fused_qkv = "attn.Wqkv",
                .out = "attn.Wo",
                .mlp_norm = "mlp_norm",
                .gate = "mlp.Wi",
                .up = "mlp.Wi",
                .down = "mlp.Wo",
                .unread = "*head.* *decoder.*"}};
  require_usual_heads(a, config);
  const std::size_t period = window_period(config, "global_attn_every_n_layers", 3);
  const std::size_t reach = config.has("sliding_window") ? config.size("sliding_window")
                                                         : config.size("local_attention", 128) / 2;
  refuse_if(reach == 0, config, "a local_attention of 1");
  set_windows(a, config, reach, [=](std::size_t layer) { return layer % period != 0; });
  // To transformers 4, a local base of null is the global one. Version 5 cannot run it.
  const RotaryKeys global{"global_rope_theta", 160000};
  read_two_rotaries(a, config, global,
                    config.is_null("local_rope_theta") ? global : RotaryKeys{"local_rope_theta"},
                    true);
  make_bidirectional(a);
  config.pass_over({"layer_norm_eps", "local_attention"});  // given beside their other spellings
  return a;
}

// The decoder runs alone, with its attention to the encoder skipped.
Architecture bart(const Config& config, Stack stack) {
  const std::string name = kStacks.of(stack);
  const bool encoder = stack == Stack::Encoder;
  const auto key = [&](const char* alias, const char* own) {
    return encoder ? config.first_of({alias, name + own}) : name + own;
  };
  Architecture a{
      .stack = stack,
      .causal = !encoder,
      .width = config.size(config.first_of({"hidden_size", "d_model"})),
      .heads = config.size(key("num_attention_heads", "_attention_heads")),
      .layers = layer_count(config, key("num_hidden_layers", "_layers")),
      .mlp_width = config.size(name + "_ffn_dim", 4096),
      .first_position_row = 2,
      .activation = activation(config, "activation_function", "gelu"),
      .norms_follow = true,
      .names = {
          .tokens = name + ".embed_tokens|shared|decoder.embed_tokens|encoder.embed_tokens",
          .position_table = name + ".embed_positions",
          .embedding_norm = name + ".layernorm_embedding",
          .unembedding = encoder ? "" : "lm_head",
          .masked_word_head = "lm_head",
          .layer = name + ".layers",
          .attention_norm = "self_attn_layer_norm",
          .query = "self_attn.q_proj",
          .key = "self_attn.k_proj",
          .value = "self_attn.v_proj",
          .out = "self_attn.out_proj",
          .mlp_norm = "final_layer_norm",
          .up = "fc1",
          .down = "fc2",
          .unread = fmt::format("*{}.* *.encoder_attn* *shared.* *lm_head.* *final_logits_bias",
                                encoder ? "decoder" : "encoder")}};
  if (config.flag("scale_embedding", false))
    a.embedding_scale = std::sqrt(static_cast<double>(a.width));
  config.pass_over({"is_encoder_decoder"});
  read_mask(a, config);
  return a;
}

}  // namespace

Families bert_like() {
  return {{"bart", [](const Config& config) { return bart(config, Stack::Encoder); }},
          {"bart", [](const Config& config) { return bart(config, Stack::Decoder); }},
          {"bert", bert},
          {"distilbert", distilbert},
          {"modernbert", modernbert},
          {"roberta", roberta},
          {"xlm-roberta", roberta}};
}

}  // namespace qkspec::checkpoint::families
