// One batch of matrices, and each solver's times on it.
#pragma once

#include <list>

#include "bench/speed/attempt.hpp"
#include "bench/speed/workloads.hpp"

namespace qkspec::bench {

struct SolverTimings {
  const Contender* contender;
  std::optional<Attempt> tried{};
  std::size_t solves = 0;         // of a round
  std::vector<double> seconds{};  // for a matrix, in each round
};

struct BatchTimings {
  Workload workload;
  std::list<SolverTimings> solvers{};
  std::optional<checkpoint::MatrixBatch> batch{};
  std::string unavailable{};
};

/// Registers a benchmark for this solver in this batch. Both must outlive the run.
void enter(BatchTimings& timed, const Contender& contender);

/// A row for each solver that ran. `peak` is in float32 operations a second.
Table summarise(const std::list<BatchTimings>& batches, double peak);

}  // namespace qkspec::bench
