// Checkpoints to effects tables.
#pragma once

#include "qk/scan/sweep.hpp"

namespace qkspec::scan {

struct AblateOptions {
  std::vector<std::string> models;
  forward::Removal removal;
  std::vector<std::string> revisions{};
  /// Each group on every sequence. Without any, all heads are screened and the top ones confirmed.
  std::vector<forward::HeadGroup> heads{};
  /// Only this one of the losses that the removal has an effect for.
  std::optional<Loss> loss{};
  std::optional<std::size_t> sequences{};
  std::optional<Path> tokens{};
  std::optional<Path> corpus{};
  std::uint64_t seed = 0;
  std::optional<std::size_t> probe_length{};
};

/// The arguments of the qkspec command that asks for this ablation.
std::string arguments_of(const AblateOptions& options);

/// With an output, the work resumes after a kill, and the table and its provenance are saved.
Table run_ablation(const AblateOptions& options, const std::optional<Path>& output);

}  // namespace qkspec::scan
