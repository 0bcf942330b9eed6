// The admission of training runs.
#include <algorithm>
#include <cmath>

#include "bench/evidence/admission.hpp"
#include "bench/evidence/tables.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

constexpr double kLastDenserStep = 3770;

Objection object_to_grid(const Run& run, const RunUse& use) {
  const std::vector<double>& steps = run["step"];
  const auto interval = static_cast<double>(use.interval);
  // Nothing has formed at step 0, so only a rule that follows heads needs that row.
  double next = use.heads ? 0 : interval;
  for (size_t row = 0; row < steps.size() && steps[row] <= next; ++row) {
    if (steps[row] < next) continue;
    if (use.heads && !run.has_heads_at(row))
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
Objection object_to_labels(const Run& run) {
  const Table& table = *run.table;
  const bool phase = is_measured(table, "rope_imag_frac_0_0");
  const bool all_measures = run.recipe.text && is_measured(table, "D_head_0_0");
  if (run.recipe.positions == Positions::Rope ? all_measures && !phase : phase)
    return fmt::format("it has {} rotary phase, though its positions are said to be {}",
                       phase ? "a" : "no", kPositions.of(run.recipe.positions));
  if (!table.has("penalty")) return {};
  const bool penalised = std::ranges::any_of(run["penalty"], [](double x) { return x > 0; });
  if (has_penalty(run.recipe.arm) ? !is_measured(table, "penalty") : penalised)
    return fmt::format("it has {} penalty, though its arm is said to be {}", penalised ? "a" : "no",
                       train::kArms.of(run.recipe.arm));
  return {};
}

Objection object_to_length_on_text(const Run& run) {
  for (const char* column : {"ind_best", "held_out_loss"}) complete_column(*run.table, column);
  double end = planned_steps(run.recipe);
  if (has_penalty(run.recipe.arm))
    end = std::min(end,
                   train::formation_step(*on_text_grid(run).table).value_or(end) + kSettlingSteps);
  if (run.last_step() >= end) return {};
  return fmt::format("it stops at step {}, and the experiment takes it to step {}", run.last_step(),
                     end);
}

}  // namespace

void require_sound(const Run& run) {
  const std::vector<double>& steps = run["step"];
  const char* name = loss_column(*run.table);
  const std::vector<double>& loss = run[name];
  // Evaluations are evenly spaced, but for the last.
  double spacing = steps.size() > 1 ? steps[1] - steps[0] : steps[0];
  for (size_t row = 2; row + 1 < steps.size(); ++row)
    spacing = std::min(spacing, steps[row] - steps[row - 1]);
  spacing = std::max<double>(spacing, train::kPaperInterval);
  for (size_t row = 0; row < steps.size(); ++row) {
    if (!std::isfinite(loss[row]))
      fail("{}: {} has no {} at step {}; train it again", run.table->source, run_name(run.recipe),
           name, steps[row]);
    if (row > 0 && steps[row] - steps[row - 1] > spacing)
      fail("{}: {} has no evaluation between steps {} and {}; train it again", run.table->source,
           run_name(run.recipe), steps[row - 1], steps[row]);
  }
}

Objection object_to_run(const Run& run, const RunUse& use) {
  if (Objection objection = object_to_labels(run)) return objection;
  if (Objection objection = object_to_grid(run, use)) return objection;
  const train::Shape& shape = run.recipe.shape;
  if (run.table->has(fmt::format("prev_{}_0", shape.layers)) ||
      run.table->has(fmt::format("prev_0_{}", shape.heads)))
    return fmt::format("it has more than the experiment's {} layers of {} heads", shape.layers,
                       shape.heads);
  if (Objection objection = run.recipe.text ? object_to_length_on_text(run) : Objection())
    return objection;
  // The trainer measures the heads in a run's last row, however seldom it does in the others.
  if (!use.until && is_measured(*run.table, "prev_0_0") && std::isnan(run["prev_0_0"].back()))
    return fmt::format("it is cut off at step {}, where its heads were not measured",
                       run.last_step());
  return {};
}

Objection object_to_replacing(const Run& run, const Run& twin, const RunUse& use) {
  if (run.recipe.text || run.last_step() >= twin.last_step()) return {};
  if (use.until) {
    if (run.table->has(use.until->column) && use.until->step(*run.table)) return {};
  } else if (run.settled_row() &&
             (run["ce_pred"].back() < kSolvedLoss || twin["ce_pred"].back() >= kSolvedLoss)) {
    return {};
  }
  return fmt::format("it stops at step {}, and {} goes on to step {}", run.last_step(),
                     twin.file.recorded ? "the record's run" : twin.table->source,
                     twin.last_step());
}

Objection object_to_text(const Recipe& given, const Recipe& wanted) {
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

Objection object_to_denser_run(const Run& run) {
  const PlannedModel& model = *find_model("pythia-160m");
  const train::Shape& shape = run.recipe.shape;
  if (shape.layers != model.layers || shape.heads != model.heads)
    return fmt::format("it has {} layers of {} heads, and that model has {} of {}", shape.layers,
                       shape.heads, model.layers, model.heads);
  const std::vector<double>& steps = run["step"];
  if (steps[0] != 0 || steps.back() < kLastDenserStep)
    return fmt::format("it spans steps {} to {}, and that run 0 to {}", steps[0], steps.back(),
                       kLastDenserStep);
  const double formed = train::formation_step(*run.table).value_or(steps.back());
  for (size_t row = 1; row < steps.size() && steps[row] <= formed; ++row) {
    if (steps[row] - steps[row - 1] > kTextInterval)
      return fmt::format("it has no evaluation between steps {} and {}", steps[row - 1],
                         steps[row]);
  }
  return {};
}

}  // namespace qkspec::bench
