#include "bench/claims/all.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "qk/support/contains.hpp"
#include "qkspec_claims.hpp"

namespace qkspec::bench {

#define QKSPEC_DECLARE(name, id) \
  namespace claims::name {       \
  Claim claim();                 \
  }
#define QKSPEC_MAKE(name, id) claims::name::claim(),
#define QKSPEC_ID(name, id) id,

QKSPEC_FOR_EACH_CLAIM(QKSPEC_DECLARE)

Labels claim_ids() { return {QKSPEC_FOR_EACH_CLAIM(QKSPEC_ID)}; }

std::vector<Claim> select_claims(const Labels& ids, bool only_headline) {
  for (const std::string& id : ids) {
    if (!contains(claim_ids(), id))
      fail("unknown claim '{}'; choose from {}", id, fmt::join(claim_ids(), ", "));
  }
  std::vector<Claim> selected{QKSPEC_FOR_EACH_CLAIM(QKSPEC_MAKE)};
  std::erase_if(selected,
                [&](const Claim& claim) { return !ids.empty() && !contains(ids, claim.id); });
  std::erase_if(selected, [&](const Claim& claim) {
    if (only_headline && !claim.headline_claim && !ids.empty())
      fail("{} is not a headline claim; drop --headline, or that --claim", claim.id);
    return only_headline && !claim.headline_claim;
  });
  for (const Claim& claim : selected) {
    try {
      tables_of(claim.needs);
    } catch (const std::runtime_error& error) {
      fail("{}: {}", claim.id, error.what());
    }
  }
  return selected;
}

Needs needs_of(const Labels& ids) {
  Needs needs;
  for (const Claim& claim : select_claims(ids))
    needs.insert(needs.end(), claim.needs.begin(), claim.needs.end());
  return needs;
}

// A job is the same whichever claim asks for it, since its table replaces the one that all read.
Jobs jobs_for(const Labels& ids, JobFilter selection) {
  if (ids.empty()) return plan(needs_of({}), selection);
  selection.tables = tables_of(needs_of(ids));
  Jobs jobs = plan(needs_of({}), selection);
  if (jobs.empty()) fail("no job of that part serves {}; drop --part", fmt::join(ids, ", "));
  return jobs;
}

}  // namespace qkspec::bench
