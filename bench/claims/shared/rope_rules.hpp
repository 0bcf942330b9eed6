// The rules for RoPE models, which both a claim of the paper's and `new-models` apply.
#pragma once

#include "bench/evidence/measurements.hpp"
#include "bench/harness/checks.hpp"
#include "stats/correlation.hpp"

namespace qkspec::bench::claims {

/// The largest dInd_rope is a rise, on a top-2 head by `prev`. Returns that head's rank by `prev`.
double check_phase_ablation(Checks& checks, const ScannedModel& model);

/// Under RoPE, partial(D_head, prev | dir_frac) has a 95% interval above 0. Returns the interval, a
/// percentile bootstrap over whole layers, for any model.
stats::Interval check_incremental_validity(Checks& checks, const ScannedModel& model);

/// In each model rope_imag_frac correlates with `prev`, at q < 0.05 over these models, and the
/// attenuation is over 25%.
void check_phase_attenuation(Checks& checks, const std::vector<ScannedModel>& models);

/// The share of that partial that goes with rope_imag_frac and freq_centroid.
double attenuation(const ScannedModel& model, stats::Partial kind);
stats::Interval attenuation_interval(const ScannedModel& model);

}  // namespace qkspec::bench::claims
