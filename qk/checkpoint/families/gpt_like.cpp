// Families with a LayerNorm before each block and a plain MLP, as GPT-2 has.
#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {
namespace {

void require_causal(const Config& config) {
  refuse_if(!config.flag("is_causal", true), config, "is_causal = false, in this family,");
}

Architecture gpt2_like(const Config& config, const char* usual_activation) {
  return {.width = config.size(config.first_of({"hidden_size", "n_embd"})),
          .heads = config.size(config.first_of({"num_attention_heads", "n_head"})),
          .layers = layer_count(config, config.first_of({"num_hidden_layers", "n_layer"})),
          .mlp_width = config.size("n_inner", 0),
          .epsilon = config.number("layer_norm_epsilon", 1e-5),
          .activation = activation(config, "activation_function", usual_activation),
          .names = {.tokens = "wte",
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

Architecture gpt2(const Config& config) {
  Architecture a = gpt2_like(config, "gelu_new");
  a.score_scale = config.flag("scale_attn_weights", true) ? 0 : 1;
  a.scale_by_layer = config.flag("scale_attn_by_inverse_layer_idx", false);
  a.stored_transposed = true;
  read_mask(a, config);
  return a;
}

Architecture gpt_bigcode(const Config& config) {
  Architecture a = gpt2_like(config, "gelu_pytorch_tanh");
  a.key_heads = config.flag("multi_query", true) ? 1 : 0;
  a.score_scale = config.flag("scale_attn_weights", true) ? 0 : 1;
  a.fused_by_head = true;
  config.pass_over({"num_key_value_heads"});
  read_mask(a, config);
  return a;
}

Architecture gptj(const Config& config) {
  Architecture a = gpt2_like(config, "gelu_new");
  a.residual = Residual::Parallel;
  a.biases = {.qkv = false, .out = false, .unembedding = true};
  a.tied = false;
  a.names = {.tokens = "wte",
             .final_norm = "ln_f",
             .layer = "h",
             .attention_norm = "ln_1",
             .query = "attn.q_proj",
             .key = "attn.k_proj",
             .value = "attn.v_proj",
             .out = "attn.out_proj",
             .mlp_norm = "ln_1",
             .up = "mlp.fc_in",
             .down = "mlp.fc_out"};
  set_rotary(a, config, 10000, config.size("rotary_dim", 64));
  a.rotary.interleaved = true;
  a.trained_context =
      config.size(config.first_of({"max_position_embeddings", "n_positions"}), SIZE_MAX);
  read_mask(a, config);
  return a;
}

// `attention_types` lists [pattern, repeats] pairs, which `attention_layers` spells out.
std::vector<std::string> attention_kinds(const Config& config, std::size_t layers) {
  config.pass_over({"attention_types"});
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

Architecture gpt_neo(const Config& config) {
  Architecture a{
      .width = config.size("hidden_size"),
      .heads = config.size(config.first_of({"num_attention_heads", "num_heads"})),
      .layers = layer_count(config, config.first_of({"num_hidden_layers", "num_layers"})),
      .mlp_width = config.size("intermediate_size", 0),
      .epsilon = config.number("layer_norm_epsilon", 1e-5),
      .activation = activation(config, "activation_function", "gelu_new"),
      .biases = {.qkv = false},
      .score_scale = 1,
      .names = {.tokens = "wte",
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
  const std::size_t window = config.size("window_size", 256);
  for (const std::string& kind : attention_kinds(config, a.layers)) {
    refuse_if(kind != "global" && kind != "local", config, "the attention type '" + kind + "'");
    a.windows.push_back(kind == "local" ? window : 0);
  }
  if (a.windows.size() != a.layers)
    fail("{}: the attention types do not cover its {} layers; mend the config", config.source(),
         a.layers);
  require_causal(config);
  return a;
}

Architecture gpt_neox(const Config& config) {
  const bool biased = config.flag("attention_bias", true);
  Architecture a{.width = config.size("hidden_size"),
                 .heads = config.size("num_attention_heads"),
                 .layers = layer_count(config, "num_hidden_layers"),
                 .mlp_width = config.size("intermediate_size", 0),
                 .epsilon = config.number("layer_norm_eps", 1e-5),
                 .activation = activation(config, "hidden_act", "gelu"),
                 .residual = config.flag("use_parallel_residual", true) ? Residual::Parallel
                                                                        : Residual::Sequential,
                 .biases = {.qkv = biased, .out = biased},
                 .tied = false,
                 .fused_by_head = true,
                 .names = {.tokens = "embed_in",
                           .final_norm = "final_layer_norm",
                           .unembedding = "embed_out|lm_head",
                           .layer = "layers",
                           .attention_norm = "input_layernorm",
                           .fused_qkv = "attention.query_key_value",
                           .out = "attention.dense",
                           .mlp_norm = "post_attention_layernorm",
                           .up = "mlp.dense_h_to_4h",
                           .down = "mlp.dense_4h_to_h"}};
  require_usual_heads(a, config);
  read_rotary(a, config,
              {.base_key = "rotary_emb_base", .fraction = 0.25, .fraction_key = "rotary_pct"});
  // Some versions of transformers saved both spellings, and it reads only the old one.
  for (const auto& [old, copy] :
       {std::pair{"rotary_emb_base", "rope_theta"}, {"rotary_pct", "partial_rotary_factor"}}) {
    if (config.has(old)) static_cast<void>(config.first_of({old, copy}));
  }
  read_mask(a, config);
  return a;
}

Architecture opt(const Config& config) {
  const bool biased = config.flag("enable_bias", true);
  Architecture a{.width = config.size("hidden_size"),
                 .heads = config.size("num_attention_heads"),
                 .layers = layer_count(config, "num_hidden_layers"),
                 .mlp_width = config.size("ffn_dim"),
                 .first_position_row = 2,
                 .norm = config.flag("layer_norm_elementwise_affine", true)
                             ? NormKind::Layer
                             : NormKind::LayerWithoutParameters,
                 .activation = activation(config, "activation_function", "relu"),
                 .norms_follow = !config.flag("do_layer_norm_before", true),
                 .biases = {.qkv = biased, .out = biased, .mlp = biased},
                 .embedding_width = config.size("word_embed_proj_dim", 0),
                 .names = {.tokens = "embed_tokens",
                           .position_table = "embed_positions",
                           .final_norm = "final_layer_norm",
                           .layer = "layers",
                           .attention_norm = "self_attn_layer_norm",
                           .query = "self_attn.q_proj",
                           .key = "self_attn.k_proj",
                           .value = "self_attn.v_proj",
                           .out = "self_attn.out_proj",
                           .mlp_norm = "final_layer_norm",
                           .up = "fc1",
                           .down = "fc2"}};
  if (config.flag("_remove_final_layer_norm", false)) a.names.final_norm = "";
  if (a.embedding_width != 0 && a.embedding_width != a.width) {
    a.names.project_in = "project_in";
    a.names.project_out = "project_out";
  }
  read_mask(a, config);
  return a;
}

Architecture bloom_like(const Config& config) {
  return {.width = config.size(config.first_of({"n_embed", "hidden_size"})),
          .heads = config.size(config.first_of({"num_attention_heads", "n_head"})),
          .layers = layer_count(config, config.first_of({"num_hidden_layers", "n_layer"})),
          .positions = Positions::Alibi,
          .epsilon = config.number("layer_norm_epsilon", 1e-5),
          .fused_by_head = true,
          .names = {.tokens = "word_embeddings",
                    .final_norm = "ln_f",
                    .layer = "h",
                    .attention_norm = "input_layernorm",
                    .fused_qkv = "self_attention.query_key_value",
                    .out = "self_attention.dense",
                    .mlp_norm = "post_attention_layernorm",
                    .up = "mlp.dense_h_to_4h",
                    .down = "mlp.dense_4h_to_h"}};
}

Architecture bloom(const Config& config) {
  // With both, transformers leaves out two biases in each layer.
  refuse_if(config.flag("slow_but_exact", false) && config.size("pretraining_tp", 1) > 1, config,
            "slow_but_exact with a pretraining_tp above 1");
  Architecture a = bloom_like(config);
  if (config.flag("apply_residual_connection_post_layernorm", false))
    a.residual = Residual::FromNorm;
  a.names.embedding_norm = "word_embeddings_layernorm";
  read_mask(a, config);
  return a;
}

Architecture falcon(const Config& config) {
  Architecture a = bloom_like(config);
  const bool newer = config.flag("new_decoder_architecture", false);
  const bool one_key_head = config.flag("multi_query", true);
  a.key_heads = newer ? config.size("num_kv_heads", 0) : one_key_head ? 1 : 0;
  a.mlp_width = config.size("ffn_hidden_size", 0);
  a.activation = activation(config, "activation", "gelu");
  a.biases.qkv = a.biases.out = a.biases.mlp = config.flag("bias", false);
  if (config.flag("parallel_attn", true)) {
    const bool two_norms =
        config.has("num_ln_in_parallel_attn") ? config.size("num_ln_in_parallel_attn") == 2 : newer;
    a.residual = Residual::Parallel;
    a.names.attention_norm = two_norms ? "ln_attn" : "input_layernorm";
    a.names.mlp_norm = two_norms ? "ln_mlp" : "input_layernorm";
  } else {
    refuse_if(newer, config, "new_decoder_architecture without parallel_attn");
  }
  config.pass_over({"num_kv_heads", "num_key_value_heads", "num_ln_in_parallel_attn"});
  require_usual_heads(a, config);
  a.rounded_alibi = config.flag("alibi", false);
  if (a.rounded_alibi) {
    config.pass_over({"rope_parameters", "rope_scaling", "rope_theta"});
  } else {
    read_rotary(a, config);
  }
  read_mask(a, config);
  return a;
}

Architecture mpt(const Config& config) {
  refuse_if(!config.flag("attn_config.alibi", true), config, "attn_config.alibi = false");
  refuse_if(config.number("attn_config.alibi_bias_max", 8) != 8, config,
            "an alibi_bias_max other than 8");
  require_causal(config);
  return {.width = config.size(config.first_of({"hidden_size", "d_model"})),
          .heads = config.size(config.first_of({"num_attention_heads", "n_heads"})),
          .layers = layer_count(config, config.first_of({"num_hidden_layers", "n_layers"})),
          .positions = Positions::Alibi,
          .trained_context = config.size("max_seq_len", SIZE_MAX),
          .epsilon = config.number("layer_norm_epsilon", 1e-5),
          .activation = Activation::Gelu,
          .biases = {false, false, false, false},
          .score_scale = config.number("attn_config.softmax_scale", 0),
          .qkv_clamp = config.number("attn_config.clip_qkv", 0),
          .names = {.tokens = "wte",
                    .final_norm = "norm_f",
                    .layer = "blocks",
                    .attention_norm = "norm_1",
                    .fused_qkv = "attn.Wqkv",
                    .out = "attn.out_proj",
                    .mlp_norm = "norm_2",
                    .up = "ffn.up_proj",
                    .down = "ffn.down_proj"}};
}

// What `qkspec train --save` writes: attention alone, under any scheme of positions.
Architecture qkspec_toy(const Config& config) {
  Architecture a{.width = config.size("hidden_size"),
                 .heads = config.size("num_attention_heads"),
                 .layers = layer_count(config, "num_hidden_layers"),
                 .positions = kPositions.parse(config.text("positions")),
                 .biases = {.unembedding = true},
                 .tied = false,
                 .fused_by_head = true,
                 .names = {.tokens = "tokens",
                           .final_norm = "norm",
                           .layer = "layers",
                           .attention_norm = "norm",
                           .fused_qkv = "qkv",
                           .out = "out"}};
  if (a.positions == Positions::Ape) a.names.position_table = "positions";
  if (a.positions == Positions::Rope) read_rotary(a, config, {.fraction = 1});
  config.pass_over({"rope_theta"});
  a.trained_context = config.size("max_position_embeddings", SIZE_MAX);
  a.mlp_width = config.size("intermediate_size", 0);
  if (a.mlp_width == 0) return a;
  a.activation = Activation::Gelu;
  a.biases.unembedding = false;
  a.names.mlp_norm = "mlp_norm";
  a.names.up = "up";
  a.names.down = "down";
  return a;
}

}  // namespace

Families gpt_like() {
  return {
      {"bloom", bloom},     {"falcon", falcon},        {"gpt2", gpt2}, {"gpt_bigcode", gpt_bigcode},
      {"gpt_neo", gpt_neo}, {"gpt_neox", gpt_neox},    {"gptj", gptj}, {"mpt", mpt},
      {"opt", opt},         {"qkspec_toy", qkspec_toy}};
}

}  // namespace qkspec::checkpoint::families
