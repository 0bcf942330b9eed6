// A model's config.json. A null value counts as absent. "a.b" looks inside the object "a", and
// "a.0" inside the list.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace qkspec::checkpoint {

class Config {
 public:
  Config(std::string_view text, std::string source);

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] bool has(const std::string& key) const { return find(key) != nullptr; }
  /// Whether a top-level key is there, and null.
  [[nodiscard]] bool is_null(const std::string& key) const;
  /// The first of these spellings that is there; else the last.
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

 private:
  [[nodiscard]] const nlohmann::json* find(const std::string& key) const;
  [[noreturn]] void bad(const std::string& key, const char* expected) const;

  std::string source_;
  std::shared_ptr<const nlohmann::json> json_;
};

}  // namespace qkspec::checkpoint
