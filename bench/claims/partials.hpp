// The partial correlation of D_head with `prev`, which two claims resample.
#pragma once

#include "bench/harness/inputs.hpp"
#include "stats/correlation.hpp"
#include "stats/intervals.hpp"

namespace qkspec::bench::claims {

/// partial(D_head, prev | controls) over chosen heads. It refers to `model`.
stats::Statistic d_head_partial(const Model& model, const std::vector<std::string>& controls,
                                stats::Partial kind = stats::Partial::ResidualRanks);

}  // namespace qkspec::bench::claims
