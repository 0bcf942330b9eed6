// Every job that makes the record.
#pragma once

#include <variant>

#include "bench/plan/arms.hpp"
#include "bench/plan/models.hpp"
#include "qk/scan/ablate.hpp"
#include "qk/scan/scan.hpp"
#include "qk/train/run.hpp"

namespace qkspec::bench {

struct Job {
  std::string table;  // its place in the record
  std::variant<scan::ScanOptions, scan::AblateOptions, train::RunOptions> options;
  double core_seconds;  // roughly, on a server core of about 2020
  std::string model{};  // that it downloads
  double download = 0;  // in MB

  /// The arguments of the qkspec command that does the same.
  [[nodiscard]] std::string arguments() const;
};
using Jobs = std::vector<Job>;

enum class Part { Scans, Ablations, Sweeps, Series, Runs, Replay, Controls, Live };
inline constexpr Names<Part, 8> kParts{
    "part", {"scans", "ablations", "sweeps", "series", "runs", "replay", "controls", "live"}};

struct Selection {
  /// If there are none: those that `tables` need, or else all that the set of models has recorded.
  std::vector<Part> parts{};
  ModelSet models = ModelSet::Small;
  bool full = false;  // 6,000 steps for every run
  /// Only the jobs that make these tables.
  std::optional<Labels> tables{};
};

Jobs plan(const Selection& selection);

/// The tables that jobs make, by which evidence names what it lacks.
std::string scan_table(const PlannedModel& model, std::string_view suffix = "");
std::string effect_table(const PlannedModel& model, const std::string& effect);
std::string run_table(const Recipe& recipe);

}  // namespace qkspec::bench
