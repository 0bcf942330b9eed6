// A fast path for bootstrapping a partial correlation over clusters.
#pragma once

#include <vector>

#include "stats/intervals.hpp"

namespace qkspec::stats {

/// partial_coefficient(x, y, controls, Partial::ResidualRanks) of the chosen rows, as a statistic
/// for cluster_bootstrap(labels, …). The rows must be whole clusters, in any order.
Statistic clustered_partial(Sample labels, Sample x, Sample y, const std::vector<Sample>& controls);

}  // namespace qkspec::stats
