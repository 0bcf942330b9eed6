#pragma once

#include <string>
#include <string_view>

namespace qkspec {

/// A text file's bytes as UTF-8 with no byte-order mark. Reads UTF-8, UTF-16 of either byte order,
/// and otherwise Windows-1252. Refuses binary files, naming `source`. The result lies in `bytes`,
/// or in `converted` if they were not UTF-8.
std::string_view decode_text(std::string_view bytes, const std::string& source,
                             std::string& converted);

/// Unicode's composed form, in which an é is the same bytes whether it came as one character or as
/// an e and an accent. Names are compared in this form.
std::string composed(std::string text);

/// Without the spaces, tabs, line ends, no-break and zero-width spaces at either end.
std::string_view trim(std::string_view text);

}  // namespace qkspec
