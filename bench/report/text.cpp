#include "bench/report/text.hpp"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cctype>
#include <sstream>

#include "qk/support/error.hpp"

namespace qkspec::bench {
namespace {

bool starts_letter(char c) { return (c & 0xC0) != 0x80; }

// Character references keep text as text in XML and in Markdown alike.
std::string escape(const std::string& text, std::string_view special) {
  const std::string line = printable(text);
  std::string out;
  for (auto at = line.begin(); at != line.end();) {
    auto next = at;
    const auto point = boost::locale::utf::utf_traits<char>::decode(next, line.end());
    if (point > 0x10FFFF) next = at + 1;  // a byte that is not UTF-8
    if (point > 0x10FFFF || point == 0xFFFE || point == 0xFFFF) {
      out += "\uFFFD";
    } else if (special.find(*at) != std::string::npos) {
      out += fmt::format("&#{};", point);
    } else {
      out.append(at, next);
    }
    at = next;
  }
  return out;
}

}  // namespace

std::string escape_xml(const std::string& text) { return escape(text, "<>&\""); }

std::string escape_markdown(const std::string& text) {
  std::string out = escape(text, "<>&|*`[]\\");
  // The signs of "p < 0.05" and "k > 1" are no markup, and stay legible in an editor.
  for (const char sign : {'<', '>'}) {
    const std::string escaped = fmt::format(" &#{}; ", static_cast<int>(sign));
    std::size_t at = out.find_first_not_of(' ');
    while ((at = out.find(escaped, at)) != std::string::npos)
      out.replace(at + 1, escaped.size() - 2, 1, sign);
  }
  return out;
}

std::string escape_lines(const std::string& lines) {
  std::string out;
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) out += escape_xml(line) + '\n';
  return out;
}

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string sentence(const std::string& clause) {
  if (clause.empty()) return "";
  // A lone letter is a symbol, such as p, and keeps its case.
  return (clause.find(' ') == 1 && clause[0] != 'a' ? clause : capitalised(clause)) +
         (clause.ends_with('.') ? "" : ".");
}

std::string with_commas(double number) {
  std::string digits = fmt::format("{:.0f}", number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::size_t letters(const std::string& text) { return std::ranges::count_if(text, starts_letter); }

std::vector<std::string> break_lines(const std::string& text, std::size_t width, bool keep_words) {
  std::vector<std::string> lines(1);
  std::istringstream words(printable(text));
  for (std::string word; words >> word;) {
    if (!lines.back().empty()) {
      if (letters(lines.back()) + letters(word) < width) {
        lines.back() += ' ';
      } else {
        lines.emplace_back();
      }
    }
    for (const char c : word) {
      if (!keep_words && starts_letter(c) && letters(lines.back()) >= width) {
        const std::size_t hyphen = lines.back().rfind('-');  // the better place, if there is one
        const std::size_t cut = hyphen == std::string::npos ? lines.back().size() : hyphen + 1;
        std::string rest = lines.back().substr(cut);
        lines.back().erase(cut);
        lines.push_back(std::move(rest));
      }
      lines.back() += c;
    }
  }
  return lines;
}

}  // namespace qkspec::bench
