// The files that a user trains on, as passages of UTF-8.
#pragma once

#include <functional>
#include <list>
#include <optional>

#include "qk/support/files.hpp"

namespace qkspec::train {

inline constexpr std::size_t kMaxTextBytes = 4'000'000'000;

/// Fails on JSON, a page of markup or a table, whose brackets and escapes would count as text.
void require_prose(std::string_view text, const Path& path);

/// Calls take(passage) along UTF-8 text, for about 500 bytes at a time. Each run of white space
/// becomes one space, and a passage ends at one, unless a word would make it longer than `longest`.
void for_each_passage(std::string_view text, std::size_t longest,
                      const std::function<void(std::string&&)>& take);

class TextFiles {
 public:
  /// A regular file is mapped, and costs no memory.
  explicit TextFiles(const std::vector<Path>& paths);

  /// A few megabytes of passages, spread evenly through the files.
  [[nodiscard]] std::vector<std::string> sample() const;

  std::vector<std::string_view> texts;
  std::string paths_named;  // for messages
  std::string name;         // without folders
  std::string digest;

 private:
  std::list<MappedFile> mapped_;
  std::list<std::string> held_;
};

}  // namespace qkspec::train
