#include "qk/table/encoding.hpp"

#include <algorithm>
#include <array>
#include <boost/locale/conversion.hpp>
#include <boost/locale/generator.hpp>
#include <boost/locale/utf.hpp>

#include "qk/support/error.hpp"

namespace qkspec {
namespace {

// Only to say what a refused file is.
constexpr std::array<std::pair<std::string_view, const char*>, 10> kNotText{
    {{"PK\3\4", "a spreadsheet or an archive, not text; save it as CSV or plain text"},
     {"\xD0\xCF\x11\xE0", "a spreadsheet or an archive, not text; save it as CSV or plain text"},
     {"\x1F\x8B", "compressed with gzip; unpack it with gunzip"},
     {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it with unzstd"},
     {"\xFD"
      "7zXZ",
      "compressed with xz; unpack it with unxz"},
     {"BZh91AY", "compressed with bzip2; unpack it with bunzip2"},
     {"PAR1", "a Parquet file, not text; save the column that you need as text"},
     {"%PDF", "a PDF file, not text; take its text out with pdftotext"},
     {"ARROW1", "an Arrow or Feather file; save it as CSV"},
     {"\x93NUMPY", "a NumPy array, not text; save it with numpy.savetxt"}}};

// `place` is where the first character that is not text starts.
[[noreturn]] void refuse_bytes(std::string_view bytes, const char* place,
                               const std::string& source) {
  for (const auto& [start, what] : kNotText) {
    if (bytes.starts_with(start)) fail("{}: is {}", source, what);
  }
  const char line_end = bytes.find('\n') == std::string_view::npos ? '\r' : '\n';
  const auto line = 1 + std::count(bytes.data(), place, line_end);
  if (*place == '\0')
    fail(
        "{}: line {} has a zero byte (NUL), so it is not UTF-8 text. "
        "If it is UTF-16, convert it with iconv -f utf-16le -t utf-8 (or utf-16be); "
        "if it is damaged text, remove those bytes with tr -d '\\000'",
        source, line);
  fail(
      "{}: line {} is not UTF-8. "
      "If the file has another encoding, such as utf-16, windows-1252, gbk or shift-jis, convert it with iconv -f ENCODING -t utf-8; "
      "otherwise mend that line",
      source, line);
}

}  // namespace

std::string_view utf8_text(std::string_view bytes, const std::string& source) {
  namespace utf = boost::locale::utf;
  for (const char* next = bytes.data(); next != bytes.end();) {
    const char* place = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, bytes.end());
    if (code == 0 || !utf::is_valid_codepoint(code)) refuse_bytes(bytes, place, source);
  }
  while (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  if (bytes.ends_with('\x1A')) bytes.remove_suffix(1);  // the end-of-file mark of DOS tools
  return bytes;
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
