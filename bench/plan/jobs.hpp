// The jobs that meet a need. A job is one qkspec command, and makes one table of the record.
#pragma once

#include <array>

#include "bench/plan/needs.hpp"
#include "qk/scan/options.hpp"
#include "qk/train/run.hpp"

namespace qkspec::bench {

/// The tags by which `--part` chooses jobs.
enum class Part { Scans, Ablations, Sweeps, Series, Runs, Replay, Controls, Live, Text };
inline constexpr Names<Part, 9> kParts{
    "part",
    {"scans", "ablations", "sweeps", "series", "runs", "replay", "controls", "live", "text"}};

struct Job {
  std::string table;  // its path in the record
  std::variant<scan::ScanOptions, scan::AblateOptions, train::RunOptions> options;
  double core_seconds;  // roughly, on a server core of about 2020
  std::string model{};  // that it downloads
  double download = 0;  // in MB
  Part part = Part::Scans;
  ModelSet set = ModelSet::Both;      // the choice of --models that includes it
  std::array<std::size_t, 2> turn{};  // sorts the jobs of a part

  /// The arguments of the qkspec command that does the same, as provenance states them.
  [[nodiscard]] std::string arguments() const;
  /// Those arguments with the folders of their files, so that the command can be run.
  [[nodiscard]] std::string runnable() const;
};
using Jobs = std::vector<Job>;

/// Fails if no job can meet the need.
Jobs jobs_of(const Need& need);
/// A guess at the core-seconds that a run takes.
double training_cost(const train::RunOptions& options);
/// The job for one run of the paper's task.
Job run_job(const train::RunOptions& options);

}  // namespace qkspec::bench
