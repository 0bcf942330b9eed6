#pragma once

#include <functional>
#include <optional>
#include <set>

#include "qk/support/outputs.hpp"
#include "qk/table/table.hpp"

namespace qkspec {

/// The finished parts of a long job, kept in the folder `output`.parts so that the job resumes
/// after a kill. It locks the output while it exists. Without an output nothing is kept.
class Journal {
 public:
  explicit Journal(const std::optional<Path>& output);

  /// Returns the tables kept under `key`, or calls `compute` and keeps its result. The key must
  /// spell out everything that the tables depend on.
  std::vector<Table> part(const std::string& key,
                          const std::function<std::vector<Table>()>& compute);
  /// Likewise for a list of numbers.
  std::vector<double> numbers(const std::string& key,
                              const std::function<std::vector<double>()>& compute);
  /// What earlier processes spent on the parts that this one has taken over.
  [[nodiscard]] double earlier_seconds() const { return earlier_seconds_; }
  /// Deletes the kept parts. Call it once the output is saved.
  void discard();

 private:
  std::optional<OutputLock> lock_;
  std::optional<Path> folder_;
  bool resuming_ = false;  // until the user has been told
  std::set<Path> met_;     // a part that is asked for twice took its time once
  double earlier_seconds_ = 0;
};

}  // namespace qkspec
