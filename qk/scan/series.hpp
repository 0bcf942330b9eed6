// Which checkpoints the user's words name.
#pragma once

#include "qk/checkpoint/source.hpp"

namespace qkspec::scan {

struct NamedStep {
  double step = 0;
  std::string lead;  // what comes before it in the name, such as "global_" or "run-a-"
};
/// The one plain step in a name such as checkpoint-30-epoch-2, global_step1000 or
/// step1000-tokens4B. A rounded step, as in step-50K, is none.
std::optional<NamedStep> named_step(std::string_view revision);
/// That step, or the whole name if it is a number.
std::optional<double> training_step(std::string_view revision);

/// Each revision of each model, with only their configs read. Without `revisions`, a folder of
/// step folders is a series, and so are several step folders that are named one by one: their
/// model is the folder that holds them. Folders whose models differ in shape are each a model of
/// their own. Downloads of a series, and any if `discard_downloads`,
/// stay only until they are released.
std::vector<checkpoint::Source> find_checkpoints(const std::vector<std::string>& models,
                                                 const std::vector<std::string>& revisions,
                                                 bool discard_downloads = false);

}  // namespace qkspec::scan
