// What the speed benchmarks share: their common options, and a summary table.
#pragma once

#include "bench/harness/benchmark_main.hpp"
#include "qk/options/settings.hpp"

namespace qkspec::bench {

struct SpeedOptions {
  std::optional<std::string> instruction_set{};
  bool table = false;
};
Settings settings_of(SpeedOptions& options);

/// A benchmark's `own` options, followed by those and -o.
std::vector<Option> with_speed_options(std::vector<Option> own);

/// Applies --instruction-set to our kernels. Call before registering anything.
void choose_instruction_set(const Arguments& arguments);

/// Runs what is registered. With --table it prints `summarise()` in place of Google Benchmark's own
/// output, and with -o it saves that too.
void run_and_summarise(const Arguments& arguments, const std::string& title,
                       const std::function<Table()>& summarise);

/// Gives a race's figures to its counters, and adds them to `summary` as a row.
void add_result(benchmark::State& state, Table& summary, Row labels, const Row& figures,
                const std::string& peer);

/// In place of timing anything: says why once, and in the label of a row that has no time.
void skip(benchmark::State& state, const std::string& why);

/// The CPU, the instruction set and the BLAS kernel.
std::string machine_line();

}  // namespace qkspec::bench
