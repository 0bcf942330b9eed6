// The columns that every kind of run has for its heads.
#pragma once

#include "qk/train/trainer.hpp"

namespace qkspec::train {

/// Where a head attends, on average.
struct HeadBehaviour {
  double prev = 0;
  double ind = 0;
  std::vector<double> scores_back{};  // on the key 0, 1, … places back, if they were measured
};

/// Adds prev_best, ind_best and penalty.
void add_summary_columns(Row& row, Trainer& trainer, std::span<const HeadBehaviour> heads);
/// Adds each head's behaviour and spectrum, and then rounds the whole row to float32.
void add_head_columns(Row& row, const Parameters& parameters, std::span<const HeadBehaviour> heads);

}  // namespace qkspec::train
