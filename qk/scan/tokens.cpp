// Reads token files.
#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <sstream>

#include "qk/scan/token_line.hpp"
#include "qk/support/error.hpp"
#include "qk/support/json_text.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/encoding.hpp"

namespace qkspec::scan {
namespace {

using forward::Sequence;
using forward::Token;
using std::size_t;
using Json = nlohmann::json;

constexpr const char* kFromProse = "To turn text into ids, run python -m qkspec tokens MODEL FILE";
constexpr size_t kMaxHeadings = 60;  // more is prose, given by mistake

// The line of names above the sequences.
struct Heading {
  std::vector<std::string> stems;  // the names without their digits: t for each of t0, t1 and t2
  bool over_index = false;         // it starts with an empty cell, or with a name before 0,1,2…

  explicit Heading(std::string_view raw) {
    const size_t cut = std::min(raw.find_first_of(",;\t"), raw.size());
    const TokenLine rest = parse_token_line(raw.substr(raw.starts_with(' ') ? 0 : cut));
    over_index = cut == 0 || raw.starts_with("\"\"") ||
                 (rest.stray.empty() && rest.tokens.size() > 1 && counts_from(0, rest.tokens));
    for (size_t i = 0; i < raw.size() && stems.size() <= kMaxLength + 1; ++i) {
      if (separates_ids(raw[i])) continue;
      if (i == 0 || separates_ids(raw[i - 1])) stems.emplace_back();
      if (raw[i] < '0' || raw[i] > '9') stems.back() += raw[i];
    }
  }

  // R quotes its row names, and gives them no heading.
  [[nodiscard]] bool skips_first(std::string_view raw, const TokenLine& line) const {
    return over_index || (raw.starts_with('"') && line.tokens.size() == stems.size() + 1);
  }

  // A name over one of the `count` columns, after any index, that is unlike the others, as in
  // t0,t1,label.
  [[nodiscard]] std::optional<std::string> odd_name(size_t count) const {
    if (count < 3 || (stems.size() != count && stems.size() != count + 1)) return std::nullopt;
    const std::span<const std::string> names = std::span(stems).last(count);
    const auto alike = std::ranges::adjacent_find(names);
    if (alike == names.end()) return std::nullopt;
    const auto odd = std::ranges::find_if(names, [&](auto& name) { return name != *alike; });
    return odd == names.end() ? std::nullopt : std::optional(*odd);
  }
};

// A line end does not end a list, and in nested lists a bracket does.
std::string lists_to_lines(std::string_view text) {
  std::string lines;
  int depth = 0;
  for (const char c : text) {
    depth += c == '[' ? 1 : c == ']' ? -1 : 0;
    lines += depth > 0 && (c == '\n' || c == '\r') ? ' ' : c;
    if (c == ']' && depth > 0) lines += '\n';
  }
  return lines;
}

// Whether the values number their rows: they count up, or rise too long for chance.
bool is_index(const Sequence& values) {
  constexpr size_t kRisingByChance = 7;
  if (values.size() > kRisingByChance)
    return std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
  return values.size() >= (values[0] == 0 ? 2U : 3U) && counts_from(values[0], values);
}

void require_only_tokens(const Sequences& sequences, const std::optional<Heading>& heading,
                         const std::string& source) {
  // A probe's last column repeats an earlier one, and its first token may have a name of its own.
  const bool probes = std::ranges::all_of(sequences, [](std::span<const Token> tokens) {
    const size_t half = tokens.size() / 2;
    return half >= 2 && tokens.size() % 2 == 1 &&
           std::ranges::equal(tokens.subspan(1, half), tokens.last(half));
  });
  for (const bool first : {true, false}) {
    if (probes && !first) return;
    Sequence column;
    for (const Sequence& tokens : sequences) column.push_back(first ? tokens[0] : tokens.back());
    if (is_index(column))
      fail(
          "{}: its {} column counts the rows; "
          "remove that column, or if it holds tokens put each sequence in [brackets]",
          source, first ? "first" : "last");
  }
  const size_t width = std::ranges::max_element(sequences, {}, &Sequence::size)->size();
  if (const auto name = heading ? heading->odd_name(width) : std::nullopt)
    fail(
        "{}: its column '{:.40}' is not named like the others; "
        "remove that column, or if it holds tokens remove the heading",
        source, *name);
}

[[noreturn]] void refuse_size(const std::string& source, size_t line) {
  fail("{}: line {} is past the limit of {} sequences of {} tokens; shorten the file", source, line,
       kMaxSequences, kMaxLength);
}

[[noreturn]] void refuse_text(const std::string& source, std::string_view word) {
  fail("{}: is text, and has no token ids: '{:.40}' is not a token id. {}", source, word,
       kFromProse);
}

// Refuses a long file without parsing it. `rest` follows the first sequence, which is on `line`.
void count_ahead(std::string_view rest, size_t line, const std::string& source) {
  for (size_t count = 1; !rest.empty();) {
    ++line;
    if (rest[0] >= '0' && rest[0] <= '9' && ++count > kMaxSequences) refuse_size(source, line);
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  }
}

std::string_view take_line(std::string_view& rest) {
  const auto ends = [](char c) { return c == '\r' || c == '\n'; };
  const std::string_view line(rest.begin(), std::ranges::find_if(rest, ends));
  rest.remove_prefix(line.size());
  rest.remove_prefix(std::min<size_t>(rest.size(), rest.starts_with("\r\n") ? 2 : 1));
  return line;
}

void require_ids(std::string_view raw, const TokenLine& line, size_t number, bool is_first,
                 const std::string& source) {
  if (!line.stray.empty()) {
    fail(
        "{}: line {} has '{}', which is not a token id; write whole numbers, a sequence a line. {}",
        source, number, line.stray.substr(0, 40), is_first ? kFromProse : "");
  }
  if (line.tokens.size() > kMaxLength + 1) refuse_size(source, number);
  if (const size_t close = raw.find(']'); raw.find('[') != std::string_view::npos) {
    if (close == std::string_view::npos)
      fail("{}: line {} opens a list and does not close it; write each sequence on one line",
           source, number);
    if (raw.find_first_of("0123456789", close) != std::string_view::npos)
      fail("{}: line {} has numbers after its list of ids; save the column of ids alone", source,
           number);
  }
  if (const std::string_view cell = find_split_id(raw); !cell.empty()) {
    fail("{}: line {} has '{}', which could be one id or two; save the ids as plain whole numbers",
         source, number, cell);
  }
  if (line.has_gap)
    fail("{}: line {} lacks an id before its last; fill it in, or delete the line", source, number);
}

// A spreadsheet's #N/A, #REF! or #NAME? is a bad cell, and starts no comment.
bool is_comment(std::string_view raw) {
  raw = trim(raw);
  const std::string_view word(raw.begin(), std::ranges::find_if(raw, separates_ids));
  return word.starts_with('#') && word != "#N/A" && !word.ends_with('!') && !word.ends_with('?');
}

Sequences parse_lines(std::string_view rest, const std::string& source) {
  Sequences sequences;
  std::optional<Heading> heading;
  bool indexed = false;
  bool bracketed = false;
  size_t headings = 0;
  size_t last_heading = 0;
  std::string_view first_word;
  for (size_t number = 1; !rest.empty(); ++number) {
    const std::string_view raw = take_line(rest);
    TokenLine line = parse_token_line(raw);
    if (is_comment(raw) || (line.tokens.empty() && line.stray.empty())) continue;
    const size_t bracket = raw.find('[');
    bracketed = bracket != std::string_view::npos;
    const bool numbered =
        line.stray.empty() && counts_from(0, line.tokens) && !heading && !bracketed &&
        (raw.find_first_of(",;\t") != std::string_view::npos || raw.starts_with("  "));
    const bool wordy = !line.stray.empty() && !is_damaged_sequence(raw, line);
    const bool titled = wordy && ++headings <= kMaxHeadings;
    if (wordy && first_word.empty()) first_word = line.stray;
    if (sequences.empty() && (numbered || titled)) {
      last_heading = number;
      heading.emplace(raw);
      continue;
    }
    if (wordy && headings > 2 * sequences.size()) refuse_text(source, first_word);
    require_ids(raw, line, number, sequences.empty(), source);
    if (sequences.empty()) indexed = heading && heading->skips_first(raw, line);
    const size_t others = bracketed ? parse_token_line(raw.substr(0, bracket)).tokens.size()
                                    : numbers_beside_list(raw);
    if (others > (indexed ? 1U : 0U))
      fail("{}: line {} has numbers {} its list of ids; save the column of ids alone", source,
           number, bracketed ? "before" : "beside");
    if (indexed) line.tokens.erase(line.tokens.begin());
    if (line.tokens.size() > kMaxLength || sequences.size() == kMaxSequences)
      refuse_size(source, number);
    if (sequences.empty() && !indexed) count_ahead(rest, number, source);
    if (!line.tokens.empty()) sequences.push_back(std::move(line.tokens));
  }
  // A page of prose may well end in a line that holds only its number.
  const auto is_single = [](const Sequence& tokens) { return tokens.size() == 1; };
  if (headings > sequences.size() && std::ranges::all_of(sequences, is_single))
    refuse_text(source, first_word);
  if (sequences.empty()) return sequences;
  if (!bracketed) require_only_tokens(sequences, heading, source);
  if (heading)
    warn(fmt::format("{}: its heading, which ends on line {}, is not used", source, last_heading));
  return sequences;
}

// A tokenizer's output: objects whose input_ids are one sequence or several. Padding is dropped.
void add_encoded(const Json& ids, const Json& mask, Sequences& sequences,
                 const std::string& source) {
  if (ids.is_array() && !ids.empty() && ids[0].is_array() && !ids[0].empty() &&
      !ids[0][0].is_array()) {
    for (size_t row = 0; row < ids.size(); ++row)
      add_encoded(ids[row], mask.is_array() && row < mask.size() ? mask[row] : Json(), sequences,
                  source);
    return;
  }
  if (ids.size() > kMaxLength || sequences.size() == kMaxSequences)
    refuse_size(source, sequences.size() + 1);
  Sequence& tokens = sequences.emplace_back();
  for (size_t i = 0; ids.is_array() && i < ids.size(); ++i) {
    const double id = ids[i].is_number() ? ids[i].get<double>() : -1;
    if (id < 0 || id > UINT32_MAX || id != std::floor(id)) return tokens.clear();
    if (!mask.is_array() || i >= mask.size() || mask[i] != 0)
      tokens.push_back(static_cast<Token>(id));
  }
}

Sequences parse_objects(std::string_view text, const std::string& source) {
  Sequences sequences;
  const auto add = [&](const Json& object) {
    if (!object.is_object() || !object.contains("input_ids"))
      fail("{}: record {} has no input_ids; save the tokenizer's output. {}", source,
           sequences.size() + 1, kFromProse);
    add_encoded(object["input_ids"], object.value("attention_mask", Json()), sequences, source);
  };
  std::istringstream stream(plain_json(text, source));
  try {
    for (Json value; stream >> std::ws && !stream.eof() && stream >> value;) {
      if (!value.is_array()) add(value);
      for (size_t i = 0; value.is_array() && i < value.size(); ++i) add(value[i]);
    }
  } catch (const Json::exception&) {
    fail("{}: is not valid JSON after sequence {}; mend it, or copy it again", source,
         sequences.size());
  }
  if (const auto bad = std::ranges::find_if(sequences, &Sequence::empty); bad != sequences.end())
    fail("{}: sequence {} is not a list of token ids; write whole numbers", source,
         bad - sequences.begin() + 1);
  return sequences;
}

}  // namespace

Sequences parse_tokens(std::string_view bytes, const std::string& source) {
  const std::string_view text = utf8_text(bytes, source);
  const size_t first = text.find_first_not_of("[ \t\r\n");
  const bool lists = trim(text).starts_with('[') || text.find("[[") != std::string_view::npos;
  Sequences sequences = first != std::string_view::npos && text[first] == '{'
                            ? parse_objects(text, source)
                        : lists ? parse_lines(lists_to_lines(text), source)
                                : parse_lines(text, source);
  if (sequences.empty())
    fail("{}: has no token ids; write whole numbers, a sequence a line. {}", source, kFromProse);
  return sequences;
}

}  // namespace qkspec::scan
