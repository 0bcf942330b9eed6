// Training state on disk. Batches follow from the seed and the step, so no generator is saved.
#pragma once

#include "qk/support/files.hpp"
#include "qk/table/table.hpp"
#include "qk/train/optimiser.hpp"

namespace qkspec::train {

struct State {
  std::string identity;  // the options that shape every step
  bool finished = false;
  std::string instruction_sets;  // all that have trained it
  double seconds = 0;
  Table rows;  // the evaluations on the grid so far
  std::vector<float> parameters;
  Optimiser optimiser{0};
};

/// It writes these weights and moments in place of the state's own, and copies none of them.
void save_state(const Path& path, const State& state, std::span<const float> parameters,
                const Optimiser& optimiser);
State load_state(const Path& path);

}  // namespace qkspec::train
