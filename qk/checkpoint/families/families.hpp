// A reader for each family, and the parts of a config that several spell alike.
#pragma once

#include "qk/checkpoint/architecture.hpp"

namespace qkspec::checkpoint::families {

Architecture bloom(const Config& config);
Architecture gemma(const Config& config);
Architecture gemma2(const Config& config);
Architecture gpt2(const Config& config);
Architecture gpt_neo(const Config& config);
Architecture gpt_neox(const Config& config);
Architecture gptj(const Config& config);
Architecture llama(const Config& config);
Architecture mistral(const Config& config);
Architecture olmo(const Config& config);
Architecture opt(const Config& config);
Architecture phi(const Config& config);
Architecture qkspec_toy(const Config& config);
Architecture qwen2(const Config& config);
Architecture qwen3(const Config& config);

/// What Llama's derivatives assume where their config is silent; 0 is as in Architecture.
struct LlamaDefaults {
  std::size_t key_heads = 0;
  std::size_t head_width = 0;
};
Architecture llama_like(const Config& config, LlamaDefaults defaults);

/// The value of `key`, within the limit on layers.
std::size_t layer_count(const Config& config, const std::string& key);

/// Its own head width, or else width/heads.
std::size_t head_width(const Config& config, const Architecture& a);

Activation activation(const Config& config, const std::string& key, const std::string& otherwise);

/// Makes `a` rotate `coordinates` of each head, unscaled.
void set_rotary(Architecture& a, const Config& config, double base, std::size_t coordinates);
/// Likewise from the rotary settings, in the old spelling or the new. The base and the fraction
/// serve where those name none.
void read_rotary(Architecture& a, const Config& config, double base = 10000, double fraction = 1);

/// A number that has a default when its key is absent, but is switched off, as 0, by null.
double unless_null(const Config& config, const std::string& key, double otherwise);

/// Gives `sliding_window` to the layers that `layer_types` marks as sliding; without that list, to
/// every `stride`-th layer from `first`.
void set_windows(Architecture& a, const Config& config, std::size_t first, std::size_t stride);

/// Refuses a setting by name.
void refuse_if(bool unsupported, const Config& config, const std::string& setting);

}  // namespace qkspec::checkpoint::families
