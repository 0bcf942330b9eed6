// A model's config.json. "a.b" looks inside the object "a", and "a.0" inside the list. It remembers
// which keys were asked for, so that the rest can be named.
//
// Null is not the default, to transformers. So a null flag is false, as in Python, and a null
// number is refused, unless the default is itself "none": 0 or SIZE_MAX.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace qkspec::checkpoint {

class Config {
 public:
  Config(std::string_view text, std::string source);

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] bool has(const std::string& key) const { return peek(key) != nullptr; }
  /// Whether the key is there, and null.
  [[nodiscard]] bool is_null(const std::string& key) const;
  /// The first of these spellings that has a value, or else is null; else the last. Those that
  /// agree with it count as read.
  [[nodiscard]] std::string first_of(const std::vector<std::string>& keys) const;
  /// A positive whole number; required unless there is a default.
  [[nodiscard]] std::size_t size(const std::string& key,
                                 std::optional<std::size_t> otherwise = {}) const;
  /// Likewise, but it may be 0.
  [[nodiscard]] std::size_t index(const std::string& key,
                                  std::optional<std::size_t> otherwise = {}) const;
  [[nodiscard]] double number(const std::string& key, std::optional<double> otherwise = {}) const;
  [[nodiscard]] bool flag(const std::string& key, bool otherwise) const;
  [[nodiscard]] std::string text(const std::string& key,
                                 const std::optional<std::string>& otherwise = {}) const;

  [[nodiscard]] std::vector<std::string> texts(const std::string& key) const;
  /// The entries of an object or a list; 0 for anything else.
  [[nodiscard]] std::size_t entries(const std::string& key) const;
  /// The object under `key`, as a config of its own.
  [[nodiscard]] Config section(const std::string& key) const;

  /// Counts these keys as read: the settings that were read make them moot.
  void pass_over(const std::vector<std::string>& keys) const;
  /// Each key that was never asked for, with its value as JSON. An object is listed whole unless
  /// something inside it was asked for.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> unread() const;

 private:
  [[nodiscard]] const nlohmann::json* stored(const std::string& key) const;
  [[nodiscard]] const nlohmann::json* peek(const std::string& key) const;
  [[nodiscard]] const nlohmann::json* find(const std::string& key) const;
  [[noreturn]] void bad(const std::string& key, const char* expected) const;

  std::string source_;
  std::shared_ptr<const nlohmann::json> json_;
  mutable std::set<std::string> read_;
};

}  // namespace qkspec::checkpoint
