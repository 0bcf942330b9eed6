// A reader for each family, and the parts of a config that several spell alike. Each reads a key
// as transformers does for that family, and leaves alone the keys that it ignores.
#pragma once

#include "qk/checkpoint/architecture.hpp"

namespace qkspec::checkpoint::families {

/// A model with two stacks is listed twice.
using Families = std::vector<std::pair<std::string_view, Architecture (*)(const Config&)>>;
Families gpt_like();
Families llama_like();
Families bert_like();
Architecture gemma3_text(const Config& config, bool wrapped);

/// The value of `key`, within the limit on layers.
std::size_t layer_count(const Config& config, const std::string& key);

/// Its own head width, or else width/heads.
std::size_t head_width(const Config& config, const Architecture& a);

/// For the families in which `head_dim` would change the rotation, and not the heads.
void require_usual_heads(const Architecture& a, const Config& config);

Activation activation(const Config& config, const std::string& key, const std::string& otherwise);

/// Where a family keeps its rotary settings, and what it assumes without them.
struct RotaryKeys {
  std::string base_key = "rope_theta";
  double base = 10000;
  /// The default share of a head that rotates; nothing if the family always rotates all of it.
  std::optional<double> fraction{};
  std::string fraction_key = "partial_rotary_factor";
  /// The objects to look in, the first first; by default rope_scaling, or else rope_parameters.
  std::vector<std::string> groups{};
  bool like_phi3 = false;  // whose "su" and "yarn" mean LongRoPE, from 4,096 positions
};
/// Makes `a` rotate `coordinates` of each head, unscaled.
void set_rotary(Architecture& a, const Config& config, double base, std::size_t coordinates);
/// Likewise from the rotary settings, in the old spelling or the new.
void read_rotary(Architecture& a, const Config& config, const RotaryKeys& keys = {});
/// For a family whose windowed layers have settings of their own. Call it once they are known.
void read_two_rotaries(Architecture& a, const Config& config, RotaryKeys global, RotaryKeys local,
                       bool scales_local);

/// A number that has a default when its key is absent, but is switched off, as 0, by null.
double unless_null(const Config& config, const std::string& key, double otherwise);
/// `sliding_window`, likewise.
std::size_t sliding_window(const Config& config, std::size_t otherwise);

/// How often a layer sees all keys. It may be null beside `layer_types`, which makes it moot.
std::size_t window_period(const Config& config, const std::string& key, std::size_t otherwise);
/// Gives `window` to the layers that `layer_types` marks as sliding; without that list, to those
/// for which `slides` is true.
void set_windows(Architecture& a, const Config& config, std::size_t window,
                 const std::function<bool(std::size_t)>& slides);
/// Drops the causal mask if `is_causal` is false. Call it once the windows are set.
void read_mask(Architecture& a, const Config& config);
/// A window of w then reaches w keys to either side.
void make_bidirectional(Architecture& a);

/// Refuses a setting by name.
void refuse_if(bool unsupported, const Config& config, const std::string& setting);

}  // namespace qkspec::checkpoint::families
