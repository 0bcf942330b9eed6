#include "bench/speed/timing.hpp"

#include <cmath>
#include <cstdlib>
#include <set>

#include "bench/harness/reporter.hpp"
#include "bench/report/document.hpp"
#include "qk/eig/blas.hpp"
#include "qk/kernels/machine.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::bench {
namespace {

class ProgressReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    if (runs.empty() || since_last_.seconds() < 10) return;
    fmt::print(stderr, "timed {}\n", runs[0].run_name.function_name);
    since_last_ = {};
  }

 private:
  Stopwatch since_last_;
};

std::string show(const Column& column, std::size_t row) {
  if (!column.not_numeric.empty()) return printable(column.text(row));
  const double value = column.numbers[row];
  return std::isnan(value)        ? "-"
         : std::abs(value) >= 100 ? fmt::format("{:.0f}", value)
                                  : fmt::format("{:.3g}", value);
}

}  // namespace

Settings settings_of(SpeedOptions& o) {
  return {
      {"instruction-set", "SET",
       "use these vector instructions, not the machine's best: {}; AVX2 also holds PyTorch and MKL to it",
       field::text(o.instruction_set, kernels::instruction_sets())},
      {"table", "", "print a summary table in place of Google Benchmark's output",
       field::on_switch(o.table)}};
}

std::vector<Option> with_speed_options(std::vector<Option> own) {
  const std::vector<Option> shared = qkspec::listed<SpeedOptions>(
      {{"output,o", "FILE",
        "save the summary as CSV, beside a JSON file that says how it was made"}});
  own.insert(own.end(), shared.begin(), shared.end());
  return own;
}

void choose_instruction_set(const Arguments& arguments) {
  const auto set = parsed<SpeedOptions>(arguments).instruction_set;
  if (set) kernels::use_instruction_set(*set);
  if (set == "AVX2") {
    setenv("ATEN_CPU_CAPABILITY", "avx2", 1);
    setenv("MKL_ENABLE_INSTRUCTIONS", "AVX2", 1);
    setenv("ONEDNN_MAX_CPU_ISA", "AVX2", 1);
  }
  benchmark::AddCustomContext("instruction_set", kernels::instruction_set());
}

void add_result(benchmark::State& state, Table& summary, Row labels, const Row& figures,
                const std::string& peer) {
  for (const auto& [name, cell] : figures) {
    if (std::isfinite(std::get<double>(cell))) state.counters[name] = std::get<double>(cell);
  }
  state.SetLabel("peer: " + peer);
  labels.insert(labels.end(), figures.begin(), figures.end());
  labels.emplace_back("peer", peer);
  summary.append(labels);
}

void skip(benchmark::State& state, const std::string& why) {
  static std::set<std::string> said;
  if (said.insert(why).second) warn("skipped: " + why);
  mark_skipped(state, "skipped: " + why);
}

std::string machine_line() {
  return fmt::format("{}; {}; {}", cpu_name(), kernels::instruction_set(), eig::blas_kernel());
}

void run_and_summarise(const Arguments& arguments, const std::string& title,
                       const std::function<Table()>& summarise) {
  if (arguments.output()) require_writable(table_paths(*arguments.output()), {});
  const bool as_table = parsed<SpeedOptions>(arguments).table;
  ProgressReporter progress;
  run_benchmarks(as_table ? &progress : nullptr);
  const Table table = summarise();
  if (table.rows() == 0) return;
  if (arguments.output()) {
    save_table(*arguments.output(), table,
               {{"title", title},
                {"instruction_set", kernels::instruction_set()},
                {"blas_kernel", eig::blas_kernel()},
                {"threads", static_cast<double>(thread_count())}});
  }
  if (!as_table) return;
  std::vector<TableRow> rows(table.rows() + 1);
  for (const Column& column : table.columns()) {
    rows[0].push_back({column.name});
    for (std::size_t row = 0; row < table.rows(); ++row)
      rows[row + 1].push_back({show(column, row)});
  }
  print(fmt::format("\n{}\n{}; threads: {}\n\n{}", title, machine_line(), thread_count(),
                    to_terminal({TextTable{rows}})));
}

}  // namespace qkspec::bench
