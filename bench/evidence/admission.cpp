// A table of the user's replaces the record's that has the same key, unless it has a flaw. A scan's
// key is its model, revision and stack; a sweep's has the effect in place of the stack. A run's key
// is its arm, seed and settings, and on text its shape and two digests too. These are the flaws:
// - A scan has fewer rows than `head_count` or than 8, lacks a layer or a column that the rule
//   reads, or has a rotary phase without RoPE. It has the name of a model of the experiment, but
//   another shape, family or positions. Its heads are another model's, to within rounding or 0.001.
// - A sweep lacks a head. Only `tables-from-weights` reads such a table, if there is no whole one.
// - A series of Pythia does not span steps 0 to 143,000, or is too coarse around its onset.
// - A run lacks an evaluation that the rule reads, or stops too soon to replace one that goes
//   further. Its losses are another arm's, or its penalty or phase does not fit its labels.
// - Any table is the one that it would replace, rounded to four decimals or fewer.
//
// Missing values, heads missing within a layer, a gap in the evaluations, and one run under two
// seeds are errors. A scan of an unknown model that is cut after a whole layer can be recognised
// only by its `head_count` or its provenance.
#include "bench/evidence/admission.hpp"

#include <algorithm>
#include <cmath>

#include "bench/evidence/paper.hpp"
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
    return static_cast<size_t>(std::clamp(stats::maximum(model[column]) + 1, 0.0, 1e9));
  };
  return {reach("layer"), reach("head")};
}

std::string describe_model(Extent extent, const std::string& family, Positions positions,
                           bool decoder_only) {
  return fmt::format("{} layers of {} heads ({}, {} positions{})", extent.layers, extent.heads,
                     family, kPositions.of(positions), decoder_only ? "" : ", not decoder-only");
}

Flaw flaw_in_name(const ScannedModel& model) {
  const PlannedModel* named = find_model(model.label);
  const bool decoder_only = named != nullptr;
  for (const PlannedModel& encoder : kEncoders) {
    if (model.label == encoder.hub_name ||
        model.label == encoder.hub_name + std::string(" (encoder)"))
      named = &encoder;
  }
  if (named == nullptr) return {};
  if (!decoder_only && model.kind.causal && model.heads.has("stack") &&
      model.heads.text("stack", 0) == "encoder")
    return "it has a causal mask, and the encoder of that name has none";
  const std::string found =
      describe_model(extent_of(model), model.family, model.kind.positions, model.kind.decoder_only);
  const std::string known =
      describe_model({named->layers, named->heads}, named->family, named->positions, decoder_only);
  if (found == known) return {};
  return fmt::format("it has {}, and the model of that name has {}", found, known);
}

// Up to step 16,000, each of the paper's checkpoints is at most twice as late as the one before.
bool follows_gap(const HeadHistory& series, size_t at) {
  return at > 0 && at < series["step"].size() &&
         series["step"][at] > std::max(1.0, 2 * series["step"][at - 1]);
}

constexpr double kLastDenserStep = 3770;

Flaw flaw_in_grid(const Run& run, const RunReading& reading) {
  const std::vector<double>& steps = run["step"];
  const auto interval = static_cast<double>(reading.interval);
  // Nothing has formed at step 0, so only a rule that follows heads needs that row.
  double next = reading.heads ? 0 : interval;
  for (size_t row = 0; row < steps.size() && steps[row] <= next; ++row) {
    if (steps[row] < next) continue;
    if (reading.heads && !run.has_heads_at(row))
      return fmt::format(
          "its heads were not measured at step {}, and the rule reads them every {} steps", next,
          interval);
    next += interval;
  }
  if (next > run.last_step()) return {};
  return fmt::format("it has no evaluation at step {}, and the rule reads one every {} steps", next,
                     interval);
}

double planned_steps(const Recipe& arm) {
  return static_cast<double>(has_penalty(arm.arm) ? kTextLongestSteps : kTextFreeSteps);
}

// The labels must fit what was measured.
Flaw flaw_in_labels(const Run& run) {
  const Table& table = *run.table;
  const bool phase = schema::is_measured(table, column::of_head(column::kRopeImagFrac, 0, 0));
  const bool all_measures =
      run.recipe.text && schema::is_measured(table, column::of_head(column::kDHead, 0, 0));
  if (run.recipe.positions == Positions::Rope ? all_measures && !phase : phase)
    return fmt::format("it has {} rotary phase, though its positions are said to be {}",
                       phase ? "a" : "no", kPositions.of(run.recipe.positions));
  if (!table.has(column::kPenalty)) return {};
  const bool penalised = std::ranges::any_of(run[column::kPenalty], [](double x) { return x > 0; });
  if (has_penalty(run.recipe.arm) ? !schema::is_measured(table, column::kPenalty) : penalised)
    return fmt::format("it has {} penalty, though its arm is said to be {}", penalised ? "a" : "no",
                       train::kArms.of(run.recipe.arm));
  return {};
}

Flaw flaw_in_length_on_text(const Run& run) {
  for (const char* column : {column::kIndBest, column::kHeldOutLoss})
    schema::complete_column(*run.table, column);
  double end = planned_steps(run.recipe);
  if (has_penalty(run.recipe.arm))
    end = std::min(end,
                   schema::formation_step(*on_text_grid(run).table).value_or(end) + kSettlingSteps);
  if (run.last_step() >= end) return {};
  return fmt::format("it stops at step {}, and the experiment takes it to step {}", run.last_step(),
                     end);
}

}  // namespace

Flaw flaw_in_scan(const ScannedModel& model) {
  if (Flaw flaw = flaw_in_name(model)) return flaw;
  const Extent extent = extent_of(model);
  auto whole = static_cast<double>(extent.layers * extent.heads);
  if (model.heads.has("head_count")) whole = std::max(whole, model["head_count"][0]);
  if (static_cast<double>(model.heads.rows()) != whole)
    return fmt::format("it has only {} of the model's {} heads", model.heads.rows(), whole);
  if (!model.rotary() && schema::is_measured(model.heads, column::kRopeImagFrac))
    return fmt::format("it has a rotary phase, though its positions are said to be {}",
                       kPositions.of(model.kind.positions));
  return {};
}

Flaw flaw_in_sweep(const Table& effects, const ScannedModel& model) {
  const Table sorted = schema::sorted_by(effects, {"layer", "head"});
  if (sorted.numbers("layer") == model["layer"] && sorted.numbers("head") == model["head"])
    return {};
  return fmt::format("its {} heads are not the model's {}", effects.rows(), model.heads.rows());
}

Flaw flaw_in_composition(const Table& composition, const ScannedModel& model) {
  schema::complete_column(composition, column::kComposition);
  const Table pairs =
      schema::sorted_by(composition, {"layer", "head", "source_layer", "source_head"});
  const auto heads = static_cast<double>(extent_of(model).heads);
  std::map<std::string, double> earlier_heads;
  for (size_t row = 0; row < pairs.rows(); ++row) {
    const double layer = pairs.numbers("source_layer")[row];
    const double head = pairs.numbers("source_head")[row];
    if (layer >= 0 && layer < pairs.numbers("layer")[row] && head >= 0 && head < heads)
      ++earlier_heads[schema::head_name(pairs, row)];
  }
  const Paper paper;
  for (const int number : {1, 2, 3}) {
    const Printed* reader =
        paper.find("k-composition", fmt::format("{} induction head {}", model.label, number));
    if (reader == nullptr) continue;
    const double earlier = std::floor(reader->value) * heads;  // its name is "layer.head"
    if (earlier_heads[reader->text] != earlier)
      return fmt::format("it has {} of the {} heads in the layers before head {}",
                         earlier_heads[reader->text], earlier, reader->text);
  }
  return {};
}

Flaw flaw_in_series(const HeadHistory& series) {
  if (series["step"].front() != 0 || series["step"].back() != kLastPythiaStep)
    return fmt::format("its series spans steps {} to {}, and the model's training 0 to {}",
                       series["step"].front(), series["step"].back(), kLastPythiaStep);
  const auto onset = series.behaviour_onset();
  if (!onset) return {};
  for (const size_t at : {*onset, *onset + 1}) {
    if (follows_gap(series, at))
      return fmt::format(
          "its series has no checkpoint between steps {} and {}, next to the onset, where the paper has one",
          series["step"][at - 1], series["step"][at]);
  }
  return {};
}

std::optional<std::pair<double, double>> early_gap(const HeadHistory& series) {
  for (size_t at = 1; at < series.behaviour_onset().value_or(series["step"].size()); ++at) {
    if (follows_gap(series, at)) return std::pair(series["step"][at - 1], series["step"][at]);
  }
  return std::nullopt;
}

void require_sound(const Run& run) {
  const std::vector<double>& steps = run["step"];
  const char* name = schema::induction_column(*run.table);
  const std::vector<double>& loss = run[name];
  // Evaluations are evenly spaced, but for the last.
  double spacing = steps.size() > 1 ? steps[1] - steps[0] : steps[0];
  for (size_t row = 2; row + 1 < steps.size(); ++row)
    spacing = std::min(spacing, steps[row] - steps[row - 1]);
  spacing = std::max<double>(spacing, schema::kPaperInterval);
  for (size_t row = 0; row < steps.size(); ++row) {
    if (!std::isfinite(loss[row]))
      fail("{}: {} has no {} at step {}; train it again", run.table->source, run_name(run.recipe),
           name, steps[row]);
    if (row > 0 && steps[row] - steps[row - 1] > spacing)
      fail("{}: {} has no evaluation between steps {} and {}; train it again", run.table->source,
           run_name(run.recipe), steps[row - 1], steps[row]);
  }
}

Flaw flaw_in_run(const Run& run, const RunReading& reading) {
  if (Flaw flaw = flaw_in_labels(run)) return flaw;
  if (Flaw flaw = flaw_in_grid(run, reading)) return flaw;
  const train::Shape& shape = run.recipe.shape;
  if (run.table->has(column::of_head(column::kPrev, shape.layers, 0)) ||
      run.table->has(column::of_head(column::kPrev, 0, shape.heads)))
    return fmt::format("it has more than the experiment's {} layers of {} heads", shape.layers,
                       shape.heads);
  if (Flaw flaw = run.recipe.text ? flaw_in_length_on_text(run) : Flaw()) return flaw;
  // The trainer measures the heads in a run's last row, however seldom it does in the others.
  if (!reading.until && schema::is_measured(*run.table, column::of_head(column::kPrev, 0, 0)) &&
      std::isnan(run[column::of_head(column::kPrev, 0, 0)].back()))
    return fmt::format("it is cut off at step {}, where its heads were not measured",
                       run.last_step());
  return {};
}

Flaw flaw_as_replacement(const Run& run, const Run& replaced, const RunReading& reading) {
  if (run.recipe.text || run.last_step() >= replaced.last_step()) return {};
  if (reading.until) {
    if (run.table->has(reading.until->condition.name) && reading.until->step(*run.table)) return {};
  } else if (run.settled_row() && (run[column::kCePred].back() < kSolvedLoss ||
                                   replaced[column::kCePred].back() >= kSolvedLoss)) {
    return {};
  }
  return fmt::format(
      "it stops at step {}, and {} goes on to step {}", run.last_step(),
      replaced.file.origin == Origin::Record ? "the record's run" : replaced.table->source,
      replaced.last_step());
}

Flaw flaw_in_text(const Recipe& given, const Recipe& wanted) {
  if (!given.text || !wanted.text || given.text == wanted.text) return {};
  return fmt::format("its {} is not the experiment's, by its SHA-256 digest",
                     given.text->digest == wanted.text->digest ? "vocabulary" : "text");
}

Run on_text_grid(Run run) {
  const std::vector<double>& steps = run["step"];
  std::vector<size_t> rows;
  for (size_t row = 0; row < steps.size(); ++row) {
    if (steps[row] >= 0 && steps[row] <= planned_steps(run.recipe) &&
        std::fmod(steps[row], kTextInterval) == 0)
      rows.push_back(row);
  }
  if (rows.size() < steps.size()) run.table = std::make_shared<Table>(run.table->select(rows));
  return run;
}

Flaw flaw_in_denser_run(const Run& run) {
  const PlannedModel& model = *find_model("pythia-160m");
  const train::Shape& shape = run.recipe.shape;
  if (shape.layers != model.layers || shape.heads != model.heads)
    return fmt::format("it has {} layers of {} heads, and that model has {} of {}", shape.layers,
                       shape.heads, model.layers, model.heads);
  const std::vector<double>& steps = run["step"];
  if (steps[0] != 0 || steps.back() < kLastDenserStep)
    return fmt::format("it spans steps {} to {}, and that run 0 to {}", steps[0], steps.back(),
                       kLastDenserStep);
  const double formed = schema::formation_step(*run.table).value_or(steps.back());
  for (size_t row = 1; row < steps.size() && steps[row] <= formed; ++row) {
    if (steps[row] - steps[row - 1] > kTextInterval)
      return fmt::format("it has no evaluation between steps {} and {}", steps[row - 1],
                         steps[row]);
  }
  return {};
}

}  // namespace qkspec::bench
