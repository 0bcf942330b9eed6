#include "bench/speed/heat.hpp"

#include <cmath>

#include "bench/speed/timing.hpp"
#include "qk/hub/http.hpp"
#include "stats/describe.hpp"
#include "stats/intervals.hpp"

namespace qkspec::bench {
namespace {

// A round gives the median of its laps.
void time_entrant(benchmark::State& state, Heat& heat, Entrant& entrant) {
  try {
    if (!heat.batch && heat.unavailable.empty()) heat.batch = heat.workload.load();
  } catch (const hub::Unavailable& error) {
    heat.unavailable = error.what();
  }
  if (!heat.batch) return skip(state, heat.unavailable);
  if (!entrant.tried) entrant.tried = attempt(*entrant.contender, *heat.batch);
  Attempt& tried = *entrant.tried;
  tried.spectra.values = {};
  std::vector<double> laps;
  // Google Benchmark aborts if a skipped round has not started its loop, and others were timed.
  while (state.KeepRunning()) {
    if (tried.failure.empty())
      tried.failure = failure_of([&] { laps.push_back(tried.lap(nullptr)); });
    if (!tried.failure.empty()) {
      entrant.seconds.clear();
      return skip(state, fmt::format("{} on {}: {}", entrant.contender->name, heat.workload.name,
                                     tried.failure));
    }
    state.SetIterationTime(laps.back());
  }
  // Google Benchmark first tries shorter rounds, to settle their length.
  if (laps.size() > entrant.laps) entrant.seconds.clear();
  entrant.laps = laps.size();
  entrant.seconds.push_back(stats::median(laps) / static_cast<double>(heat.batch->count()));
  state.counters["us_per_matrix"] = 1e6 * stats::median(entrant.seconds);
  state.counters["backward_error"] = tried.backward_error;
  state.counters["handed_over"] = static_cast<double>(tried.spectra.handed_over);
}

stats::Summary time_of(const Entrant& entrant) {
  return entrant.seconds.empty() ? stats::Summary{kMissing} : stats::summarise(entrant.seconds);
}

}  // namespace

void enter(Heat& heat, const Contender& contender) {
  Entrant& entrant = heat.entrants.emplace_back(Entrant{&contender});
  register_benchmark(fmt::format("eig/{}/{}", heat.workload.name, contender.name),
                     [&](benchmark::State& state) { time_entrant(state, heat, entrant); })
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

Table summarise(const std::list<Heat>& heats, double peak) {
  Table table;
  for (const Heat& heat : heats) {
    stats::Summary best{kMissing};
    for (const Entrant& entrant : heat.entrants) {
      if (entrant.contender->role == Role::Peer && !entrant.seconds.empty() &&
          !(best.mean <= time_of(entrant).mean))
        best = time_of(entrant);
    }
    for (const Entrant& entrant : heat.entrants) {
      if (!entrant.tried || !heat.batch) continue;
      const stats::Summary own = time_of(entrant);
      const stats::Interval speedup = stats::ratio_interval(best, own);
      const auto order = static_cast<double>(heat.batch->order);
      const double operations = 10 * std::pow(order, 3);  // as an eigenproblem is usually counted
      const double error = entrant.tried->backward_error;
      table.append(
          {{"matrices", heat.workload.name},
           {"order", order},
           {"solver", entrant.contender->name},
           {"us_per_matrix", 1e6 * own.mean},
           {"speedup", speedup.estimate},
           {"backward_error", std::isfinite(error) ? error : kMissing},
           {"handed_over", static_cast<double>(entrant.tried->spectra.handed_over)},
           {"batch", static_cast<double>(heat.batch->count())},
           {"low", speedup.low},
           {"high", speedup.high},
           {"peak_share", operations / own.mean / peak * (entrant.contender->single ? 1 : 2)},
           {"failure", entrant.tried->failure}});
    }
  }
  return table;
}

}  // namespace qkspec::bench
