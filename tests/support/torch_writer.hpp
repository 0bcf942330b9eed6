// Writes float32 weights as torch.save does.
#pragma once

#include "tests/support/checkpoints.hpp"

namespace qkspec::test {

enum class TorchFormat { Zip, Legacy };

/// With a `key`, the weights lie under it, as in a training script's checkpoint.
std::string to_torch(const Arrays& arrays, TorchFormat format, const std::string& key = "");

}  // namespace qkspec::test
