// When a run's eventual previous-token head shows each thing, in steps.
#pragma once

#include "bench/evidence/measurements.hpp"

namespace qkspec::bench {

/// The percentile at which a head stands out from the others.
inline constexpr double kStandsOut = 0.9;

struct Onset {
  /// The evaluation from which its percentile stays at 0.9 or more until formation. Step 0 counts
  /// as the first evaluation after it, and no such evaluation as formation.
  double by_rank = kMissing;
  /// The first with half of its change from step 0 to formation.
  double half_way = kMissing;
  /// Whether it stands out at formation. If not, `by_rank` is no onset that was seen.
  bool stands_out = false;
};

struct Onsets {
  double formation = kMissing;
  Onset phase;
  Onset prev;
  Onset d_head;
  /// The first step at which its `prev` reaches 0.5, if it ever does.
  double attends = kMissing;
};

/// Nothing if induction does not form after step 0.
std::optional<Onsets> onsets_of(const Run& run);

}  // namespace qkspec::bench
