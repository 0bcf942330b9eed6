#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {
namespace {

constexpr std::size_t kMaxLayers = 1024;
constexpr std::size_t kMaxHeadWidth = 4096;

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

void require_usual_heads(const Architecture& a, const Config& config) {
  refuse_if(config.has("head_dim") && config.size("head_dim") != a.width / a.heads, config,
            "a head_dim other than the width over the heads, in this family,");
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

std::size_t window_period(const Config& config, const std::string& key, std::size_t otherwise) {
  return config.has("layer_types") && config.is_null(key) ? otherwise : config.size(key, otherwise);
}

double unless_null(const Config& config, const std::string& key, double otherwise) {
  return config.is_null(key) ? 0 : config.number(key, otherwise);
}

std::size_t sliding_window(const Config& config, std::size_t otherwise) {
  return config.is_null("sliding_window") ? 0 : config.size("sliding_window", otherwise);
}

void set_windows(Architecture& a, const Config& config, std::size_t window,
                 const std::function<bool(std::size_t)>& slides) {
  for (std::size_t layer = 0; layer < a.layers; ++layer) {
    bool sliding = !config.has("layer_types") && slides(layer);
    if (config.has("layer_types")) {
      const std::string type = config.text(fmt::format("layer_types.{}", layer));
      sliding = type == "sliding_attention";
      refuse_if(!sliding && type != "full_attention", config, "the layer type '" + type + "'");
    }
    a.windows.push_back(sliding ? window : 0);
  }
}

void make_bidirectional(Architecture& a) {
  if (!std::exchange(a.causal, false)) return;
  for (std::size_t& window : a.windows) window += window > 0 ? 1 : 0;
}

void read_mask(Architecture& a, const Config& config) {
  refuse_if(a.causal && config.is_null("is_causal"), config, "an is_causal of null");
  if (!config.flag("is_causal", true)) make_bidirectional(a);
}

void refuse_if(bool unsupported, const Config& config, const std::string& setting) {
  if (unsupported)
    fail("{}: {} is not supported; use a model without it", config.source(), setting);
}

}  // namespace qkspec::checkpoint::families
