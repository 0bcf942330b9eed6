// The rules about scanned models that several claims apply.
#pragma once

#include "bench/harness/claim.hpp"
#include "bench/report/fingerprint.hpp"
#include "stats/correlation.hpp"

namespace qkspec::bench::claims {

/// Values of two groups, of which a rule expects one to lie above the other.
struct Groups {
  std::vector<double> high;
  std::vector<double> low;

  void add(bool is_high, double value) { (is_high ? high : low).push_back(value); }
  [[nodiscard]] bool has_both() const { return !high.empty() && !low.empty(); }
  /// From the top of the low group up to the bottom of the high one. NaN if one is empty.
  [[nodiscard]] double gap() const;
  /// The exact permutation test that the high group's mean is the greater, or the lesser.
  [[nodiscard]] stats::TestResult test(stats::Alternative way = stats::Alternative::Greater) const;
};

/// Each model's score by its top k heads, and the mean score of each family on each side.
struct Scores {
  Groups models;
  Groups families;
};
Scores score_models(const Models& models, std::size_t k, std::string_view measure,
                    bool (*is_high)(const ScannedModel&));
inline bool with_rope(const ScannedModel& model) { return model.rotary(); }
/// Checks that the families differ with p < 0.05, and returns that p.
double check_families(Checks& checks, const Scores& scores);
/// A model with two stacks counts once.
std::size_t count_models(const Models& stacks);
/// Adds each model's score to the opening picture, and names those that are near the middle.
void plot_scores(Checks& checks, const Models& models, std::string_view measure, Whose whose);

/// The rank by `prev` of the head with the largest dInd_rope.
double prev_rank_of_largest_effect(const ScannedModel& model);
/// The largest dInd_rope is a rise, on a top-2 head by `prev`.
Decision check_phase_ablation(Checks& checks, const ScannedModel& model);

/// partial(D_head, prev | dir_frac), with a percentile bootstrap over whole layers.
stats::Interval d_head_partial_interval(const ScannedModel& model);
/// That interval lies above 0.
Decision check_incremental_validity(Checks& checks, const ScannedModel& model,
                                    const stats::Interval& partial);

/// In each model rope_imag_frac correlates with `prev`, at q < 0.05 over these models, and the
/// attenuation is over 25%. Returns the decision for each.
std::vector<Decision> check_phase_attenuation(Checks& checks, const Models& models);

/// The share of that partial that goes with rope_imag_frac and freq_centroid.
double attenuation(const ScannedModel& model, stats::Partial kind);
stats::Interval attenuation_interval(const ScannedModel& model);

/// Whether some heads were only screened, on fewer sequences than others.
bool screened(const ScannedModel& model, const std::string& effect);

/// Checks one head's effect against the printed "<prefix>loss before" and "<prefix>loss after".
/// The author's tables hold only the rise, which carries the rounding of both.
void rise_figures(Checks& checks, const std::string& prefix, const ScannedModel& model,
                  const std::string& effect, std::size_t row);

}  // namespace qkspec::bench::claims
