// All of our own tables that were given, and what became of each.
#pragma once

#include <utility>

#include "bench/evidence/table_files.hpp"
#include "bench/evidence/tables.hpp"

namespace qkspec::bench {

class Shelf {
 public:
  explicit Shelf(const TableFolders& folders);

  /// The tables of a kind, the last one given first. The record comes last.
  [[nodiscard]] std::vector<const KeyedTable*> newest_first(TableKind kind) const;
  /// Whether there is no objection: neither this one, nor that the table is an earlier one rounded.
  /// Otherwise it is left out for that reason.
  bool admits(const KeyedTable& part, Objection objection);
  /// For what is lacking in several tables together.
  void leave_out(const std::string& what);

  /// These two are as in EvidenceTables.
  Labels take_left_out() { return std::exchange(left_out_, {}); }
  [[nodiscard]] Labels account(const std::vector<InputFile>& used) const;

 private:
  void add(const Path& folder, const InputFile& origin);
  [[nodiscard]] const KeyedTable* displaced_by(const KeyedTable& part) const;
  [[nodiscard]] std::string why_unused(const KeyedTable& part) const;

  std::vector<KeyedTable> parts_;
  std::map<const KeyedTable*, std::string> rounded_copies_;  // each with its objection
  std::map<const KeyedTable*, std::string> refused_;         // each with what was said of it
  Labels left_out_;
};

}  // namespace qkspec::bench
