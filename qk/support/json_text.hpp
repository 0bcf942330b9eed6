#pragma once

#include <string>
#include <string_view>

namespace qkspec {

/// `text` made fit for a JSON parser: Python's bare NaN and Infinity become null. Nesting past 32
/// levels is refused, naming `source`, since copying such a value would overflow the stack.
std::string plain_json(std::string_view text, const std::string& source);

}  // namespace qkspec
