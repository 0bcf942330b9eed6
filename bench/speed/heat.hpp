// One batch of matrices, and each solver's times on it.
#pragma once

#include <list>

#include "bench/speed/attempt.hpp"
#include "bench/speed/workloads.hpp"

namespace qkspec::bench {

struct Entrant {
  const Contender* contender;
  std::optional<Attempt> tried{};
  std::size_t laps = 0;           // of a round
  std::vector<double> seconds{};  // for a matrix, in each round
};

struct Heat {
  Workload workload;
  std::list<Entrant> entrants{};
  std::optional<checkpoint::MatrixBatch> batch{};
  std::string unavailable{};
};

/// Registers a benchmark for this solver in this heat. Both must outlive the run.
void enter(Heat& heat, const Contender& contender);

/// A row for each entrant that ran. `peak` is in float32 operations a second.
Table summarise(const std::list<Heat>& heats, double peak);

}  // namespace qkspec::bench
