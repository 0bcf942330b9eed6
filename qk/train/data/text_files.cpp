#include "qk/train/data/text_files.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "qk/support/digest.hpp"
#include "qk/support/error.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/encoding.hpp"

namespace qkspec::train {
namespace {

namespace fs = std::filesystem;
using std::size_t;

// SentencePiece adds up a passage's scores in float32, so a long one would blur close choices.
constexpr size_t kPassageBytes = 500;
constexpr size_t kSampleBytes = 2'000'000;
constexpr size_t kLongestSampled = 2000;

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

void require_within_limit(const std::vector<Path>& paths) {
  std::uintmax_t bytes = 0;
  for (const Path& path : paths) {
    std::error_code unreadable;
    if (fs::is_directory(path, unreadable))
      fail("{}: is a folder; give --text once for each file, or join them with cat", path.string());
    if (fs::is_regular_file(path, unreadable)) bytes += fs::file_size(path);
    if (bytes > kMaxTextBytes)
      fail("{}: brings the text past the limit of {} GB; give a part of it", path.string(),
           kMaxTextBytes / 1'000'000'000);
  }
}

}  // namespace

void require_prose(std::string_view text, const Path& path) {
  std::string start = lower_case(std::string(trim(text).substr(0, 256)));
  std::erase_if(start, is_blank);
  const std::string ending = lower_case(path.extension());
  const auto starts = [&](std::initializer_list<const char*> ways) {
    return std::ranges::any_of(ways, [&](const char* way) { return start.starts_with(way); });
  };
  // Prose may open with a quotation in brackets, but a comma or a bracket does not then follow it.
  const size_t quoted = start.find('"', start.find('"') + 1);
  const bool listed =
      starts({"[\"", "[[\""}) && (quoted >= start.size() - 1 || start[quoted - 1] == '\\' ||
                                  start[quoted + 1] == ',' || start[quoted + 1] == ']');
  if (starts({"{\"", "[{\""}) || listed || ending == ".jsonl" || ending == ".ndjson")
    fail(
        "{}: is JSON or JSON Lines, not prose; "
        "take its text out first, as jq -r '.. | .text? // empty' does for the fields named text",
        path.string());
  if (starts({"<!doctypehtml", "<html", "<?xml", "{\\rtf"}))
    fail("{}: is HTML, XML or RTF, not prose; save it as plain text first", path.string());
  if (ending == ".csv" || ending == ".tsv")
    fail(
        "{}: is a table, not prose; "
        "save its column of text alone, or to use all of it as it is, rename it to end in .txt",
        path.string());
}

void for_each_passage(std::string_view text, size_t longest,
                      const std::function<void(std::string&&)>& take) {
  std::string passage;
  bool after_blank = false;
  for (const char c : text) {
    if (is_blank(c)) {
      after_blank = !passage.empty();
      continue;
    }
    const bool starts_character = (static_cast<unsigned char>(c) & 0xC0U) != 0x80;
    if (starts_character && passage.size() >= (after_blank ? kPassageBytes : longest)) {
      take(std::exchange(passage, {}));
    } else if (after_blank) {
      passage += ' ';
    }
    after_blank = false;
    passage += c;
  }
  if (!passage.empty()) take(std::move(passage));
}

TextFiles::TextFiles(const std::vector<Path>& paths) {
  require_within_limit(paths);
  std::vector<std::string> digests;
  for (const Path& path : paths) {
    std::error_code unreadable;
    const std::string_view bytes =
        fs::is_regular_file(path, unreadable)
            ? mapped_.emplace_back(path).bytes()
            : std::string_view(held_.emplace_back(read_file(path, kMaxTextBytes)));
    const std::string_view text = utf8_text(bytes, path.string());
    if (std::ranges::all_of(text, is_blank))
      fail("{}: has no text in it; give --text another file", path.string());
    require_prose(text, path);
    const std::string own = sha256(bytes);
    if (std::ranges::count(digests, own) > 0) {
      warn(path.string() + ": is not used, since it is a copy of another of the texts");
      continue;
    }
    digests.push_back(own);
    texts.push_back(text);
  }
  const std::string others = texts.size() > 1 ? fmt::format(" and {} more", texts.size() - 1) : "";
  paths_named = paths.at(0).string() + others;
  name = paths[0].filename().string() + others;
  digest = digests.size() == 1 ? digests[0] : sha256(fmt::format("{}", fmt::join(digests, "")));
}

std::vector<std::string> TextFiles::sample() const {
  // Of the passages' bytes, not the files', so that line ends and indentation change nothing.
  size_t total = 0;
  for (const std::string_view text : texts)
    for_each_passage(text, kLongestSampled,
                     [&](std::string&& passage) { total += passage.size(); });
  std::vector<std::string> sampled;
  size_t seen = 0;
  size_t taken = 0;
  for (const std::string_view text : texts) {
    for_each_passage(text, kLongestSampled, [&](std::string&& passage) {
      seen += passage.size();
      if (taken * total >= seen * kSampleBytes) return;
      taken += passage.size();
      sampled.push_back(std::move(passage));
    });
  }
  return sampled;
}

}  // namespace qkspec::train
