// What a folder holds beside the files that are read, for the messages that name it.
#pragma once

#include "qk/support/files.hpp"

namespace qkspec::checkpoint {

inline constexpr std::size_t kMaxConfigBytes = std::size_t{1} << 22;
/// The remedy for an adapter.
inline constexpr const char* kMerge =
    "merge it into its base model with PEFT's merge_and_unload, and save that";

/// The names in `folder` that match one of `patterns`, in order; none if it cannot be listed.
std::vector<std::string> names_in(const Path& folder, std::string_view patterns = "[!.]*");

/// Whether there are weights in a form that qkspec reads.
bool holds_weights(const Path& folder);
/// Whether there is a config, an adapter's config or a list of modules.
bool describes_model(const Path& folder);

/// The subfolders, down to the second level, that hold a config and weights. Those of a
/// sentence-transformers model's own modules do not count.
std::vector<std::string> model_subfolders(const Path& folder);

/// "a, b, c and 4 more".
std::string some_of(const std::vector<std::string>& names, std::size_t most);

}  // namespace qkspec::checkpoint
