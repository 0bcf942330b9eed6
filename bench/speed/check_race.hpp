// qkspec check as a user waits for it: whole processes, from their start to their end.
#pragma once

#include "bench/speed/timing.hpp"

namespace qkspec::bench {

/// What else would give the answer.
enum class CheckPeer {
  Script,       // with transformers and NumPy, on the same probes
  DefaultScan,  // our own
  WeightsOnly,  // our own scan of the weights
};

/// Adds a row to `summary`. The script must give the same answer as check.
void race_check(benchmark::State& state, const Arguments& arguments, const std::string& model,
                CheckPeer peer, Table& summary);

}  // namespace qkspec::bench
