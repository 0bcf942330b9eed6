// The outcomes that verdicts are held to.
#pragma once

#include <map>

#include "bench/harness/verdict.hpp"

namespace qkspec::bench {

struct Expected {
  /// By claim and kind of evidence. A verdict that is listed as not-run is held to nothing, and is
  /// not here.
  std::map<std::pair<std::string, EvidenceKind>, Outcome> outcomes{};
  /// The SHA-256 of each table that gave those outcomes, by its name.
  std::map<std::string, std::string> digests{};
};

/// From the named file, or else from the one that comes with qkspec. If `known_claims` are given, a
/// named file may list no other.
Expected read_expected(const std::optional<Path>& named, const Labels& known_claims);
/// Saves the outcomes as a table, and the digests of their inputs in its provenance.
void write_expected(const Path& path, const Verdicts& verdicts);

}  // namespace qkspec::bench
