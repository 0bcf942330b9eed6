// libFuzzer's way in. $PARSER names the parser; scripts/fuzz sets it.
#include <cstdint>

#include "qk/support/build_info.hpp"
#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string parser = qkspec::environment("PARSER").value();
  qkspec::test::fuzz(parser, {reinterpret_cast<const char*>(data), size});
  return 0;
}
