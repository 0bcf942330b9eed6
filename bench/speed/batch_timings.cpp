#include "bench/speed/batch_timings.hpp"

#include <cmath>

#include "bench/speed/timing.hpp"
#include "qk/hub/http.hpp"
#include "stats/describe.hpp"
#include "stats/intervals.hpp"

namespace qkspec::bench {
namespace {

// A round gives the median of its timed solves.
void time_solver(benchmark::State& state, BatchTimings& timed, SolverTimings& solver) {
  try {
    if (!timed.batch && timed.unavailable.empty()) timed.batch = timed.workload.load();
  } catch (const hub::Unavailable& error) {
    timed.unavailable = error.what();
  }
  if (!timed.batch) return skip(state, timed.unavailable);
  if (!solver.tried) solver.tried = attempt(*solver.contender, *timed.batch);
  Attempt& tried = *solver.tried;
  std::vector<double> solves;
  // Google Benchmark aborts if a skipped round has not started its loop, and others were timed.
  while (state.KeepRunning()) {
    if (tried.failure.empty())
      solves.push_back(solve_and_check(tried, *solver.contender, *timed.batch));
    if (!tried.failure.empty()) {
      solver.seconds.clear();
      return skip(state, fmt::format("{} on {}: {}", solver.contender->name, timed.workload.name,
                                     tried.failure));
    }
    state.SetIterationTime(solves.back());
  }
  tried.spectra.values = std::vector<std::complex<double>>();
  // Google Benchmark first tries shorter rounds, to settle their length.
  if (solves.size() > solver.solves) solver.seconds.clear();
  solver.solves = solves.size();
  solver.seconds.push_back(stats::median(solves) / static_cast<double>(timed.batch->count()));
  state.counters["us_per_matrix"] = 1e6 * stats::median(solver.seconds);
  state.counters["backward_error"] = tried.backward_error;
  state.counters["handed_over"] = static_cast<double>(tried.spectra.handed_over);
}

stats::Summary time_of(const SolverTimings& solver) {
  return solver.seconds.empty() ? stats::Summary{kMissing} : stats::summarise(solver.seconds);
}

}  // namespace

void enter(BatchTimings& timed, const Contender& contender) {
  SolverTimings& solver = timed.solvers.emplace_back(SolverTimings{&contender});
  register_benchmark(fmt::format("eig/{}/{}", timed.workload.name, contender.name),
                     [&](benchmark::State& state) { time_solver(state, timed, solver); })
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

Table summarise(const std::list<BatchTimings>& batches, double peak) {
  Table table;
  for (const BatchTimings& timed : batches) {
    stats::Summary best{kMissing};
    for (const SolverTimings& solver : timed.solvers) {
      if (solver.contender->role == Role::Peer && !solver.seconds.empty() &&
          !(best.mean <= time_of(solver).mean))
        best = time_of(solver);
    }
    for (const SolverTimings& solver : timed.solvers) {
      if (!solver.tried || !timed.batch) continue;
      const stats::Summary own = time_of(solver);
      const stats::Interval speedup = stats::ratio_interval(best, own);
      const auto order = static_cast<double>(timed.batch->order);
      const double operations = 10 * std::pow(order, 3);  // as an eigenproblem is usually counted
      const double error = solver.tried->backward_error;
      table.append(
          {{"matrices", timed.workload.name},
           {"order", order},
           {"solver", solver.contender->name},
           {"us_per_matrix", 1e6 * own.mean},
           {"speedup", speedup.estimate},
           {"backward_error", std::isfinite(error) ? error : kMissing},
           {"handed_over", static_cast<double>(solver.tried->spectra.handed_over)},
           {"batch", static_cast<double>(timed.batch->count())},
           {"low", speedup.low},
           {"high", speedup.high},
           {"peak_share", operations / own.mean / peak * (solver.contender->single ? 1 : 2)},
           {"failure", solver.tried->failure}});
    }
  }
  return table;
}

}  // namespace qkspec::bench
