// When the runs of an arm formed induction, and how much later one arm did so than another.
#pragma once

#include "bench/evidence/measurements.hpp"
#include "stats/intervals.hpp"

namespace qkspec::bench {

struct Formation {
  /// A run that never formed has its last step, which is then a lower bound.
  struct Point {
    std::uint64_t seed;
    double step;
    bool formed;
  };
  Recipe arm;
  std::vector<Point> runs{};

  [[nodiscard]] std::vector<double> steps() const;
  /// The steps for a rank test, in which the runs that never formed tie last.
  [[nodiscard]] std::vector<double> ranked() const;
  [[nodiscard]] std::size_t unformed() const;
  [[nodiscard]] stats::Summary summary() const { return stats::summarise(steps()); }
  /// The geometric mean of the steps, which is a lower bound if a run never formed.
  [[nodiscard]] double typical_step() const;
};

/// Several arms, in the order in which they were added.
struct Formations : std::vector<Formation> {
  /// Adds a run to its arm, and the arm if it is new.
  void add(const Recipe& run, double step, bool formed);
  /// An arm that has no run gives an empty formation.
  [[nodiscard]] Formation of(const Recipe& arm) const;
};

/// Without a rule, each run is read by the usual one for its data, at every evaluation.
Formations formations_of(const std::vector<Run>& runs,
                         const std::optional<schema::FormationRule>& rule = {});

/// The mean formation step of a constrained arm over that of a free one.
struct Ratio {
  stats::Summary slow;
  stats::Summary free;
  bool may_be_larger = false;   // a constrained run never formed, so this is a lower bound
  bool may_be_smaller = false;  // a free run never formed, so nothing is known

  /// With its 95% interval, as if every run had formed at its last step.
  [[nodiscard]] stats::Interval interval() const { return stats::ratio_interval(slow, free); }
  /// What a reader is shown, which has no interval unless every run formed.
  [[nodiscard]] stats::Interval shown() const;
  /// "2.6×", "at least 3.9×" or "by an unknown factor".
  [[nodiscard]] std::string words() const;
};
Ratio ratio_of(const Formation& slow, const Formation& free);

}  // namespace qkspec::bench
