// The author's tables (Li Hengyu, CC BY 4.0). They are found or downloaded when they are first
// asked for, held to their published digests, and put into our form as they are read.
#pragma once

#include <stdexcept>

#include "bench/evidence/measurements.hpp"

namespace qkspec::bench {

/// A table is not at hand. The message says what would bring it.
struct AuthorsTableMissing : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// This file came after the paper's tables, so a folder or a mirror of those may lack it.
inline constexpr const char* kDenserRunFile = "m22/m22_free_seed0_evals.jsonl";

class AuthorFiles {
 public:
  struct Content {
    std::string path;
    std::string bytes;
    InputFile file;
  };

  /// From `folder` if one is named; else from the cache; else from their pinned address.
  AuthorFiles(std::optional<Path> folder, bool allow_unpinned);

  /// Throws AuthorsTableMissing, or fails if the file differs from its published digest.
  [[nodiscard]] Content read(const std::string& name) const;

 private:
  static Path find_in_folder(const Path& folder, const std::string& name);
  [[nodiscard]] Path fetch(const std::string& name) const;

  std::optional<Path> folder_;
  bool allow_unpinned_;
  std::map<std::string, std::string> pins_;
  mutable std::string unreachable_;  // why a download failed, so that no other is tried
};

/// Each call throws AuthorsTableMissing if its tables are not at hand, and fails if they are bad.
class AuthorTables {
 public:
  explicit AuthorTables(AuthorFiles files) : files_(std::move(files)) {}

  [[nodiscard]] ScannedModel model(const std::string& label) const;
  /// The eventual previous-token head of one of the two models with checkpoints.
  [[nodiscard]] HeadHistory series(const std::string& label) const;
  [[nodiscard]] Run run(const Recipe& recipe) const;
  /// The author's later run of a Pythia-160m, whose evaluations are close together.
  [[nodiscard]] Run denser_run() const;

 private:
  struct Loaded {
    Table table;
    InputFile file;
  };
  [[nodiscard]] const Loaded& load(const std::string& name) const;

  AuthorFiles files_;
  // Each file is parsed once.
  mutable std::map<std::string, Loaded> tables_;
  mutable std::map<std::string, Run> runs_;
};

/// The denser run's file has a JSON object for each evaluation.
struct DenserRun {
  std::size_t layers = 0;
  std::size_t heads = 0;  // in a layer
  /// With a text run's columns step, icl_score and ind_best, and each head's prev, D_head and
  /// rope_imag_frac.
  Table table;
};
/// Fails, naming `source` and the line, unless each evaluation has all of these for every head.
DenserRun parse_denser_run(std::string_view bytes, const std::string& source);

}  // namespace qkspec::bench
