#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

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

}  // namespace qkspec::checkpoint::families
