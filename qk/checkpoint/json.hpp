// JSON from a checkpoint's files, for this folder's sources only.
#pragma once

#include <nlohmann/json.hpp>

#include "qk/support/error.hpp"

namespace qkspec::checkpoint {

using Json = nlohmann::json;

/// A JSON object, nested at most 32 deep. Python's bare NaN and Infinity are read as null.
Json parse_object(std::string_view text, const std::string& source);

}  // namespace qkspec::checkpoint
