// Each solver on the same matrices and threads, with its error checked before it is timed. `make
// bench` interleaves the rounds, so that a busy machine slows all alike. A round gives its median.
#include <algorithm>
#include <cmath>
#include <list>

#include "bench/report/charts.hpp"
#include "bench/report/svg.hpp"
#include "bench/speed/contenders.hpp"
#include "bench/speed/peer.hpp"
#include "bench/speed/timing.hpp"
#include "bench/speed/workloads.hpp"
#include "qk/eig/blas.hpp"
#include "qk/eig/verify.hpp"
#include "qk/hub/http.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/support/error.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/provenance.hpp"
#include "stats/describe.hpp"
#include "stats/intervals.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

struct Entry {
  const Contender* contender;
  Lap lap{};
  std::optional<double> error{};
  std::string failure{};
  size_t handed_over = 0;
  size_t laps = 0;                // of a round
  std::vector<double> seconds{};  // for a matrix, in each round
};

struct Heat {
  Workload workload;
  std::list<Entry> entries{};
  std::optional<checkpoint::MatrixBatch> batch{};
  std::string unavailable{};
};

// Checking costs far more than solving, so it takes as many matrices as about a second allows.
void verify(Entry& entry, const checkpoint::MatrixBatch& batch) {
  const size_t size = batch.order * batch.order;
  try {
    entry.lap = entry.contender->prepare(batch);
    eig::Spectra spectra;
    entry.lap(&spectra);
    entry.handed_over = spectra.handed_over;
    entry.error = 0;
    const size_t stride = 1 + batch.values.size() * (batch.order + 100) / 5'000'000;
    for (size_t i = 0; i < batch.count(); i += stride) {
      entry.error = std::max(
          *entry.error,
          eig::backward_error(std::span(batch.values).subspan(i * size, size), spectra.of(i)));
    }
    if (entry.contender->single) *entry.error *= 0x1p-29;  // in its own ulp
  } catch (const eig::MatrixError& error) {
    entry.failure = error.what();
  }
}

void time_entry(benchmark::State& state, Heat& heat, Entry& entry) {
  try {
    if (!heat.batch && heat.unavailable.empty()) heat.batch = heat.workload.load();
  } catch (const hub::Unavailable& error) {
    heat.unavailable = error.what();
  }
  if (!heat.batch) return skip(state, heat.unavailable);
  if (!entry.error && entry.failure.empty()) verify(entry, *heat.batch);
  if (!entry.error) return skip(state, heat.workload.name + ": " + entry.failure);
  const auto count = static_cast<double>(heat.batch->count());
  std::vector<double> laps;
  while (state.KeepRunning()) state.SetIterationTime(laps.emplace_back(entry.lap(nullptr)));
  // Google Benchmark first tries shorter rounds, to settle their length.
  if (laps.size() > entry.laps) entry.seconds.clear();
  entry.laps = laps.size();
  entry.seconds.push_back(stats::median(laps) / count);
  state.counters["us_per_matrix"] = 1e6 * stats::median(entry.seconds);
  if (std::isfinite(*entry.error)) state.counters["backward_error"] = *entry.error;
  state.counters["handed_over"] = static_cast<double>(entry.handed_over);
}

// `peak` is in float32 operations a second. An eigenproblem is counted as 10n³ of them.
Table summarise(const std::list<Heat>& heats, double peak) {
  Table table;
  for (const Heat& heat : heats) {
    std::optional<stats::Summary> best;
    for (const Entry& entry : heat.entries) {
      if (entry.contender->is_peer() && !entry.seconds.empty() &&
          (!best || stats::mean(entry.seconds) < best->mean))
        best = stats::summarise(entry.seconds);
    }
    for (const Entry& entry : heat.entries) {
      if (entry.seconds.empty()) continue;
      const stats::Summary own = stats::summarise(entry.seconds);
      const stats::Interval speedup =
          stats::ratio_interval(best.value_or(stats::Summary{kMissing}), own);
      const auto order = static_cast<double>(heat.batch->order);
      table.append({{"matrices", heat.workload.name},
                    {"order", order},
                    {"solver", entry.contender->name},
                    {"us_per_matrix", 1e6 * own.mean},
                    {"speedup", speedup.estimate},
                    {"backward_error", entry.error.value_or(kMissing)},
                    {"handed_over", static_cast<double>(entry.handed_over)},
                    {"batch", static_cast<double>(heat.batch->count())},
                    {"low", speedup.low},
                    {"high", speedup.high},
                    {"peak_share", 10 * std::pow(order, 3) / own.mean / peak *
                                       (entry.contender->single ? 1 : 2)}});
    }
  }
  return table;
}

void add_usual_heats(std::list<Heat>& heats) {
  for (const size_t order : {2, 3, 4, 6, 8, 16, 32, 64, 96, 128, 256})
    heats.push_back({gaussian_cores(order)});
  for (const size_t order : {4, 16}) heats.push_back({companions(order)});
  heats.push_back({symmetric_cores(64)});
  heats.push_back({model_cores("gpt2", "openai-community/gpt2")});
  for (const size_t count : {1, 10, 100, 100'000}) heats.push_back({gaussian_cores(4, count)});
  for (const size_t count : {1, 10}) heats.push_back({gaussian_cores(32, count)});
  heats.push_back({dense_operator()});
}

int run(const Arguments& arguments) {
  if (!arguments.has("threads")) set_threads(1);
  choose_instruction_set(arguments);
  std::list<Heat> heats;
  for (const std::string& path : arguments.operands) heats.push_back({user_batch(path)});
  for (const std::string& model : arguments.all("model"))
    heats.push_back({model_cores(Path(model).filename(), model)});
  if (heats.empty()) add_usual_heats(heats);
  Paths outputs = arguments.output() ? table_paths(*arguments.output()) : Paths();
  if (const auto plot = arguments.text("plot")) outputs.emplace_back(*plot);
  require_writable(outputs, {arguments.operands.begin(), arguments.operands.end()});
  const eig::OneBlasThread alone;
  const std::vector<Contender> all = contenders(arguments);
  const double peak = 1e9 * kernels::measure_fma_peak(0.2);
  for (Heat& heat : heats) {
    for (const Contender& contender : all) {
      if (heat.workload.name == dense_operator().name && contender.name != "lapack") continue;
      Entry& entry = heat.entries.emplace_back(Entry{&contender});
      register_benchmark(fmt::format("eig/{}/{}", heat.workload.name, contender.name),
                         [&](benchmark::State& state) { time_entry(state, heat, entry); })
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
  run_and_summarise(
      arguments,
      "Eigenvalues. Speed-up is over the fastest peer in float64, with its 95% interval; "
      "error is in n*ulp*|A|, and LAPACK's tests allow 20",
      [&] { return summarise(heats, peak); });
  const Table table = summarise(heats, peak);
  if (const auto path = arguments.text("plot"); path && table.rows() > 0)
    write_file(*path, to_svg(solver_race(table)));
  for (size_t row = 0; row < table.rows(); ++row) {
    if (table.text("solver", row).starts_with("batched") &&
        table.numbers("backward_error")[row] >= eig::kErrorThreshold) {
      warn("the batched solver's error is past LAPACK's threshold on " +
           table.text("matrices", row));
      return 1;
    }
  }
  return 0;
}

}  // namespace
}  // namespace qkspec::bench

int main(int argc, char** argv) {
  using namespace qkspec::bench;
  return qkspec::run_main([&] {
    return benchmark_main(
        argc, argv,
        {"bench-eigen",
         "Times the eigenvalue solvers on Gaussian, companion and real matrices, or on your own batches.",
         "[FILE.npy...]",
         0,
         SIZE_MAX,
         with_speed_options({{"model", "MODEL", "time this model's cores; may be repeated", true},
                             {"plot", "FILE.svg", "draw the comparison"},
                             Peer::option()}),
         {"--table --benchmark_repetitions=9 --benchmark_enable_random_interleaving=true",
          "cores.npy --table --plot cores.svg"},
         run});
  });
}
