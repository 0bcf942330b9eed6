// Google Benchmark's own reporters, with what they get wrong for us put right.
#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <memory>

namespace qkspec::bench {

/// What a console shows of each benchmark, by its name, in place of its counters and its label.
using Summaries = std::map<std::string, std::string>;

/// Passes runs on to another reporter, so that:
/// - a skipped benchmark has no time, and compare.py leaves it out;
/// - CSV has a column for every counter, although rows differ in which they have;
/// - no counter is NaN or infinite, which JSON cannot hold;
/// - a console shows the summaries, if there are any, within 100 columns.
class Reporter : public benchmark::BenchmarkReporter {
 public:
  Reporter(benchmark::BenchmarkReporter& inner, const Summaries* summaries);

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  void report_summary(const Run& run);
  void report_skipped(Run run);
  void report_held();
  std::string text_of(const std::vector<Run>& runs);

  benchmark::BenchmarkReporter& inner_;
  const Summaries* summaries_;  // null but for a console
  std::vector<Run> held_;       // for CSV, whose header needs them all
};

/// The reporter for a --benchmark_out_format.
std::unique_ptr<benchmark::BenchmarkReporter> reporter_for(const std::string& format);

/// Marks a benchmark as skipped, with this label. It need not run its loop.
void mark_skipped(benchmark::State& state, const std::string& label);

}  // namespace qkspec::bench
