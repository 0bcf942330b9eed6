#include "qk/schema/fingerprint.hpp"

#include <algorithm>
#include <cmath>

#include "qk/support/probes.hpp"
#include "stats/describe.hpp"

namespace qkspec::schema {
namespace {

std::vector<std::size_t> rows_with_rank(const Table& heads) {
  std::vector<std::size_t> rows = ranked_by(heads.numbers(column::kPrev));
  const std::vector<double>& rotation = heads.numbers(column::kDHead);
  std::erase_if(rows, [&](std::size_t row) { return std::isnan(rotation[row]); });
  return rows;
}

// The standard error of the difference between two heads' `prev`. On 4 probes, the top ten heads of
// twelve recorded models are off from their 200 probes' mean by 0.014 (root mean square), and a
// difference therefore by 0.02.
double error_of_difference(const Table& heads) { return 0.04 / std::sqrt(probe_count(heads)); }

double ways_to_choose(double from, std::size_t count) {
  double ways = 1;
  for (std::size_t i = 0; i < count; ++i)
    ways = ways * (from - static_cast<double>(i)) / static_cast<double>(i + 1);
  return ways;
}

// The median of five heads is among some marked ones at an end of the ranking exactly when three
// or more of the five are marked, which is a tail of the hypergeometric distribution.
double chance_of_majority(double marked, double all) {
  static_assert(kTopHeads % 2 == 1);
  double ways = 0;
  for (std::size_t hits = kTopHeads / 2 + 1; hits <= kTopHeads; ++hits)
    ways += ways_to_choose(marked, hits) * ways_to_choose(all - marked, kTopHeads - hits);
  return std::clamp(ways / ways_to_choose(all, kTopHeads), 0.0, 1.0);
}

// Both lists go from the highest `prev` down. Five heads could be the top ones if no other is more
// than `margin` above the last of them; for each such last head, the extremes are tried.
void find_range(HeadScore& found, const std::vector<double>& prev, const std::vector<double>& ranks,
                double margin) {
  const auto sure_above = [&](std::size_t last) {
    return std::ranges::count_if(prev, [&](double value) { return value > prev[last] + margin; });
  };
  constexpr auto kTop = static_cast<std::ptrdiff_t>(kTopHeads);
  for (std::size_t last = kTopHeads; last < prev.size() && sure_above(last) < kTop; ++last) {
    std::vector<double> some(ranks.begin(), ranks.begin() + static_cast<std::ptrdiff_t>(last) + 1);
    const auto open = some.begin() + sure_above(last);
    std::sort(open, some.end());
    found.least = std::min(found.least, stats::median(std::span(some).first(kTopHeads)));
    std::reverse(open, some.end());
    found.greatest = std::max(found.greatest, stats::median(std::span(some).first(kTopHeads)));
  }
}

}  // namespace

Third third_of(double score) {
  return score > 2.0 / 3 ? Third::High : score < 1.0 / 3 ? Third::Low : Third::Middle;
}

double probe_count(const Table& heads) {
  const double stated = heads.has("probes") ? heads.numbers("probes")[0] : kMissing;
  return stated > 0 ? stated : kProbes;
}

std::vector<double> head_ranks(const Table& heads, std::string_view measure) {
  std::vector<double> values(heads.rows(), kMissing);
  const std::vector<double>& measured = heads.numbers(measure);
  for (const std::size_t row : rows_with_rank(heads)) values[row] = measured[row];
  return percentiles(values);
}

std::vector<std::size_t> scored_rows(const Table& heads) {
  std::vector<std::size_t> rows = rows_with_rank(heads);
  rows.resize(std::min(rows.size(), kTopHeads));
  return rows;
}

HeadScore head_score(const Table& heads, std::string_view measure, double errors) {
  const std::vector<double> by_row = head_ranks(heads, measure);
  std::vector<double> prev;
  std::vector<double> ranks;
  for (const std::size_t row : rows_with_rank(heads)) {
    if (std::isnan(by_row[row])) continue;
    prev.push_back(heads.numbers(column::kPrev)[row]);
    ranks.push_back(by_row[row]);
  }
  if (ranks.empty()) return {};
  const double score = stats::median(std::span(ranks).first(std::min(ranks.size(), kTopHeads)));
  HeadScore found{score, 1, 1, score, score};
  if (ranks.size() <= kTopHeads) return found;
  const auto chance = [&](auto beyond) {
    return chance_of_majority(static_cast<double>(std::ranges::count_if(ranks, beyond)),
                              static_cast<double>(ranks.size()));
  };
  found.as_high = chance([&](double rank) { return rank >= score; });
  found.as_low = chance([&](double rank) { return rank <= score; });
  if (!(prev[0] >= kLeastAttention)) return found;
  found.side = third_of(score);
  find_range(found, prev, ranks, errors * error_of_difference(heads));
  return found;
}

bool needs_more_probes(const Table& heads) {
  const double most = stats::maximum(heads.numbers(column::kPrev));
  return std::abs(most - kLeastAttention) < error_of_difference(heads) ||
         head_score(heads, column::kDHead, 1).in_doubt() ||
         head_score(heads, column::kSpectralRadius, 1).in_doubt();
}

}  // namespace qkspec::schema
