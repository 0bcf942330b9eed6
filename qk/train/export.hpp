// A trained model as a checkpoint folder, which scan and ablate read.
#pragma once

#include "qk/support/files.hpp"
#include "qk/train/parameters.hpp"

namespace qkspec::train {

/// What export_model would write. Fails if that would replace another kind of model.
std::vector<Path> exported_files(const Path& folder);
/// Writes config.json, of the family qkspec_toy, and model.safetensors.
void export_model(const Path& folder, const Parameters& parameters);

}  // namespace qkspec::train
