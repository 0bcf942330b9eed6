#include <algorithm>
#include <cmath>
#include <numbers>

#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {
namespace {

constexpr std::size_t kMaxLayers = 1024;
constexpr std::size_t kMaxHeadWidth = 4096;

// Llama 3.1 slows the long wavelengths by `factor`, keeps the short ones, and blends between.
double llama3_frequency(double frequency, const Config& config, const std::string& group) {
  const double low = config.number(group + "low_freq_factor");
  const double high = config.number(group + "high_freq_factor");
  const double turns = config.number(group + "original_max_position_embeddings") * frequency /
                       (2 * std::numbers::pi);
  const double kept = turns >= high ? 1 : std::max((turns - low) / (high - low), 0.0);
  return frequency * (kept + (1 - kept) / config.number(group + "factor"));
}

}  // namespace

std::size_t layer_count(const Config& config, const std::string& key) {
  if (config.size(key) > kMaxLayers)
    fail("{}: '{}' is past the limit of {} layers; mend the config", config.source(), key,
         kMaxLayers);
  return config.size(key);
}

std::size_t head_width(const Config& config, const Architecture& a) {
  if (a.head_width == 0 && a.width % a.heads != 0)
    fail("{}: {} heads do not divide the width {}; mend the config", config.source(), a.heads,
         a.width);
  const std::size_t width = a.head_width != 0 ? a.head_width : a.width / a.heads;
  if (width > kMaxHeadWidth)
    fail("{}: a head is wider than the limit of {}; mend the config", config.source(),
         kMaxHeadWidth);
  return width;
}

Activation activation(const Config& config, const std::string& key, const std::string& otherwise) {
  const std::string name = config.text(key, otherwise);
  if (name == "gelu") return Activation::Gelu;
  if (name == "relu") return Activation::Relu;
  if (name == "silu" || name == "swish") return Activation::Silu;
  refuse_if(name != "gelu_new" && name != "gelu_fast" && name != "gelu_pytorch_tanh", config,
            "the activation '" + name + "'");
  return Activation::GeluTanh;
}

void set_rotary(Architecture& a, const Config& config, double base, std::size_t coordinates) {
  refuse_if(
      coordinates == 0 || coordinates % 2 != 0 || coordinates > head_width(config, a), config,
      fmt::format("rotating {} of a head's {} coordinates", coordinates, head_width(config, a)));
  refuse_if(!(base > 1), config, fmt::format("the rotary base {}", base));
  a.positions = Positions::Rope;
  a.rotary.frequencies = rotary_frequencies(base, coordinates);
}

void read_rotary(Architecture& a, const Config& config, double base, double fraction) {
  const std::string group = config.has("rope_scaling") ? "rope_scaling." : "rope_parameters.";
  const auto setting = [&](const std::string& key, double otherwise) {
    return config.number(config.first_of({group + key, key}), otherwise);
  };
  const double share = std::clamp(setting("partial_rotary_factor", fraction), 0.0, 2.0);
  set_rotary(a, config, setting("rope_theta", base),
             static_cast<std::size_t>(static_cast<double>(head_width(config, a)) * share));

  const std::string kind =
      config.text(config.first_of({group + "rope_type", group + "type"}), "default");
  refuse_if(kind != "default" && kind != "linear" && kind != "dynamic" && kind != "llama3", config,
            "the rotary scaling '" + kind + "'");
  if (kind == "dynamic") a.longest_sequence = config.size("max_position_embeddings");
  for (double& frequency : a.rotary.frequencies) {
    if (kind == "linear") frequency /= config.number(group + "factor");
    if (kind == "llama3") frequency = llama3_frequency(frequency, config, group);
    refuse_if(!std::isfinite(frequency) || frequency <= 0, config, "a rotary factor of 0 or less");
  }
}

double unless_null(const Config& config, const std::string& key, double otherwise) {
  return config.is_null(key) ? 0 : config.number(key, otherwise);
}

void set_windows(Architecture& a, const Config& config, std::size_t first, std::size_t stride) {
  const std::size_t window =
      config.is_null("sliding_window") ? 0 : config.size("sliding_window", 4096);
  for (std::size_t layer = 0; layer < a.layers; ++layer) {
    bool sliding = layer >= first && (layer - first) % stride == 0;
    if (config.has("layer_types")) {
      const std::string type = config.text(fmt::format("layer_types.{}", layer));
      sliding = type == "sliding_attention";
      refuse_if(!sliding && type != "full_attention", config, "the layer type '" + type + "'");
    }
    a.windows.push_back(sliding ? window : 0);
  }
}

void refuse_if(bool unsupported, const Config& config, const std::string& setting) {
  if (unsupported)
    fail("{}: {} is not supported; use a model without it", config.source(), setting);
}

}  // namespace qkspec::checkpoint::families
