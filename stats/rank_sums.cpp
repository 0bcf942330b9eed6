#include "stats/rank_sums.hpp"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <cmath>
#include <map>
#include <numeric>

namespace qkspec::stats {
namespace {

using std::size_t;

// Adds the sums of one tail to `sums`: the lower one for `sign` 1, and the upper one for −1. The
// tail's furthest sum is always among them. Returns false if that would take too long.
bool count_tail(Sample ranks, size_t group, double sign, double deviation, double most_steps,
                RankSums& sums) {
  constexpr size_t kMostCounters = 20'000'000;
  // Twice a rank's distance from the lowest is a whole number, and so can be an index.
  double lowest = 0;
  for (const double rank : ranks) lowest = std::min(lowest, sign * rank);
  std::vector<size_t> scores;
  for (const double rank : ranks) scores.push_back(static_cast<size_t>(2 * (sign * rank - lowest)));
  std::ranges::sort(scores);
  if (scores.back() == 0) return true;
  std::vector<size_t> least(group + 1);  // the least sum of k scores
  std::partial_sum(scores.data(), scores.data() + group, least.begin() + 1);
  const double origin = static_cast<double>(group) * lowest;
  const double reach = 2 * (-std::max(std::abs(deviation), 0.5) - origin);
  const size_t most = std::max(least[group], static_cast<size_t>(std::max(reach, 0.0)));
  if (group * most > kMostCounters) return false;

  // Calls step(k, score, first, end) where a score can be the k-th one chosen, after a sum from
  // `first` to before `end`. The scores that follow it are at least as large.
  const auto for_each_step = [&](auto step) {
    for (size_t i = 0; i < scores.size() && scores[i] <= most; ++i) {
      for (size_t k = std::min(i + 1, group); k > 0 && k + scores.size() > group + i; --k) {
        const size_t to_come = (group - k + 1) * scores[i];
        if (least[k - 1] + to_come > most) break;
        step(k, scores[i], least[k - 1], std::min((k - 1) * scores[i], most - to_come) + 1);
      }
    }
  };
  size_t steps = 0;
  for_each_step([&](size_t, size_t, size_t first, size_t end) { steps += end - first; });
  if (static_cast<double>(steps) > most_steps) return false;

  // ways[k][s] counts the choices of k scores with the sum s.
  std::vector<std::vector<double>> ways(group + 1, std::vector<double>(most + 1));
  ways[0][0] = 1;
  for_each_step([&](size_t k, size_t score, size_t first, size_t end) {
    for (size_t s = first; s < end; ++s) ways[k][s + score] += ways[k - 1][s];
  });
  for (size_t s = 0; s <= most; ++s) {
    if (ways[group][s] > 0)
      sums.emplace_back(sign * (origin + static_cast<double>(s) / 2), ways[group][s]);
  }
  return true;
}

}  // namespace

double choose(size_t n, size_t k) {
  double ways = 1;
  for (size_t i = 1; i <= k; ++i)
    ways = ways * static_cast<double>(n - k + i) / static_cast<double>(i);
  return ways;
}

Ties ties_of(Sample ranks) {
  std::vector<double> sorted(ranks.begin(), ranks.end());
  std::ranges::sort(sorted);
  Ties ties;
  for (const double rank : sorted) {
    if (ties.empty() || ties.back().first != rank) ties.emplace_back(rank, 0);
    ++ties.back().second;
  }
  return ties;
}

RankSums count_tails(Sample ranks, size_t group, double deviation, double most_steps) {
  double rest = choose(ranks.size(), group);
  RankSums sums;
  if (rest > 1e300 || !count_tail(ranks, group, 1, deviation, most_steps, sums) ||
      !count_tail(ranks, group, -1, deviation, most_steps, sums))
    return {};
  for (const auto& [sum, ways] : sums) rest -= ways;
  if (rest > 0) sums.emplace_back(0, rest);
  return sums;
}

// Each value joins the group with the same chance, and the outcomes of the right size are kept.
RankSums weigh_ties(const Ties& ties, size_t n, size_t group) {
  constexpr size_t kMostTies = 100;
  constexpr size_t kMostTieSteps = 500'000;
  if (ties.size() > kMostTies) return {};
  const auto chance = [&](size_t size, size_t taken) {
    return pdf(boost::math::binomial(static_cast<double>(size),
                                     static_cast<double>(group) / static_cast<double>(n)),
               static_cast<double>(taken));
  };
  const auto largest = std::ranges::max_element(ties, {}, &Ties::value_type::second);
  std::map<std::pair<size_t, double>, double> states{{{0, 0}, 1}};  // by count and sum
  size_t steps = 0;
  for (const auto& [rank, size] : ties) {
    if (rank == largest->first) continue;
    steps += states.size() * (std::min(size, group) + 1);
    if (steps > kMostTieSteps) return {};
    decltype(states) next;
    for (size_t taken = 0; taken <= std::min(size, group); ++taken) {
      const double weight = chance(size, taken);
      for (const auto& [state, before] : states) {
        if (state.first + taken <= group)
          next[{state.first + taken, state.second + static_cast<double>(taken) * rank}] +=
              before * weight;
      }
    }
    states.swap(next);
  }
  RankSums sums;
  for (const auto& [state, before] : states) {
    if (const size_t rest = group - state.first; rest <= largest->second)
      sums.emplace_back(state.second + static_cast<double>(rest) * largest->first,
                        before * chance(largest->second, rest));
  }
  return sums;
}

}  // namespace qkspec::stats
