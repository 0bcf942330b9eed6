// When a run counts as having formed induction.
#pragma once

#include <cmath>
#include <optional>

#include "qk/table/table.hpp"
#include "qk/train/shape.hpp"

namespace qkspec::train {

/// (ln 64 + 0.15)/2, half way from chance to solved.
inline constexpr double kFormationLoss = 2.1544415416798357;
inline constexpr std::size_t kPaperInterval = 100;

struct FormationRule {
  std::size_t interval = 1;  // only evaluations on this grid of steps count
  double threshold = kFormationLoss;
  const char* column = "ce_pred";
  bool rises = false;

  /// The first step of a run table at which the column is past the threshold.
  [[nodiscard]] std::optional<double> step(const Table& run) const {
    const std::vector<double>& steps = run.numbers("step");
    const std::vector<double>& values = run.numbers(column);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if ((rises ? values[i] > threshold : values[i] < threshold) &&
          std::fmod(steps[i], static_cast<double>(interval)) == 0)
        return steps[i];
    }
    return std::nullopt;
  }
};

inline constexpr FormationRule kPaperFormation{kPaperInterval};

/// On text, induction has formed once both hold. The first alone can be met with no induction head.
inline constexpr double kFormationIclScore = -1;
inline constexpr double kFormationInd = 0.25;

/// The first step at which a run has formed induction, whether it learns text or the paper's task.
std::optional<double> formation_step(const Table& run);
/// The same for a table that does not state its shape.
std::optional<double> formation_step(const Table& run, const Shape& shape);

}  // namespace qkspec::train
