// Checkpoints to heads tables.
#pragma once

#include <optional>

#include "qk/eig/eig.hpp"
#include "qk/spectra/factors.hpp"
#include "qk/table/table.hpp"

namespace qkspec::scan {

/// The revision column of a scan of seeded Gaussian weights.
inline constexpr std::string_view kUntrained = "untrained";

struct ScanOptions {
  std::vector<std::string> models;
  std::vector<std::string> revisions{};
  bool weights_only = false;
  /// Measures seeded Gaussian queries and keys of each model's shape, in place of its own.
  bool untrained = false;
  std::size_t null_draws = 0;
  std::uint64_t seed = 0;
  eig::Solver solver = eig::kDefaultSolver;
  std::optional<std::size_t> sequences{};
  std::optional<Path> tokens{};
  /// The heads whose K-composition is wanted; nothing for all.
  std::optional<std::vector<spectra::HeadIndex>> composition{};
  std::optional<checkpoint::Stack> stack{};   // nothing for all that a model has
  std::optional<std::size_t> probe_length{};  // the tokens that a probe says twice
  bool discard_downloads = false;
};

struct Scan {
  Table heads;
  Table composition;
  Table eigenvalues;
  Table kernels;
};

/// The arguments of the qkspec command that asks for this scan.
std::string arguments_of(const ScanOptions& options);

/// Scans each revision of each model. With an output, the scan resumes after a kill, and the
/// tables and their provenance are saved at the end.
Scan run_scan(const ScanOptions& options, const std::optional<Path>& output);

}  // namespace qkspec::scan
