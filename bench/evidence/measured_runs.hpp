// Our own training runs: for each seed of an arm, the last one given that is admitted.
#pragma once

#include "bench/evidence/shelf.hpp"

namespace qkspec::bench {

class MeasuredRuns {
 public:
  explicit MeasuredRuns(Shelf& shelf);

  std::vector<Run> admitted(const Recipe& arm, const RunUse& use);

 private:
  struct Twin {
    const KeyedTable* part;
    Run run;
    Objection objection;  // whatever a rule reads of it
  };
  using BySeed = std::map<std::uint64_t, std::vector<Twin>>;  // each newest first

  const BySeed& twins_of(const Recipe& arm);
  [[nodiscard]] Objection object_as_copy(const KeyedTable& part, const Run& run) const;
  const Run* first_admitted(std::span<const Twin* const> twins, const RunUse& use);

  Shelf& shelf_;
  std::map<const KeyedTable*, LossCurve> curves_;
  std::map<std::string, BySeed> arms_;
};

}  // namespace qkspec::bench
