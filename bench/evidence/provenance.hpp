// Where evidence came from.
#pragma once

#include <string>

#include "qk/support/files.hpp"
#include "qk/support/names.hpp"
#include "qk/table/table.hpp"

namespace qkspec::bench {

enum class EvidenceKind { Author, Replay, Own, Printed };
inline constexpr Names<EvidenceKind, 4> kEvidenceKinds{"evidence",
                                                       {"author", "replay", "own", "printed"}};

struct InputFile {
  std::string name;
  std::string sha256;
  bool pinned = true;  // false for an author's table that differs from its pin
  bool live = false;   // measured in this run
  bool recorded = false;
  bool given = false;  // with --own-tables
  double seconds = 0;  // that measuring it took, where its provenance says
  std::string key{};   // of the table that was read from it, since a file may hold several

  bool operator==(const InputFile&) const = default;
};

}  // namespace qkspec::bench
