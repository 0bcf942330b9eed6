// How much later than a baseline each other arm forms induction, on runs that are paired by seed.
//
// Each seed gives the logarithm of the ratio of its two steps. The ratio is their mean, with
// Student's interval. The p is two-sided, by flipping their signs, and Benjamini–Hochberg corrects
// it over the arms. Both runs of a pair are first cut off at the earlier of their limits on steps.
// Under no effect a pair is then as likely to point either way, whether or not its runs formed.
#pragma once

#include "bench/evidence/formation.hpp"

namespace qkspec::bench {

struct ComparedArm {
  std::string value;    // of the option in which the arms differ
  Formation formation;  // by rising seed, at steps above 0
  /// For each run, the step at which it was stopped, or would have been had it not formed.
  std::vector<double> limits{};
};

enum class Direction { Slower, Faster, Undecided };
inline constexpr Names<Direction, 3> kDirections{"answer", {"slower", "faster", "undecided"}};

/// What a ratio is when runs were cut off: in the arm, in the baseline, or in both.
enum class RatioBound { Lower, Upper, Both };
inline constexpr Names<RatioBound, 3> kRatioBounds{"bound", {"lower", "upper", "both"}};

struct Contrast {
  std::string value;
  std::vector<double> logs{};                                // of each seed's ratio, after the cut
  std::map<double, std::vector<std::uint64_t>> seeds_cut{};  // by the step at which they were cut
  /// If every run formed, the ratio needs no cut. A bound has no ends, and Both has no estimate.
  stats::Interval ratio{kMissing, kMissing, kMissing, ""};
  std::optional<RatioBound> bound{};
  double p = 1;
  bool exact = true;  // and not from random flips, which very many seeds need
  double q = 1;
  Direction answer = Direction::Undecided;
};

/// A contrast for each arm after the first, which is the baseline. All have the same seeds.
std::vector<Contrast> contrasts_of(const std::vector<ComparedArm>& arms);

inline constexpr std::size_t kMostSeedsAdvised = 1000;
/// About how many seeds would decide a contrast four times in five, if the effect is as it looks
/// and the other arms have none. Nothing if it would take more than kMostSeedsAdvised.
std::optional<std::size_t> seeds_to_decide(const Contrast& contrast, std::size_t contrasts);

}  // namespace qkspec::bench
