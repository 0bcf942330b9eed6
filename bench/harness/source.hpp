// Where evidence comes from: the author's tables, or ours.
#pragma once

#include <memory>

#include "bench/harness/inputs.hpp"
#include "qk/support/files.hpp"

namespace qkspec::bench {

/// Each call returns nothing if the evidence is not there, and throws if it is there but bad.
class Source {
 public:
  virtual ~Source() = default;

  virtual std::vector<std::string> model_labels() = 0;
  /// Own evidence that lacks one of the columns was not measured that far, and is not returned.
  /// Each of `any_effects` is joined if some heads have it, and is missing for the rest.
  virtual std::optional<Model> model(const std::string& label,
                                     const std::vector<std::string>& columns,
                                     const std::vector<std::string>& any_effects) = 0;
  virtual std::optional<Series> series(const std::string& label) = 0;
  virtual std::vector<Run> runs(const std::string& arm) = 0;
  virtual std::vector<Untrained> untrained() = 0;
  /// What would bring the missing evidence, if the source itself knows.
  [[nodiscard]] virtual std::string remedy() const { return ""; }
};

/// From `folder` if one is named; else from the cache; else from their pinned address.
std::unique_ptr<Source> author_tables(const std::optional<Path>& folder, bool allow_unpinned);

/// The record, then the user's tables, then those measured live: later twins replace earlier ones.
std::unique_ptr<Source> own_tables(const std::vector<Path>& added, const std::vector<Path>& live);

/// Fails, naming the table and the row, unless the column is all finite numbers.
const std::vector<double>& complete_column(const Table& table, std::string_view name);
/// Sorts by the named columns, and fails if two rows agree in all of them.
Table sorted_by(const Table& table, const std::vector<std::string>& keys);

}  // namespace qkspec::bench
