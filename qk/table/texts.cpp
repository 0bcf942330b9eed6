#include "qk/table/texts.hpp"

namespace qkspec {

constexpr std::size_t kTextsInBlock = 64;

Texts::Texts(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) push_back(text);
}

std::string_view Texts::operator[](std::size_t row) const {
  const std::size_t end = ends_.at(row);
  const std::size_t start = row % kTextsInBlock == 0 ? 0 : ends_[row - 1];
  return {blocks_[row / kTextsInBlock].data() + start, end - start};
}

void Texts::push_back(std::string_view text) {
  if (size() % kTextsInBlock == 0) blocks_.emplace_back();
  ends_.push_back(static_cast<std::uint32_t>(blocks_.back().append(text).size()));
  if (size() % kTextsInBlock == 0) blocks_.back().shrink_to_fit();
}

}  // namespace qkspec
