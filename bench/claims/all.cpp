#include "bench/claims/all.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "qkspec_claims.hpp"

namespace qkspec::bench {

#define QKSPEC_DECLARE(function) Claim function();
#define QKSPEC_MAKE(function) claims::function(),

namespace claims {
QKSPEC_FOR_EACH_CLAIM(QKSPEC_DECLARE)
}

std::vector<Claim> select_claims(const std::vector<std::string>& ids) {
  std::vector<Claim> selected;
  std::vector<std::string> known;
  for (const Claim& claim : {QKSPEC_FOR_EACH_CLAIM(QKSPEC_MAKE)}) {
    known.push_back(claim.id);
    if (ids.empty() || std::count(ids.begin(), ids.end(), claim.id) > 0) selected.push_back(claim);
  }
  for (const std::string& id : ids) {
    if (std::count(known.begin(), known.end(), id) == 0)
      fail("unknown claim '{}'; choose from {}", id, fmt::join(known, ", "));
  }
  return selected;
}

}  // namespace qkspec::bench
