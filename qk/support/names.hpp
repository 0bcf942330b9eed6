// Enumerations whose values users spell out.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "qk/support/error.hpp"

namespace qkspec {

/// The spellings of an enumeration, in the order of its values.
template <class Enum, std::size_t Count>
struct Names {
  std::string_view what;  // for messages: "unknown solver 'x'"
  std::array<std::string_view, Count> spellings;

  [[nodiscard]] std::string of(Enum value) const {
    return std::string(spellings.at(static_cast<std::size_t>(value)));
  }

  [[nodiscard]] Enum parse(std::string_view text) const {
    std::string choices;
    for (std::size_t i = 0; i < Count; ++i) {
      if (spellings[i] == text) return static_cast<Enum>(i);
      choices.append(i == 0 ? "" : ", ").append(spellings[i]);
    }
    fail("unknown {} '{}'; choose from {}", what, text, choices);
  }
};

}  // namespace qkspec
