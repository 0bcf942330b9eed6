// As much of the ZIP format as PyTorch's checkpoints need: stored entries are used where they lie.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>

namespace qkspec::checkpoint {

/// Owns bytes that had to be inflated. Its strings never move.
using Inflated = std::deque<std::string>;

/// Each entry's content by name, pointing into `bytes` or into `inflated`.
std::map<std::string, std::string_view> parse_zip(std::string_view bytes, const std::string& source,
                                                  Inflated& inflated);

}  // namespace qkspec::checkpoint
