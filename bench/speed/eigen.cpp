// Each solver on the same matrices and on one thread, with its error checked before it is timed.
// `make bench` interleaves the rounds, so that a busy machine slows all alike; figures are medians.
#include <algorithm>
#include <cmath>
#include <list>

#include "bench/report/charts.hpp"
#include "bench/report/svg.hpp"
#include "bench/speed/contenders.hpp"
#include "bench/speed/timing.hpp"
#include "bench/speed/workloads.hpp"
#include "qk/eig/verify.hpp"
#include "qk/hub/http.hpp"
#include "qk/support/error.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

struct Entry {
  const Contender* contender;
  std::optional<double> error{};
  std::string failure{};
  size_t handed_over = 0;
  std::vector<double> seconds{};  // a matrix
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
    const eig::Spectra spectra = entry.contender->solve(batch.values, batch.order);
    entry.handed_over = spectra.handed_over;
    entry.error = 0;
    const size_t stride = 1 + batch.values.size() * batch.order / 10'000'000;
    for (size_t i = 0; i < batch.count(); i += stride) {
      entry.error = std::max(
          *entry.error,
          eig::backward_error(std::span(batch.values).subspan(i * size, size), spectra.of(i)));
    }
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
  while (state.KeepRunning()) {
    const Stopwatch watch;
    benchmark::DoNotOptimize(entry.contender->solve(heat.batch->values, heat.batch->order));
    state.SetIterationTime(watch.seconds());
    entry.seconds.push_back(watch.seconds() / count);
  }
  state.counters["us_per_matrix"] = 1e6 * stats::median(entry.seconds);
  if (std::isfinite(*entry.error)) state.counters["backward_error"] = *entry.error;
  state.counters["handed_over"] = static_cast<double>(entry.handed_over);
}

Table summarise(const std::list<Heat>& heats) {
  Table table;
  for (const Heat& heat : heats) {
    double best_peer = kMissing;
    for (const Entry& entry : heat.entries) {
      if (entry.contender->name != "batched")
        best_peer = std::fmin(best_peer, stats::median(entry.seconds));
    }
    for (const Entry& entry : heat.entries) {
      if (entry.seconds.empty()) continue;
      table.append({{"matrices", heat.workload.name},
                    {"order", static_cast<double>(heat.batch->order)},
                    {"solver", entry.contender->name},
                    {"us_per_matrix", 1e6 * stats::median(entry.seconds)},
                    {"speedup", best_peer / stats::median(entry.seconds)},
                    {"backward_error", *entry.error},
                    {"handed_over", static_cast<double>(entry.handed_over)}});
    }
  }
  return table;
}

int run(const Arguments& arguments) {
  if (!arguments.has("threads")) set_threads(1);
  choose_instruction_set(arguments);
  std::list<Heat> heats;
  for (const std::string& path : arguments.operands) heats.push_back({user_batch(path)});
  for (const std::string& model : arguments.all("model"))
    heats.push_back({model_cores(Path(model).filename(), model)});
  if (heats.empty()) {
    for (const size_t order : {32, 64, 96, 128, 256}) heats.push_back({gaussian_cores(order)});
    heats.push_back({model_cores("gpt2", "openai-community/gpt2")});
    heats.push_back({dense_operator()});
  }
  const std::vector<Contender> all = contenders();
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
  run_and_summarise(arguments,
                    "Eigenvalues, float64. Speed-up is over the fastest peer; error is in "
                    "n*ulp*|A|, and LAPACK's tests allow 20",
                    [&] { return summarise(heats); });
  const Table table = summarise(heats);
  if (const auto path = arguments.text("plot"); path && table.rows() > 0)
    write_file(*path, to_svg(solver_race(table)));
  for (size_t row = 0; row < table.rows(); ++row) {
    if (table.text("solver", row) == "batched" &&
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
         "Times the eigenvalue solvers on Gaussian and real cores, or on your own batches.",
         "[FILE.npy...]",
         0,
         SIZE_MAX,
         with_speed_options({{"model", "MODEL", "time this model's cores; may be repeated", true},
                             {"plot", "FILE.svg", "draw the comparison"}}),
         {"--table --benchmark_repetitions=9 --benchmark_enable_random_interleaving=true",
          "cores.npy --table --plot cores.svg"},
         run});
  });
}
