#include "bench/plan/needs.hpp"

#include <algorithm>

namespace qkspec::bench {

Runs replays(Arms arms, Until until) {
  std::ranges::transform(arms, arms.begin(), on_paper_streams);
  return {arms, kFirstSeeds, until};
}

bool is_replay(const Need& need) {
  const Runs* runs = std::get_if<Runs>(&need);
  return runs != nullptr && std::ranges::all_of(runs->arms, [](const Recipe& arm) {
           return std::ranges::count(kGrid, arm, on_paper_streams) > 0;
         });
}

bool trains(const Needs& needs, const Recipe& arm) {
  return std::ranges::any_of(needs, [&](const Need& need) {
    const Runs* runs = std::get_if<Runs>(&need);
    const TextRuns* on_text = std::get_if<TextRuns>(&need);
    return (runs != nullptr && std::ranges::count(runs->arms, arm) > 0) ||
           (on_text != nullptr && std::ranges::count(on_text->arms, arm) > 0);
  });
}

}  // namespace qkspec::bench
