// Google Benchmark's own reporters, with what they get wrong for us put right.
#pragma once

#include <benchmark/benchmark.h>

#include <memory>

namespace qkspec::bench {

/// Passes runs on to another reporter, so that:
/// - a skipped benchmark has no time, and compare.py leaves it out;
/// - CSV has a column for every counter, although rows differ in which they have;
/// - no counter is NaN or infinite, which JSON cannot hold.
class Reporter : public benchmark::BenchmarkReporter {
 public:
  explicit Reporter(benchmark::BenchmarkReporter& inner) : inner_(inner) {}

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  void report_skipped(Run run);
  void report_held();
  std::string text_of(const std::vector<Run>& runs);

  benchmark::BenchmarkReporter& inner_;
  std::vector<Run> held_;  // for CSV, whose header needs them all
};

/// The reporter for a --benchmark_out_format.
std::unique_ptr<benchmark::BenchmarkReporter> reporter_for(const std::string& format);

/// Marks a benchmark as skipped, with this label. It need not run its loop.
void mark_skipped(benchmark::State& state, const std::string& label);

}  // namespace qkspec::bench
