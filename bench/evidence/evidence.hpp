#pragma once

#include "bench/evidence/measurements.hpp"

namespace qkspec::bench {

/// What a claim's rule reads: the tables that meet its needs, in the order of those needs.
struct Evidence {
  EvidenceKind kind = EvidenceKind::Own;
  Models models{};
  /// The eventual previous-token head of each model that has checkpoints.
  std::vector<HeadHistory> series{};
  std::vector<Untrained> untrained{};
  std::vector<Run> all_runs{};
  /// The arms that the needs name, whether or not they have a run.
  Arms arms{};
  /// The author's tables that the needs ask to have beside ours, if they are at hand.
  Models authors_models{};
  std::vector<Run> authors_runs{};

  /// An arm's runs, by seed. Replayed evidence gives those on the paper's streams. Fails if the
  /// claim's needs do not name the arm.
  [[nodiscard]] std::vector<Run> runs(const Recipe& arm, Seeds seeds = kAnySeed) const;
  [[nodiscard]] std::vector<Run> runs(std::span<const Recipe> several,
                                      Seeds seeds = kAnySeed) const;
  /// The author's run for each of these that replays one.
  [[nodiscard]] std::vector<Run> originals_of(const std::vector<Run>& replays) const;
  /// With each run that was trained just now in the place of its recorded one.
  [[nodiscard]] Evidence with_live_runs() const;
  [[nodiscard]] Evidence without_seed(std::uint64_t seed) const;
};

/// Why a claim cannot be judged at all.
struct Lack {
  enum class Cause {
    NotMeasured,
    AuthorsTableMissing,
    WrongEvidence,  // no table of this kind of evidence could ever decide it
  };
  Cause cause;
  std::string words;
};

}  // namespace qkspec::bench
