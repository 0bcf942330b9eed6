#include "qk/support/error.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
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
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "qkspec: %s\n", printable(error.what()).c_str()));
  }
  return kExitBadInput;
}

}  // namespace qkspec
