// A stack's fingerprint in numbers: where its top previous-token heads rank among all of its heads,
// how easily chance would give that, and how far other probes could change it. Each function takes
// the heads table of one stack.
#pragma once

#include "qk/schema/tables.hpp"
#include "qk/support/names.hpp"

namespace qkspec::schema {

/// How many of a model's top previous-token heads a score reads, as the paper's does.
inline constexpr std::size_t kTopHeads = 5;

/// The side that a score is on: under 1/3, between, or over 2/3.
enum class Third { Low, Middle, High };
inline constexpr Names<Third, 3> kThirds{"side", {"low", "middle", "high"}};
Third third_of(double score);

/// The number of probes on which attention was measured.
double probe_count(const Table& heads);

/// Each head's percentile by a measure. A head whose operator is zero has a size but no rotation,
/// and gets neither rank, so that both scores are of the same heads.
std::vector<double> head_ranks(const Table& heads, std::string_view measure);
/// The rows of the top heads, from the highest `prev` down.
std::vector<std::size_t> scored_rows(const Table& heads);

struct HeadScore {
  double score = kMissing;  // the median rank of the top heads
  /// The exact chances that as many heads, drawn at random, have a median so high, or so low.
  double as_high = kMissing;
  double as_low = kMissing;
  /// The least and the greatest score, were heads to swap that the probes cannot tell apart.
  double least = kMissing;
  double greatest = kMissing;
  /// Unset if the score says nothing: the stack has no previous-token head, or too few others.
  std::optional<Third> side{};

  [[nodiscard]] bool in_doubt() const { return side && third_of(least) != third_of(greatest); }
};
/// Heads are told apart if their `prev` differs by more than so many standard errors.
HeadScore head_score(const Table& heads, std::string_view measure, double errors = 2);

/// Whether a call within one standard error decides the side by rotation or by size, or whether
/// there is a side at all.
bool needs_more_probes(const Table& heads);

}  // namespace qkspec::schema
