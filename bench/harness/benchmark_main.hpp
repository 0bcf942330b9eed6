// What every Google Benchmark executable here shares.
#pragma once

#include <benchmark/benchmark.h>

#include "bench/harness/reporter.hpp"
#include "qk/options/arguments.hpp"

namespace qkspec::bench {

/// Hands the --benchmark_… flags to Google Benchmark, and runs `command` on the rest.
int benchmark_main(int argc, char** argv, Command command);

benchmark::internal::Benchmark* register_benchmark(
    const std::string& name, const std::function<void(benchmark::State&)>& body);

/// Runs what is registered, and fails if the filter matches nothing. A null reporter is the usual
/// one.
void run_benchmarks(benchmark::BenchmarkReporter* reporter = nullptr,
                    const Summaries* summaries = nullptr);

struct Claim;

/// The whole of a claim-<id> program: a benchmark for each kind of evidence, with the verdict in
/// its label and the figures in its counters. Exits as `qkspec reproduce` does.
int claim_main(int argc, char** argv, Claim (*make_claim)()) noexcept;

}  // namespace qkspec::bench
