// Every table that could be evidence: the record, the user's tables and the author's.
#pragma once

#include "bench/evidence/admission.hpp"
#include "bench/evidence/author.hpp"
#include "bench/evidence/table_files.hpp"

namespace qkspec::bench {

/// One of our own tables. A table of the record is read only when something asks for its rows.
class Entry {
 public:
  Entry(KeyedTable part, std::optional<Path> unread_file);

  TableKind kind;
  schema::Key key;
  Origin origin;
  ModelKind model{};  // of a scan
  /// Why no rule may read it, if it is a copy of another table.
  Flaw flaw{};

  [[nodiscard]] const KeyedTable& part() const;
  [[nodiscard]] const Table& table() const { return *part().table; }
  /// Such as "ape sym seed 3".
  [[nodiscard]] std::string name() const { return schema::describe(kind, key); }

  // These are of the checkpoint that a scan, or a table that goes with a scan, has measured.
  [[nodiscard]] const schema::ScanKey& scan() const { return scan_key_of(key); }
  [[nodiscard]] std::string label() const { return label_of(scan().model); }
  [[nodiscard]] std::optional<double> training_step() const;
  [[nodiscard]] bool untrained() const { return scan().revision == schema::kUntrained; }
  /// Whether it is the scan of a finished model, and not of a step or of random weights.
  [[nodiscard]] bool is_final_scan() const;

 private:
  mutable KeyedTable part_;
  mutable std::optional<Path> unread_file_;
};
using Entries = std::vector<const Entry*>;

struct TableFolders {
  bool record = true;
  Labels given{};
  Labels live{};
  /// Only this subfolder of the record is listed, if it is given.
  std::string record_part{};
};

struct Catalogue {
  /// The record, then the given folders, and then the live ones. Of two tables with one key, the
  /// later is preferred.
  std::vector<Entry> entries{};
  std::optional<AuthorTables> authors{};

  /// The entries of a kind, from the most preferred to the least.
  [[nodiscard]] Entries newest_first(TableKind kind) const;
};

Path record_folder();
/// Fails if a table outside the record is damaged, or is another run's under a new seed.
std::vector<Entry> list_tables(const TableFolders& folders);

}  // namespace qkspec::bench
