#pragma once

#include "qk/table/table.hpp"
#include "qk/toy/trainer.hpp"

namespace qkspec::toy {

/// The measured columns of a run table, from `ce_pred` on, at float32 precision.
Row evaluate(Trainer& trainer, const Batch& batch);

}  // namespace qkspec::toy
