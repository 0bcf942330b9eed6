// Which evidence is judged, and what its outcomes are compared with.
#pragma once

#include <optional>

#include "bench/evidence/provenance.hpp"
#include "qk/options/settings.hpp"

namespace qkspec::bench {

struct JudgeOptions {
  std::vector<EvidenceKind> evidence{};  // every kind, if there is none
  bool no_record = false;
  std::optional<Path> expected{};
  std::optional<Path> author_tables{};
  bool unpinned = false;
  std::vector<std::string> own_tables{};
  std::vector<std::string> live_tables{};
};

Settings settings_of(JudgeOptions& options);

}  // namespace qkspec::bench
