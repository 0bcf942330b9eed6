// Each solver on the same matrices and threads, with its error checked before it is timed. `make
// race` interleaves the rounds, so that a busy machine slows all alike.
#include "bench/report/charts.hpp"
#include "bench/report/svg.hpp"
#include "bench/speed/batch_timings.hpp"
#include "bench/speed/external_solvers.hpp"
#include "bench/speed/timing.hpp"
#include "qk/eig/blas.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::bench {
namespace {

using std::size_t;

struct RaceOptions {
  Words models;
  std::optional<Path> plot;
  PeerOptions peers;
};

Settings settings_of(RaceOptions& o) {
  return Settings{
             {"model", "MODEL", "time the heads of this model", field::text(o.models)},
             {"plot", "FILE.svg", "draw the speeds there, and the accuracy in FILE.accuracy.svg",
              field::file(o.plot)}} +
         settings_of(o.peers);
}

void add_usual_batches(std::list<BatchTimings>& batches) {
  for (const size_t order : {2, 3, 4, 6, 8, 16, 32, 64, 96, 128, 256})
    batches.push_back({gaussian_cores(order)});
  for (const size_t order : {4, 16}) batches.push_back({companions(order)});
  batches.push_back({symmetric_cores(64)});
  batches.push_back({model_cores("gpt2", "openai-community/gpt2")});
  batches.push_back({model_cores("pythia-160m", "EleutherAI/pythia-160m")});
  for (const size_t order : {4, 8, 16, 32, 64, 128, 256})
    batches.push_back({gaussian_cores(order, 1)});
  for (const size_t count : {10, 100, 100'000}) batches.push_back({gaussian_cores(4, count)});
  batches.push_back({gaussian_cores(32, 10)});
  batches.push_back({dense_operator()});
}

bool takes_part(const Contender& contender, const Workload& workload) {
  if (workload.name == dense_operator().name) return contender.name == "lapack";
  return contender.role != Role::Symmetric || workload.symmetric;
}

// The accuracy's table and plot go beside those of the speeds, unless that is a stream.
std::optional<Path> for_accuracy(const std::optional<Path>& path) {
  return path && !is_stream(*path) ? std::optional(accuracy_path(*path)) : std::nullopt;
}

void check_outputs(const Arguments& arguments, const RaceOptions& options) {
  Paths outputs;
  for (const auto& table : {arguments.output(), for_accuracy(arguments.output())}) {
    if (table) std::ranges::copy(table_paths(*table), std::back_inserter(outputs));
  }
  for (const auto& plot : {options.plot, for_accuracy(options.plot)}) {
    if (plot) outputs.push_back(*plot);
  }
  Paths inputs = options.peers.files;
  inputs.insert(inputs.end(), arguments.operands.begin(), arguments.operands.end());
  require_writable(outputs, inputs);
}

void show_accuracy(const Arguments& arguments, const RaceOptions& options,
                   const std::vector<Contender>& all) {
  const auto table = for_accuracy(arguments.output());
  const auto plot = for_accuracy(options.plot);
  const bool printed = parsed<SpeedOptions>(arguments).table;
  if (!printed && !table && !plot) return;
  const Table grades = grade_accuracy(all);
  if (table) save_table(*table, grades, {{"instruction_set", kernels::instruction_set()}});
  if (plot) write_file(*plot, to_svg(solver_accuracy(grades)));
  if (printed) print(describe_accuracy(grades));
}

int status_of(const std::list<BatchTimings>& batches) {
  for (const BatchTimings& timed : batches) {
    for (const SolverTimings& solver : timed.solvers) {
      if (solver.contender->role != Role::Ours || !solver.tried || !solver.tried->wrong) continue;
      inform("the batched solver's error is past LAPACK's threshold on " + timed.workload.name);
      return 1;
    }
  }
  return 0;
}

int run(const Arguments& arguments) {
  const auto options = parsed<RaceOptions>(arguments);
  if (!arguments.has("threads")) set_threads(1);
  choose_instruction_set(arguments);
  std::list<BatchTimings> batches;
  for (const std::string& path : arguments.operands) batches.push_back({user_batch(path)});
  for (const std::string& model : options.models)
    batches.push_back({model_cores(Path(model).filename(), model)});
  if (batches.empty()) add_usual_batches(batches);
  check_outputs(arguments, options);
  const eig::OneBlasThread alone;
  const std::vector<Contender> all = contenders(options.peers);
  const double peak = 1e9 * kernels::measure_fma_peak(0.2);
  for (BatchTimings& timed : batches) {
    for (const Contender& contender : all) {
      if (takes_part(contender, timed.workload)) enter(timed, contender);
    }
  }
  run_and_summarise(
      arguments,
      "Eigenvalues. The speed-up is over the fastest general peer in float64; low and high are its 95% interval. "
      "The backward error is in units of n*ulp*|A|, and from 20 up an answer is wrong",
      [&] { return summarise(batches, peak); });
  const Table table = summarise(batches, peak);
  if (table.rows() == 0) return 0;
  if (options.plot) write_file(*options.plot, to_svg(solver_race(table)));
  show_accuracy(arguments, options, all);
  return status_of(batches);
}

}  // namespace
}  // namespace qkspec::bench

int main(int argc, char** argv) {
  using namespace qkspec::bench;
  return qkspec::run_main([&] {
    if (argc == 4 && argv[1] == kServeLibrary) serve_library(argv[2], std::stoul(argv[3]));
    return benchmark_main(
        argc, argv,
        {"bench-eigen",
         "Times and checks eigenvalue solvers, yours too, on random matrices, attention heads or your own batches.",
         "[FILE.npy...]",
         0,
         SIZE_MAX,
         with_speed_options(qkspec::listed<RaceOptions>()),
         {"--table --benchmark_repetitions=9 --benchmark_enable_random_interleaving=true",
          "cores.npy --table --plot cores.svg", "--peer my_solver.py --peer libmine.so --table"},
         run});
  });
}
