#pragma once

#include <fmt/format.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

namespace qkspec {

/// Throws the one-line message that `main` prints: the file, the cause and the remedy.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

/// Replaces control characters with spaces, so that a user's text prints safely on one line.
std::string printable(std::string text);

inline constexpr int kExitBadInput = 2;

/// Returns body's exit status; or prints its exception as one line, and returns kExitBadInput.
int run_main(const std::function<int()>& body) noexcept;

}  // namespace qkspec
