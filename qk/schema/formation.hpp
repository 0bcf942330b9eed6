// When a training run counts as having formed induction.
#pragma once

#include <optional>

#include "qk/schema/tables.hpp"

namespace qkspec::schema {

enum class Comparison { Below, AtMost, Above, AtLeast };

/// A test of one column of a run table.
struct Condition {
  const char* name;
  Comparison comparison;
  double level;

  [[nodiscard]] bool holds(double value) const;
  /// Such as "ce_pred < 0.5".
  [[nodiscard]] std::string describe() const;
};

/// A run has formed at its first evaluation that meets the condition, or both conditions.
struct FormationRule {
  Condition condition;
  std::size_t interval = 1;  // only evaluations on this grid of steps count
  std::optional<Condition> also{};

  /// Nothing if the run never forms.
  [[nodiscard]] std::optional<double> step(const Table& run) const;
};

/// The number of symbols in the paper's task.
inline constexpr std::size_t kPaperSymbols = 64;
/// (ln 64 + 0.15)/2, which is half way from chance to solved.
inline constexpr double kFormationLoss = 2.1544415416798357;
/// The steps between the paper's evaluations.
inline constexpr std::size_t kPaperInterval = 100;

constexpr FormationRule loss_below(double level, std::size_t interval = 1) {
  return {{column::kCePred, Comparison::Below, level}, interval};
}
inline constexpr FormationRule kPaperFormation = loss_below(kFormationLoss, kPaperInterval);

/// On text both of these must hold, since a model can meet the first with no induction head.
inline constexpr Condition kLearnsFromContext{column::kIclScore, Comparison::AtMost, -1};
inline constexpr Condition kHasInductionHead{column::kIndBest, Comparison::AtLeast,
                                             kLeastAttention};
inline constexpr FormationRule kTextFormation{kLearnsFromContext, 1, kHasInductionHead};

/// The first step at which a run has formed induction, whether it learns text or the paper's task.
/// The number of symbols need be given only for a table that does not yet state it.
std::optional<double> formation_step(const Table& run, std::optional<std::size_t> symbols = {});

/// In a table of formation steps, a run that never formed has infinity. The tables of earlier
/// releases have an empty cell there, which this fills in. Any other table is left as it is.
void fill_unformed_steps(Table& table);

}  // namespace qkspec::schema
