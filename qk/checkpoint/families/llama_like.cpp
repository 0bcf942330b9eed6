// Llama, and the families that are a few changes from it.
#include <cmath>

#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {
namespace {

// What a family assumes where its config is silent; 0 is as in Architecture.
struct LlamaDefaults {
  std::size_t key_heads = 0;
  std::size_t head_width = 0;
  std::optional<std::size_t> heads{};
  const char* epsilon_key = "rms_norm_eps";
  double epsilon = 1e-6;
  const char* activation_key = "hidden_act";
  const char* activation = "silu";
};

Architecture llama_layout(const Config& config, const LlamaDefaults& defaults) {
  return {.width = config.size("hidden_size"),
          .heads = config.size("num_attention_heads", defaults.heads),
          .layers = layer_count(config, "num_hidden_layers"),
          .key_heads = config.is_null("num_key_value_heads")
                           ? 0
                           : config.size("num_key_value_heads", defaults.key_heads),
          .head_width = config.size("head_dim", defaults.head_width),
          .mlp_width = config.size("intermediate_size", 0),
          .norm = NormKind::Rms,
          .epsilon = defaults.epsilon_key != nullptr
                         ? config.number(defaults.epsilon_key, defaults.epsilon)
                         : defaults.epsilon,
          .activation = activation(config, defaults.activation_key, defaults.activation),
          .biases = {.qkv = false, .out = false, .mlp = false},
          .tied = false,
          .names = {.tokens = "embed_tokens",
                    .final_norm = "norm",
                    .layer = "layers",
                    .attention_norm = "input_layernorm",
                    .query = "self_attn.q_proj",
                    .key = "self_attn.k_proj",
                    .value = "self_attn.v_proj",
                    .out = "self_attn.o_proj",
                    .mlp_norm = "post_attention_layernorm",
                    .gate = "mlp.gate_proj",
                    .up = "mlp.up_proj",
                    .down = "mlp.down_proj"}};
}

Architecture with_attention_bias(Architecture a, const Config& config) {
  a.biases.qkv = a.biases.out = config.flag("attention_bias", false);
  return a;
}

Architecture with_head_norms(Architecture a, HeadNorms kind = HeadNorms::Shared,
                             const std::string& name = "norm") {
  a.head_norms = kind;
  a.names.query_norm = "self_attn.q_" + name;
  a.names.key_norm = "self_attn.k_" + name;
  return a;
}

// Every family ends with its positions and its mask.
Architecture rotating(Architecture a, const Config& config, const RotaryKeys& keys = {}) {
  read_rotary(a, config, keys);
  read_mask(a, config);
  return a;
}

Architecture llama_with_biases(const Config& config, const LlamaDefaults& defaults = {}) {
  Architecture a = with_attention_bias(llama_layout(config, defaults), config);
  a.biases.mlp = config.flag("mlp_bias", false);
  return a;
}

Architecture llama(const Config& config) { return rotating(llama_with_biases(config), config); }

Architecture granite(const Config& config) {
  Architecture a = llama(config);
  a.embedding_scale = config.number("embedding_multiplier", 1);
  a.update_scale = config.number("residual_multiplier", 1);
  a.logit_scale = 1 / config.number("logits_scaling", 1);
  a.score_scale = config.number("attention_multiplier", 1);
  refuse_if(a.score_scale == 0, config, "an attention_multiplier of 0");
  return a;
}

Architecture smollm3(const Config& config) {
  Architecture a = llama_with_biases(config, {.key_heads = 4});
  a.tied = true;
  const std::size_t interval =
      config.has("no_rope_layers") ? 1 : config.size("no_rope_layer_interval", 4);
  for (std::size_t layer = 0; layer < a.layers; ++layer) {
    const bool rotates = config.has("no_rope_layers")  // in which 1 means that the layer does
                             ? config.index(fmt::format("no_rope_layers.{}", layer)) != 0
                             : (layer + 1) % interval != 0;
    if (!rotates) a.other_rotaries[layer] = {};
  }
  const bool slides = config.flag("use_sliding_window", false);
  config.pass_over({"max_window_layers", "no_rope_layer_interval"});
  set_windows(a, config, sliding_window(config, 0),
              [&](std::size_t layer) { return slides && a.other_rotaries.contains(layer); });
  return rotating(a, config, {.base = 2e6});
}

Architecture mistral(const Config& config) {
  Architecture a = llama_layout(config, {.key_heads = 8});
  set_windows(a, config, sliding_window(config, 4096), [](std::size_t) { return true; });
  return rotating(a, config);
}

Architecture with_experts(Architecture a, const Config& config) {
  a.has_experts = true;
  a.names.unread = "*.mlp.* *.block_sparse_moe.*";
  config.pass_over({"num_experts", "num_local_experts", "num_experts_per_tok", "norm_topk_prob",
                    "moe_intermediate_size", "decoder_sparse_step", "mlp_only_layers",
                    "sliding_window", "use_sliding_window", "max_window_layers"});
  return a;
}

Architecture mixtral(const Config& config) {
  return rotating(with_experts(llama_layout(config, {.key_heads = 8, .epsilon = 1e-5}), config),
                  config, {.base = 1e6});
}

Architecture olmo(const Config& config) {
  Architecture a =
      with_attention_bias(llama_layout(config, {.epsilon_key = nullptr, .epsilon = 1e-5}), config);
  a.norm = NormKind::LayerWithoutParameters;
  a.qkv_clamp = config.number("clip_qkv", 0);
  return rotating(a, config);
}

Architecture olmo2(const Config& config) {
  Architecture a = with_attention_bias(llama_layout(config, {.epsilon = 1e-5}), config);
  a.names.attention_norm = a.names.mlp_norm = "";
  a.names.attention_output_norm = "post_attention_layernorm";
  a.names.mlp_output_norm = "post_feedforward_layernorm";
  return rotating(with_head_norms(a, HeadNorms::Whole), config);
}

Architecture qwen(Architecture a, const Config& config) {
  const std::size_t window = sliding_window(config, 4096);
  const bool slides = config.flag("use_sliding_window", false) && window > 0;
  config.pass_over({"max_window_layers"});
  set_windows(a, config, slides ? window : 0, [&](std::size_t layer) {
    return slides && layer >= config.index("max_window_layers", 28);
  });
  return rotating(a, config);
}

Architecture qwen2(const Config& config) {
  Architecture a = llama_layout(config, {.key_heads = 32});
  a.biases.qkv = true;
  return qwen(a, config);
}

Architecture qwen3(const Config& config) {
  const Architecture a = llama_layout(config, {.key_heads = 32, .head_width = 128});
  return qwen(with_head_norms(with_attention_bias(a, config)), config);
}

Architecture qwen3_moe(const Config& config) {
  const Architecture a = with_attention_bias(llama_layout(config, {.key_heads = 4}), config);
  return rotating(with_experts(with_head_norms(a), config), config);
}

Architecture phi(const Config& config) {
  Architecture a = llama_layout(
      config, {.epsilon_key = "layer_norm_eps", .epsilon = 1e-5, .activation = "gelu_new"});
  a.norm = NormKind::Layer;
  a.residual = Residual::Parallel;
  a.biases = {.unembedding = true};
  a.names.final_norm = "final_layernorm";
  a.names.out = "self_attn.dense";
  a.names.mlp_norm = a.names.attention_norm;
  a.names.gate = "";
  a.names.up = "mlp.fc1";
  a.names.down = "mlp.fc2";
  if (config.flag("qk_layernorm", false)) a = with_head_norms(a, HeadNorms::Shared, "layernorm");
  return rotating(a, config, {.fraction = 0.5});
}

Architecture phi3(const Config& config) {
  Architecture a = llama_layout(config, {.epsilon = 1e-5});
  a.windows.assign(a.layers, sliding_window(config, 0));
  a.names.fused_qkv = "self_attn.qkv_proj";
  a.names.gate = a.names.up = "mlp.gate_up_proj";
  return rotating(a, config, {.fraction = 1, .like_phi3 = true});
}

Architecture stablelm(const Config& config) {
  Architecture a =
      llama_layout(config, {.key_heads = 32, .epsilon_key = "layer_norm_eps", .epsilon = 1e-5});
  require_usual_heads(a, config);
  a.norm = NormKind::Layer;
  a.biases.qkv = config.flag("use_qkv_bias", false);
  if (config.flag("use_parallel_residual", false)) {
    a.residual = Residual::Parallel;
    a.names.mlp_norm = a.names.attention_norm;
  }
  if (config.flag("qk_layernorm", false))
    a = with_head_norms(a, HeadNorms::PerHead, "layernorm.norms");
  return rotating(a, config, {.fraction = 0.25});
}

Architecture starcoder2(const Config& config) {
  Architecture a = llama_layout(config, {.key_heads = 2,
                                         .epsilon_key = "norm_epsilon",
                                         .epsilon = 1e-5,
                                         .activation = "gelu_pytorch_tanh"});
  a.norm = NormKind::Layer;
  a.biases.qkv = a.biases.out = a.biases.mlp = config.flag("use_bias", true);
  a.tied = true;
  a.windows.assign(a.layers, sliding_window(config, 0));
  a.names.gate = "";
  a.names.up = "mlp.c_fc";
  a.names.down = "mlp.c_proj";
  return rotating(a, config);
}

Architecture gemma_like(const Config& config, LlamaDefaults defaults) {
  defaults.head_width = 256;
  defaults.activation = "gelu_pytorch_tanh";
  Architecture a = with_attention_bias(llama_layout(config, defaults), config);
  a.norm = NormKind::RmsAroundOne;
  a.embedding_scale = std::sqrt(static_cast<double>(a.width));
  a.tied = true;
  return a;
}

Architecture gemma(const Config& config) {
  Architecture a = gemma_like(config, {.key_heads = 16});
  // Early configs say "gelu" for models that were trained with the tanh form.
  if (a.activation == Activation::Gelu) a.activation = Activation::GeluTanh;
  if (config.flag("use_bidirectional_attention", false)) make_bidirectional(a);
  config.pass_over({"hidden_activation"});
  return rotating(a, config);
}

Architecture gemma2_like(const Config& config) {
  Architecture a =
      gemma_like(config, {.key_heads = 4, .heads = 8, .activation_key = "hidden_activation"});
  a.score_scale = 1 / std::sqrt(config.number("query_pre_attn_scalar", 256));
  a.names.attention_output_norm = "post_attention_layernorm";
  a.names.mlp_norm = "pre_feedforward_layernorm";
  a.names.mlp_output_norm = "post_feedforward_layernorm";
  config.pass_over({"hidden_act"});
  return a;
}

Architecture gemma2(const Config& config) {
  Architecture a = gemma2_like(config);
  a.score_cap = unless_null(config, "attn_logit_softcapping", 50);
  a.logit_cap = unless_null(config, "final_logit_softcapping", 30);
  set_windows(a, config, sliding_window(config, 4096),
              [](std::size_t layer) { return layer % 2 == 0; });
  // In transformers its effect depends on the attention's implementation and on the length.
  refuse_if(config.flag("use_bidirectional_attention", false), config,
            "use_bidirectional_attention, in this family,");
  return rotating(a, config);
}

}  // namespace

Architecture gemma3_text(const Config& config, bool wrapped) {
  Architecture a = with_head_norms(gemma2_like(config));
  if (!wrapped) a.logit_cap = config.number("final_logit_softcapping", 0);
  const bool bidirectional = config.flag("use_bidirectional_attention", false);
  const std::size_t period = window_period(config, "sliding_window_pattern", 6);
  const std::size_t window = config.size("sliding_window", 4096) / (bidirectional ? 2 : 1);
  refuse_if(window == 0, config, "a bidirectional sliding_window of 1");
  refuse_if(wrapped && bidirectional, config, "use_bidirectional_attention beside a vision tower");
  set_windows(a, config, window, [=](std::size_t layer) { return (layer + 1) % period != 0; });
  read_two_rotaries(a, config, {.base = 1e6}, {.base_key = "rope_local_base_freq"}, false);
  if (bidirectional) make_bidirectional(a);
  read_mask(a, config);
  return a;
}

Families llama_like() {
  return {{"gemma", gemma},
          {"gemma2", gemma2},
          {"gemma3_text", [](const Config& config) { return gemma3_text(config, false); }},
          {"granite", granite},
          {"llama", llama},
          {"mistral", mistral},
          {"mixtral", mixtral},
          {"olmo", olmo},
          {"olmo2", olmo2},
          {"phi", phi},
          {"phi3", phi3},
          {"qwen2", qwen2},
          {"qwen3", qwen3},
          {"qwen3_moe", qwen3_moe},
          {"smollm3", smollm3},
          {"stablelm", stablelm},
          {"starcoder2", starcoder2}};
}

}  // namespace qkspec::checkpoint::families
