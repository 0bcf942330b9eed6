// A solver's calls on one batch. A time counts only if the answer that came with it is right.
#pragma once

#include <set>

#include "bench/speed/contenders.hpp"
#include "qk/table/table.hpp"

namespace qkspec::bench {

struct Attempt {
  TimedSolve timed_solve;
  eig::Spectra spectra;              // the latest answer
  std::set<std::size_t> checked;     // the hashes of the answers that were found right
  double backward_error = kMissing;  // the worst of all answers, in the solver's own ulp
  std::string failure;               // in words; empty while every answer is right
  bool wrong = false;                // it gave an answer, and that is past LAPACK's threshold
};

/// The first call, whose time is not used. `batch` must outlive the result.
Attempt attempt(const Contender& contender, const checkpoint::MatrixBatch& batch);

/// Calls the solver again, and checks its answer off the clock. Returns the call's seconds, which
/// mean nothing if it has set `tried.failure`.
double solve_and_check(Attempt& tried, const Contender& contender,
                       const checkpoint::MatrixBatch& batch);

/// A row for each solver and each hard kind of matrix: its correct digits, and a grade.
Table grade_accuracy(const std::vector<Contender>& contenders);
/// That table as a few lines for each solver.
std::string describe_accuracy(const Table& grades);

}  // namespace qkspec::bench
