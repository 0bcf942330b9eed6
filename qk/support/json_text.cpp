#include "qk/support/json_text.hpp"

#include "qk/support/error.hpp"

namespace qkspec {

std::string plain_json(std::string_view text, const std::string& source, NotFinite bare_words) {
  constexpr int kMaxDepth = 32;
  std::string plain;
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::size_t bare = 0;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!quoted && text.substr(i).starts_with(word)) bare = word.size();
    }
    if (bare > 0) {
      plain += bare_words == NotFinite::Null ? "null" : fmt::format("\"{}\"", text.substr(i, bare));
      i += bare - 1;
      continue;
    }
    const char c = text[i];
    plain += c;
    if (quoted && c == '\\' && i + 1 < text.size()) plain += text[++i];
    if (c == '"') quoted = !quoted;
    if (!quoted && (c == ']' || c == '}')) --depth;
    if (!quoted && (c == '[' || c == '{') && ++depth > kMaxDepth) {
      fail("{}: nests past the limit of {} levels; check that it is the right file", source,
           kMaxDepth);
    }
  }
  return plain;
}

}  // namespace qkspec
