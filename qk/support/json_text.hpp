#pragma once

#include <string>
#include <string_view>

namespace qkspec {

/// What Python's bare NaN and Infinity become. Text suits settings, where null means the default.
enum class NotFinite { Null, Text };

/// `text` made fit for a JSON parser. Nesting past 32 levels is refused, naming `source`, since
/// copying such a value would overflow the stack.
std::string plain_json(std::string_view text, const std::string& source,
                       NotFinite bare_words = NotFinite::Null);

}  // namespace qkspec
