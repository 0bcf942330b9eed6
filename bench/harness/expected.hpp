// The outcomes that verdicts are held to.
#pragma once

#include <map>

#include "bench/harness/verdict.hpp"

namespace qkspec::bench {

/// By claim and kind of evidence. A verdict that is listed as not-run is held to nothing, and is
/// not here.
using Expected = std::map<std::pair<std::string, EvidenceKind>, Outcome>;

/// If `known_claims` are given, the file may name no other.
Expected read_expected(const Path& path, const std::vector<std::string>& known_claims = {});

}  // namespace qkspec::bench
