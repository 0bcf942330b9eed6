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

void save_state(const Path& path, const State& state);
State load_state(const Path& path);

}  // namespace qkspec::train
