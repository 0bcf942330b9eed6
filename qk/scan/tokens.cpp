// Reads token files.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "qk/scan/sequences.hpp"
#include "qk/support/error.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/cells.hpp"
#include "qk/table/encoding.hpp"

namespace qkspec::scan {
namespace {

using forward::Sequence;
using forward::Token;
using std::size_t;

constexpr size_t kMaxHeadings = 60;  // more is prose, given by mistake

struct Line {
  Sequence tokens;
  std::string_view stray;  // the first word that is not a token id
};

bool separates(char c) {
  return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '|' || c == '[' || c == ']' ||
         c == '"';
}

// Takes the text before the first character that `ends` accepts.
std::string_view take_until(std::string_view& text, auto ends) {
  const std::string_view taken(text.begin(), std::find_if(text.begin(), text.end(), ends));
  text.remove_prefix(taken.size());
  return taken;
}

Line parse_line(std::string_view text) {
  Line line;
  while (line.tokens.size() <= kMaxLength + 1) {
    take_until(text, [](char c) { return !separates(c); });
    const std::string_view word = take_until(text, [](char c) { return separates(c); });
    if (word.empty()) break;
    Token plain = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), plain);
    if (error == std::errc() && end == word.data() + word.size()) {
      line.tokens.push_back(plain);
      continue;
    }
    if (is_missing(trim(word))) continue;  // the end of a short row
    const double id = parse_number(trim(word), '.').value_or(-1);
    const bool decimals = word.find('.') != std::string_view::npos && !word.ends_with(".0");
    if (id < 0 || id > UINT32_MAX || id != std::floor(id) || decimals) return {line.tokens, word};
    line.tokens.push_back(static_cast<Token>(id));
  }
  return line;
}

// As pandas names columns.
bool counts_from_zero(const Sequence& tokens) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] != i) return false;
  }
  return true;
}

[[noreturn]] void refuse_size(const std::string& source, size_t line) {
  fail("{}: line {} is past the limit of {} sequences of {} tokens; shorten the file", source, line,
       kMaxSequences, kMaxLength);
}

// Refuses a long file without parsing it. `rest` follows the first sequence, which is on `line`.
void count_ahead(std::string_view rest, size_t line, const std::string& source) {
  for (size_t count = 1; !rest.empty();) {
    ++line;
    if (rest[0] >= '0' && rest[0] <= '9' && ++count > kMaxSequences) refuse_size(source, line);
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  }
}

}  // namespace

Sequences parse_tokens(std::string_view bytes, const std::string& source) {
  std::string converted;
  const std::string_view text = decode_text(bytes, source, converted);
  Sequences sequences;
  bool indexed = false;  // a header that starts with an empty cell stands over an index column
  size_t headings = 0;
  std::string_view rest = text;
  for (size_t number = 1; !rest.empty(); ++number) {
    const std::string_view raw = take_until(rest, [](char c) { return c == '\r' || c == '\n'; });
    rest.remove_prefix(std::min<size_t>(rest.size(), rest.starts_with("\r\n") ? 2 : 1));
    Line line = parse_line(raw);
    if (trim(raw).starts_with('#') || (line.tokens.empty() && line.stray.empty())) continue;
    const bool numbered = line.stray.empty() && counts_from_zero(line.tokens) &&
                          raw.find_first_of(",;\t") != std::string_view::npos;
    const bool titled = !line.stray.empty() && line.tokens.size() < 2 && ++headings <= kMaxHeadings;
    if (sequences.empty() && (numbered || titled)) {
      warn(fmt::format("{}: line {} is taken for a heading", source, number));
      indexed = raw.find_first_of(",;\t") == 0 || raw.starts_with("\"\"");
      continue;
    }
    if (!line.stray.empty()) {
      fail("{}: line {} has '{}', which is not a token id; write whole numbers, a sequence a line",
           source, number, line.stray.substr(0, 40));
    }
    if (indexed) line.tokens.erase(line.tokens.begin());
    if (line.tokens.size() > kMaxLength || sequences.size() == kMaxSequences)
      refuse_size(source, number);
    if (sequences.empty() && !indexed) count_ahead(rest, number, source);
    if (!line.tokens.empty()) sequences.push_back(std::move(line.tokens));
  }
  if (sequences.empty())
    fail("{}: has no token ids; write whole numbers, a sequence a line", source);
  return sequences;
}

}  // namespace qkspec::scan
