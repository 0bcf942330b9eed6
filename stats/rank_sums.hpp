// The exact distribution of the sum of `group` ranks that are chosen at random. Ranks are centred
// on their mean, and may be tied.
#pragma once

#include <vector>

#include "stats/test.hpp"

namespace qkspec::stats {

/// Pairs of a sum and a number in proportion to its chance. Empty if counting would take long.
using RankSums = std::vector<std::pair<double, double>>;
/// Each different rank, rising, and how many values have it.
using Ties = std::vector<std::pair<double, std::size_t>>;

/// The number of ways to choose k of n.
double choose(std::size_t n, std::size_t k);

Ties ties_of(Sample ranks);

/// Counts only the two tails, from ±`deviation` outwards, and lumps all other sums at 0. So the
/// smaller the p, the less it costs. It gives up if a tail would take more than `most_steps`.
RankSums count_tails(Sample ranks, std::size_t group, double deviation, double most_steps);

/// Counts a tie at a time, which is quick at any size if there are few different values, or if one
/// of them is nearly all the data.
RankSums weigh_ties(const Ties& ties, std::size_t n, std::size_t group);

}  // namespace qkspec::stats
