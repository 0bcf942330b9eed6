// A solver's first, untimed run on a batch, which decides whether it is timed at all.
#pragma once

#include "bench/speed/contenders.hpp"
#include "qk/table/table.hpp"

namespace qkspec::bench {

struct Attempt {
  TimedSolve timed_solve;
  eig::Spectra spectra;
  double backward_error = kMissing;  // in the solver's own ulp
  std::string failure;               // in words; empty if the answer is right
  bool wrong = false;                // it gave an answer, and that is past LAPACK's threshold
};

Attempt attempt(const Contender& contender, const checkpoint::MatrixBatch& batch);

/// Runs `body`, and returns "no answer: " and the cause if the solver fails in it.
std::string failure_of(const std::function<void()>& body);

/// A row for each solver and each hard kind of matrix: its correct digits, and a grade.
Table grade_accuracy(const std::vector<Contender>& contenders);
/// That table as a few lines for each solver.
std::string describe_accuracy(const Table& grades);

}  // namespace qkspec::bench
