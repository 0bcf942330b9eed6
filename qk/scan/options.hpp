// What a scan and an ablation are asked to do. options.cpp gives each option its name and help.
#pragma once

#include <optional>

#include "qk/eig/eig.hpp"
#include "qk/scan/sweep.hpp"

namespace qkspec {
struct Setting;
}

namespace qkspec::scan {

struct ScanOptions {
  std::vector<std::string> models;
  std::vector<std::string> revisions{};
  bool weights_only = false;
  bool untrained = false;
  std::size_t null_draws = 0;
  std::uint64_t seed = 0;
  eig::Solver solver = eig::kDefaultSolver;
  std::optional<std::size_t> sequences{};
  std::optional<Path> tokens{};
  /// The heads whose K-composition is wanted; unset for all.
  std::optional<std::vector<spectra::HeadIndex>> composition{};
  std::optional<checkpoint::Stack> stack{};  // unset for all that a model has
  std::optional<std::size_t> probe_length{};
  bool discard_downloads = false;
  /// A few probes with no logits, and only the measures that follow from a head's own weights.
  bool quick = false;
  /// Four times as many probes for a stack whose fingerprint the first ones leave in doubt.
  bool settle = false;
  std::optional<std::size_t> first_token{};  // unset for the model's own
};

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
  std::optional<std::size_t> first_token{};  // unset for the model's own
};

std::vector<Setting> settings_of(ScanOptions& options);
std::vector<Setting> settings_of(AblateOptions& options);

/// The options that decide the results, as they are typed, without the models and the revisions.
std::string flags(ScanOptions options);
std::string flags(AblateOptions options);
/// Only those that decide the measures of the weights.
std::string weight_flags(ScanOptions options);

/// The arguments of the qkspec command that asks for the same work.
std::string arguments_of(const ScanOptions& options);
std::string arguments_of(const AblateOptions& options);

}  // namespace qkspec::scan
