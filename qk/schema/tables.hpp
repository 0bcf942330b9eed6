// The kinds of table, the keys that tell their parts apart, and what every reader asks of them.
// A table is known by its columns, and never by its file's name.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "qk/schema/columns.hpp"
#include "qk/table/table.hpp"

namespace qkspec::schema {

enum class TableKind { Heads, Effects, Composition, Eigenvalues, Kernels, Run, Formation };

/// A table that has some of a kind's columns is of that kind, and is then held to all of them.
std::optional<TableKind> kind_of(const Table& table);

/// The revision of a scan of seeded Gaussian weights.
inline constexpr std::string_view kUntrained = "untrained";

/// One stack of one checkpoint. It is the key of a heads table and of the long tables beside it.
struct ScanKey {
  std::string model;  // as stack_name() gives it
  std::string revision;
  /// A quick scan with a single probe is kept apart from the model's proper scan.
  bool one_probe = false;

  auto operator<=>(const ScanKey&) const = default;  // NOLINT(modernize-use-nullptr)
};
struct EffectKey {
  ScanKey scan;
  std::string effect;
  bool of_groups = false;  // several heads were removed together

  auto operator<=>(const EffectKey&) const = default;  // NOLINT(modernize-use-nullptr)
};
struct RunKey {
  std::string arm;  // every setting but the seed and the text
  std::uint64_t seed = 0;
  std::string text{};  // the digests of the text and of its vocabulary, if there is a text

  auto operator<=>(const RunKey&) const = default;  // NOLINT(modernize-use-nullptr)
};
/// A table of formation steps sums up many runs, and has no key.
using Key = std::variant<std::monostate, ScanKey, EffectKey, RunKey>;

/// Fails if the row's model or revision is empty.
ScanKey scan_key(const Table& table, std::size_t row);
/// Words for a message, such as "ape sym seed 3" or "the scan of gpt2 at main".
std::string describe(TableKind kind, const Key& key);

/// Whether a row of a run table is of a language model, and not of the paper's task.
bool is_on_text(const Table& run, std::size_t row = 0);
/// The column of a run table whose fall shows that induction has formed.
const char* induction_column(const Table& run);

/// A row's model, marked if the row is of an encoder, since a model's stacks are measured apart.
std::string stack_name(const Table& table, std::size_t row);
/// A row's head, such as "5.2", or its group of heads, such as "3.10+3.2".
std::string head_name(const Table& table, std::size_t row);
/// A table of several effects has a baseline and a count of sequences for each. A table of one
/// effect names those two columns without it.
std::string baseline_column(const Table& effects, const std::string& effect);
std::string sequences_column(const Table& effects, const std::string& effect);

/// Whether a row of a heads table is of a head whose operator is zero, and so has no measures.
bool is_zero_head(const Table& heads, std::size_t row);
/// Whether the column is there, with any number in it.
bool is_measured(const Table& table, std::string_view name);
/// Fails, naming the table and the row, unless the column is all finite numbers.
const std::vector<double>& complete_column(const Table& table, std::string_view name);
/// Sorts by the named columns, and fails if two rows agree in all of them.
Table sorted_by(const Table& table, const std::vector<std::string>& names);

/// The least `prev` or `ind` at which a head counts as a previous-token or an induction head.
inline constexpr double kLeastAttention = 0.25;
/// The rows from the highest value down. Ties keep their order, and missing values come last.
std::vector<std::size_t> ranked_by(const std::vector<double>& values);
/// Each value's ascending rank, ties averaged, over the number of values that are not missing.
std::vector<double> percentiles(const std::vector<double>& values);
/// The percentiles, by a measure, of a model's top k heads by `prev`.
std::vector<double> top_percentiles(const Table& heads, std::size_t k,
                                    std::string_view measure = column::kDHead);
/// The median of those percentiles, which is the paper's score of a model.
double model_score(const Table& heads, std::size_t k, std::string_view measure = column::kDHead);

}  // namespace qkspec::schema
