// Families with a LayerNorm before each block and a plain MLP, as GPT-2 has.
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

namespace {

// `attention_types` lists [pattern, repeats] pairs, which `attention_layers` spells out.
std::vector<std::string> attention_kinds(const Config& config, std::size_t layers) {
  if (config.has("attention_layers")) return config.texts("attention_layers");
  std::vector<std::string> kinds;
  for (std::size_t run = 0; config.has(fmt::format("attention_types.{}", run)); ++run) {
    const auto pattern = config.texts(fmt::format("attention_types.{}.0", run));
    const std::size_t repeats = config.size(fmt::format("attention_types.{}.1", run));
    for (std::size_t i = 0; i < repeats && !pattern.empty() && kinds.size() <= layers; ++i)
      kinds.insert(kinds.end(), pattern.begin(), pattern.end());
  }
  for (std::size_t layer = 0; !config.has("attention_types") && layer < layers; ++layer)
    kinds.emplace_back(layer % 2 == 0 ? "global" : "local");
  return kinds;
}

}  // namespace

Architecture gpt_neo(const Config& config) {
  Architecture a{.width = config.size("hidden_size"),
                 .heads = config.size("num_heads"),
                 .layers = layer_count(config, "num_layers"),
                 .mlp_width = config.size("intermediate_size", 0),
                 .epsilon = config.number("layer_norm_epsilon", 1e-5),
                 .activation = activation(config, "activation_function", "gelu_new"),
                 .score_scale = 1,
                 .names = {.prefix = "transformer.",
                           .tokens = "wte",
                           .position_table = "wpe",
                           .final_norm = "ln_f",
                           .layer = "h",
                           .attention_norm = "ln_1",
                           .query = "attn.attention.q_proj",
                           .key = "attn.attention.k_proj",
                           .value = "attn.attention.v_proj",
                           .out = "attn.attention.out_proj",
                           .mlp_norm = "ln_2",
                           .up = "mlp.c_fc",
                           .down = "mlp.c_proj"}};
  for (const std::string& kind : attention_kinds(config, a.layers)) {
    refuse_if(kind != "global" && kind != "local", config, "the attention type '" + kind + "'");
    a.windows.push_back(kind == "local" ? config.size("window_size", 256) : 0);
  }
  if (a.windows.size() != a.layers)
    fail("{}: the attention types do not cover its {} layers; mend the config", config.source(),
         a.layers);
  return a;
}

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

// What `qkspec train --save` writes: attention alone, under any of the three schemes.
Architecture qkspec_toy(const Config& config) {
  Architecture a{.width = config.size("hidden_size"),
                 .heads = config.size("num_attention_heads"),
                 .layers = layer_count(config, "num_hidden_layers"),
                 .positions = kPositions.parse(config.text("positions")),
                 .tied = false,
                 .fused_by_head = true,
                 .names = {.tokens = "tokens",
                           .final_norm = "norm",
                           .layer = "layers",
                           .attention_norm = "norm",
                           .fused_qkv = "qkv",
                           .out = "out"}};
  if (a.positions == Positions::Ape) a.names.position_table = "positions";
  if (a.positions == Positions::Rope) read_rotary(a, config);
  return a;
}

}  // namespace qkspec::checkpoint::families
