// Where evidence comes from: the author's tables, or ours.
#pragma once

#include <memory>

#include "bench/evidence/admission.hpp"
#include "qk/support/files.hpp"

namespace qkspec::bench {

/// The columns that a claim reads of each model.
struct Columns {
  Labels required{};
  Labels any_effects{};  // joined for whichever heads have them, and missing for the rest
  bool composition = false;
};

/// Each call returns nothing if the evidence is not there, and throws if it is there but bad. This
/// base class has no tables at all.
class EvidenceTables {
 public:
  virtual ~EvidenceTables() = default;

  /// The models to ask for; here, those of the plan.
  virtual Labels model_labels();
  /// Own evidence that lacks a required column was not measured that far, and is not returned.
  virtual std::optional<ScannedModel> model(const std::string& /*label*/,
                                            const Columns& /*wanted*/) {
    return {};
  }
  virtual std::optional<Series> series(const std::string& /*label*/) { return {}; }
  /// One run a seed, in their order.
  virtual std::vector<Run> runs(const Recipe& /*arm*/, const RunUse& /*use*/) { return {}; }
  /// The author's later run of a language model, with evaluations close together.
  virtual std::optional<Run> denser_run() { return {}; }
  virtual std::vector<Untrained> untrained() { return {}; }
  /// What was not admitted since the last call, each with its reason.
  virtual Labels take_left_out() { return {}; }
  /// What became of the user's tables, given those that verdicts read: which replaced others, and
  /// which went unused, and why.
  [[nodiscard]] virtual Labels account(const std::vector<InputFile>& /*used*/) const { return {}; }
  /// What would bring the author's tables, once one has been missed.
  [[nodiscard]] virtual std::string remedy() const { return ""; }
};

/// From `folder` if one is named; else from the cache; else from their pinned address.
std::unique_ptr<EvidenceTables> author_tables(const std::optional<Path>& folder,
                                              bool allow_unpinned);

/// Tables with the same key are twins, and a later one that is admitted replaces an earlier one.
struct TableFolders {
  bool record = true;
  Labels users{};
  Labels live{};
};
std::unique_ptr<EvidenceTables> measured_tables(const TableFolders& folders);

/// The author's run that this one trains again, if there is one at hand.
std::optional<Run> original_of(const Run& run, EvidenceTables& authors);
/// For each live run of the grid, a sentence on how far it is from the record's and the author's.
Labels compare_live_runs(EvidenceTables& measured, EvidenceTables& authors);

/// Whether the column is there, with any number in it.
bool is_measured(const Table& table, const std::string& column);
/// Fails, naming the table and the row, unless the column is all finite numbers.
const std::vector<double>& complete_column(const Table& table, std::string_view name);
/// Sorts by the named columns, and fails if two rows agree in all of them.
Table sorted_by(const Table& table, const std::vector<std::string>& keys);

}  // namespace qkspec::bench
