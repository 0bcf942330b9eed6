#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {

namespace {

Architecture qwen(const Config& config, LlamaDefaults defaults) {
  Architecture a = llama_like(config, defaults);
  if (config.flag("use_sliding_window", false))
    set_windows(a, config, config.index("max_window_layers", 28), 1);
  return a;
}

}  // namespace

Architecture qwen2(const Config& config) { return qwen(config, {}); }

Architecture qwen3(const Config& config) {
  Architecture a = qwen(config, {.head_width = 128});
  a.names.query_norm = "self_attn.q_norm";
  a.names.key_norm = "self_attn.k_norm";
  return a;
}

}  // namespace qkspec::checkpoint::families
