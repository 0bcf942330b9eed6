// Text from anywhere, made safe to show and fitted to a width.
#pragma once

#include <string>
#include <vector>

namespace qkspec::bench {

/// Markup is escaped, and what XML cannot hold at all becomes a space or U+FFFD.
std::string escape_xml(const std::string& text);
std::string escape_markdown(const std::string& text);
/// Escapes each whole line for XML, and keeps the line ends.
std::string escape_lines(const std::string& lines);

/// With its first letter in upper case.
std::string capitalised(std::string text);
/// With its first letter in upper case, and with a full stop.
std::string sentence(const std::string& clause);

/// A whole number, such as "12,000".
std::string with_commas(double number);

/// In characters, not bytes.
std::size_t letters(const std::string& text);
/// Lines of at most `width` characters, and at least one. A longer word is split, unless it is to
/// be kept whole, as a path that will be copied is.
std::vector<std::string> break_lines(const std::string& text, std::size_t width,
                                     bool keep_words = false);

}  // namespace qkspec::bench
