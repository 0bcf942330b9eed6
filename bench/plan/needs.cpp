#include "bench/plan/needs.hpp"

#include <algorithm>

namespace qkspec::bench {

Runs replays(Arms arms, Until until, const RunReading& reading) {
  std::ranges::transform(arms, arms.begin(), on_paper_streams);
  return {arms, kFirstSeeds, until, reading};
}

bool is_replay(const Need& need) {
  const Runs* runs = std::get_if<Runs>(&need);
  return runs != nullptr && std::ranges::all_of(runs->arms, [](const Recipe& arm) {
           return std::ranges::count(kGrid, arm, on_paper_streams) > 0;
         });
}

}  // namespace qkspec::bench
