// Which checkpoints the user's words name.
#pragma once

#include "qk/checkpoint/source.hpp"

namespace qkspec::scan {

/// The N of a revision such as step<N> or checkpoint-<N>.
std::optional<double> training_step(std::string_view revision);

/// Each revision of each model, with only their configs read. Without `revisions`, a folder of
/// step folders is a series, and so are several step folders that are named one by one: their
/// model is the folder that holds them. Downloads of a series, and any if `discard_downloads`,
/// stay only until they are released.
std::vector<checkpoint::Source> find_checkpoints(const std::vector<std::string>& models,
                                                 const std::vector<std::string>& revisions,
                                                 bool discard_downloads = false);

}  // namespace qkspec::scan
