#pragma once

#include "qk/table/table.hpp"
#include "qk/train/trainer.hpp"

namespace qkspec::train {

/// The measured columns of a run table, from `ce_pred` on, at float32 precision.
Row evaluate(Trainer& trainer, const Batch& batch);

}  // namespace qkspec::train
