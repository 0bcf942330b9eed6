#include "bench/evidence/evidence.hpp"

#include "qk/support/contains.hpp"

namespace qkspec::bench {

std::vector<Run> Evidence::runs(const Recipe& arm, Seeds seeds) const {
  const Recipe wanted = kind == EvidenceKind::Replay ? on_paper_streams(arm) : arm;
  if (!contains(arms, wanted))
    fail("a rule reads runs of {}, which nothing would train; add them to its claim's needs",
         arm_name(wanted));
  std::vector<Run> found;
  for (const Run& run : all_runs) {
    if (seeds.has(run.recipe.seed) && run.recipe == with_seed(wanted, run.recipe.seed))
      found.push_back(run);
  }
  return found;
}

std::vector<Run> Evidence::runs(std::span<const Recipe> several, Seeds seeds) const {
  std::vector<Run> found;
  for (const Recipe& arm : several) std::ranges::copy(runs(arm, seeds), std::back_inserter(found));
  return found;
}

std::vector<Run> Evidence::originals_of(const std::vector<Run>& replays) const {
  std::vector<Run> found;
  for (const Run& replay : replays) {
    std::ranges::copy_if(authors_runs, std::back_inserter(found), [&](const Run& original) {
      return on_paper_streams(original.recipe) == replay.recipe;
    });
  }
  return found;
}

Evidence Evidence::with_live_runs() const {
  Evidence copy = *this;
  for (Run& run : copy.all_runs) {
    if (run.live) run = Run(*run.live);
  }
  return copy;
}

Evidence Evidence::without_seed(std::uint64_t seed) const {
  Evidence copy = *this;
  std::erase_if(copy.all_runs, [&](const Run& run) { return run.recipe.seed == seed; });
  return copy;
}

}  // namespace qkspec::bench
