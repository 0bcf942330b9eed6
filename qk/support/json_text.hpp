#pragma once

#include <string>
#include <string_view>

namespace qkspec {

/// Python writes NaN and Infinity into JSON, which forbids them. They become null or a string.
/// Choose Text for a configuration, in which null would be taken for the default.
enum class NotFinite { Null, Text };

/// Replaces those words, so that a JSON parser takes `text`. Nesting past 32 levels is refused,
/// since copying such a value would overflow the stack.
std::string plain_json(std::string_view text, const std::string& source,
                       NotFinite bare_words = NotFinite::Null);

}  // namespace qkspec
