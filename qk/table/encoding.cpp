#include "qk/table/encoding.hpp"

#include <algorithm>
#include <array>
#include <boost/locale/conversion.hpp>
#include <boost/locale/encoding.hpp>
#include <boost/locale/generator.hpp>
#include <optional>

#include "qk/support/error.hpp"

namespace qkspec {
namespace {

// Only to say what a refused file is.
constexpr std::array<std::pair<std::string_view, const char*>, 8> kNotText{
    {{"PK\3\4", "a spreadsheet or an archive, not text; save it as CSV or plain text"},
     {"\xD0\xCF\x11\xE0", "a spreadsheet or an archive, not text; save it as CSV or plain text"},
     {"\x1F\x8B", "compressed with gzip; unpack it with gunzip"},
     {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it with unzstd"},
     {"\xFD"
      "7zXZ",
      "compressed with xz; unpack it with unxz"},
     {"BZh91AY", "compressed with bzip2; unpack it with bunzip2"},
     {"ARROW1", "an Arrow or Feather file; save it as CSV"},
     {"\x93NUMPY", "a NumPy array, not text; save it with numpy.savetxt"}}};

// Without a copy, since a text to train on can be gigabytes long.
bool is_utf8(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  for (const auto* next = bytes.begin(); next != bytes.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, bytes.end()))) return false;
  }
  return true;
}

std::optional<std::string_view> convert(std::string_view bytes, const char* encoding,
                                        std::string& text) {
  namespace conv = boost::locale::conv;
  try {
    return text =
               conv::to_utf<char>(bytes.data(), bytes.data() + bytes.size(), encoding, conv::stop);
  } catch (const conv::conversion_error&) {
    return std::nullopt;
  }
}

}  // namespace

std::string_view decode_text(std::string_view bytes, const std::string& source,
                             std::string& converted) {
  for (const auto& [start, what] : kNotText) {
    if (bytes.starts_with(start)) fail("{}: is {}", source, what);
  }
  std::optional<std::string_view> text = bytes;
  if (bytes.starts_with("\xFE\xFF") || (bytes.size() > 1 && bytes[0] == '\0')) {
    text = convert(bytes, "UTF-16BE", converted);
  } else if (bytes.starts_with("\xFF\xFE") || (bytes.size() > 1 && bytes[1] == '\0')) {
    text = convert(bytes, "UTF-16LE", converted);
  } else if (!is_utf8(bytes)) {
    text = convert(bytes, "WINDOWS-1252", converted);
  }
  if (!text || text->find('\0') != std::string::npos) {
    fail(
        "{}: is not a text file, or is damaged or cut off; save it as UTF-8 text, or drop its bad bytes with iconv -c -f utf-8",
        source);
  }
  while (text->starts_with("\xEF\xBB\xBF")) text->remove_prefix(3);
  if (text->ends_with('\x1A')) text->remove_suffix(1);  // the end-of-file mark of DOS tools
  return *text;
}

std::string composed(std::string text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 128; })) return text;
  static const std::locale utf8 = boost::locale::generator()("C.UTF-8");
  return boost::locale::normalize(text, boost::locale::norm_nfc, utf8);
}

std::string_view trim(std::string_view text) {
  constexpr std::array<std::string_view, 7> kBlanks{" ",      "\t",     "\r",    "\n",
                                                    "\u00A0", "\u200B", "\uFEFF"};
  for (std::size_t before = 0; text.size() != before;) {
    before = text.size();
    for (const std::string_view blank : kBlanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

}  // namespace qkspec
