// A list of strings that costs four bytes for each, beside its characters. In a vector of
// std::string, a table of ten million short cells would take 16 times the size of its file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace qkspec {

class Texts {
 public:
  Texts() = default;
  Texts(const std::vector<std::string>& texts);

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] bool empty() const { return ends_.empty(); }
  /// Valid until the next push_back. Throws if there is no such row.
  std::string_view operator[](std::size_t row) const;
  void push_back(std::string_view text);
  bool operator==(const Texts&) const = default;

 private:
  std::vector<std::string> blocks_;  // each holds a fixed number of texts, end to end
  std::vector<std::uint32_t> ends_;  // of each text, within its block
};

}  // namespace qkspec
