#include "bench/harness/reporter.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>
#include <utility>

#include "qk/support/error.hpp"

namespace qkspec::bench {
namespace {

// Google Benchmark calls its CSV deprecated, and still offers it.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
class CsvReporter : public benchmark::CSVReporter {};
bool is_csv(const benchmark::BenchmarkReporter& reporter) {
  return dynamic_cast<const benchmark::CSVReporter*>(&reporter) != nullptr;
}
#pragma GCC diagnostic pop

// Before its version 1.8, the only way to skip is as an error.
void stop_timing(auto& state, const std::string& why) {
  if constexpr (requires { state.SkipWithMessage(why); }) {
    state.SkipWithMessage(why);
  } else {
    state.SkipWithError(why.c_str());
  }
}

bool was_skipped(const auto& run) {
  if constexpr (requires { run.skipped; }) {
    return static_cast<bool>(run.skipped);
  } else {
    return run.error_occurred;
  }
}

bool is_console(const benchmark::BenchmarkReporter& reporter) {
  return dynamic_cast<const benchmark::ConsoleReporter*>(&reporter) != nullptr;
}

}  // namespace

Reporter::Reporter(benchmark::BenchmarkReporter& inner, const Summaries* summaries)
    : inner_(inner), summaries_(is_console(inner) ? summaries : nullptr) {}

bool Reporter::ReportContext(const Context& context) {
  if (summaries_ != nullptr) return true;
  inner_.SetOutputStream(&GetOutputStream());
  inner_.SetErrorStream(&GetErrorStream());
  return inner_.ReportContext(context);
}

void Reporter::ReportRuns(const std::vector<Run>& runs) {
  for (Run run : runs) {
    benchmark::UserCounters counters;
    for (const auto& [given, counter] : run.counters) {
      std::string name = printable(given);
      if (is_csv(inner_)) std::ranges::replace(name, '"', '\'');  // its header is not escaped
      if (std::isfinite(counter.value)) counters[name] = counter;
    }
    run.counters = counters;
    run.report_label = printable(run.report_label);
    if (summaries_ != nullptr) {
      report_summary(run);
    } else if (is_csv(inner_)) {
      held_.push_back(run);
    } else if (was_skipped(run)) {
      report_skipped(run);
    } else {
      inner_.ReportRuns({run});
    }
  }
}

void Reporter::report_summary(const Run& run) {
  constexpr std::size_t kColumns = 100;
  constexpr std::size_t kNameColumns = 28;
  const bool aggregate = run.run_type == Run::RT_Aggregate;
  if (was_skipped(run) && run.repetition_index > 0) return;
  const std::string& name = run.run_name.function_name;
  std::string time = "-";
  if (aggregate && run.aggregate_unit == benchmark::kPercentage) {
    time = fmt::format("{:.2f} %", 100 * run.real_accumulated_time);
  } else if (!was_skipped(run)) {
    time = fmt::format("{:.2f} {}", run.GetAdjustedRealTime(),
                       benchmark::GetTimeUnitString(run.time_unit));
  }
  std::string line = fmt::format("{:{}}{:>10} ", name, kNameColumns, time);
  const std::size_t margin = line.size();
  std::istringstream words(aggregate ? run.aggregate_name : printable(summaries_->at(name)));
  for (std::string word; words >> word; line += ' ' + word) {
    if (line.size() > margin && line.size() + 1 + word.size() > kColumns)
      GetOutputStream() << std::exchange(line, std::string(margin, ' ')) << '\n';
  }
  GetOutputStream() << line << '\n' << std::flush;
}

void Reporter::report_skipped(Run run) {
  if (run.repetition_index > 0) return;
  if (is_console(inner_)) {
    GetOutputStream() << run.benchmark_name() << "   " << run.report_label << '\n';
    return;
  }
  // compare.py takes every row but an aggregate into its overall mean.
  run.run_type = Run::RT_Aggregate;
  run.aggregate_name = "skipped";
  std::istringstream json(text_of({run}));
  for (std::string line; std::getline(json, line);) {
    const std::string_view member =
        std::string_view(line).substr(std::min(line.find('"'), line.size()));
    if (!member.starts_with("\"real_time\":") && !member.starts_with("\"cpu_time\":"))
      GetOutputStream() << line << (json.eof() ? "" : "\n");
  }
}

// The row of a skipped benchmark would stop short of the counters' columns.
void Reporter::report_held() {
  std::set<std::string> counters;
  for (const Run& run : held_) {
    for (const auto& counter : run.counters) counters.insert(counter.first);
  }
  for (const char* own_column : {"bytes_per_second", "items_per_second"})
    counters.erase(own_column);
  std::istringstream csv(text_of(held_));
  std::string line;
  std::getline(csv, line);
  GetOutputStream() << line << '\n';
  for (const Run& run : held_) {
    std::getline(csv, line);
    GetOutputStream() << line << std::string(was_skipped(run) ? counters.size() : 0, ',') << '\n';
  }
}

std::string Reporter::text_of(const std::vector<Run>& runs) {
  std::ostringstream text;
  inner_.SetOutputStream(&text);
  inner_.ReportRuns(runs);
  inner_.SetOutputStream(&GetOutputStream());
  return text.str();
}

void Reporter::Finalize() {
  if (!held_.empty()) report_held();
  inner_.Finalize();
}

std::unique_ptr<benchmark::BenchmarkReporter> reporter_for(const std::string& format) {
  using benchmark::ConsoleReporter;
  if (format == "console") return std::make_unique<ConsoleReporter>(ConsoleReporter::OO_None);
  if (format == "csv") return std::make_unique<CsvReporter>();
  return std::make_unique<benchmark::JSONReporter>();
}

void mark_skipped(benchmark::State& state, const std::string& label) {
  state.SetLabel(printable(label));
  stop_timing(state, printable(label));
}

}  // namespace qkspec::bench
