#pragma once

#include <string>
#include <string_view>

namespace qkspec {

/// The text in a file of UTF-8: its bytes, without a byte-order mark. Any other file is refused,
/// naming `source` and the line.
std::string_view utf8_text(std::string_view bytes, const std::string& source);

/// Unicode's composed form, in which an é is the same bytes whether it came as one character or as
/// an e and an accent. Names are compared in this form.
std::string composed(std::string text);

/// Without the spaces, tabs, line ends, no-break and zero-width spaces at either end.
std::string_view trim(std::string_view text);

}  // namespace qkspec
