// The admission of scans, ablations and checkpoint series.
#include "bench/evidence/admission.hpp"

#include <algorithm>
#include <cmath>

#include "bench/evidence/paper.hpp"
#include "bench/evidence/tables.hpp"
#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

constexpr double kLastPythiaStep = 143000;

struct Extent {
  size_t layers;
  size_t heads;
};

// As far as the highest layer and head of the table reach.
Extent extent_of(const ScannedModel& model) {
  const auto reach = [&](const char* column) {
    return static_cast<size_t>(std::clamp(stats::quantile(model[column], 1) + 1, 0.0, 1e9));
  };
  return {reach("layer"), reach("head")};
}

std::string describe_model(Extent extent, const std::string& family, Positions positions,
                           bool decoder_only) {
  return fmt::format("{} layers of {} heads ({}, {} positions{})", extent.layers, extent.heads,
                     family, kPositions.of(positions), decoder_only ? "" : ", not decoder-only");
}

Objection object_to_name(const ScannedModel& model) {
  const PlannedModel* named = find_model(model.label);
  const bool decoder_only = named != nullptr;
  for (const PlannedModel& encoder : kEncoders) {
    if (model.label == encoder.hub_name ||
        model.label == encoder.hub_name + std::string(" (encoder)"))
      named = &encoder;
  }
  if (named == nullptr) return {};
  if (!decoder_only && model.causal() && model.heads.has("stack") &&
      model.heads.text("stack", 0) == "encoder")
    return "it has a causal mask, and the encoder of that name has none";
  const std::string found =
      describe_model(extent_of(model), model.family, model.positions, model.decoder_only());
  const std::string known =
      describe_model({named->layers, named->heads}, named->family, named->positions, decoder_only);
  if (found == known) return {};
  return fmt::format("it has {}, and the model of that name has {}", found, known);
}

// Up to step 16,000, each of the paper's checkpoints is at most twice as late as the one before.
bool follows_gap(const Series& series, size_t at) {
  return at > 0 && at < series.step.size() &&
         series.step[at] > std::max(1.0, 2 * series.step[at - 1]);
}

}  // namespace

Objection object_to_scan(const ScannedModel& model) {
  if (Objection objection = object_to_name(model)) return objection;
  const Extent extent = extent_of(model);
  auto whole = static_cast<double>(extent.layers * extent.heads);
  if (model.heads.has("head_count")) whole = std::max(whole, model["head_count"][0]);
  if (static_cast<double>(model.heads.rows()) != whole)
    return fmt::format("it has only {} of the model's {} heads", model.heads.rows(), whole);
  if (!model.rotary() && is_measured(model.heads, "rope_imag_frac"))
    return fmt::format("it has a rotary phase, though its positions are said to be {}",
                       kPositions.of(model.positions));
  return {};
}

Objection object_to_sweep(const Table& effects, const ScannedModel& model) {
  const Table sorted = sorted_by(effects, {"layer", "head"});
  if (sorted.numbers("layer") == model["layer"] && sorted.numbers("head") == model["head"])
    return {};
  return fmt::format("its {} heads are not the model's {}", effects.rows(), model.heads.rows());
}

Objection object_to_composition(const Table& composition, const ScannedModel& model) {
  complete_column(composition, "k_composition");
  const Table pairs = sorted_by(composition, {"layer", "head", "source_layer", "source_head"});
  const auto heads = static_cast<double>(extent_of(model).heads);
  std::map<std::string, double> rivals;
  for (size_t row = 0; row < pairs.rows(); ++row) {
    const double layer = pairs.numbers("source_layer")[row];
    const double head = pairs.numbers("source_head")[row];
    if (layer >= 0 && layer < pairs.numbers("layer")[row] && head >= 0 && head < heads)
      ++rivals[scan::head_name(pairs, row)];
  }
  const Paper paper;
  for (const int number : {1, 2, 3}) {
    const Printed* reader =
        paper.find("k-composition", fmt::format("{} induction head {}", model.label, number));
    if (reader == nullptr) continue;
    const double earlier = std::floor(reader->value) * heads;  // its name is "layer.head"
    if (rivals[reader->text] != earlier)
      return fmt::format("it has {} of the {} heads in the layers before head {}",
                         rivals[reader->text], earlier, reader->text);
  }
  return {};
}

Objection object_to_series(const Series& series) {
  if (series.step.front() != 0 || series.step.back() != kLastPythiaStep)
    return fmt::format("its series spans steps {} to {}, and the model's training 0 to {}",
                       series.step.front(), series.step.back(), kLastPythiaStep);
  const auto onset = series.behaviour_onset();
  if (!onset) return {};
  for (const size_t at : {*onset, *onset + 1}) {
    if (follows_gap(series, at))
      return fmt::format(
          "its series has no checkpoint between steps {} and {}, next to the onset, where the paper has one",
          series.step[at - 1], series.step[at]);
  }
  return {};
}

std::optional<std::pair<double, double>> early_gap(const Series& series) {
  for (size_t at = 1; at < series.behaviour_onset().value_or(series.step.size()); ++at) {
    if (follows_gap(series, at)) return std::pair(series.step[at - 1], series.step[at]);
  }
  return std::nullopt;
}

}  // namespace qkspec::bench
