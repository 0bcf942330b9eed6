// A trained model as a checkpoint folder, which scan and ablate read.
#pragma once

#include "qk/support/files.hpp"
#include "qk/toy/parameters.hpp"

namespace qkspec::toy {

/// Fails unless export_model could write there, and would replace no other kind of model.
void require_exportable(const Path& folder);
/// Writes config.json, of the family qkspec_toy, and model.safetensors.
void export_model(const Path& folder, const Parameters& parameters);

}  // namespace qkspec::toy
