// Rotary settings, and the ways of stretching them over a longer context.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "qk/checkpoint/families/families.hpp"

namespace qkspec::checkpoint::families {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

struct RotarySettings {
  const Config& config;
  const RotaryKeys& keys;
  std::vector<std::string> groups;

  // The key's full name in the first group that has it; `top` is its name outside them, if any.
  [[nodiscard]] std::string find(const std::string& key, const std::string& top = "") const {
    std::vector<std::string> names(groups.size());
    std::ranges::transform(groups, names.begin(), [&](auto& group) { return group + '.' + key; });
    if (!top.empty()) names.push_back(top);
    return config.first_of(names);
  }
  [[nodiscard]] double number(const std::string& key, std::optional<double> otherwise = {}) const {
    return config.number(find(key), otherwise);
  }

  // For the numbers that transformers works out itself if they are null.
  [[nodiscard]] double unless_given(const std::string& key, double otherwise) const {
    return config.has(find(key)) ? number(key) : otherwise;
  }

  // The context before it was stretched. Here the top level wins over the one group.
  [[nodiscard]] double original_context() const {
    const std::string key = "original_max_position_embeddings";
    const std::string inner = find(key);
    if (keys.like_phi3) return config.number(key, 4096);
    const std::string top = keys.groups.empty() && config.has(key) ? key : inner;
    return config.number(config.has(top) ? top : "max_position_embeddings");
  }
  [[nodiscard]] double stretch() const {
    return config.has(find("factor"))
               ? number("factor")
               : config.number("max_position_embeddings",
                               keys.like_phi3 ? std::optional(4096.0) : std::nullopt) /
                     original_context();
  }
};

// Llama 3.1 slows the long wavelengths by `factor`, keeps the short ones, and blends between.
void stretch_llama3(Rotary& rotary, const RotarySettings& settings) {
  const double low = settings.number("low_freq_factor");
  const double high = settings.number("high_freq_factor");
  for (double& frequency : rotary.frequencies) {
    const double turns = settings.original_context() * frequency / kTurn;
    const double kept = turns >= high ? 1 : std::max((turns - low) / (high - low), 0.0);
    frequency *= kept + (1 - kept) / settings.number("factor");
  }
}

// YaRN (Peng et al., 2023) blends likewise, but along the pairs, and sharpens the attention.
void stretch_yarn(Rotary& rotary, const RotarySettings& settings, double base) {
  const auto pairs = static_cast<double>(rotary.frequencies.size());
  const auto pair_that_turns = [&](const char* key, double usual) {
    const double turns = settings.number(key, 0) != 0 ? settings.number(key) : usual;
    return pairs * std::log(settings.original_context() / (turns * kTurn)) / std::log(base);
  };
  const bool whole =
      !settings.keys.groups.empty() || settings.config.flag(settings.find("truncate"), true);
  const double fast = pair_that_turns("beta_fast", 32);
  const double slow = pair_that_turns("beta_slow", 1);
  const double first = std::max(whole ? std::floor(fast) : fast, 0.0);
  const double last = std::min(whole ? std::ceil(slow) : slow, 2 * pairs - 1);
  const double factor = settings.stretch();
  for (std::size_t t = 0; t < rotary.frequencies.size(); ++t) {
    const double slowed = std::clamp(
        (static_cast<double>(t) - first) / (first == last ? 1e-3 : last - first), 0.0, 1.0);
    rotary.frequencies[t] *= 1 - slowed + slowed / factor;
  }
  const auto gain = [&](double weight) {
    return 1 + 0.1 * weight * std::log(std::max(factor, 1.0));
  };
  const double above = settings.number("mscale", 0);
  const double below = settings.number("mscale_all_dim", 0);
  rotary.gain = settings.unless_given(
      "attention_factor", above != 0 && below != 0 ? gain(above) / gain(below) : gain(1));
}

// LongRoPE (Ding et al., 2024) lists a factor for each pair: one list for short sequences, and one
// for those that outrun the original context.
void stretch_longrope(Rotary& rotary, const RotarySettings& settings) {
  const double context = settings.original_context();
  refuse_if(!(context > 1 && context < 1e9), settings.config,
            "that original_max_position_embeddings");
  rotary.long_frequencies = rotary.frequencies;
  rotary.longest_short = static_cast<std::size_t>(context);
  for (const auto& [key, frequencies] : {std::pair{"short_factor", &rotary.frequencies},
                                         {"long_factor", &rotary.long_frequencies}}) {
    refuse_if(
        settings.config.entries(settings.find(key)) != frequencies->size(), settings.config,
        fmt::format("a {} without one number for each of {} pairs", key, frequencies->size()));
    for (std::size_t t = 0; t < frequencies->size(); ++t)
      (*frequencies)[t] /= settings.config.number(fmt::format("{}.{}", settings.find(key), t));
  }
  rotary.gain = settings.unless_given(
      "attention_factor",
      std::sqrt(1 + std::log(std::max(settings.stretch(), 1.0)) / std::log(context)));
}

}  // namespace

void set_rotary(Architecture& a, const Config& config, double base, std::size_t coordinates) {
  refuse_if(
      coordinates == 0 || coordinates % 2 != 0 || coordinates > head_width(config, a), config,
      fmt::format("rotating {} of a head's {} coordinates", coordinates, head_width(config, a)));
  refuse_if(!(base > 1), config, fmt::format("the rotary base {}", base));
  a.positions = Positions::Rope;
  a.rotary = {rotary_frequencies(base, coordinates)};
  a.trained_context = config.size("max_position_embeddings", SIZE_MAX);
}

void read_rotary(Architecture& a, const Config& config, const RotaryKeys& keys) {
  RotarySettings settings{config, keys, keys.groups};
  if (keys.groups.empty())
    settings.groups = {config.entries("rope_scaling") > 0 ? "rope_scaling" : "rope_parameters"};
  std::string kind =
      config.text(config.first_of({settings.find("rope_type"), settings.find("type")}), "default");
  if (keys.like_phi3 && (kind == "su" || kind == "yarn")) kind = "longrope";
  double share = 1;
  if (keys.fraction || kind != "default") {
    const std::string key = settings.find("partial_rotary_factor", keys.fraction_key);
    if (config.has(key) || keys.fraction.value_or(1) != 1)
      share = config.number(key, keys.fraction);
    refuse_if(!keys.fraction && share != 1, config,
              "a partial_rotary_factor beside rotary scaling, in this family,");
  }
  const double base = config.number(settings.find("rope_theta", keys.base_key), keys.base);
  set_rotary(a, config, base,
             static_cast<std::size_t>(static_cast<double>(head_width(config, a)) *
                                      std::clamp(share, 0.0, 2.0)));
  if (kind == "dynamic") {  // which is unscaled that far
    a.longest_sequence = config.size("max_position_embeddings");
    config.pass_over({settings.find("factor")});
  } else if (kind == "linear") {
    for (double& frequency : a.rotary.frequencies) frequency /= settings.number("factor");
  } else if (kind == "llama3") {
    stretch_llama3(a.rotary, settings);
  } else if (kind == "yarn") {
    stretch_yarn(a.rotary, settings, base);
  } else if (kind == "longrope") {
    stretch_longrope(a.rotary, settings);
  } else {
    refuse_if(kind != "default", config, "the rotary scaling '" + kind + "'");
  }
  if (kind != "default" && kind != "dynamic") a.trained_context = SIZE_MAX;
  if (keys.like_phi3) config.pass_over({"original_max_position_embeddings"});
  for (const auto& list : {a.rotary.frequencies, a.rotary.long_frequencies, {a.rotary.gain}}) {
    for (const double value : list)
      refuse_if(!std::isfinite(value) || value <= 0, config, "a rotary factor of 0 or less");
  }
}

void read_two_rotaries(Architecture& a, const Config& config, RotaryKeys global, RotaryKeys local,
                       bool scales_local) {
  // transformers drops a scaling that is spelt so, which the config's writer can hardly have meant.
  refuse_if(!config.has("rope_parameters") && !config.has("rope_scaling.rope_type") &&
                config.text("rope_scaling.type", "default") != "default",
            config, "rope_scaling with type in place of rope_type, in this family,");
  global.groups = {"rope_scaling", "rope_parameters.full_attention"};
  local.groups = {"rope_parameters.sliding_attention"};
  if (scales_local) local.groups.insert(local.groups.begin(), "rope_scaling");
  read_rotary(a, config, local);
  for (std::size_t layer = 0; layer < a.layers; ++layer) {
    if (a.windows[layer] > 0) a.other_rotaries[layer] = a.rotary;
  }
  read_rotary(a, config, global);
}

}  // namespace qkspec::checkpoint::families
