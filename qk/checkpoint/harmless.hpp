// What a checkpoint may hold that cannot change a measurement, and so goes unread in silence.
#pragma once

#include <string_view>

namespace qkspec::checkpoint {

/// A key of config.json, with its value as JSON.
bool is_harmless_setting(std::string_view key, std::string_view value);
/// Masks and caches that older libraries saved among the weights.
bool is_harmless_tensor(std::string_view name);
/// A tensor of a head that only reads the last layer, by its name without the transformer's prefix.
bool is_task_head(std::string_view name);

/// Whether `name` matches one of `patterns`, which spaces separate. A * stands for any text.
bool matches_any(std::string_view name, std::string_view patterns);

}  // namespace qkspec::checkpoint
