#include "qk/support/error.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <new>
#include <string>

namespace qkspec {

std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
  return text;
}

int run_main(const std::function<int()>& body) noexcept {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // a write past a size limit then fails by name
  try {
    return body();
  } catch (const std::bad_alloc&) {
    static_cast<void>(
        std::fputs("qkspec: out of memory; use fewer threads or a smaller input\n", stderr));
  } catch (const std::filesystem::filesystem_error& error) {
    const bool loop = error.code() == std::errc::too_many_symbolic_link_levels;
    const std::string cause =
        loop ? "its links lead round in a loop; remove one, or point it at a file"
             : fmt::format("cannot be used ({}); check the path", error.code().message());
    const std::string line = printable(error.path1().string() + ": " + cause);
    static_cast<void>(std::fprintf(stderr, "qkspec: %s\n", line.c_str()));
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "qkspec: %s\n", printable(error.what()).c_str()));
  }
  return kExitBadInput;
}

}  // namespace qkspec
