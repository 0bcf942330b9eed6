// Keeps rounding from splitting ties. In binary, 0.1 + 0.2 is not 0.3, and a test that counts the
// outcomes "at least as extreme" would then miss some, and give too small a p.
#pragma once

#include <vector>

#include "stats/test.hpp"

namespace qkspec::stats {

/// Makes values equal that differ only by the rounding of arithmetic, as 0.020000000000000018 and
/// 0.019999999999999907 do. They must lie within a few roundings of their operands, agree to 11
/// digits, and be a billion times closer to each other than to any other value. Whole numbers and
/// numbers of under 15 digits never tie with each other. What is left of a cancellation, such as
/// 5.551115123125783e-17, becomes 0. If the `operands` are not given, the values' own last binary
/// places show how large they were.
std::vector<double> join_near_ties(Sample sample, Sample operands = {});

/// a − b, taking each as the shortest decimal that prints it: 0.3 − 0.2 is 0.1.
double decimal_difference(double a, double b);

using Whole = __int128_t;
inline Whole magnitude(Whole value) { return value < 0 ? -value : value; }

/// The values as whole numbers of one unit, with `spare` digits left for their sums. Where some
/// values dwarf all the rest, the empty places between them are cut, which reorders no sums.
std::vector<Whole> to_wholes(Sample values, int spare);

/// How far apart two sums of `terms` of the values may be and still tie, since a computed value
/// such as 1/3 is not the decimal that it prints as. It is under a billionth of the values' usual
/// gap.
Whole rounding_of_sums(std::vector<Whole> values, std::size_t terms);

}  // namespace qkspec::stats
